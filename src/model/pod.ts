import { isStatic } from './annotations.ts';
import { compareText } from './collections.ts';
import type { Labels, Selector } from './selector.ts';

/** Millicores for cpu, whole units for every other resource. */
export type Amounts = Readonly<Record<string, number>>;

export function amountOf(amounts: Amounts, resource: string): number {
  const amount = amounts[resource];
  return typeof amount === 'number' ? amount : 0;
}

export interface NodeTerm {
  readonly labels: Selector;
  /** Matched against `{ 'metadata.name': name }`. */
  readonly fields: Selector;
}

/** Which nodes a pod insists on: its nodeSelector, and one of the terms of its required affinity. */
export interface NodeSelection {
  readonly selector: Selector;
  readonly terms?: readonly NodeTerm[];
}

export type NodePreferences = readonly { readonly weight: number; readonly term: NodeTerm }[];

export interface Toleration {
  readonly key: string;
  readonly operator: string;
  readonly value: string;
  readonly effect: string;
}

export interface PodTerm {
  readonly selector: Selector;
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: Selector;
  readonly topologyKey: string;
}

export interface SpreadConstraint {
  readonly selector: Selector;
  readonly topologyKey: string;
  readonly maxSkew: number;
  readonly hard: boolean;
  readonly minDomains: number;
  readonly honorsAffinity: boolean;
  readonly honorsTaints: boolean;
}

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  readonly ip: string;
}

/** What replicas have in common. Equal requests, selections, preferences and tolerations are each one object. */
export interface PodSpec {
  readonly schedulerName: string;
  readonly priority?: number;
  readonly preempts: boolean;
  /** Includes one of the resource `pods`. */
  readonly requests: Amounts;
  /** cpu and memory with the scheduler's stand-ins for missing requests, which only scoring uses. */
  readonly scoringRequests: Amounts;
  /** Set if the pod has pod-level requests: the same, as if it had none. */
  readonly containerScoringRequests?: Amounts;
  /** The resources that some container has a request for, even of zero. */
  readonly containerResources: readonly string[];
  /** Sorted. */
  readonly images: readonly string[];
  readonly initImages: readonly string[];
  readonly selection: NodeSelection;
  readonly preferences: NodePreferences;
  readonly tolerations: readonly Toleration[];
  readonly affinity: readonly PodTerm[];
  readonly antiAffinity: readonly PodTerm[];
  /** Preferred affinity has a positive weight, preferred anti-affinity a negative one. */
  readonly weightedTerms: readonly { readonly weight: number; readonly term: PodTerm }[];
  readonly spread: readonly SpreadConstraint[];
  readonly hostPorts: readonly HostPort[];
  readonly hasResourceClaims: boolean;
  readonly gated: boolean;
  /** Its restartPolicy is Never or OnFailure. */
  readonly runsToCompletion: boolean;
  /** It is scheduled together with the other members of a group, or not at all. */
  readonly inGang: boolean;
  /** It expects an EvictionRequest, which a plain eviction bypasses. */
  readonly hasEvictionResponders: boolean;
  /** A pause pod of negative priority, which only holds room until another pod needs it. */
  readonly isPlaceholder: boolean;
}

export interface Volumes {
  readonly local: readonly string[];
  readonly claims: readonly string[];
  /** Generic ephemeral volumes, whose claims are named after the pod and go with it. */
  readonly ephemeral: readonly string[];
  /** In-tree disks, whose placement rules are not modelled. */
  readonly unmodelled: readonly string[];
}

export interface Owner {
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

export interface ContainerState {
  readonly role: 'regular' | 'init' | 'ephemeral';
  readonly restarts: number;
  readonly waiting?: string;
  readonly terminated?: string;
  readonly exitCode?: number;
}

export interface PodState {
  readonly phase: string;
  readonly reason?: string;
  readonly ready: boolean;
  readonly finished: boolean;
  /** BestEffort is 0, Burstable 1 and Guaranteed 2. */
  readonly qos: number;
  readonly conditions: readonly { readonly type: string; readonly status: string; readonly reason: string }[];
  readonly containers: readonly ContainerState[];
  readonly nominatedNode?: string;
}

/** Times are seconds since the epoch. */
export interface Pod {
  /** Its place in the inventory, for use as an array index. It says nothing about order. */
  readonly id: number;
  readonly uid: string;
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion?: string;
  readonly nodeName?: string;
  readonly labels: Labels;
  /** Only those of `POD_ANNOTATIONS`. */
  readonly annotations: Labels;
  readonly owners: readonly Owner[];
  /** The one of its owners that would make it again. */
  readonly controller?: Owner;
  readonly spec: PodSpec;
  readonly volumes: Volumes;
  readonly state: PodState;
  /** When each of `state.conditions` last changed, or 0. */
  readonly conditionTimes: readonly number[];
  readonly createdAt?: number;
  readonly startedAt?: number;
  readonly deletion?: { readonly deadline: number; readonly graceSeconds?: number; readonly hasFinalizers: boolean };
  /** What could not be read. Such a pod is always kept. */
  readonly problem?: string;
}

interface Named {
  readonly namespace: string;
  readonly name: string;
}

export const fullName = ({ namespace, name }: Named): string => `${namespace}/${name}`;

export const byName = (a: Named, b: Named): number =>
  compareText(a.namespace, b.namespace) || compareText(a.name, b.name);

export const isOwnedBy = (pod: Pod, kinds: readonly string[]): boolean =>
  pod.owners.some((owner) => kinds.includes(owner.kind));

/** A node that holds no tenant counts as empty. */
export const isTenant = (pod: Pod): boolean =>
  !isOwnedBy(pod, ['DaemonSet']) && !isStatic(pod.annotations) && !pod.spec.isPlaceholder;

export const isStateful = (pod: Pod): boolean =>
  pod.controller?.kind === 'StatefulSet' || pod.volumes.claims.length > 0;

/** It ends by itself, so evicting it loses its work. */
export const runsToCompletion = (pod: Pod): boolean => pod.spec.runsToCompletion || isOwnedBy(pod, ['Job']);
