import { getOrMake, groupBy, lazy, memo, NONE } from './collections.ts';
import type { Inventory } from './inventory.ts';
import { LabelIndex } from './label-index.ts';
import type { Node } from './node.ts';
import { amountOf, type Pod, type PodSpec } from './pod.ts';
import type { Labels, Selector } from './selector.ts';
import { Tally, Topology } from './tally.ts';
import { Workloads } from './workloads.ts';

/** How far a pod is from being gone. */
export const Presence = { live: 0, stuck: 1, leaving: 2, absent: 3 } as const;
export type Presence = (typeof Presence)[keyof typeof Presence];

/** A view sees the pods whose presence is at most its own value. */
export const View = {
  /** No terminating pods, as topology spread and utilization count. */
  live: Presence.live,
  /** Once every pod that is shutting down has gone. Those past their grace period are assumed to stay. */
  settled: Presence.stuck,
  /** While they are all still there. */
  draining: Presence.leaving,
} as const;
export type View = (typeof View)[keyof typeof View];

/** Pods with the same namespace, labels and spec. Selectors are matched against cohorts, not pods. */
export interface Cohort {
  readonly namespace: string;
  readonly labels: Labels;
  readonly spec: PodSpec;
  readonly pods: Pod[];
  tallies?: { readonly tally: Tally; readonly view: View }[];
}

export interface TallyOf {
  readonly cohorts: Iterable<Cohort>;
  readonly topologyKey: string;
  readonly takesPart?: (node: Node) => boolean;
}

interface Meter {
  readonly view: View;
  readonly amount: (pod: Pod) => number;
  readonly totals: Float64Array;
}

/** Where every pod is, kept current as a plan grows, with undo. */
export class Cluster {
  readonly inventory: Inventory;
  readonly nodes: readonly Node[];
  readonly workloads: Workloads;
  readonly cohorts: Cohort[] = [];
  /** Names the current placement: it changes with every move, and an undo brings the old one back. */
  version = 0;

  readonly #nodesByName: Map<string, Node>;
  readonly #podsOn: Pod[][];
  // These three are indexed by pod id.
  readonly #presence: Presence[];
  readonly #nodeOf: (Node | undefined)[];
  readonly #cohortOf: Cohort[];
  readonly #meters = new Map<string, Meter>();
  readonly #tallies = new Map<string, Tally>();
  #versions = 0;
  #undo?: (() => void)[];

