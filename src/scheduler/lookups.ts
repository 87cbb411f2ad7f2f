import type { Cluster } from '../model/cluster.ts';
import { count, lazy, memo } from '../model/collections.ts';
import { selectorsByNamespace } from '../model/label-index.ts';
import { blockingTaint, formatTaint, preferenceFor, selects, tolerates, type Node } from '../model/node.ts';
import type { NodePreferences, NodeSelection, Toleration } from '../model/pod.ts';
import { PodTerms } from './pod-terms.ts';
import { Storage } from './storage.ts';

/** Each entry is an array as long as the node list. */
const CACHED_RULES = 1000;

/** Answers that many pods share, worked out on first use. */
export function createLookups(cluster: Cluster) {
  const { nodes, inventory } = cluster;
  const byNode = <Rules, Answer>(answer: (rules: Rules, node: Node) => Answer) =>
    memo((rules: Rules) => nodes.map((node) => answer(rules, node)), CACHED_RULES);
  const selected = byNode<NodeSelection, boolean>(selects);
  const hardTaint = byNode((tolerations: readonly Toleration[], node) => {
    const taint = blockingTaint(tolerations, node);
    return taint && `node(s) had untolerated taint ${formatTaint(taint)}`;
  });
  let rulesSeen = 0;

  return {
    /** A short name for a shared object, to use in the name of a tally. */
    idOf: memo((_rules: object) => ++rulesSeen),
    selected,
    preference: byNode<NodePreferences, number>(preferenceFor),
    hardTaint,
    /** Whether such a pod could ever be placed on a node, room and other pods aside. */
    usable(selection: NodeSelection, tolerations: readonly Toleration[]) {
      const matching = selected(selection);
      const tainted = hardTaint(tolerations);
      return ({ index, ready, cordoned }: Node) => ready && !cordoned && matching[index]! && !tainted[index];
    },
    softTaints: byNode((tolerations: readonly Toleration[], node) =>
      count(node.taints, (taint) => taint.effect === 'PreferNoSchedule' && !tolerates(tolerations, taint)),
    ),
    anySoftTaint: nodes.some((node) => node.taints.some((taint) => taint.effect === 'PreferNoSchedule')),
    anyCordoned: nodes.some((node) => node.cordoned),
    lowestPriority: lazy(() =>
      cluster.cohorts.reduce((lowest, { spec }) => Math.min(lowest, spec.priority ?? 0), Infinity),
    ),
    nodesWithImage: memo((name: string) => new Set(inventory.images.get(name)?.nodes), CACHED_RULES),
    /** How many domains take part in a kind of spread constraint. */
    domainCounts: new Map<string, number>(),
    services: lazy(() => selectorsByNamespace(inventory.services)),
    podTerms: new PodTerms(cluster),
    storage: new Storage(cluster),
  };
}

export type Lookups = ReturnType<typeof createLookups>;
