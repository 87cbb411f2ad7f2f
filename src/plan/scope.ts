import type { Cluster } from '../model/cluster.ts';
import { memo, memoByValue } from '../model/collections.ts';
import { listedIn } from '../model/name-pattern.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { fromLabelSelector, matches, type Selector } from '../model/selector.ts';
import type { ScopeArgs } from '../schema/args.ts';
import type { Strategy } from '../strategy-kit/strategy.ts';
import type { Policy, Profile } from './policy.ts';
import type { Stage } from './stage.ts';

type Reach = Pick<Strategy, 'reaches' | 'phase'>;

export const strategySelector = (args: ScopeArgs): Selector => fromLabelSelector(args.labelSelector ?? {});
export const namespacesOf = (args: ScopeArgs) =>
  args.namespaces ?? args.evictableNamespaces ?? { include: [], exclude: [] };

/** Says whose nodeSelector leaves a node out, or nothing if none does. */
export function whoLeavesOut(node: Node, policy: Policy, profile?: Profile): 'policy' | 'profile' | undefined {
  if (!matches(policy.nodeSelector, node.labels)) return 'policy';
  return !profile || matches(profile.nodeSelector, node.labels) ? undefined : 'profile';
}

/** Says why a pod is none of a strategy's business, or nothing if it is. */
export function scopeOf(
  cluster: Cluster,
  policy: Policy,
  profile: Profile,
  args: ScopeArgs,
): (pod: Pod) => string | undefined {
  const { include, exclude } = namespacesOf(args);
  const [isIncluded, isExcluded] = [listedIn(include), listedIn(exclude)];
  const takesIn = memo((name: string) => !isExcluded(name) && (include.length === 0 || isIncluded(name)));
  const leftOutBy = cluster.nodes.map((node) => whoLeavesOut(node, policy, profile));
  const selector = strategySelector(args);
  return (pod) => {
    const node = cluster.nodeOf(pod);
    if (!node) return pod.nodeName ? 'is on a node that is not in the cluster' : 'is not on a node';
    if (leftOutBy[node.index]) return `is on a node outside the ${leftOutBy[node.index]}'s nodeSelector`;
    if (include.length + exclude.length > 0 && !takesIn(pod.namespace)) return "is outside the strategy's namespaces";
    return selector.length === 0 || matches(selector, pod.labels)
      ? undefined
      : "does not match the strategy's labelSelector";
  };
}

function whyOutOfReach(
  { cluster, spent, takenEarlier }: Stage,
  { reaches, phase }: Reach,
  pod: Pod,
): string | undefined {
  if (spent.originals && !spent.originals.has(pod.uid)) return 'was made during this run';
  if (takenEarlier.size > 0 && takenEarlier.has(pod.uid)) return 'was taken by an earlier wave';
  if (reaches === 'terminating') return pod.deletion ? undefined : 'is not terminating';
  if (pod.deletion) return 'is already terminating';
  if (pod.state.finished && reaches !== 'finished') return 'has finished, so its place no longer matters';
  // A pod that was running when its node went silent is the node controller's to handle.
  const isReachable = cluster.nodeOf(pod)?.ready || (phase === 'deschedule' && pod.state.phase !== 'Running');
  return isReachable ? undefined : 'is on a node that is not Ready';
}

/** Says why a pod's state or history puts it beyond a strategy. Strategies of one reach share the answers. */
export const reachesIn = (stage: Stage): ((reach: Reach) => (pod: Pod) => string | undefined) =>
  memoByValue((reach) => {
    const { cluster, placement } = stage;
    const answers = Array.from<string | undefined>({ length: placement.firstPredictedId });
    for (const pod of cluster.inventory.pods) answers[pod.id] = whyOutOfReach(stage, reach, pod);
    return (pod) => (cluster.isPredicted(pod) ? 'is only predicted' : answers[pod.id]);
  });
