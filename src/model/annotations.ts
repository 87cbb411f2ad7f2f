import { RECORD_ANNOTATION } from './marks.ts';

/** The pod annotations that we read. A snapshot keeps these and no others. */
export const POD_ANNOTATIONS = {
  evict: 'descheduler.alpha.kubernetes.io/evict',
  preferNoEviction: 'descheduler.alpha.kubernetes.io/prefer-no-eviction',
  requestEvictOnly: 'descheduler.alpha.kubernetes.io/request-evict-only',
  evictionInProgress: 'descheduler.alpha.kubernetes.io/eviction-in-progress',
  safeToEvict: 'cluster-autoscaler.kubernetes.io/safe-to-evict',
  safeLocalVolumes: 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes',
  doNotDisrupt: 'karpenter.sh/do-not-disrupt',
  mirror: 'kubernetes.io/config.mirror',
  source: 'kubernetes.io/config.source',
} as const;

/** The older way for a claim to name its storage class, which still overrides the spec. */
export const STORAGE_CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

/** Either of these, set to "true", tells an autoscaler never to remove a node. */
export const KEEP_NODE_ANNOTATIONS = [
  'cluster-autoscaler.kubernetes.io/scale-down-disabled',
  POD_ANNOTATIONS.doNotDisrupt,
] as const;

export const READ_ANNOTATIONS: ReadonlySet<string> = new Set([
  ...Object.values(POD_ANNOTATIONS),
  ...KEEP_NODE_ANNOTATIONS,
  STORAGE_CLASS_ANNOTATION,
  RECORD_ANNOTATION,
]);

type Annotations = Readonly<Record<string, string>>;

export const isSetTo = (annotations: Annotations, key: string, value: string): boolean =>
  annotations[key]?.trim().toLowerCase() === value;

/** The pod asks to be evictable whatever protects it. */
export const invitesEviction = (annotations: Annotations): boolean =>
  POD_ANNOTATIONS.evict in annotations && !isSetTo(annotations, POD_ANNOTATIONS.evict, 'false');

export const isStatic = (annotations: Annotations): boolean =>
  POD_ANNOTATIONS.mirror in annotations || (annotations[POD_ANNOTATIONS.source] ?? 'api') !== 'api';

/** An eviction only asks the pod's controller to migrate it live, as KubeVirt does with a virtual machine. */
export const migratesLive = (annotations: Annotations): boolean => POD_ANNOTATIONS.requestEvictOnly in annotations;

export const isMigrating = (annotations: Annotations): boolean =>
  migratesLive(annotations) && POD_ANNOTATIONS.evictionInProgress in annotations;
