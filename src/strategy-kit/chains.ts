// Some pods can use only nodes that are overused themselves, as in a full pool. Such a pod can still move, a wave
// later, if another node of the pool loses a little more than it needs to. A local search picks those short chains.
import { groupBy, memo, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { Move, Run } from './strategy.ts';
import { fewestVictims, type Victim } from './victims.ts';

/** A node that this run relieves. Amounts are for each thresholded resource. */
export interface Site {
  readonly node: Node;
  readonly excess: readonly number[];
  readonly capacity: readonly number[];
  readonly victims: readonly Victim[];
}

export interface Chain {
  readonly victim: Victim;
  readonly from: Site;
  readonly into: Site;
}

export interface ChainRules {
  /** It can use no underused node. */
  isStranded(pod: Pod): boolean;
  /** To wherever the scheduler puts it. */
  directMove(pod: Pod): Move;
  moveInto(pod: Pod, node: Node): Move;
}

/** The pods that a site would lose directly, and what that costs. */
interface Choice {
  readonly victims: readonly Victim[];
  readonly cost: number;
  readonly isEnough: boolean;
}

/** Costs are in moves. Nothing is worth leaving a node overused, and no number of moves is worth a more important pod. */
const COST_OF_TIER = 1e3;
const COST_OF_WHOLE_NODE_OVER = 1e9;
const MOST_RECEIVERS = 12;
const MOST_STEPS_PER_SITE = 12;

const costOf = ({ tier }: Victim) => 1 + tier * COST_OF_TIER;

export class ChainSearch {
  readonly #run: Run;
  readonly #rules: ChainRules;
  readonly #sites: readonly Site[];
  readonly #positions: ReadonlyMap<Site, number>;
  readonly #chains: Chain[] = [];
  readonly #chainsAt = memo<Site, Chain[]>(() => []);
  /** The pods that were wanted, and have nowhere to go directly. */
  readonly #blocked = new Set<Victim>();
  readonly #refused = memo<Victim, Set<Site>>(() => new Set());

  constructor(run: Run, sites: readonly Site[], rules: ChainRules) {
    this.#run = run;
    this.#sites = sites;
    this.#positions = new Map(sites.map((site, i) => [site, i]));
    this.#rules = rules;
  }

  best(): Chain[] {
    for (const site of this.#sites) {
      let steps = 0;
      while (steps < MOST_STEPS_PER_SITE && this.#addBestChain(site)) steps++;
    }
    for (const chain of this.#chains.toReversed()) if (this.#savingOf(chain) <= 0) this.#remove(chain);
    if (this.#chains.length === 0) return [];

    // Room that is made and then not used would be an eviction for nothing.
    const victims = [
      ...this.#sites.filter((site) => this.#chainsAt(site).length > 0).flatMap((site) => this.#choose(site).victims),
      ...this.#chains.map(({ victim }) => victim),
    ];
    const moves = victims.map(({ pod }) => ({ ...this.#rules.directMove(pod), objection: undefined }));
    return this.#run.affordable([moves], 'this run').length > 0 ? this.#chains : [];
  }

  /** Returns false if no chain would lower the cost. */
  #addBestChain(from: Site): boolean {
    const isChained = (victim: Victim) => this.#chainsAt(from).some((chain) => chain.victim === victim);
    const stranded = from.victims.filter((victim) => this.#rules.isStranded(victim.pod) && !isChained(victim));
    if (stranded.length === 0) return false;
    this.#choose(from);
    // Of a workload's like pods, one is enough to try.
    const wanted = stranded.filter((victim) => this.#blocked.has(victim) && this.#mayGo(victim.pod));
    const options = [...groupBy(wanted, ({ frees, tier, pod }) => `${tier} ${frees} ${pod.controller?.uid}`).values()]
      .map(([victim]) => victim!)
      .flatMap((victim) => this.#receiversFor(victim, from).map((into) => ({ victim, from, into })))
      .map((chain) => ({ chain, saving: this.#savingOf(chain) }))
      .filter(({ saving }) => saving > 0)
      .sort((a, b) => b.saving - a.saving);
    return options.slice(0, MOST_RECEIVERS).some(({ chain }) => this.#addIfItWorks(chain));
  }

  #receiversFor(victim: Victim, from: Site): Site[] {
    const usable = this.#run.scheduler.lookups.usableBy(victim.pod.spec);
    const receivers: Site[] = [];
    // Each site starts with those after it, so that on a large cluster they do not all ask the same few.
    const start = this.#positions.get(from)!;
    for (let i = 1; i < this.#sites.length && receivers.length < MOST_RECEIVERS; i++) {
      const site = this.#sites[(start + i) % this.#sites.length]!;
      if (usable.has(site.node) && !this.#refused(victim).has(site)) receivers.push(site);
    }
    return receivers;
  }

  /** What the two sites would cost without the chain, less what they and the chain cost together. */
  #savingOf(chain: Chain): number {
    const costWith = (extra: Chain[]) =>
      sum([chain.from, chain.into], (site) => {
        const choice = this.#choose(site, [...this.#chainsAt(site).filter((other) => other !== chain), ...extra]);
        return extra.length > 0 && site === chain.into && !choice.isEnough ? Infinity : choice.cost;
      });
    return costWith([]) - costWith([chain]) - costOf(chain.victim);
  }

  #addIfItWorks(chain: Chain): boolean {
    const { victim, from, into } = chain;
    const move = this.#rules.moveInto(victim.pod, into.node);
    const makingRoom = this.#choose(into, [...this.#chainsAt(into), chain]).victims;
    const moves = makingRoom.map(({ pod }) => this.#rules.directMove(pod));
    const followedBy = { move, into: into.node };
    if (this.#run.rehearse(moves, { followedBy, stopsAtFirstObstacle: true }).length > 0) {
      this.#refused(victim).add(into);
      return false;
    }
    for (const chains of [this.#chains, this.#chainsAt(from), this.#chainsAt(into)]) chains.push(chain);
    return true;
  }

  #remove(chain: Chain): void {
    for (const chains of [this.#chains, this.#chainsAt(chain.from), this.#chainsAt(chain.into)])
      chains.splice(chains.indexOf(chain), 1);
  }

  #choose(site: Site, chains: readonly Chain[] = this.#chainsAt(site)): Choice {
    const excess = excessWith(site, chains);
    for (;;) {
      const victims = fewestVictims(
        site.victims.filter((victim) => !this.#blocked.has(victim)),
        excess,
      );
      const blocked = victims.filter(({ pod }) => !this.#goesDirectly(pod));
      for (const victim of blocked) this.#blocked.add(victim);
      if (blocked.length > 0) continue;
      const left = excess.map((amount, i) => Math.max(0, amount - sum(victims, ({ frees }) => frees[i]!)));
      const shareLeft = sum(left.keys(), (i) => left[i]! / (site.capacity[i] || 1));
      return { victims, cost: sum(victims, costOf) + shareLeft * COST_OF_WHOLE_NODE_OVER, isEnough: shareLeft === 0 };
    }
  }

  readonly #mayGo = memo(
    (pod: Pod) => !this.#run.objectionTo({ ...this.#rules.directMove(pod), objection: undefined }, 'this run'),
  );

  readonly #goesDirectly = memo((pod: Pod) => {
    const move = this.#rules.directMove(pod);
    return !this.#run.objectionTo(move, 'this run') && this.#run.rehearse([move]).length === 0;
  });
}

/** What a site must lose directly, once the pods of these chains have come and gone. */
const excessWith = (site: Site, chains: readonly Chain[]): number[] =>
  site.excess.map(
    (amount, i) => amount + sum(chains, ({ victim, into }) => (into === site ? 1 : -1) * victim.frees[i]!),
  );
