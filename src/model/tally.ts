import { increment } from './collections.ts';
import type { Node, NodeIndexes } from './node.ts';

/** The nodes grouped by a value, such as that of a label. A domain is a small number, and -1 for a node without one. */
export class Topology {
  readonly values: readonly string[];
  readonly #domains: Int32Array;
  #zeros?: Int32Array;

  constructor(nodes: readonly Node[], valueOf: (node: Node) => string | undefined) {
    const ids = new Map<string, number>();
    this.#domains = Int32Array.from(nodes, (node) => {
      const value = valueOf(node);
      if (value === undefined) return -1;
      if (!ids.has(value)) ids.set(value, ids.size);
      return ids.get(value)!;
    });
    this.values = [...ids.keys()];
  }

  domainOf(node: Node): number {
    return this.#domains[node.index]!;
  }

  domainAt(index: number): number {
    return this.#domains[index]!;
  }

  /** How many domains these nodes are in. Those without one count as one more. */
  countDomains(nodes: NodeIndexes): number {
    const seen = new Uint8Array(this.values.length + 1);
    let domains = 0;
    for (let i = 0; i < nodes.length; i++) {
      const slot = this.#domains[nodes[i]!]! + 1;
      if (!seen[slot]) domains++;
      seen[slot] = 1;
    }
    return domains;
  }

  /** The count of each node's domain. */
  countsAt(nodes: NodeIndexes, counts: ReadonlyMap<number, number>): Int32Array {
    const byDomain = (this.#zeros ??= new Int32Array(this.values.length + 1));
    for (const [domain, count] of counts) byDomain[domain + 1] = count;
    const found = this.lookUp(nodes, byDomain);
    for (const domain of counts.keys()) byDomain[domain + 1] = 0;
    return found;
  }

  /** The same from an array, which has each count at the domain plus one. */
  lookUp(nodes: NodeIndexes, byDomain: Int32Array): Int32Array {
    const found = new Int32Array(nodes.length);
    for (let i = 0; i < found.length; i++) found[i] = byDomain[this.#domains[nodes[i]!]! + 1]!;
    return found;
  }
}

/** How many pods of some set each domain holds. */
export interface Count {
  readonly total: number;
  /** The count of the node's domain. */
  at(node: Node): number;
  atEach(nodes: NodeIndexes): Int32Array;
  covers(node: Node): boolean;
}

/** Once this share of the domains hold a pod, an array is worth its memory. Most counts are of a few pods. */
const DENSE_FROM = 1 / 16;

/** A count that the cluster keeps current. */
export class Tally implements Count {
  /** Only the domains that hold a pod. */
  readonly counts = new Map<number, number>();
  readonly topology: Topology;
  total = 0;
  /** The same counts, quicker to read, at the domain plus one. */
  #dense?: Int32Array;
  readonly #takesPart?: (node: Node) => boolean;

  constructor(topology: Topology, takesPart?: (node: Node) => boolean) {
    this.topology = topology;
    this.#takesPart = takesPart;
  }

  at(node: Node): number {
    const domain = this.topology.domainOf(node);
    return this.#dense ? this.#dense[domain + 1]! : (this.counts.get(domain) ?? 0);
  }

  atEach(nodes: NodeIndexes): Int32Array {
    return this.#dense ? this.topology.lookUp(nodes, this.#dense) : this.topology.countsAt(nodes, this.counts);
  }

  covers(node: Node): boolean {
    return this.topology.domainOf(node) >= 0 && (this.#takesPart?.(node) ?? true);
  }

  add(node: Node, pods: number): void {
    if (!this.covers(node)) return;
    const domain = this.topology.domainOf(node);
    increment(this.counts, domain, pods);
    this.total += pods;
    if (this.#dense) this.#dense[domain + 1]! += pods;
    else if (this.counts.size >= this.topology.values.length * DENSE_FROM) this.#makeDense();
  }

  #makeDense(): void {
    this.#dense = new Int32Array(this.topology.values.length + 1);
    for (const [domain, pods] of this.counts) this.#dense[domain + 1] = pods;
  }
}

/** The pods of one count that are not in another, which counts a part of them. */
export class Difference implements Count {
  readonly #whole: Count;
  readonly #part: Count;

  constructor(whole: Count, part: Count) {
    this.#whole = whole;
    this.#part = part;
  }

  get total(): number {
    return this.#whole.total - this.#part.total;
  }

  at(node: Node): number {
    const whole = this.#whole.at(node);
    return whole === 0 ? 0 : whole - this.#part.at(node);
  }

  atEach(nodes: NodeIndexes): Int32Array {
    const [counts, part] = [this.#whole.atEach(nodes), this.#part.atEach(nodes)];
    for (let i = 0; i < counts.length; i++) counts[i]! -= part[i]!;
    return counts;
  }

  covers(node: Node): boolean {
    return this.#whole.covers(node);
  }
}
