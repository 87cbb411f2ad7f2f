import { count, groupBy, memo, memoByValue } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Cohort } from '../model/placement.ts';
import { byName, type Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import { matches } from '../model/selector.ts';
import { choices, scope } from '../schema/args.ts';
import {
  byPriority,
  byQos,
  isReluctant,
  onlyReplicaLast,
  reluctantLast,
  readyLast,
  type Order,
} from '../strategy-kit/cost.ts';
import { spreadsIn, worsened, type Spread } from '../strategy-kit/skew.ts';
import { defineStrategy, type Move, type Proposals } from '../strategy-kit/strategy.ts';

/** A constraint, and the count of its emptiest domain. */
interface Floor {
  readonly spread: Spread;
  readonly fewest: number;
}

interface Ranked {
  readonly pod: Pod;
  /** Its place in the group, from the cheapest. */
  readonly rank: number;
  readonly isReluctant: boolean;
}

/** The untried pods of the nodes that are in the same domain of every constraint, the cheapest last. */
interface Donor {
  /** Any one of those nodes. */
  readonly node: Node;
  readonly pods: Ranked[];
}

const excessAt = (node: Node, { spread: { tally, constraint }, fewest }: Floor) =>
  tally.covers(node) ? Math.max(0, tally.at(node) - fewest - constraint.maxSkew) : 0;

/** Where to take a pod from next. A place where a move can fix several constraints at once comes first. */
function mostCrowded(donors: readonly Donor[], floors: readonly Floor[]): Donor | undefined {
  let best: { donor: Donor; next: Ranked; broken: number; excess: number } | undefined;
  for (const donor of donors) {
    const next = donor.pods[donor.pods.length - 1];
    if (!next) continue;
    let broken = 0;
    let excess = 0;
    for (const floor of floors) {
      const over = excessAt(donor.node, floor);
      if (over > 0) broken++;
      excess += over;
    }
    if (broken === 0) continue;
    const isBetter =
      !best ||
      (next.isReluctant === best.next.isReluctant
        ? (best.broken - broken || best.excess - excess || next.rank - best.next.rank) < 0
        : best.next.isReluctant);
    if (isBetter) best = { donor, next, broken, excess };
  }
  return best?.donor;
}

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
        description:
          'With this and nodeFit both false, a hard constraint evicts even towards a full domain, so that an autoscaler adds a node.',
      },
      ...scope,
    },
  },
  needs: () => ({ landing: 'move' }),
  start(run, { constraints, topologyBalanceNodeFit }) {
    const { cluster } = run;
    const listed = constraints.length > 0 ? [...new Set(constraints)] : ['DoNotSchedule'];
    const spreadsOf = spreadsIn(
      run,
      listed.map((kind) => (kind === 'DoNotSchedule' ? 'hard' : 'soft')),
    );
    const onlyLast = onlyReplicaLast(cluster);
    // Pods that one selector spreads stand in for each other, so priority counts before being an only replica.
    const byCost: Order = (a, b) =>
      reluctantLast(a, b) || byPriority(a, b) || onlyLast(a, b) || byQos(a, b) || readyLast(a, b);
    const cheaper: Order = (a, b) => byCost(a, b) || byName(a, b);
    const sharedRules = memoByValue((rules: object) => rules);
    const rulesOf = memo(({ namespace, labels, spec: { spread, selection, tolerations } }: Cohort) =>
      sharedRules([namespace, spread, spread.map(({ selector }) => matches(selector, labels)), selection, tolerations]),
    );
    const groupOf = (pod: Pod) => rulesOf(cluster.cohortOf(pod));
    const floorsOf = (spreads: readonly Spread[], pending = 0) =>
      spreads.map((spread): Floor => ({ spread, fewest: spread.fewestAfter(pending) }));

    /** Those that wait for an autoscaler, since the planner found them no seat. */
    function countUnseated(group: readonly Pod[]): number {
      const siblings = [...new Set(group.map((pod) => cluster.cohortOf(pod)))].flatMap(({ pods }) => pods);
      const pending = count(siblings, (pod) => !pod.nodeName && !pod.deletion && !pod.state.finished);
      return Math.max(0, pending - count(siblings, (pod) => cluster.isPredicted(pod)));
    }

    /** Not even a new node would let such a pod go where it is wanted. */
    function objectionOfVolumes(pod: Pod, broken: readonly Floor[]): Objection | undefined {
      const outOfReach = run.scheduler.volumeReach(pod);
      const own = cluster.nodeOf(pod)!;
      const isEmptier = (node: Node) =>
        broken.some(
          ({ spread: { tally, constraint } }) =>
            tally.covers(node) && tally.at(own) - tally.at(node) > constraint.maxSkew,
        );
      if (!outOfReach || cluster.nodes.some((node) => !outOfReach(node) && isEmptier(node))) return undefined;
      return {
        rule: broken.some(({ spread }) => spread.constraint.hard) ? 'no-fit' : 'no-gain',
        reason: 'has a volume that can be attached in no domain that would lower the skew',
      };
    }

    /** The pod must be in a crowded domain. */
    function moveOf(pod: Pod, floors: readonly Floor[]): Move {
      const node = cluster.nodeOf(pod)!;
      const spreads = floors.map(({ spread }) => spread);
      const broken = floors.filter((floor) => excessAt(node, floor) > 0);
      const { spread, fewest } = broken[0]!;
      const counts = `${spread.tally.at(node)} pods against ${fewest} in the emptiest domain`;
      return {
        kind: 'move',
        pod,
        reason: `is in ${spread.describe(node)}, with ${counts} (maxSkew ${spread.constraint.maxSkew})`,
        objection: objectionOfVolumes(pod, broken),
        whyNoGain: (to) =>
          spreads.some((it) => it.isImprovedBy(node, to)) ? worsened(spreads, node, to) : 'does not lower the skew',
        mayStayPending: !topologyBalanceNodeFit && broken.some((floor) => floor.spread.constraint.hard),
      };
    }

    function* balance(group: readonly Pod[]): Proposals {
      const spreads = spreadsOf(group[0]!);
      let pending = topologyBalanceNodeFit ? 0 : countUnseated(group);
      let floors = floorsOf(spreads, pending);
      if (!group.some((pod) => floors.some((floor) => excessAt(cluster.nodeOf(pod)!, floor) > 0))) return;
      const ranked = group.toSorted(cheaper).map((pod, rank) => ({ pod, rank, isReluctant: isReluctant(pod) }));
      const domainsOf = memo((node: Node) => spreads.map((spread) => spread.domainOf(node)).join());
      const byDomains = groupBy(ranked.reverse(), ({ pod }) => domainsOf(cluster.nodeOf(pod)!));
      const donors = [...byDomains.values()].map((pods) => ({ node: cluster.nodeOf(pods[0]!.pod)!, pods }));
      for (let donor = mostCrowded(donors, floors); donor;) {
        const { pod } = donor.pods.pop()!;
        const landings = yield moveOf(pod, floors);
        if (landings?.length === 0) pending++;
        if (landings) floors = floorsOf(spreads, pending);
        // A refusal changes nothing, so an equally cheap pod beside that one is as good as any.
        const next = donor.pods.at(-1);
        if (landings || !next || byCost(next.pod, pod) > 0) donor = mostCrowded(donors, floors);
      }
    }

    return {
      *propose() {
        const carriers = run.candidates().filter((pod) => pod.spec.spread.length > 0);
        run.note(
          carriers.length > 0 ? 'every spread is within its maxSkew' : 'no pod in scope has a spread constraint',
        );
        for (const group of groupBy(carriers, groupOf).values()) yield* balance(group);
      },
      whyNotWanted(pod) {
        const floors = floorsOf(spreadsOf(pod));
        if (floors.length === 0) return 'has no spread constraint of the listed kinds that selects it';
        return floors.some((floor) => excessAt(cluster.nodeOf(pod)!, floor) > 0)
          ? 'is in a crowded domain, but other pods move'
          : 'is in no domain that exceeds maxSkew';
      },
      // The scheduler itself keeps a replacement out of a domain that a hard constraint finds crowded.
      sureMoveOf(pod) {
        const floors = floorsOf(spreadsOf(pod));
        const breaksHard = floors.some((it) => it.spread.constraint.hard && excessAt(cluster.nodeOf(pod)!, it) > 0);
        return breaksHard ? moveOf(pod, floors) : undefined;
      },
      guard: ({ pod, from, to }) =>
        pod.spec.spread.length > 0 && run.inScope(pod) ? worsened(spreadsOf(pod), from, to) : undefined,
    };
  },
});
