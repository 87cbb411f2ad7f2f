// The pods and nodes as they are now: a listing, and the changes since.
import { getOrMake, groupBy, lazy } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { isServing } from '../model/health.ts';
import { Workloads } from '../model/workloads.ts';

/** By UID. A deleted pod maps to nothing. */
type ChangedPods = ReadonlyMap<string, Pod | undefined>;

type KeyOf = (pod: Pod) => string | undefined;

/** Finds pods by a key. The listing is indexed only if it is asked for. */
class PodIndex {
  readonly #keyOf: KeyOf;
  readonly #changed: ChangedPods;
  readonly #listed: () => ReadonlyMap<string | undefined, readonly Pod[]>;
  /** The UIDs of the changed pods that have had each key. */
  readonly #changedUnder = new Map<string | undefined, Set<string>>();

  constructor(listed: readonly Pod[], changed: ChangedPods, keyOf: KeyOf) {
    this.#keyOf = keyOf;
    this.#changed = changed;
    this.#listed = lazy(() => groupBy(listed, keyOf));
    for (const pod of changed.values()) if (pod) this.note(pod);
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

function indexesOf(inventory: Inventory, changed: ChangedPods) {
  const workloads = new Workloads(inventory);
  const indexBy = (keyOf: KeyOf) => new PodIndex(inventory.pods, changed, keyOf);
  return {
    workloads,
    byNode: indexBy((pod) => pod.nodeName),
    byController: indexBy((pod) => pod.controller?.uid),
    byWorkload: indexBy((pod) => workloads.nameOf(pod)?.key),
  };
}

export class LiveCluster {
  readonly #pods = new Map<string, Pod | undefined>();
  readonly #nodes: Map<string, Node>;
  readonly #newPods = new Set<string>();
  readonly #nodesWithArrivals = new Set<string | undefined>();
  #indexes: ReturnType<typeof indexesOf>;

  constructor(inventory: Inventory) {
    this.#nodes = new Map(inventory.nodes.map((node) => [node.name, node]));
    this.#indexes = indexesOf(inventory, this.#pods);
  }

  /** As they were last listed. */
  get workloads(): Workloads {
    return this.#indexes.workloads;
  }

  /** Lets go of the older listing. The changes still apply, since the watch has every one that the newer has. */
  rebase(inventory: Inventory): void {
    this.#indexes = indexesOf(inventory, this.#pods);
  }

  putPod(pod: Pod, isNew: boolean): void {
    this.#pods.set(pod.uid, pod);
    const { byNode, byController, byWorkload } = this.#indexes;
    for (const index of [byNode, byController, byWorkload]) index.note(pod);
    if (isNew) this.#newPods.add(pod.uid);
    if (this.#newPods.has(pod.uid)) this.#nodesWithArrivals.add(pod.nodeName);
  }

  deletePod(uid: string): void {
    this.#pods.set(uid, undefined);
  }

  putNode(node: Node): void {
    this.#nodes.set(node.name, node);
  }

  deleteNode(name: string): void {
    this.#nodes.delete(name);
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
    return name === undefined ? undefined : this.#nodes.get(name);
  }

  podsOn(nodeName: string): Pod[] {
    return this.#indexes.byNode.get(nodeName);
  }

  podsOfController(uid: string): Pod[] {
    return this.#indexes.byController.get(uid);
  }

  podsOfWorkload(key: string): Pod[] {
    return this.#indexes.byWorkload.get(key);
  }

  /** A pod that was made after the listing has been bound to the node. */
  hasArrivals(nodeName: string): boolean {
    return this.#nodesWithArrivals.has(nodeName);
  }

  isServing(pod: Pod): boolean {
    return isServing(pod, this.node(pod.nodeName));
  }
}
