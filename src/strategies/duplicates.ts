import { groupBy, lazy, memo, plural, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Cohort } from '../model/placement.ts';
import { isOwnedBy, type Pod } from '../model/pod.ts';
import type { Tally } from '../model/tally.ts';
import { View } from '../model/view.ts';
import { names, namespaces } from '../schema/args.ts';
import { cheapestFirst } from '../strategy-kit/cost.ts';
import { defineStrategy, type Proposals } from '../strategy-kit/strategy.ts';

/** Twins have the same controller and the same images. */
const twinKey = ({ controller, spec }: Cohort) => `${controller?.uid} ${spec.images.join(' ')}`;

/** A share is rounded up, so by that alone 101 replicas could leave 49 of 100 nodes without one. */
const MOST_UNUSED_NODES = 2;
/** A stack within the share that the scheduler has only just made is no reason to move a pod again. */
const SETTLING_SECONDS = 30 * 60;

interface Layout {
  /** The twins divided by the nodes that hold one or have room for one, rounded up. */
  readonly share: number;
  /** The nodes that have room for one and hold none, as far as the twins could fill them. */
  readonly unused: number;
}

const describeStack = (twins: number, share: number) =>
  `is one of ${twins} replicas on its node, where an even share is ${share}`;

export const removeDuplicates = defineStrategy({
  name: 'RemoveDuplicates',
  phase: 'balance',
  schema: {
    type: 'object',
    description: "Moves replicas off nodes that hold more than their even share of one owner's pods.",
    additionalProperties: false,
    properties: { excludeOwnerKinds: names('Pods with an owner of one of these kinds stay.'), namespaces },
  },
  needs: () => ({ landing: 'move' }),
  start(run, { excludeOwnerKinds }) {
    const { cluster, scheduler } = run;
    const applies = (pod: Pod) =>
      !!pod.controller && !pod.spec.isPlaceholder && !isOwnedBy(pod, excludeOwnerKinds) && run.inScope(pod);
    const runNodes = new Set(run.nodes);
    const families = lazy(() => groupBy(cluster.cohorts, twinKey));
    const familyOf = memo((cohort: Cohort) => families().get(twinKey(cohort))!);
    const tallyOf = memo((cohorts: readonly Cohort[]) =>
      cluster.tally({ cohorts, topology: cluster.eachNode(), view: View.live }),
    );
    const twinsOf = (pod: Pod) => tallyOf(familyOf(cluster.cohortOf(pod)));
    const describeCrowding = (twins: Tally, to: Node) => `already holds ${plural(twins.at(to), 'such replica')}`;

    /** Nodes that the twins cannot use are left out, and so are the twins on them. */
    function layoutOf(pod: Pod): Layout {
      const twins = twinsOf(pod);
      const usable = scheduler.lookups.usableBy(pod.spec);
      const homes = [...twins.counts.keys()]
        .map((index) => cluster.nodes[index]!)
        .filter((node) => runNodes.has(node) && (usable.has(node) || node === cluster.nodeOf(pod)));
      const replicas = sum(homes, (node) => twins.at(node));
      const refusal = scheduler.quickFilter(cluster.workloads.replacementOf(pod), scheduler.roomViewFor(pod));
      let unused = 0;
      for (const node of usable.nodes) {
        if (homes.length + unused >= replicas) break;
        if (twins.at(node) === 0 && runNodes.has(node) && !refusal(node)) unused++;
      }
      return { share: Math.ceil(replicas / (homes.length + unused || 1)), unused };
    }

    function nodesJustChosenFor(pod: Pod): Set<Node | undefined> {
      const isNew = (twin: Pod) => cluster.isPredicted(twin) || run.now - (twin.createdAt ?? 0) < SETTLING_SECONDS;
      const twins = familyOf(cluster.cohortOf(pod)).flatMap(({ pods }) => pods);
      return new Set(twins.filter(isNew).map((twin) => cluster.nodeOf(twin)));
    }

    function* unstack(family: readonly Pod[]): Proposals {
      const twins = twinsOf(family[0]!);
      const beside = (pod: Pod) => twins.at(cluster.nodeOf(pod)!);
      const cheaper = cheapestFirst(cluster);
      const stacked = family.filter((pod) => beside(pod) > 1).sort((a, b) => beside(b) - beside(a) || cheaper(a, b));
      if (stacked.length === 0) return;
      const { share, unused } = layoutOf(stacked[0]!);
      const homesAtFirst = twins.counts.size;
      const isUnusedLeft = () => unused - (twins.counts.size - homesAtFirst) > MOST_UNUSED_NODES;

      const fewerThan = (most: number, to: Node) => (twins.at(to) < most ? undefined : describeCrowding(twins, to));
      // While several nodes hold none, a pod that landed above the share would only have to move again.
      const testFrom = (from: Node) => (to: Node) => fewerThan(isUnusedLeft() ? share : twins.at(from), to);

      const tried = new Set<Pod>();
      for (const pod of stacked) {
        if (beside(pod) <= share) continue;
        tried.add(pod);
        yield {
          kind: 'move',
          pod,
          reason: describeStack(beside(pod), share),
          whyNoGain: testFrom(cluster.nodeOf(pod)!),
        };
      }
      const justChosen = isUnusedLeft() ? nodesJustChosenFor(family[0]!) : new Set();
      for (const pod of stacked) {
        if (!isUnusedLeft()) break;
        if (tried.has(pod) || beside(pod) <= 1 || justChosen.has(cluster.nodeOf(pod))) continue;
        const reason = `is one of ${beside(pod)} replicas on its node, while several nodes with room hold none`;
        yield { kind: 'move', pod, reason, whyNoGain: (to) => fewerThan(1, to) };
      }
    }

    return {
      *propose() {
        run.note('no node holds more than its even share of any workload');
        const candidates = run.candidates().filter(applies);
        for (const family of groupBy(candidates, (pod) => familyOf(cluster.cohortOf(pod))).values())
          yield* unstack(family);
      },
      whyNotWanted(pod) {
        if (!applies(pod)) return 'has no owner, or one of an excluded kind';
        const twins = twinsOf(pod).at(cluster.nodeOf(pod)!);
        if (twins <= 1) return 'is the only such replica on its node';
        const { share } = layoutOf(pod);
        return `${describeStack(twins, share)}${twins > share ? '; others move' : ''}`;
      },
      guard({ pod, from, to, isPushedAway }) {
        if (!isPushedAway || !applies(pod)) return undefined;
        const twins = twinsOf(pod);
        return twins.at(to) > twins.at(from) && twins.at(to) >= layoutOf(pod).share
          ? describeCrowding(twins, to)
          : undefined;
      },
    };
  },
});
