// What should follow from an eviction.
import { isOwnedBy } from '../model/pod.ts';
import type { PlannedEviction } from '../plan/result.ts';

export function expectsReplacement(eviction: PlannedEviction): boolean {
  const { pod, kind, workload } = eviction;
  if (!workload || kind === 'force-delete' || pod.state.finished) return false;
  // A DaemonSet does not make a pod again for a node that no longer suits it.
  return !(isOwnedBy(pod, ['DaemonSet']) && eviction.mustLeaveNode);
}

/** Other owners wait until the old pod has shut down, or longer. */
export const isReplacedAtOnce = (eviction: PlannedEviction): boolean =>
  expectsReplacement(eviction) && isOwnedBy(eviction.pod, ['ReplicaSet', 'ReplicationController']);
