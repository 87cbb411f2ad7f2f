import { append, count, getOrMake, lazy, memo, NONE } from './collections.ts';
import type { Controller, Inventory } from './inventory.ts';
import { TEMPLATE_HASH_LABEL } from './marks.ts';
import { amountOf, type Amounts, type Owner, type Pod, type PodSpec } from './pod.ts';

/** The top of a pod's owner chain. */
export interface WorkloadName {
  /** The same for every pod of the workload, from one run to the next. */
  readonly key: string;
  /** Such as "Deployment/web". */
  readonly name: string;
}

/** A workload as it was listed. */
export interface Workload extends WorkloadName {
  /** Those that have not finished. */
  readonly pods: readonly Pod[];
  /** Its ReplicaSets that have replicas, of which a rollout has several, or its StatefulSet. */
  readonly controllers: readonly Controller[];
  /** How many pods it should have. */
  readonly replicas: number;
  /** On a node and not terminating. */
  readonly live: number;
}

type Owners = Pick<Inventory, 'controllers'>;
type Members = Pick<Inventory, 'controllers' | 'pods'>;
type Top = Pick<Owner, 'kind' | 'name'>;

/** These name a ReplicaSet after themselves and the hash that they put in its pods' label. */
const HASH_LABELS = { Deployment: TEMPLATE_HASH_LABEL, Rollout: 'rollouts-pod-template-hash' };

/** Tells the owner of a ReplicaSet that was not listed. */
function parentByName({ labels }: Pod, { kind, name }: Owner): Top | undefined {
  if (kind !== 'ReplicaSet') return undefined;
  for (const [parentKind, label] of Object.entries(HASH_LABELS)) {
    const ending = `-${labels[label]}`;
    if (label in labels && name.endsWith(ending)) return { kind: parentKind, name: name.slice(0, -ending.length) };
  }
  return undefined;
}

const keyOf = (namespace: string, { kind, name }: Top) => `${namespace}/${kind}/${name}`;

export const controllerOf = (owners: Owners, pod: Pod): Controller | undefined =>
  pod.controller && owners.controllers.get(pod.controller.uid);

/** Undefined for a pod that has no controlling owner. */
export function workloadOf(owners: Owners, pod: Pod): WorkloadName | undefined {
  if (!pod.controller) return undefined;
  const controller = controllerOf(owners, pod);
  // An operator may own several StatefulSets with different jobs, whose pods do not stand in for each other.
  const parent = pod.controller.kind === 'StatefulSet' ? undefined : controller?.parent;
  const top = (controller ? parent : parentByName(pod, pod.controller)) ?? pod.controller;
  return { key: keyOf(pod.namespace, top), name: `${top.kind}/${top.name}` };
}

/** Without its controller to ask, a terminating pod counts as replaced once a newer sibling exists. */
function awaitingReplacement(pods: readonly Pod[], staying: readonly Pod[]): number {
  const starts = pods.flatMap(({ deletion }) => (deletion ? [deletion.deadline - (deletion.graceSeconds ?? 0)] : []));
  const earliest = starts.reduce((a, b) => Math.min(a, b), Infinity);
  return Math.max(0, starts.length - count(staying, (pod) => (pod.createdAt ?? 0) >= earliest));
}

function exceeds(template: Amounts, requests: Amounts): boolean {
  for (const resource in template) if (template[resource]! > amountOf(requests, resource)) return true;
  return false;
}

/** Injected sidecars make a pod larger than its template, so the larger of the two counts. */
function raisedTo(template: Amounts, spec: PodSpec): PodSpec {
  const raised = (own: Amounts, resources = Object.keys(own)) =>
    Object.fromEntries(resources.map((name) => [name, Math.max(amountOf(own, name), amountOf(template, name))]));
  return {
    ...spec,
    requests: raised(spec.requests, Object.keys({ ...spec.requests, ...template })),
    scoringRequests: raised(spec.scoringRequests),
  };
}

export class Workloads {
  readonly #inventory: Members;
  /** Siblings share one owner object. */
  readonly #names = new Map<Owner, WorkloadName>();
  readonly #known = new Map<string, Workload>();

  constructor(inventory: Members) {
    this.#inventory = inventory;
  }

  nameOf(pod: Pod): WorkloadName | undefined {
    return pod.controller && getOrMake(this.#names, pod.controller, () => workloadOf(this.#inventory, pod)!);
  }

  of(pod: Pod): Workload | undefined {
    const name = this.nameOf(pod);
    return name && (this.#known.get(name.key) ?? getOrMake(this.#known, name.key, () => this.#gather(name, pod)));
  }

  /** Those that have not finished. */
  podsOf(key: string): readonly Pod[] {
    return this.#members().get(key) ?? NONE;
  }

  /** The pod's own ReplicaSet or StatefulSet, if it was listed. */
  controllerOf(pod: Pod): Controller | undefined {
    return controllerOf(this.#inventory, pod);
  }

  /** The pod as its owner would make it again. One that was resized in place comes back at its template's size. */
  replacementOf(pod: Pod): Pod {
    const template = this.controllerOf(pod)?.requests;
    return template && exceeds(template, pod.spec.requests) ? { ...pod, spec: this.#raised(pod.spec)(template) } : pod;
  }

  readonly #raised = memo((spec: PodSpec) => memo((template: Amounts) => raisedTo(template, spec)));

  readonly #members = lazy(() => {
    const members = new Map<string, Pod[]>();
    for (const pod of this.#inventory.pods)
      if (pod.controller && !pod.state.finished) append(members, this.nameOf(pod)!.key, pod);
    return members;
  });

  readonly #children = lazy(() => {
    const children = new Map<string, Controller[]>();
    for (const controller of this.#inventory.controllers.values())
      if (controller.parent) append(children, keyOf(controller.namespace, controller.parent), controller);
    return children;
  });

  #gather(name: WorkloadName, member: Pod): Workload {
    const pods = this.podsOf(name.key);
    const staying = pods.filter((pod) => !pod.deletion);
    const own = this.controllerOf(member);
    const controllers = own ? (this.#children().get(name.key) ?? [own]) : NONE;
    const wanted = own
      ? controllers.reduce((sum, { replicas }) => sum + replicas, 0)
      : staying.length + awaitingReplacement(pods, staying);
    const live = count(staying, (pod) => pod.nodeName !== undefined);
    return { pods, controllers, replicas: Math.max(staying.length, wanted), live, ...name };
  }
}
