import type { Kind } from './api.ts';
import type { Node } from './node.ts';
import type { Amounts, NodeSelection, Owner, Pod } from './pod.ts';
import type { RunRecord } from './record.ts';
import type { Labels, Selector } from './selector.ts';

export interface Budget {
  readonly namespace: string;
  readonly name: string;
  readonly selector: Selector;
  readonly allowed: number;
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  readonly disruptedPods: number;
  /** The controller has not yet seen the current spec. */
  readonly stale: boolean;
  readonly alwaysAllowsUnready: boolean;
  /** It asks for a minimum that one more healthy pod would exceed, so a surge can make room in it. */
  readonly opensWithExtraPod: boolean;
}

/** A ReplicaSet, StatefulSet or ReplicationController. */
export interface Controller {
  readonly namespace: string;
  readonly replicas: number;
  readonly minReadySeconds: number;
  readonly selector: Selector;
  /** Its template names a node, so its pods bypass the scheduler. */
  readonly nodeName?: string;
  /** Its template's. */
  readonly requests: Amounts;
  /** What controls it in turn, such as a Deployment. */
  readonly parent?: Owner;
  /** Set for an OrderedReady StatefulSet. */
  readonly firstOrdinal?: number;
}

export interface Deployment {
  readonly recreates: boolean;
  /** Its maxSurge is above 0. */
  readonly allowsExtraPod: boolean;
  /** Its controller has not yet seen the current spec. */
  readonly isChanging: boolean;
}

export interface Quota {
  readonly namespace: string;
  readonly name: string;
  readonly hard: Amounts;
  readonly used: Amounts;
}

export interface StorageClass {
  readonly provisioner: string;
  /** A volume is made where the pod is scheduled, not before. */
  readonly waitsForPod: boolean;
  /** Its allowedTopologies. */
  readonly selection: NodeSelection;
}

export interface Claim {
  readonly storageClass?: string;
  readonly accessModes: readonly string[];
  readonly volumeName?: string;
  /** Lost or being deleted: no new pod can use it. */
  readonly unusable: boolean;
}

export interface PersistentVolume {
  readonly name: string;
  readonly driver?: string;
  readonly selection: NodeSelection;
  /** Its zone and region labels. */
  readonly location: Labels;
}

/** A cluster as it was listed. Namespaced objects are keyed by "namespace/name". */
export interface Inventory {
  /** The kinds that were read, even if the cluster has none of them. */
  readonly kinds: ReadonlySet<Kind>;
  /** Only the pods of some namespaces were read. */
  readonly partial: boolean;
  /** The 34 of Kubernetes 1.34. */
  readonly minorVersion?: number;
  /** Sorted by name. */
  readonly nodes: readonly Node[];
  /** Sorted by namespace and name. */
  readonly pods: readonly Pod[];
  readonly namespaces: ReadonlyMap<string, Labels>;
  readonly priorityClasses: ReadonlyMap<string, number>;
  readonly budgets: readonly Budget[];
  /** By UID. */
  readonly controllers: ReadonlyMap<string, Controller>;
  readonly deployments: ReadonlyMap<string, Deployment>;
  readonly quotas: readonly Quota[];
  readonly storageClasses: ReadonlyMap<string, StorageClass>;
  readonly services: readonly { readonly namespace: string; readonly selector: Selector }[];
  readonly claims: ReadonlyMap<string, Claim>;
  readonly volumes: ReadonlyMap<string, PersistentVolume>;
  /** By node, then by CSI driver. */
  readonly attachLimits: ReadonlyMap<string, ReadonlyMap<string, number>>;
  /** The names of the volumes attached to each node. */
  readonly attachments: ReadonlyMap<string, readonly string[]>;
  readonly images: ReadonlyMap<string, { readonly size: number; readonly nodes: readonly string[] }>;
  /** What earlier runs saw and wrote down. */
  readonly record?: RunRecord;
  readonly nodeUsage: ReadonlyMap<string, Amounts>;
  readonly podUsage: ReadonlyMap<string, Amounts>;
  /** For each Prometheus query, each node's value from 0 to 1. */
  readonly samples: ReadonlyMap<string, ReadonlyMap<string, number>>;
  readonly warnings: readonly string[];
}
