import { View } from '../model/cluster.ts';
import { count, groupBy, lazy, memo, plural } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { isOwnedBy, type Pod } from '../model/pod.ts';
import { equal } from '../model/pool.ts';
import { names, namespaces } from '../schema/args.ts';
import { cheapestFirst } from '../strategy-kit/cost.ts';
import { defineStrategy } from '../strategy-kit/strategy.ts';

const workloadKey = (pod: Pod) => pod.controller?.uid;
const areTwins = (a: Pod, b: Pod) => workloadKey(a) === workloadKey(b) && equal(a.spec.images, b.spec.images);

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
    const runNodes = lazy(() => new Set(run.nodes));
    const applies = (pod: Pod) => !!pod.controller && !isOwnedBy(pod, excludeOwnerKinds) && run.inScope(pod);
    const twinsOn = (node: Node, pod: Pod) => count(cluster.podsOn(node), (other) => areTwins(pod, other));

    /** The group's pods divided by the nodes that hold one or could take one, rounded up. */
    const shareOfGroup = memo((first: Pod) => {
      const homes = cluster.workloads.of(first)!.pods.flatMap((pod) => {
        const node = cluster.nodeOf(pod);
        return node && !pod.deletion && runNodes().has(node) && areTwins(pod, first) ? [node] : [];
      });
      const usable = new Set(homes);
      const refusal = scheduler.filter(first, View.settled);
      for (const node of run.nodes) {
        if (usable.size >= homes.length) break;
        if (!refusal(node)) usable.add(node);
      }
      return Math.ceil(homes.length / usable.size);
    });
    const shareOf = (pod: Pod) => shareOfGroup(cluster.workloads.of(pod)!.pods.find((other) => areTwins(pod, other))!);
    const crowding = (pod: Pod, to: Node) => `already holds ${plural(twinsOn(to, pod), 'such replica')}`;

    return {
      *propose() {
        const candidates = run.candidates().filter(applies);
        for (const siblings of groupBy(candidates, workloadKey).values()) {
          if (cluster.workloads.of(siblings[0]!)!.live < 2) continue;
          const stacked = siblings
            .map((pod) => ({ pod, twins: twinsOn(cluster.nodeOf(pod)!, pod) }))
            .filter(({ twins }) => twins > 1);
          const cheaper = cheapestFirst(cluster);
          for (const { pod } of stacked.sort((a, b) => b.twins - a.twins || cheaper(a.pod, b.pod))) {
            const twins = twinsOn(cluster.nodeOf(pod)!, pod);
            const share = shareOf(pod);
            if (twins <= share) continue;
            const reason = describeStack(twins, share);
            yield {
              kind: 'move',
              pod,
              reason,
              faultOf: (to) => (twinsOn(to, pod) < share ? undefined : crowding(pod, to)),
            };
          }
        }
      },
      spares(pod) {
        if (!applies(pod)) return 'has no owner, or one of an excluded kind';
        const twins = twinsOn(cluster.nodeOf(pod)!, pod);
        if (twins <= 1) return 'is the only such replica on its node';
        const share = shareOf(pod);
        return `${describeStack(twins, share)}${twins > share ? '; others move' : ''}`;
      },
      guard(pod, from, to) {
        const there = applies(pod) ? twinsOn(to, pod) : 0;
        return there > twinsOn(from, pod) && there >= shareOf(pod) ? crowding(pod, to) : undefined;
      },
    };
  },
});
