import { getOrMake } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod, SpreadConstraint } from '../model/pod.ts';
import { matches } from '../model/selector.ts';
import type { Tally } from '../model/tally.ts';
import { spreadTally } from '../scheduler/spread.ts';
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

  describe(node: Node): string {
    const { topology } = this.tally;
    return `${this.constraint.topologyKey}=${topology.values[topology.domainOf(node)] ?? '(none)'}`;
  }
}

export function spreadsIn(run: Run, kinds: readonly string[]): (pod: Pod) => Spread[] {
  const { cluster } = run;
  const { lookups } = run.scheduler;
  const usableDomains = new Map<string, Set<number>>();
  return (pod) => {
    const { spread, selection, tolerations } = pod.spec;
    return spread
      .filter(
        ({ hard, selector }) =>
          kinds.includes(hard ? 'DoNotSchedule' : 'ScheduleAnyway') && matches(selector, pod.labels),
      )
      .map((constraint) => {
        const keys = spread.filter(({ hard }) => hard === constraint.hard).map(({ topologyKey }) => topologyKey);
        const { tally, domainsName } = spreadTally({ pod, cluster, lookups }, constraint, keys);
        const usable = getOrMake(
          usableDomains,
          `${domainsName} ${lookups.idOf(selection)} ${lookups.idOf(tolerations)}`,
          () => {
            const nodes = run.nodes.filter(lookups.usable(selection, tolerations)).filter((node) => tally.covers(node));
            return new Set(nodes.map((node) => tally.topology.domainOf(node)));
          },
        );
        return new Spread(constraint, tally, usable);
      });
  };
}

/** A soft constraint gives way to a hard one that the move improves. */
export function worsened(spreads: readonly Spread[], from: Node, to: Node): string | undefined {
  const mendsHard = spreads.some((spread) => spread.constraint.hard && spread.isImprovedBy(from, to));
  const harmed = spreads.find((spread) => (spread.constraint.hard || !mendsHard) && spread.isWorsenedBy(from, to));
  return harmed && `would crowd ${harmed.describe(to)}`;
}
