// What it costs to evict a pod, wherever there is a choice of victim.
import { POD_ANNOTATIONS } from '../model/annotations.ts';
import type { Cluster } from '../model/cluster.ts';
import { lastIf } from '../model/collections.ts';
import { byName, isStateful, type Pod } from '../model/pod.ts';

export type Order = (a: Pod, b: Pod) => number;

export const isReluctant = (pod: Pod): boolean => POD_ANNOTATIONS.preferNoEviction in pod.annotations;

export const reluctantLast: Order = lastIf(isReluctant);

const NO_PRIORITY = -(2 ** 32);
const statefulLast: Order = lastIf(isStateful);
export const readyLast: Order = lastIf((pod) => pod.state.ready);

/** Lowest priority first, and at one priority the stateless pods. */
export const byPriority: Order = (a, b) =>
  (a.spec.priority ?? NO_PRIORITY) - (b.spec.priority ?? NO_PRIORITY) || statefulLast(a, b);

export const byQos: Order = (a, b) => a.state.qos - b.state.qos;

/** Breaks ties: a pod that is not serving goes before one that is. */
export const unreadyFirst: Order = (a, b) => readyLast(a, b) || byName(a, b);

export const onlyReplicaLast = ({ workloads }: Cluster): Order =>
  lastIf((pod) => (workloads.of(pod)?.replicas ?? 1) <= 1);

/** By priority, except that reluctant pods and only replicas come last of all. */
export function byImportance(cluster: Cluster): Order {
  const onlyLast = onlyReplicaLast(cluster);
  return (a, b) => reluctantLast(a, b) || onlyLast(a, b) || byPriority(a, b);
}

export function cheapestFirst(cluster: Cluster): Order {
  const importance = byImportance(cluster);
  return (a, b) => importance(a, b) || byQos(a, b) || unreadyFirst(a, b);
}
