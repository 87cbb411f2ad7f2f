// The parts of Kubernetes objects that we read, in the shape of their JSON.
// Any field may be missing or null, and protobuf writes "" where JSON leaves a string out.

type Fields<T> = { readonly [K in keyof T]?: T[K] | null };
type List<T> = readonly T[];

/** RFC 3339 text in JSON, a message in protobuf. */
export type Time = string | { readonly seconds: number };
/** Text or a bare number in JSON, a message in protobuf. */
export type Quantity = string | number | { readonly string: string };
/** A number or a percentage in JSON, a message in protobuf. */
export type IntOrString = string | number | Fields<{ type: number; intVal: number; strVal: string }>;
export type ResourceList = Readonly<Record<string, Quantity>>;
export type StringMap = Readonly<Record<string, string>>;

export type OwnerReference = Fields<{
  kind: string;
  name: string;
  uid: string;
  controller: boolean;
}>;

export type ObjectMeta = Fields<{
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  generation: number;
  creationTimestamp: Time;
  deletionTimestamp: Time;
  deletionGracePeriodSeconds: number;
  labels: StringMap;
  annotations: StringMap;
  ownerReferences: List<OwnerReference>;
  finalizers: List<string>;
}>;

export type Requirement = Fields<{ key: string; operator: string; values: List<string> }>;
export type LabelSelector = Fields<{ matchLabels: StringMap; matchExpressions: List<Requirement> }>;
export type NodeSelectorTerm = Fields<{ matchExpressions: List<Requirement>; matchFields: List<Requirement> }>;
export type NodeSelector = Fields<{ nodeSelectorTerms: List<NodeSelectorTerm> }>;

export type NodeAffinity = Fields<{
  requiredDuringSchedulingIgnoredDuringExecution: NodeSelector;
  preferredDuringSchedulingIgnoredDuringExecution: List<Fields<{ weight: number; preference: NodeSelectorTerm }>>;
}>;

export type PodAffinityTerm = Fields<{
  labelSelector: LabelSelector;
  namespaces: List<string>;
  namespaceSelector: LabelSelector;
  topologyKey: string;
  matchLabelKeys: List<string>;
  mismatchLabelKeys: List<string>;
}>;

export type PodAffinity = Fields<{
  requiredDuringSchedulingIgnoredDuringExecution: List<PodAffinityTerm>;
  preferredDuringSchedulingIgnoredDuringExecution: List<Fields<{ weight: number; podAffinityTerm: PodAffinityTerm }>>;
}>;

export type TopologySpreadConstraint = Fields<{
  maxSkew: number;
  topologyKey: string;
  whenUnsatisfiable: string;
  labelSelector: LabelSelector;
  minDomains: number;
  nodeAffinityPolicy: string;
  nodeTaintsPolicy: string;
  matchLabelKeys: List<string>;
}>;

export type Toleration = Fields<{ key: string; operator: string; value: string; effect: string }>;
export type Taint = Fields<{ key: string; value: string; effect: string }>;
export type Condition = Fields<{ type: string; status: string; reason: string; lastTransitionTime: Time }>;
export type Resources = Fields<{ requests: ResourceList }>;

export type Container = Fields<{
  name: string;
  image: string;
  ports: List<Fields<{ hostPort: number; protocol: string; hostIP: string }>>;
  resources: Resources;
  restartPolicy: string;
}>;

export type VolumeSource = Fields<{
  hostPath: object;
  emptyDir: object;
  ephemeral: object;
  persistentVolumeClaim: Fields<{ claimName: string }>;
  awsElasticBlockStore: object;
  gcePersistentDisk: object;
  iscsi: object;
  rbd: object;
}>;
/** JSON inlines the source; protobuf nests it under `volumeSource`. */
export type Volume = VolumeSource & Fields<{ name: string; volumeSource: VolumeSource }>;

export type PodSpec = Fields<{
  nodeName: string;
  schedulerName: string;
  restartPolicy: string;
  priority: number;
  preemptionPolicy: string;
  nodeSelector: StringMap;
  affinity: Fields<{ nodeAffinity: NodeAffinity; podAffinity: PodAffinity; podAntiAffinity: PodAffinity }>;
  tolerations: List<Toleration>;
  topologySpreadConstraints: List<TopologySpreadConstraint>;
  containers: List<Container>;
  initContainers: List<Container>;
  overhead: ResourceList;
  resources: Resources;
  volumes: List<Volume>;
  resourceClaims: List<Fields<{ name: string }>>;
  schedulingGates: List<Fields<{ name: string }>>;
  workloadRef: object;
  schedulingGroup: object;
  evictionResponders: List<object>;
}>;

