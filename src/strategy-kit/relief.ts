// Brings overused nodes under their target with the fewest moves.
import { groupBy, increment, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import { ChainSearch, type Chain, type Site } from './chains.ts';
import { spotsOn, survey, type Measurement, type Spot } from './hot-spots.ts';
import type { Move, Proposals, Run } from './strategy.ts';
import { formatPercent } from './usage.ts';
import { fewestVictims, sharedVictims, toVictims, type Victim } from './victims.ts';

const NO_SAMPLE: Objection = { rule: 'unpredictable', reason: 'has no usage sample' };
const STRANDED: Objection = {
  rule: 'no-gain',
  reason: 'can use too few of the underused nodes',
  setting: 'add a node that the pod can use',
};

const waitingForRoomOn = ({ name }: Node): Objection => ({
  rule: 'no-fit',
  reason: `must wait until other pods have left ${name}`,
  until: 'next-wave',
});

export class Relief {
  /** The nodes that have lost a pod in this plan. */
  readonly relieved = new Set<Node>();
  readonly #run: Run;
  readonly #measurement: Measurement;
  readonly #mostPerNode: number;
  readonly #taken: Map<Node, number>;
  #stranded: ReadonlySet<Pod> = new Set();
  /** Set once the steering has been chosen for them. */
  #steeredChains?: readonly Chain[];
  /** The chains whose pod has yet to move, by the node that it leaves and by the one that it enters. */
  #waiting = { from: new Map<Node, Chain[]>(), into: new Map<Node, Chain[]>() };

  constructor(run: Run, measurement: Measurement, mostPerNode: number) {
    this.#run = run;
    this.#measurement = measurement;
    this.#mostPerNode = mostPerNode;
    this.#taken = new Map(run.earlier.sources);
  }

  /** Those that this run relieves, except where a chain's pod is to land now. */
  nodesToSteer(): Node[] {
    const spots = this.#spots();
    const nodes = spots.filter(({ pods }) => pods.some((pod) => this.#couldGo(pod))).map(({ node }) => node);
    this.#steeredChains = this.#run.supposeSteered(nodes, () => this.#findChains(spots));
    const open = new Set(this.#withRoom(this.#steeredChains).map(({ into }) => into.node));
    return nodes.filter((node) => !open.has(node));
  }

  *propose(): Proposals {
    const spots = this.#spots();
    const chains = (this.#steeredChains ?? this.#findChains(spots)).filter(({ victim }) =>
      this.#run.isCandidate(victim.pod),
    );
    const ready = new Set(this.#withRoom(chains));
    const size = ({ victim, from }: Chain) =>
      sum(victim.frees.keys(), (i) => victim.frees[i]! / (from.capacity[i] || 1));
    const waiting: Chain[] = [];
    for (const chain of chains.toSorted((a, b) => size(b) - size(a))) {
      const objection = ready.has(chain) ? undefined : waitingForRoomOn(chain.into.node);
      const move = { ...this.#moveOf(chain.victim.pod), objection };
      if (yield move) this.#noteTaken(chain.from.node);
      else if (objection || this.#run.objectionTo(move, 'now')?.until === 'next-wave') waiting.push(chain);
    }
    this.#waiting = {
      from: groupBy(waiting, ({ from }) => from.node),
      into: groupBy(waiting, ({ into }) => into.node),
    };
    const chained = new Set(chains.map(({ victim }) => victim.pod));
    for (const spot of spots) yield* this.#relieve({ ...spot, pods: spot.pods.filter((pod) => !chained.has(pod)) });
  }

  whyOverTarget(pod: Pod, to: Node): string | undefined {
    const { usage, bands } = this.#measurement;
    if (!usage.isKnown(to)) return 'has no usage sample';
    const { high } = bands.of(pod);
    const replacement = this.#run.cluster.workloads.replacementOf(pod);
    const resource = high.resources.find(
      (name, i) => high.excess(to, name) + this.#promised('into', to, i) + (usage.ofPod(replacement, name) ?? 0) > 0,
    );
    return resource && `would be over the target of ${formatPercent(high.percents[resource]!)} ${resource}`;
  }

  /** The overused nodes, and then those that earlier waves relieved, which may have to make room. */
  #spots(): Spot[] {
    const { hot, stranded } = survey(this.#run, this.#measurement, (pod) => this.#couldGo(pod));
    const hotNodes = new Set(hot.map(({ node }) => node));
    const earlier = hot.length > 0 ? [...this.#run.earlier.sources.keys()].filter((node) => !hotNodes.has(node)) : [];
    this.#stranded = stranded;
    return [...hot, ...earlier.flatMap((node) => spotsOn(this.#run, this.#measurement, node))];
  }

  /** If it had a place, and the limits allowed. */
  #couldGo(pod: Pod): boolean {
    const objection = this.#run.objectionTo({ kind: 'move', pod, reason: '', whyNoGain: () => undefined }, 'ever');
    return !objection || objection.rule.endsWith('-limit');
  }

  #findChains(spots: readonly Spot[]): Chain[] {
    const { usage } = this.#measurement;
    if (!this.#run.hasWaves || usage.basis !== 'requests' || this.#mostPerNode < Infinity || this.#stranded.size === 0)
      return [];
    const sites = [...groupBy(spots, ({ node }) => node).values()].map((own) =>
      this.#toSite(own.reduce((a, b) => (b.pods.length > a.pods.length ? b : a))),
    );
    return new ChainSearch(this.#run, sites, {
      isStranded: (pod) => this.#stranded.has(pod),
      directMove: (pod) => this.#moveOf(pod),
      moveInto: (pod, node) => ({
        ...this.#moveOf(pod),
        objection: undefined,
        whyNoGain: (to) => (to === node ? undefined : 'has no room made for it'),
      }),
    }).best();
  }

  /** The chains whose node already has room for all that is to come. */
  #withRoom(chains: readonly Chain[]): Chain[] {
    return [...groupBy(chains, ({ into }) => into)]
      .filter(([site, own]) =>
        site.excess.every((amount, i) => amount + sum(own, ({ victim }) => victim.frees[i]!) <= 0),
      )
      .flatMap(([, own]) => own);
  }

  #toSite({ node, band: { high }, pods }: Spot): Site {
    const { usage } = this.#measurement;
    return {
      node,
      excess: high.resources.map((resource) => high.excess(node, resource)),
      capacity: high.resources.map((resource) => usage.capacity(node, resource)),
      victims: toVictims(this.#run.cluster, usage, high.resources, pods.filter(this.#run.isCandidate)),
    };
  }

  #promised(direction: 'from' | 'into', node: Node, resourceIndex: number): number {
    return sum(this.#waiting[direction].get(node) ?? [], ({ victim }) => victim.frees[resourceIndex]!);
  }

  /** Each choice of victim follows what became of the last. */
  *#relieve(spot: Spot): Proposals {
    const { node, band } = spot;
    const untried = [...this.#toSite(spot).victims];
    // What later waves will take from the node, less what they will bring.
    const promised = band.high.resources.map(
      (_, i) => this.#promised('from', node, i) - this.#promised('into', node, i),
    );
    const choose = () => {
      // A query says nothing of single pods, so only the limit tells when to stop.
      if (this.#measurement.usage.basis === 'Prometheus') return this.#isAtLimit(node) ? [] : untried.slice(0, 1);
      const excess = band.high.resources.map((resource, i) => band.high.excess(node, resource) - promised[i]!);
      return this.#choose(node, untried, excess);
    };
    for (let chosen = choose(); chosen.length > 0; chosen = choose()) {
      // Those that cannot go are settled first, since the choice of the others hangs on them.
      const blocked = chosen.filter(({ pod }) => this.#run.objectionTo(this.#moveOf(pod), 'now'));
      for (const victim of blocked.length > 0 ? blocked : chosen) {
        untried.splice(untried.indexOf(victim), 1);
        const move = this.#moveOf(victim.pod);
        if (yield move) this.#noteTaken(node);
        else if (this.#goesLater(move)) victim.frees.forEach((amount, i) => (promised[i]! += amount));
        else if (blocked.length === 0) break;
      }
    }
  }

  /** Pods that a later strategy would move anyway cost nothing. One goes at a time, as each may be the last such. */
  #choose(node: Node, victims: readonly Victim[], excess: readonly number[]): Victim[] {
    const usual = fewestVictims(victims, excess);
    const goingAnyway = new Set(usual.length > 0 ? victims.filter(({ pod }) => this.#run.isWantedLater(pod)) : []);
    const shareAmong = (among: readonly Victim[]): Victim[] | undefined => {
      const shared = sharedVictims(among, excess, usual, goingAnyway);
      const blocked = shared?.filter(({ pod }) => this.#run.objectionTo(this.#moveOf(pod), 'now')) ?? [];
      return blocked.length > 0 ? shareAmong(among.filter((victim) => !blocked.includes(victim))) : shared;
    };
    const shared = goingAnyway.size > 0 ? shareAmong(victims) : undefined;
    return shared && this.#mayAllLeave(node, shared) ? shared.slice(0, 1) : usual;
  }

  #mayAllLeave(node: Node, victims: readonly Victim[]): boolean {
    const moves = victims.map(({ pod }) => this.#moveOf(pod));
    const isWithinLimit = (this.#taken.get(node) ?? 0) + moves.length <= this.#mostPerNode;
    return isWithinLimit && this.#run.affordable([moves], 'now').length > 0;
  }

  #noteTaken(node: Node): void {
    this.relieved.add(node);
    increment(this.#taken, node);
  }

  #isAtLimit(node: Node): boolean {
    return (this.#taken.get(node) ?? 0) >= this.#mostPerNode;
  }

  /** Whether no other pod should be tried in its place. One that only waits is worth more than several smaller ones. */
  #goesLater(move: Move): boolean {
    const run = this.#run;
    const { rule, until } = run.objectionTo(move, 'now') ?? {};
    if (rule === 'total-limit' || rule === 'node-limit') return true;
    const mayWait = run.hasWaves && this.#measurement.usage.basis === 'requests' && until === 'next-wave';
    return mayWait && !run.objectionTo(move, 'this run') && run.rehearse([move]).length === 0;
  }

  #moveOf(pod: Pod): Move {
    const node = this.#run.cluster.nodeOf(pod)!;
    const { high } = this.#measurement.bands.of(pod);
    const reason = high.isExceededBy(node)
      ? `is on a node at ${high.distanceOf(node).text}`
      : 'makes room for a pod that can leave an overused node for no other';
    return {
      kind: 'move',
      pod,
      reason,
      objection: this.#objectionTo(pod, node),
      whyNoGain: (to) => this.whyOverTarget(pod, to),
    };
  }

  #objectionTo(pod: Pod, node: Node): Objection | undefined {
    const { usage, bands } = this.#measurement;
    if (this.#stranded.has(pod)) return STRANDED;
    if (this.#isAtLimit(node))
      return {
        rule: 'node-limit',
        reason: `is on a node that has lost the ${this.#mostPerNode} that evictionLimits.node allows`,
        setting: 'raise evictionLimits.node',
        until: this.#mostPerNode > 0 ? 'next-run' : undefined,
      };
    return bands.of(pod).high.resources.some((name) => usage.ofPod(pod, name) === undefined) ? NO_SAMPLE : undefined;
  }
}
