import type { Node } from '../model/node.ts';

/** A set that has been asked about this share of the nodes works out all its answers. */
const ASKED_SHARE = 1 / 4;

/**
 * The nodes that pass a test. Each workload, and each pod of a DaemonSet, may have rules of its own and be asked about
 * only a few nodes. So a set looks at all of them only once that pays.
 */
export class NodeSet {
  readonly #all: readonly Node[];
  readonly #test: (node: Node) => boolean;
  #timesAsked = 0;
  #isMember?: Uint8Array;
  #members?: readonly Node[];

  constructor(all: readonly Node[], test: (node: Node) => boolean) {
    this.#all = all;
    this.#test = test;
  }

  get nodes(): readonly Node[] {
    return (this.#members ??= this.#all.filter((node) => this.has(node)));
  }

  has(node: Node): boolean {
    if (this.#isMember) return this.#isMember[node.index] === 1;
    if (++this.#timesAsked > this.#all.length * ASKED_SHARE) {
      this.#isMember = new Uint8Array(this.#all.length);
      for (const other of this.#all) this.#isMember[other.index] = Number(this.#test(other));
    }
    return this.#test(node);
  }
}
