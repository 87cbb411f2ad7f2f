import type { Cluster, Measure } from '../model/cluster.ts';
import { count, lazy, memo } from '../model/collections.ts';
import { blockingTaint, formatTaint, preferenceFor, selects, tolerates, type Node, type Taint } from '../model/node.ts';
import type { NodePreferences, NodeSelection, Toleration } from '../model/pod.ts';
import { Presence, type View } from '../model/view.ts';
import { NodeSet } from './node-set.ts';
import { portUsersIn } from './ports.ts';
import { PodTerms } from './pod-terms.ts';
import { SpreadCounts } from './spread-counts.ts';
import { Storage } from './storage.ts';
import { CACHED_RULES, usableNodesIn } from './usable-nodes.ts';

/** Answers that many pods share, worked out on first use. */
export function createLookups(cluster: Cluster) {
  const { nodes, inventory } = cluster;
  const byNode = <Rules, Answer>(answer: (rules: Rules, node: Node) => Answer) =>
    memo((rules: Rules) => nodes.map((node) => answer(rules, node)), CACHED_RULES);
  const selected = memo(
    (selection: NodeSelection) => new NodeSet(nodes, (node) => selects(selection, node)),
    CACHED_RULES,
  );
  const refusalFor = memo((taint: Taint) => `node(s) had untolerated taint ${formatTaint(taint)}`);
  const hardTaint = byNode((tolerations: readonly Toleration[], node) => {
    const taint = blockingTaint(tolerations, node);
    return taint && refusalFor(taint);
  });

  return {
    selected,
    preference: byNode<NodePreferences, number>(preferenceFor),
    hardTaint,
    usableBy: usableNodesIn(cluster),
    softTaints: byNode((tolerations: readonly Toleration[], node) =>
      count(node.taints, (taint) => taint.effect === 'PreferNoSchedule' && !tolerates(tolerations, taint)),
    ),
    anySoftTaint: nodes.some((node) => node.taints.some((taint) => taint.effect === 'PreferNoSchedule')),
    anyHardTaint: nodes.some((node) => blockingTaint([], node)),
    anyCordoned: nodes.some((node) => node.cordoned),
    anyBeingRemoved: nodes.some((node) => node.isBeingRemoved),
    anyPlaceholder: lazy(() => cluster.cohorts.some(({ spec }) => spec.isPlaceholder)),
    lowestPriority: lazy(() =>
      cluster.cohorts.reduce((lowest, { spec }) => Math.min(lowest, spec.priority ?? 0), Infinity),
    ),
    /** The cluster once every pod below a priority has been preempted. */
    fromPriority: memo((priority: number): View => ({
      upTo: Presence.leaving,
      includes: (spec) => (spec.priority ?? 0) >= priority,
    })),
    scoringRequest: memo((resource: string): Measure => ({ ofSpec: (spec) => spec.scoringRequests[resource]! })),
    nodesWithImage: memo((name: string) => {
      const holders = new Set(inventory.images.get(name)?.nodes);
      const byIndex = new Uint8Array(nodes.length);
      for (const holder of holders) byIndex[cluster.node(holder)!.index] = 1;
      return { count: holders.size, byIndex };
    }, CACHED_RULES),
    portUsers: portUsersIn(cluster),
    spreads: new SpreadCounts(cluster),
    podTerms: new PodTerms(cluster),
    storage: new Storage(cluster),
  };
}

export type Lookups = ReturnType<typeof createLookups>;
