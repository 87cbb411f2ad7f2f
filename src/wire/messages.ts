// The fields that we read, with their protobuf numbers. `model/api.ts` gives the same shapes as types.
// Whatever is not named here is skipped on the wire and left out of snapshots.
import type { Kind } from '../model/api.ts';

/** A type is a scalar or a message; `[]` before it makes a list and `{}` a map with string keys. */
export type Field = readonly [id: number, type: string];
export type Message = Readonly<Record<string, Field>>;

const resource = (spec?: string, status?: string): Message => ({
  metadata: [1, 'ObjectMeta'],
  ...(spec && { spec: [2, spec] }),
  ...(status && { status: [3, status] }),
});
const controllerSpec = (selector: string): Message => ({
  replicas: [1, 'int32'],
  selector: [2, selector],
  template: [3, 'Template'],
});

const KINDS: Record<Kind, Message> = {
  Pod: resource('PodSpec', 'PodStatus'),
  Node: resource('NodeSpec', 'NodeStatus'),
  Namespace: resource(),
  PriorityClass: { ...resource(), value: [2, 'int32'] },
  PodDisruptionBudget: resource('BudgetSpec', 'BudgetStatus'),
  ReplicaSet: resource('ControllerSpec'),
  StatefulSet: resource('ControllerSpec'),
  ReplicationController: resource('ReplicationControllerSpec'),
  Service: resource('ServiceSpec'),
  PersistentVolumeClaim: resource('ClaimSpec', 'ClaimStatus'),
  PersistentVolume: resource('PersistentVolumeSpec'),
  CSINode: resource('CSINodeSpec'),
  VolumeAttachment: resource('AttachmentSpec'),
  Event: resource(),
  NodeMetrics: { ...resource(), usage: [4, '{}Quantity'] },
  PodMetrics: { ...resource(), containers: [4, '[]ContainerMetrics'] },
};

/** Protobuf nests these fields' messages, where JSON inlines them. */
export const INLINED = ['volumeSource', 'persistentVolumeSource'];

