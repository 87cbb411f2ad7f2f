// What it costs to evict a pod, wherever there is a choice of victim.
import { POD_ANNOTATIONS } from '../model/annotations.ts';
import type { Cluster } from '../model/cluster.ts';
import { byName, type Pod } from '../model/pod.ts';

export type Order = (a: Pod, b: Pod) => number;

const isReluctant = (pod: Pod) => POD_ANNOTATIONS.preferNoEviction in pod.annotations;

export const reluctantLast: Order = (a, b) => +isReluctant(a) - +isReluctant(b);

const NO_PRIORITY = -(2 ** 32);

export const byPriority: Order = (a, b) => (a.spec.priority ?? NO_PRIORITY) - (b.spec.priority ?? NO_PRIORITY);

export const byQos: Order = (a, b) => a.state.qos - b.state.qos;

/** Breaks ties: a pod that is not serving goes before one that is. */
export const unreadyFirst: Order = (a, b) => +a.state.ready - +b.state.ready || byName(a, b);

export function onlyReplicaLast({ workloads }: Cluster): Order {
  const isOnly = (pod: Pod) => (workloads.of(pod)?.replicas ?? 1) <= 1;
  return (a, b) => +isOnly(a) - +isOnly(b);
}

/** Lowest priority first, except that reluctant pods and only replicas come last of all. */
export function byImportance(cluster: Cluster): Order {
  const onlyLast = onlyReplicaLast(cluster);
  return (a, b) => reluctantLast(a, b) || onlyLast(a, b) || byPriority(a, b);
}

export function cheapestFirst(cluster: Cluster): Order {
  const importance = byImportance(cluster);
  return (a, b) => importance(a, b) || byQos(a, b) || unreadyFirst(a, b);
}
