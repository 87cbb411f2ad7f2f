import { groupBy, lazy, memo, NONE } from './collections.ts';
import type { Inventory } from './inventory.ts';
import { LabelIndex } from './label-index.ts';
import type { Node } from './node.ts';
import type { Cohort, Placement } from './placement.ts';
import { amountOf, type Pod, type PodSpec } from './pod.ts';
import { labelValue, type Selector } from './selector.ts';
import { Tally, Topology } from './tally.ts';
import { View } from './view.ts';
import type { Workloads } from './workloads.ts';

/** An amount that each pod has. Totals are kept for each measure object, so make each one once. */
export type Measure = { readonly ofPod: (pod: Pod) => number } | { readonly ofSpec: (spec: PodSpec) => number };

export interface TallyOf {
  readonly cohorts: Iterable<Cohort>;
  readonly topology: Topology;
  readonly view: View;
  readonly takesPart?: (node: Node) => boolean;
}

/** The cluster as the plan has left it so far. Nothing here can change it. */
export class Cluster {
  readonly inventory: Inventory;
  readonly nodes: readonly Node[];
  readonly workloads: Workloads;
  readonly cohorts: readonly Cohort[];
  readonly #placement: Placement;

  constructor(inventory: Inventory, workloads: Workloads, placement: Placement) {
    this.inventory = inventory;
    this.nodes = inventory.nodes;
    this.workloads = workloads;
    this.cohorts = placement.cohorts;
    this.#placement = placement;
  }

  /** The same whenever every pod and taint is where it was. */
  get version(): number {
    return this.#placement.version;
  }

  /** How many predicted pods there are. */
  get seats(): number {
    return this.#placement.seats;
  }

  /** The nodes that carry the steering taint. */
  get steered(): ReadonlySet<Node> {
    return this.#placement.steered;
  }

  /** The same by node index, as 1 or 0. */
  get steeringTaints(): ArrayLike<number> {
    return this.#placement.steeringTaints;
  }

  node(name: string): Node | undefined {
    return this.#placement.nodesByName.get(name);
  }

  nodeOf(pod: Pod): Node | undefined {
    return this.#placement.nodeOf(pod);
  }

  cohortOf(pod: Pod): Cohort {
    return this.#placement.cohortOf(pod);
  }

  sees(view: View, pod: Pod): boolean {
    return this.#placement.sees(view, pod);
  }

  /** Whether the pod stands for one that is yet to be scheduled. Such a pod is never itself a candidate. */
  isPredicted(pod: Pod): boolean {
    return pod.id >= this.#placement.firstPredictedId;
  }

  podsOn(node: Node, view: View = View.live): Pod[] {
    return this.#placement.podsOn(node, view);
  }

  readonly topology = memo((key: string) => new Topology(this.nodes, (node) => labelValue(node.labels, key)));

  /** Each node is a domain of its own. */
  readonly eachNode = lazy(() => new Topology(this.nodes, (node) => node.name));

  /** By node index. */
  readonly allocatable = memo((resource: string) =>
    Float64Array.from(this.nodes, (node) => amountOf(node.allocatable, resource)),
  );

  readonly #requestOf = memo((resource: string): Measure => ({ ofSpec: (spec) => amountOf(spec.requests, resource) }));

  /** The sum of the pods' requests by node index. The array stays current. */
  requested(resource: string, view: View): Float64Array {
    return this.total(this.#requestOf(resource), view);
  }

  /** The sum of a measure by node index. The array stays current. */
  total(measure: Measure, view: View): Float64Array {
    return this.#totals(measure)(view);
  }

  readonly #totals = memo((measure: Measure) => memo((view: View) => this.#keepTotal(measure, view)));

  #keepTotal(measure: Measure, view: View): Float64Array {
    const totals = new Float64Array(this.nodes.length);
    const amount = 'ofPod' in measure ? measure.ofPod : (pod: Pod) => measure.ofSpec(pod.spec);
    for (const { spec, pods } of this.cohorts) {
      const shared = 'ofSpec' in measure ? measure.ofSpec(spec) : undefined;
      for (const pod of pods)
        if (this.sees(view, pod))
          totals[this.nodeOf(pod)!.index]! += shared !== undefined && pod.spec === spec ? shared : amount(pod);
    }
    this.#placement.watch({ view, onChange: (pod, node, change) => (totals[node.index]! += change * amount(pod)) });
    return totals;
  }

  /** A new count by domain, which stays current. Keep it: each one slows every change to its pods. */
  tally({ cohorts, topology, view, takesPart }: TallyOf): Tally {
    const tally = new Tally(topology, takesPart);
    const watcher = { view, onChange: (_: Pod, node: Node, change: number) => tally.add(node, change) };
    for (const cohort of cohorts) {
      this.#placement.watch(watcher, cohort);
      for (const pod of cohort.pods) if (this.sees(view, pod)) tally.add(this.nodeOf(pod)!, 1);
    }
    return tally;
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
}
