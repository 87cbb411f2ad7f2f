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

/** The Event of a move has this label, with the value "true", so that later runs can list just those. */
export const MOVE_LABEL = 'deschedule/move';

/** What the Event of a move records. Later runs read it to see whether the move worked. */
export const MOVE_ANNOTATIONS = {
  /** The UID of the pod's owner. */
  workload: 'deschedule/workload',
  from: 'deschedule/from',
  /** RFC 3339, by the server's clock, no later than the eviction. */
  at: 'deschedule/at',
} as const;

export const READ_ANNOTATIONS: ReadonlySet<string> = new Set([
  ...Object.values(POD_ANNOTATIONS),
  ...Object.values(MOVE_ANNOTATIONS),
  STORAGE_CLASS_ANNOTATION,
]);

type Annotations = Readonly<Record<string, string>>;

export const isSetTo = (annotations: Annotations, key: string, value: 'true' | 'false'): boolean =>
  annotations[key]?.trim().toLowerCase() === value;

/** The pod asks to be evictable whatever protects it. */
export const invitesEviction = (annotations: Annotations): boolean =>
  POD_ANNOTATIONS.evict in annotations && !isSetTo(annotations, POD_ANNOTATIONS.evict, 'false');

export const isStatic = (annotations: Annotations): boolean =>
  POD_ANNOTATIONS.mirror in annotations || (annotations[POD_ANNOTATIONS.source] ?? 'api') !== 'api';
