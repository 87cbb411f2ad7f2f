// What should follow from an eviction.
import { isOwnedBy } from '../model/pod.ts';
import type { PlannedEviction } from '../plan/result.ts';

/** The removals whose complaint is the pod's node. The others are content with a new pod anywhere. */
const REMOVALS_FROM_A_NODE = [
  'RemovePodsViolatingNodeTaints',
  'RemovePodsViolatingNodeAffinity',
  'RemovePodsViolatingInterPodAntiAffinity',
];

/** The eviction is for nothing if the replacement gets the same node. */
export const mustLeaveNode = ({ kind, strategy }: PlannedEviction): boolean =>
  kind === 'move' || REMOVALS_FROM_A_NODE.includes(strategy);

export function expectsReplacement(eviction: PlannedEviction): boolean {
  const { pod, kind, workload } = eviction;
  if (!workload || kind === 'force-delete' || pod.state.finished) return false;
  // A DaemonSet does not make a pod again for a node that no longer suits it.
  return !(isOwnedBy(pod, ['DaemonSet']) && mustLeaveNode(eviction));
}

/** Other owners wait until the old pod has shut down, or longer. */
export const isReplacedAtOnce = (eviction: PlannedEviction): boolean =>
  expectsReplacement(eviction) && isOwnedBy(eviction.pod, ['ReplicaSet', 'ReplicationController']);
