import { groupBy, memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod, PodSpec } from '../model/pod.ts';
import { matches } from '../model/selector.ts';
import { choices, scope } from '../schema/args.ts';
import { byPriority, byQos, onlyReplicaLast, reluctantLast, unreadyFirst, type Order } from '../strategy-kit/cost.ts';
import { spreadsIn, worsened, type Spread } from '../strategy-kit/skew.ts';
import { defineStrategy, type Proposals } from '../strategy-kit/strategy.ts';

export const topologySpread = defineStrategy({
  name: 'RemovePodsViolatingTopologySpreadConstraint',
  phase: 'balance',
  schema: {
    type: 'object',
    description: "Moves the fewest pods that bring a workload back within its topology spread constraints' maxSkew.",
    additionalProperties: false,
    properties: {
      constraints: choices(
        ['DoNotSchedule', 'ScheduleAnyway'],
        'The kinds of constraint to act on. Empty means DoNotSchedule.',
      ),
      topologyBalanceNodeFit: {
        type: 'boolean',
        default: true,
        description: 'Accepted, with no effect: the landing of every move is checked.',
      },
      ...scope,
    },
  },
  needs: () => ({ landing: 'move' }),
  start(run, { constraints }) {
    const { cluster } = run;
    const { idOf } = run.scheduler.lookups;
    const spreadsOf = spreadsIn(run, constraints.length > 0 ? constraints : ['DoNotSchedule']);
    const onlyLast = onlyReplicaLast(cluster);
    // Pods that one selector spreads stand in for each other, so priority counts before being an only replica.
    const cheaper: Order = (a, b) => byPriority(a, b) || onlyLast(a, b) || byQos(a, b) || unreadyFirst(a, b);
    const rulesOf = memo(
      ({ spread, selection, tolerations }: PodSpec) =>
        `${idOf(selection)} ${idOf(tolerations)} ${JSON.stringify(spread)}`,
      1000,
    );
    const groupOf = (pod: Pod) =>
      `${pod.namespace} ${pod.spec.spread.map(({ selector }) => +matches(selector, pod.labels))} ${rulesOf(pod.spec)}`;

    /** The pods in crowded domains. One whose move can mend several constraints at once comes first. */
    function donors(pods: Iterable<Pod>, spreads: readonly Spread[]) {
      const limits = spreads.map((spread) => spread.fewest() + spread.constraint.maxSkew);
      const found = [];
      for (const pod of pods) {
        const node = cluster.nodeOf(pod)!;
        let broken = 0;
        let excess = 0;
        for (let i = 0; i < spreads.length; i++) {
          const { tally } = spreads[i]!;
          const over = tally.at(node) - limits[i]!;
          if (over <= 0 || !tally.covers(node)) continue;
          broken++;
          excess += over;
        }
        if (broken) found.push({ pod, node, broken, excess });
      }
      return found.sort((a, b) => reluctantLast(a.pod, b.pod) || b.broken - a.broken || b.excess - a.excess);
    }

    function* balance(group: readonly Pod[]): Proposals {
      const spreads = spreadsOf(group[0]!);
      const untried = new Set(group.toSorted(cheaper));
      for (let moved = true; moved;) {
        moved = false;
        for (const { pod, node } of donors(untried, spreads)) {
          untried.delete(pod);
          const broken = spreads.find((spread) => spread.tally.at(node) - spread.fewest() > spread.constraint.maxSkew)!;
          const counts = `${broken.tally.at(node)} pods against ${broken.fewest()} in the emptiest domain`;
          const reason = `is in ${broken.describe(node)}, with ${counts} (maxSkew ${broken.constraint.maxSkew})`;
          const faultOf = (to: Node) =>
            spreads.some((spread) => spread.isImprovedBy(node, to))
              ? worsened(spreads, node, to)
              : 'does not lower the skew';
          moved = !!(yield { kind: 'move', pod, reason, faultOf });
          if (moved) break;
        }
      }
    }

    return {
      *propose() {
        const carriers = run.candidates().filter((pod) => pod.spec.spread.length > 0);
        for (const group of groupBy(carriers, groupOf).values()) yield* balance(group);
      },
      spares(pod) {
        const spreads = spreadsOf(pod);
        if (spreads.length === 0) return 'has no spread constraint of the listed kinds that selects it';
        return donors([pod], spreads).length > 0
          ? 'is in a crowded domain, but other pods move'
          : 'is in no domain that exceeds maxSkew';
      },
      guard: (pod, from, to) =>
        pod.spec.spread.length > 0 && run.inScope(pod) ? worsened(spreadsOf(pod), from, to) : undefined,
    };
  },
});
