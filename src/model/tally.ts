import { increment } from './collections.ts';
import type { Node } from './node.ts';
import { labelValue } from './selector.ts';

/** The nodes grouped by the value of one label. A domain is a small number, and -1 for a node without the label. */
export class Topology {
  readonly values: readonly string[];
  readonly #domains: Int32Array;

  constructor(nodes: readonly Node[], key: string) {
    const ids = new Map<string, number>();
    this.#domains = Int32Array.from(nodes, (node) => {
      const value = labelValue(node.labels, key);
      if (value === undefined) return -1;
      if (!ids.has(value)) ids.set(value, ids.size);
      return ids.get(value)!;
    });
    this.values = [...ids.keys()];
  }

  domainOf(node: Node): number {
    return this.#domains[node.index]!;
  }
}

/** How many pods of some set each domain holds. The cluster keeps it current. */
export class Tally {
  /** Only the domains that hold a pod. */
  readonly counts = new Map<number, number>();
  readonly topology: Topology;
  readonly #takesPart: (node: Node) => boolean;

  constructor(topology: Topology, takesPart: (node: Node) => boolean = () => true) {
    this.topology = topology;
    this.#takesPart = takesPart;
  }

  /** The count of the node's domain. */
  at(node: Node): number {
    return this.counts.get(this.topology.domainOf(node)) ?? 0;
  }

  covers(node: Node): boolean {
    return this.topology.domainOf(node) >= 0 && this.#takesPart(node);
  }

  add(node: Node, pods: number): void {
    if (this.covers(node)) increment(this.counts, this.topology.domainOf(node), pods);
  }
}
