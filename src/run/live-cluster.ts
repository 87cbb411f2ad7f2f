// The pods and nodes as they are now: a listing, and the changes since.
import { getOrMake, groupBy, lazy } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { isServing } from '../model/health.ts';
import { Workloads } from '../model/workloads.ts';

/** By UID. A deleted pod maps to nothing. */
type ChangedPods = ReadonlyMap<string, Pod | undefined>;

/** Finds pods by a key. The listing is indexed only if it is asked for. */
class PodIndex {
  readonly #keyOf: (pod: Pod) => string | undefined;
  readonly #changed: ChangedPods;
  readonly #listed: () => ReadonlyMap<string | undefined, readonly Pod[]>;
  /** The UIDs of the changed pods that have had each key. */
  readonly #changedUnder = new Map<string | undefined, Set<string>>();

  constructor(listed: readonly Pod[], changed: ChangedPods, keyOf: (pod: Pod) => string | undefined) {
    this.#keyOf = keyOf;
    this.#changed = changed;
    this.#listed = lazy(() => groupBy(listed, keyOf));
  }

  note(pod: Pod): void {
    getOrMake(this.#changedUnder, this.#keyOf(pod), () => new Set()).add(pod.uid);
  }

  get(key: string): Pod[] {
    const pods = (this.#listed().get(key) ?? []).filter(({ uid }) => !this.#changed.has(uid));
    for (const uid of this.#changedUnder.get(key) ?? []) {
      const pod = this.#changed.get(uid);
      if (pod && this.#keyOf(pod) === key) pods.push(pod);
    }
    return pods;
  }
}

export class LiveCluster {
  readonly #pods = new Map<string, Pod | undefined>();
  readonly #nodes: () => Map<string, Node>;
  readonly #byNode: PodIndex;
  readonly #byController: PodIndex;
  readonly #byWorkload: PodIndex;
  readonly #newPods = new Set<string>();
  readonly #nodesWithArrivals = new Set<string | undefined>();

  constructor(inventory: Inventory) {
    const indexBy = (keyOf: (pod: Pod) => string | undefined) => new PodIndex(inventory.pods, this.#pods, keyOf);
    this.#nodes = lazy(() => new Map(inventory.nodes.map((node) => [node.name, node])));
    this.#byNode = indexBy((pod) => pod.nodeName);
    this.#byController = indexBy((pod) => pod.controller?.uid);
    const workloads = new Workloads(inventory);
    this.#byWorkload = indexBy((pod) => workloads.nameOf(pod)?.key);
  }

  putPod(pod: Pod, isNew: boolean): void {
    this.#pods.set(pod.uid, pod);
    for (const index of [this.#byNode, this.#byController, this.#byWorkload]) index.note(pod);
    if (isNew) this.#newPods.add(pod.uid);
    if (this.#newPods.has(pod.uid)) this.#nodesWithArrivals.add(pod.nodeName);
  }

  deletePod(uid: string): void {
    this.#pods.set(uid, undefined);
  }

  putNode(node: Node): void {
    this.#nodes().set(node.name, node);
  }

  deleteNode(name: string): void {
    this.#nodes().delete(name);
  }

  /** A listed pod as it is now, unless it is gone. */
  pod(listed: Pod): Pod | undefined {
    return this.#pods.has(listed.uid) ? this.#pods.get(listed.uid) : listed;
  }

  /** It is gone or terminating. */
  hasLeft(listed: Pod): boolean {
    const pod = this.pod(listed);
    return !pod || pod.deletion !== undefined;
  }

  node(name: string | undefined): Node | undefined {
    return name === undefined ? undefined : this.#nodes().get(name);
  }

  podsOn(nodeName: string): Pod[] {
    return this.#byNode.get(nodeName);
  }

  podsOfController(uid: string): Pod[] {
    return this.#byController.get(uid);
  }

  podsOfWorkload(key: string): Pod[] {
    return this.#byWorkload.get(key);
  }

  /** A pod that was made after the listing has been bound to the node. */
  hasArrivals(nodeName: string): boolean {
    return this.#nodesWithArrivals.has(nodeName);
  }

  isServing(pod: Pod): boolean {
    return isServing(pod, this.node(pod.nodeName));
  }
}
