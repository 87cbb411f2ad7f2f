/** Every reason for which a wanted pod can stay, and what it means. */
export const RULES = {
  'not-understood': 'The pod has a field that could not be read',
  terminating: 'The pod is already shutting down',
  'static-pod': 'The kubelet owns the pod',
  'label-selector': "The pod is outside the evictor's labelSelector",
  'namespace-selector': "The pod's namespace is outside the evictor's namespaceLabelSelector",
  'opt-out': 'An annotation asks to keep the pod',
  'no-owner': 'Nothing would recreate the pod',
  'system-critical': 'The pod has a system-critical priority',
  'priority-threshold': "The pod's priority is at or above priorityThreshold",
  'local-storage': 'The pod has an emptyDir or hostPath volume',
  'daemon-set': 'A DaemonSet owns the pod',
  'persistent-volume-claim': 'The pod has a protected claim',
  'no-disruption-budget': 'No PodDisruptionBudget covers the pod',
  'resource-claims': 'The pod has resource claims',
  'min-replicas': 'The workload has fewer live pods than minReplicas',
  'min-pod-age': 'The pod is younger than minPodAge',
  'eviction-in-progress': 'An eviction of the pod is under way in the background',
  'running-job': "Moving the pod would count against its Job's backoffLimit",
  'back-off': 'A recent move did not end where it should',
  'not-replaced': 'The workload has not got back a pod that an earlier run took',
  'total-limit': 'maxNoOfPodsToEvictTotal is reached',
  'node-limit': 'The limit on evictions from one node is reached',
  'namespace-limit': 'maxNoOfPodsToEvictPerNamespace is reached',
  'disruption-budget': 'The API server would refuse the eviction because of a PodDisruptionBudget',
  'workload-availability': 'maxUnavailablePerWorkload is reached',
  'no-fit': 'No node can take the replacement',
  'would-preempt': 'The replacement would push out pods of lower priority',
  'no-gain': 'The replacement might land where it is no better off',
  unpredictable: 'The landing depends on something that is not modelled',
  'other-strategy': 'The move would work against another strategy',
  'node-not-emptied': 'Another pod keeps the node in use',
  'may-be-writing': 'The pod may still be writing to its volumes or using its identity',
  'suspect-network': 'More than half of the nodes are not Ready',
  finalizer: 'A finalizer, not the dead node, keeps the pod',
} as const;
export type Rule = keyof typeof RULES;

export interface Objection {
  readonly rule: Rule;
  /** A predicate whose subject is the pod: "has the emptyDir volume tmp". */
  readonly reason: string;
  /** The change that would release the pod, where there is a better one to name than its rule's own. */
  readonly setting?: string;
}