  constructor(inventory: Inventory, now: number) {
    const { nodes, pods } = inventory;
    this.inventory = inventory;
    this.nodes = nodes;
    this.workloads = new Workloads(inventory);
    this.#nodesByName = new Map(nodes.map((node) => [node.name, node]));
    this.#podsOn = nodes.map(() => []);
    this.#presence = pods.map(() => Presence.absent);
    this.#nodeOf = pods.map(() => undefined);
    this.#cohortOf = pods.map(() => undefined!);

    let cohort: Cohort | undefined;
    for (const pod of pods) {
      const { namespace, labels, spec } = pod;
      if (cohort?.spec !== spec || cohort.labels !== labels || cohort.namespace !== namespace)
        this.cohorts.push((cohort = { namespace, labels, spec, pods: [] }));
      cohort.pods.push(pod);
      this.#cohortOf[pod.id] = cohort;
      const node = (this.#nodeOf[pod.id] = this.node(pod.nodeName ?? ''));
      if (!node || pod.state.finished) continue;
      this.#podsOn[node.index]!.push(pod);
      const leaves = pod.deletion && node.ready && pod.deletion.deadline >= now;
      this.#presence[pod.id] = leaves ? Presence.leaving : pod.deletion ? Presence.stuck : Presence.live;
    }
  }

  node(name: string): Node | undefined {
    return this.#nodesByName.get(name);
  }

  nodeOf(pod: Pod): Node | undefined {
    return this.#nodeOf[pod.id];
  }

  sees(view: View, pod: Pod): boolean {
    return this.#presence[pod.id]! <= view;
  }

  /** Whether the pod stands for one that is yet to be scheduled. Such a pod is never itself a candidate. */
  isPredicted(pod: Pod): boolean {
    return pod.id >= this.inventory.pods.length;
  }

  podsOn(node: Node, view: View = View.live): Pod[] {
    return this.#podsOn[node.index]!.filter((pod) => this.sees(view, pod));
  }

  readonly topology = memo((key: string) => new Topology(this.nodes, key));

  /** By node index. */
  readonly allocatable = memo((resource: string) =>
    Float64Array.from(this.nodes, (node) => amountOf(node.allocatable, resource)),
  );

  /** The sum of the pods' requests by node index. The array stays current. */
  requested(resource: string, view: View): Float64Array {
    return this.totalBySpec(`requests ${resource}`, view, (spec) => amountOf(spec.requests, resource));
  }

  /** The sum of any amount by node index, made on first use under its name. The array stays current. */
  total(name: string, view: View, amount: (pod: Pod) => number): Float64Array {
    return this.#meter(name, view, amount, false);
  }

  /** The same for an amount that replicas share, which is asked for once a cohort. */
  totalBySpec(name: string, view: View, amount: (spec: PodSpec) => number): Float64Array {
    return this.#meter(name, view, (pod) => amount(pod.spec), true);
  }

  #meter(name: string, view: View, amount: (pod: Pod) => number, isShared: boolean): Float64Array {
    return getOrMake(this.#meters, `${view} ${name}`, () => {
      const totals = new Float64Array(this.nodes.length);
      for (const { pods } of this.cohorts) this.#addUp(totals, pods, view, isShared ? amount(pods[0]!) : amount);
      return { view, amount, totals };
    }).totals;
  }

  #addUp(totals: Float64Array, pods: readonly Pod[], view: View, amount: number | ((pod: Pod) => number)): void {
    for (const pod of pods)
      if (this.sees(view, pod)) totals[this.nodeOf(pod)!.index]! += typeof amount === 'number' ? amount : amount(pod);
  }

  /** A count by domain, made on first use under its name. */
  tally(name: string, view: View, describe: () => TallyOf): Tally {
    return getOrMake(this.#tallies, `${view} ${name}`, () => {
      const { cohorts, topologyKey, takesPart } = describe();
      const tally = new Tally(this.topology(topologyKey), takesPart);
      const subscription = { tally, view };
      for (const cohort of cohorts) {
        (cohort.tallies ??= []).push(subscription);
        for (const pod of cohort.pods) if (this.sees(view, pod)) tally.add(this.nodeOf(pod)!, 1);
      }
      return tally;
    });
  }

  readonly #byNamespace = lazy(() => groupBy(this.cohorts, (cohort) => cohort.namespace));
  readonly #indexOf = memo(
    (namespace: string | undefined) =>
      new LabelIndex(namespace === undefined ? this.cohorts : (this.#byNamespace().get(namespace) ?? NONE)),
  );

  /** The cohorts that a selector matches, in one namespace or in all. */
  matching(selector: Selector, namespace?: string): Cohort[] {
    return this.#indexOf(namespace).matching(selector);
  }

  setPresence(pod: Pod, presence: Presence): void {
    const before = this.#presence[pod.id]!;
    const { version } = this;
    this.#change(pod, presence);
    this.version = ++this.#versions;
    this.onUndo(() => {
      this.#change(pod, before);
      this.version = version;
    });
  }

  /** Reserves room on a node for a pod like this one. */
  seat(like: Pod, node: Node): void {
    const pod = { ...like, id: this.#presence.length, nodeName: node.name };
    const cohort = this.#cohortOf[like.id]!;
    const lists = [this.#presence, this.#nodeOf, this.#cohortOf, cohort.pods, this.#podsOn[node.index]!];
    this.#presence.push(Presence.absent);
    this.#nodeOf.push(node);
    this.#cohortOf.push(cohort);
    cohort.pods.push(pod);
    this.#podsOn[node.index]!.push(pod);
    this.onUndo(() => lists.forEach((list) => list.pop()));
    this.setPresence(pod, Presence.live);
  }

  /** Ties a change made elsewhere to the current attempt, if there is one. */
  onUndo(step: () => void): void {
    this.#undo?.push(step);
  }

  /** Runs `changes`, and undoes them unless `keep` likes the result. Attempts nest. */
  attempt<T>(changes: () => T, keep: (result: T) => boolean = () => false): T {
    const outer = this.#undo;
    const steps: (() => void)[] = (this.#undo = []);
    const result = changes();
    this.#undo = outer;
    if (keep(result)) outer?.push(...steps);
    else for (const step of steps.reverse()) step();
    return result;
  }

  #change(pod: Pod, after: Presence): void {
    const before = this.#presence[pod.id]!;
    const node = this.nodeOf(pod)!;
    const delta = (view: View) => +(after <= view) - +(before <= view);
    this.#presence[pod.id] = after;
    for (const { view, amount, totals } of this.#meters.values())
      if (delta(view)) totals[node.index]! += delta(view) * amount(pod);
    for (const { view, tally } of this.#cohortOf[pod.id]!.tallies ?? NONE)
      if (delta(view)) tally.add(node, delta(view));
  }
}