/** A template's requests are not yet defaulted from its limits, as a pod's are. */
export type TemplateResources = Fields<{ requests: ResourceList; limits: ResourceList }>;
export type TemplateContainer = Fields<{ resources: TemplateResources; restartPolicy: string }>;
export type TemplateSpec = Fields<{
  nodeName: string;
  containers: List<TemplateContainer>;
  initContainers: List<TemplateContainer>;
  resources: Resources;
}>;

export type ContainerStatus = Fields<{
  name: string;
  restartCount: number;
  state: Fields<{ waiting: Fields<{ reason: string }>; terminated: Fields<{ reason: string; exitCode: number }> }>;
  allocatedResources: ResourceList;
  resources: Resources;
}>;

export type PodStatus = Fields<{
  phase: string;
  reason: string;
  qosClass: string;
  startTime: Time;
  nominatedNodeName: string;
  conditions: List<Condition>;
  containerStatuses: List<ContainerStatus>;
  initContainerStatuses: List<ContainerStatus>;
  ephemeralContainerStatuses: List<ContainerStatus>;
  extendedResourceClaimStatus: object;
  allocatedResources: ResourceList;
  resources: Resources;
}>;

type Resource<T = object> = Fields<{ metadata: ObjectMeta } & T>;
type Controller<Selector, More = object> = Resource<{
  spec: Fields<
    { replicas: number; minReadySeconds: number; selector: Selector; template: Fields<{ spec: TemplateSpec }> } & More
  >;
}>;
type PersistentVolumeSource = Fields<{ csi: Fields<{ driver: string }> }>;

/** Every kind that a plan can depend on. */
export interface Objects {
  Pod: Resource<{ spec: PodSpec; status: PodStatus }>;
  Node: Resource<{
    spec: Fields<{ unschedulable: boolean; taints: List<Taint> }>;
    status: Fields<{
      capacity: ResourceList;
      allocatable: ResourceList;
      conditions: List<Condition>;
      images: List<Fields<{ names: List<string>; sizeBytes: number }>>;
      nodeInfo: Fields<{ kubeletVersion: string }>;
    }>;
  }>;
  Namespace: Resource;
  PriorityClass: Resource<{ value: number }>;
  PodDisruptionBudget: Resource<{
    spec: Fields<{ minAvailable: IntOrString; selector: LabelSelector; unhealthyPodEvictionPolicy: string }>;
    status: Fields<{
      observedGeneration: number;
      disruptionsAllowed: number;
      currentHealthy: number;
      desiredHealthy: number;
      /** Only the number of entries matters. */
      disruptedPods: Readonly<Record<string, Time>>;
    }>;
  }>;
  ReplicaSet: Controller<LabelSelector>;
  StatefulSet: Controller<LabelSelector, { podManagementPolicy: string; ordinals: Fields<{ start: number }> }>;
  Deployment: Resource<{
    spec: Fields<{ strategy: Fields<{ type: string; rollingUpdate: Fields<{ maxSurge: IntOrString }> }> }>;
    status: Fields<{ observedGeneration: number }>;
  }>;
  ResourceQuota: Resource<{
    spec: Fields<{ scopes: List<string>; scopeSelector: object }>;
    status: Fields<{ hard: ResourceList; used: ResourceList }>;
  }>;
  StorageClass: Resource<{
    provisioner: string;
    volumeBindingMode: string;
    allowedTopologies: List<Fields<{ matchLabelExpressions: List<Fields<{ key: string; values: List<string> }>> }>>;
  }>;
  ReplicationController: Controller<StringMap>;
  Service: Resource<{ spec: Fields<{ selector: StringMap }> }>;
  PersistentVolumeClaim: Resource<{
    spec: Fields<{ accessModes: List<string>; volumeName: string; storageClassName: string }>;
    status: Fields<{ phase: string }>;
  }>;
  PersistentVolume: Resource<{
    /** JSON inlines the source; protobuf nests it under `persistentVolumeSource`. */
    spec: PersistentVolumeSource &
      Fields<{ persistentVolumeSource: PersistentVolumeSource; nodeAffinity: Fields<{ required: NodeSelector }> }>;
  }>;
  CSINode: Resource<{
    spec: Fields<{ drivers: List<Fields<{ name: string; allocatable: Fields<{ count: number }> }>> }>;
  }>;
  VolumeAttachment: Resource<{
    spec: Fields<{ nodeName: string; source: Fields<{ persistentVolumeName: string }> }>;
  }>;
  /** Only the one that holds the record of earlier runs matters. */
  Lease: Resource;
  NodeMetrics: Resource<{ usage: ResourceList }>;
  PodMetrics: Resource<{ containers: List<Fields<{ usage: ResourceList }>> }>;
}

export type Kind = keyof Objects;
