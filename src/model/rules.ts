/** Every reason for which a wanted pod can stay, and what it means. */
export const RULES = {
  'out-of-scope': "The pod is outside the strategy's namespaces, labels or nodes, or beyond its reach",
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
  'running-job': 'The pod runs to completion, so evicting it would lose its work',
  starting: 'The pod is starting, or has just missed a probe',
  gang: 'The pod is scheduled together with a group, and must not go alone',
  'eviction-responders': 'The pod expects an EvictionRequest, which an eviction would bypass',
  'virtual-node': 'The pod is on a virtual node, and would only get another',
  'back-off': 'A recent move did not end where it should',
  'not-replaced': 'The workload has not got back a pod that an earlier run took',
  'workload-stopped': 'An earlier replacement of the workload did not get Ready in this run',
  'total-limit': 'maxNoOfPodsToEvictTotal is reached',
  'node-limit': 'The limit on evictions from one node is reached',
  'namespace-limit': 'maxNoOfPodsToEvictPerNamespace is reached',
  'disruption-budget': 'The API server would refuse the eviction because of a PodDisruptionBudget',
  'workload-availability': 'maxUnavailablePerWorkload is reached',
  outage: 'The pod is the last one of its workload that serves',
  'ordered-ready': 'The StatefulSet would not make the pod again until another one is Ready',
  'shared-volume': 'Another pod keeps a ReadWriteOnce volume of the pod attached to its node',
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
  /** The change that would release the pod, if there is one. */
  readonly setting?: string;
  /** Set if the run's own evictions are the cause, so that it passes once their replacements serve, or with the run. */
  readonly until?: 'next-wave' | 'next-run';
}

export const isObjection = (verdict: object): verdict is Objection => 'rule' in verdict;
