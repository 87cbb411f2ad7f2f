import type { Cluster } from '../model/cluster.ts';
import type { Pod } from '../model/pod.ts';
import { formatSelector, fromLabelSelector, matches, type Selector } from '../model/selector.ts';
import type { ScopeArgs } from '../schema/args.ts';
import type { Strategy } from '../strategy-kit/strategy.ts';
import type { Evictor } from './policy.ts';

const strategySelector = (args: ScopeArgs) => fromLabelSelector(args.labelSelector ?? {});
const namespacesOf = (args: ScopeArgs) => args.namespaces ?? args.evictableNamespaces ?? { include: [], exclude: [] };

/** Says why a pod is none of a strategy's business, or nothing if it is. */
export function scopeOf(
  cluster: Cluster,
  selected: readonly boolean[],
  args: ScopeArgs,
): (pod: Pod) => string | undefined {
  const include = new Set(namespacesOf(args).include);
  const exclude = new Set(namespacesOf(args).exclude);
  const selector = strategySelector(args);
  return (pod) => {
    const node = cluster.nodeOf(pod);
    if (!node) return pod.nodeName ? 'is on a node that is not in the cluster' : 'is not on a node';
    if (!selected[node.index]) return "is on a node outside the policy's nodeSelector";
    if (exclude.has(pod.namespace) || (include.size > 0 && !include.has(pod.namespace)))
      return "is outside the strategy's namespaces";
    return matches(selector, pod.labels) ? undefined : "does not match the strategy's labelSelector";
  };
}

/** Says why a pod's state puts it beyond a strategy. Asked only of pods in scope. */
export function outOfReach(cluster: Cluster, { phase, reaches }: Strategy, pod: Pod): string | undefined {
  if (reaches === 'terminating') return pod.deletion ? undefined : 'is not terminating';
  if (pod.deletion) return 'is already terminating';
  if (pod.state.finished && reaches !== 'finished') return 'has finished, so its place no longer matters';
  // A pod that was running when its node went silent is the node controller's to handle.
  const isReachable = cluster.nodeOf(pod)!.ready || (phase === 'deschedule' && pod.state.phase !== 'Running');
  return isReachable ? undefined : 'is on a node that is not Ready';
}

function unmatched(
  setting: string,
  selector: Selector,
  noun: string,
  among: Iterable<{ labels: Pod['labels'] }>,
): string[] {
  if (selector.length === 0) return [];
  for (const { labels } of among) if (matches(selector, labels)) return [];
  return [`${setting} ${formatSelector(selector)} matches no ${noun}`];
}

export const unmatchedNodeSelector = (cluster: Cluster, selector: Selector) =>
  unmatched('nodeSelector', selector, 'node', cluster.nodes);

export const unmatchedInEvictor = ({ nodes, cohorts, inventory }: Cluster, evictor: Evictor): string[] => [
  ...unmatched('labelSelector', evictor.labelSelector, 'pod', cohorts),
  ...unmatched('nodeSelector', evictor.nodeSelector, 'node', nodes),
  ...unmatched(
    'namespaceLabelSelector',
    evictor.namespaceLabelSelector,
    'namespace',
    [...inventory.namespaces.values()].map((labels) => ({ labels })),
  ),
];

export const unmatchedInScope = ({ cohorts }: Cluster, args: ScopeArgs): string[] => [
  ...unmatched('labelSelector', strategySelector(args), 'pod', cohorts),
  ...namespacesOf(args)
    .include.filter((name) => !cohorts.some(({ namespace }) => namespace === name))
    .map((name) => `namespaces.include names ${name}, which has no pod`),
];
