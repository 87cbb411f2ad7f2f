import type { Kind } from '../model/api.ts';

export interface Resource {
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** It is always read in full from storage, never from the API server's cache. */
  readonly uncached?: boolean;
}

export const RESOURCES: Readonly<Record<Kind, Resource>> = {
  Node: { apiVersion: 'v1', plural: 'nodes', namespaced: false },
  Pod: { apiVersion: 'v1', plural: 'pods', namespaced: true },
  Namespace: { apiVersion: 'v1', plural: 'namespaces', namespaced: false },
  PriorityClass: { apiVersion: 'scheduling.k8s.io/v1', plural: 'priorityclasses', namespaced: false },
  PodDisruptionBudget: { apiVersion: 'policy/v1', plural: 'poddisruptionbudgets', namespaced: true },
  ReplicaSet: { apiVersion: 'apps/v1', plural: 'replicasets', namespaced: true },
  StatefulSet: { apiVersion: 'apps/v1', plural: 'statefulsets', namespaced: true },
  Deployment: { apiVersion: 'apps/v1', plural: 'deployments', namespaced: true },
  ResourceQuota: { apiVersion: 'v1', plural: 'resourcequotas', namespaced: true },
  StorageClass: { apiVersion: 'storage.k8s.io/v1', plural: 'storageclasses', namespaced: false },
  ReplicationController: { apiVersion: 'v1', plural: 'replicationcontrollers', namespaced: true },
  Service: { apiVersion: 'v1', plural: 'services', namespaced: true },
  PersistentVolumeClaim: { apiVersion: 'v1', plural: 'persistentvolumeclaims', namespaced: true },
  PersistentVolume: { apiVersion: 'v1', plural: 'persistentvolumes', namespaced: false },
  CSINode: { apiVersion: 'storage.k8s.io/v1', plural: 'csinodes', namespaced: false },
  VolumeAttachment: { apiVersion: 'storage.k8s.io/v1', plural: 'volumeattachments', namespaced: false },
  Lease: { apiVersion: 'coordination.k8s.io/v1', plural: 'leases', namespaced: true },
  NodeMetrics: { apiVersion: 'metrics.k8s.io/v1beta1', plural: 'nodes', namespaced: false, uncached: true },
  PodMetrics: { apiVersion: 'metrics.k8s.io/v1beta1', plural: 'pods', namespaced: true, uncached: true },
};

export const KINDS = Object.keys(RESOURCES) as Kind[];

/** As RBAC and kubectl name it: "pods", "replicasets.apps". */
export const resourceName = ({ apiVersion, plural }: Pick<Resource, 'apiVersion' | 'plural'>): string =>
  apiVersion === 'v1' ? plural : `${plural}.${apiVersion.split('/')[0]}`;

export function pathOf(
  { apiVersion, plural }: Pick<Resource, 'apiVersion' | 'plural'>,
  namespace?: string,
  name?: string,
): string {
  const steps = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${steps.map(encodeURIComponent).join('/')}`;
}