export const MESSAGES: Readonly<Record<string, Message>> = {
  ...KINDS,
  Empty: {},
  Named: { name: [1, 'string'] },
  Time: { seconds: [1, 'int64'] },
  Quantity: { string: [1, 'string'] },
  TypeMeta: { kind: [2, 'string'] },
  Envelope: { type: [1, 'TypeMeta'], raw: [2, 'bytes'] },
  ListMeta: { resourceVersion: [2, 'string'], continue: [3, 'string'] },
  Status: { message: [3, 'string'], reason: [4, 'string'], details: [5, 'StatusDetails'] },
  StatusDetails: { kind: [3, 'string'], causes: [4, '[]Reason'] },
  Reason: { reason: [1, 'string'] },
  ObjectMeta: {
    name: [1, 'string'],
    namespace: [3, 'string'],
    uid: [5, 'string'],
    resourceVersion: [6, 'string'],
    generation: [7, 'int32'],
    creationTimestamp: [8, 'Time'],
    deletionTimestamp: [9, 'Time'],
    deletionGracePeriodSeconds: [10, 'int32'],
    labels: [11, '{}string'],
    annotations: [12, '{}string'],
    ownerReferences: [13, '[]OwnerReference'],
    finalizers: [14, '[]string'],
  },
  OwnerReference: { kind: [1, 'string'], name: [3, 'string'], uid: [4, 'string'], controller: [6, 'bool'] },
  Requirement: { key: [1, 'string'], operator: [2, 'string'], values: [3, '[]string'] },
  LabelSelector: { matchLabels: [1, '{}string'], matchExpressions: [2, '[]Requirement'] },
  NodeSelector: { nodeSelectorTerms: [1, '[]NodeSelectorTerm'] },
  NodeSelectorTerm: { matchExpressions: [1, '[]Requirement'], matchFields: [2, '[]Requirement'] },
  Condition: { type: [1, 'string'], status: [2, 'string'], lastTransitionTime: [4, 'Time'], reason: [5, 'string'] },
  Resources: { requests: [2, '{}Quantity'] },

  PodSpec: {
    volumes: [1, '[]Volume'],
    containers: [2, '[]Container'],
    nodeSelector: [7, '{}string'],
    nodeName: [10, 'string'],
    affinity: [18, 'Affinity'],
    schedulerName: [19, 'string'],
    initContainers: [20, '[]Container'],
    tolerations: [22, '[]Toleration'],
    priority: [25, 'int32'],
    preemptionPolicy: [31, 'string'],
    overhead: [32, '{}Quantity'],
    topologySpreadConstraints: [33, '[]SpreadConstraint'],
    schedulingGates: [38, '[]Named'],
    resourceClaims: [39, '[]Named'],
    resources: [40, 'Resources'],
  },
  Container: {
    name: [1, 'string'],
    image: [2, 'string'],
    ports: [6, '[]Port'],
    resources: [8, 'Resources'],
    restartPolicy: [24, 'string'],
  },
  Port: { hostPort: [2, 'int32'], protocol: [4, 'string'], hostIP: [5, 'string'] },
  Volume: { name: [1, 'string'], volumeSource: [2, 'VolumeSource'] },
  VolumeSource: {
    hostPath: [1, 'Empty'],
    emptyDir: [2, 'Empty'],
    gcePersistentDisk: [3, 'Empty'],
    awsElasticBlockStore: [4, 'Empty'],
    iscsi: [8, 'Empty'],
    persistentVolumeClaim: [10, 'ClaimSource'],
    rbd: [11, 'Empty'],
    ephemeral: [29, 'Empty'],
  },
  ClaimSource: { claimName: [1, 'string'] },
  Affinity: { nodeAffinity: [1, 'NodeAffinity'], podAffinity: [2, 'PodAffinity'], podAntiAffinity: [3, 'PodAffinity'] },
  NodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [1, 'NodeSelector'],
    preferredDuringSchedulingIgnoredDuringExecution: [2, '[]WeightedNodeTerm'],
  },
  WeightedNodeTerm: { weight: [1, 'int32'], preference: [2, 'NodeSelectorTerm'] },
  PodAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [1, '[]PodTerm'],
    preferredDuringSchedulingIgnoredDuringExecution: [2, '[]WeightedPodTerm'],
  },
  WeightedPodTerm: { weight: [1, 'int32'], podAffinityTerm: [2, 'PodTerm'] },
  PodTerm: {
    labelSelector: [1, 'LabelSelector'],
    namespaces: [2, '[]string'],
    topologyKey: [3, 'string'],
    namespaceSelector: [4, 'LabelSelector'],
    matchLabelKeys: [5, '[]string'],
    mismatchLabelKeys: [6, '[]string'],
  },
  Toleration: { key: [1, 'string'], operator: [2, 'string'], value: [3, 'string'], effect: [4, 'string'] },
  SpreadConstraint: {
    maxSkew: [1, 'int32'],
    topologyKey: [2, 'string'],
    whenUnsatisfiable: [3, 'string'],
    labelSelector: [4, 'LabelSelector'],
    minDomains: [5, 'int32'],
    nodeAffinityPolicy: [6, 'string'],
    nodeTaintsPolicy: [7, 'string'],
    matchLabelKeys: [8, '[]string'],
  },
  PodStatus: {
    phase: [1, 'string'],
    conditions: [2, '[]Condition'],
    reason: [4, 'string'],
    startTime: [7, 'Time'],
    containerStatuses: [8, '[]ContainerStatus'],
    qosClass: [9, 'string'],
    initContainerStatuses: [10, '[]ContainerStatus'],
    nominatedNodeName: [11, 'string'],
    ephemeralContainerStatuses: [13, '[]ContainerStatus'],
  },
  ContainerStatus: {
    name: [1, 'string'],
    state: [2, 'ContainerState'],
    restartCount: [5, 'int32'],
    allocatedResources: [10, '{}Quantity'],
    resources: [11, 'Resources'],
  },
  ContainerState: { waiting: [1, 'Reason'], terminated: [3, 'Terminated'] },
  Terminated: { exitCode: [1, 'int32'], reason: [3, 'string'] },

  NodeSpec: { unschedulable: [4, 'bool'], taints: [5, '[]Taint'] },
  Taint: { key: [1, 'string'], value: [2, 'string'], effect: [3, 'string'] },
  NodeStatus: {
    capacity: [1, '{}Quantity'],
    allocatable: [2, '{}Quantity'],
    conditions: [4, '[]Condition'],
    nodeInfo: [7, 'NodeInfo'],
    images: [8, '[]Image'],
  },
  NodeInfo: { kubeletVersion: [7, 'string'] },
  Image: { names: [1, '[]string'], sizeBytes: [2, 'int64'] },

  BudgetSpec: { selector: [2, 'LabelSelector'], unhealthyPodEvictionPolicy: [4, 'string'] },
  BudgetStatus: {
    observedGeneration: [1, 'int32'],
    disruptedPods: [2, '{}Time'],
    disruptionsAllowed: [3, 'int32'],
    currentHealthy: [4, 'int32'],
    desiredHealthy: [5, 'int32'],
  },
  ControllerSpec: controllerSpec('LabelSelector'),
  ReplicationControllerSpec: controllerSpec('{}string'),
  Template: { spec: [2, 'TemplateSpec'] },
  TemplateSpec: { nodeName: [10, 'string'] },
  ServiceSpec: { selector: [2, '{}string'] },
  ContainerMetrics: { usage: [2, '{}Quantity'] },

  ClaimSpec: { accessModes: [1, '[]string'], volumeName: [3, 'string'], storageClassName: [5, 'string'] },
  ClaimStatus: { phase: [1, 'string'] },
  PersistentVolumeSpec: { persistentVolumeSource: [2, 'PersistentVolumeSource'], nodeAffinity: [9, 'VolumeAffinity'] },
  PersistentVolumeSource: { csi: [22, 'CsiSource'] },
  CsiSource: { driver: [1, 'string'] },
  VolumeAffinity: { required: [1, 'NodeSelector'] },
  CSINodeSpec: { drivers: [1, '[]CsiDriver'] },
  CsiDriver: { name: [1, 'string'], allocatable: [4, 'AttachLimit'] },
  AttachLimit: { count: [1, 'int32'] },
  AttachmentSpec: { source: [2, 'AttachmentSource'], nodeName: [3, 'string'] },
  AttachmentSource: { persistentVolumeName: [1, 'string'] },
};

export function parseType(type: string): { shape: 'one' | 'list' | 'map'; of: string } {
  if (type.startsWith('[]')) return { shape: 'list', of: type.slice(2) };
  return type.startsWith('{}') ? { shape: 'map', of: type.slice(2) } : { shape: 'one', of: type };
}
