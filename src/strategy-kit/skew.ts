import { memo, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod, SpreadConstraint } from '../model/pod.ts';
import type { Tally } from '../model/tally.ts';
import type { Domains } from '../scheduler/spread-counts.ts';
import type { NodeSet } from '../scheduler/node-set.ts';
import { CACHED_RULES } from '../scheduler/usable-nodes.ts';
import type { Run } from './strategy.ts';

/** One constraint of a pod, measured over the domains that such a pod can use. */
export class Spread {
  readonly constraint: SpreadConstraint;
  readonly tally: Tally;
  readonly #usable: ReadonlySet<number>;

  constructor(constraint: SpreadConstraint, tally: Tally, usable: ReadonlySet<number>) {
    this.constraint = constraint;
    this.tally = tally;
    this.#usable = usable;
  }

  /** The count of the emptiest usable domain. A dead or tainted one would make every workload look skewed for ever. */
  fewest(): number {
    let filled = 0;
    let fewest = Infinity;
    if (this.tally.counts.size < this.#usable.size) return 0;
    for (const [domain, pods] of this.tally.counts)
      if (this.#usable.has(domain)) {
        filled++;
        fewest = Math.min(fewest, pods);
      }
    return filled < this.#usable.size ? 0 : fewest;
  }

  /** The same, once some Pending pods have each gone to the domain that is then the emptiest. */
  fewestAfter(pending: number): number {
    if (pending === 0) return this.fewest();
    const counts = [...this.#usable].map((domain) => this.tally.counts.get(domain) ?? 0);
    const podsToReach = (level: number) => sum(counts, (pods) => Math.max(0, level - pods));
    let level = this.fewest();
    while (counts.length > 0 && podsToReach(level + 1) <= pending) level++;
    return level;
  }

  /** How many more pods `from` holds than `to`, counting the pod that has just been taken from it. */
  #gap(from: Node, to: Node): number {
    const { tally } = this;
    if (!tally.covers(from) || !tally.covers(to)) return 1;
    return tally.topology.domainOf(from) === tally.topology.domainOf(to) ? 1 : tally.at(from) + 1 - tally.at(to);
  }

  isImprovedBy(from: Node, to: Node): boolean {
    return this.#gap(from, to) > this.constraint.maxSkew;
  }

  /** The move widens a gap, and one of its ends is then out of bounds. */
  isWorsenedBy(from: Node, to: Node): boolean {
    const { tally, constraint } = this;
    if (tally.covers(from) && !tally.covers(to)) return true;
    if (this.#gap(from, to) > 0) return false;
    let most = tally.at(to) + 1;
    if (most - Math.min(this.fewest(), tally.at(from)) > constraint.maxSkew) return true;
    for (const pods of tally.counts.values()) most = Math.max(most, pods);
    return most - tally.at(from) > constraint.maxSkew;
  }

  /** -1 for a node that takes no part. */
  domainOf(node: Node): number {
    return this.tally.covers(node) ? this.tally.topology.domainOf(node) : -1;
  }

  describe(node: Node): string {
    const { topology } = this.tally;
    return `${this.constraint.topologyKey}=${topology.values[topology.domainOf(node)] ?? '(none)'}`;
  }
}

/** Gives the constraints of the listed kinds that select the pod itself. */
export function spreadsIn(run: Run, kinds: readonly ('hard' | 'soft')[]): (pod: Pod) => Spread[] {
  const { scheduler } = run;
  const usableDomains = memo(
    (usable: NodeSet) =>
      memo(({ topology, takesPart }: Domains) => {
        const nodes = run.nodes.filter((node) => usable.has(node) && takesPart(node));
        return new Set(nodes.map((node) => topology.domainOf(node)));
      }),
    CACHED_RULES,
  );
  return (pod) => {
    if (pod.spec.spread.length === 0) return [];
    const usableAmong = usableDomains(scheduler.lookups.usableBy(pod.spec));
    return kinds
      .flatMap((kind) => scheduler.lookups.spreads.of(pod, kind, scheduler.profileOf(pod)))
      .filter(({ selectsItself }) => selectsItself)
      .map(({ constraint, tally, domains }) => new Spread(constraint, tally, usableAmong(domains)));
  };
}

/** A soft constraint gives way to a hard one that the move improves. */
export function worsened(spreads: readonly Spread[], from: Node, to: Node): string | undefined {
  const improvesHard = spreads.some((spread) => spread.constraint.hard && spread.isImprovedBy(from, to));
  const harmed = spreads.find((spread) => (spread.constraint.hard || !improvesHard) && spread.isWorsenedBy(from, to));
  return harmed && `would crowd ${harmed.describe(to)}`;
}
