// Chooses the nodes to empty: a greedy start, then local search. Every set is rehearsed through the judge.
import { groupBy, increment, memo, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { amountOf, type Pod } from '../model/pod.ts';
import { View } from '../model/view.ts';
import { cheapestFirst, type Order } from './cost.ts';
import { PAUSE, type Move, type Obstacle, type Run, type Work } from './strategy.ts';

/** What the search needs to know of the strategy. */
export interface PackingProblem {
  /** The nodes that stay in use unless they are chosen, whose room there is to fill. */
  readonly inUse: readonly Node[];
  /** Empty nodes, which must be steered too or they would attract every pod. */
  readonly empty: readonly Node[];
  podsToMove(node: Node): readonly Pod[];
  moveOf(pod: Pod, emptying: ReadonlySet<Node>): Move;
}

/** Nodes that can be emptied together, and an order in which all their pods find a place. */
export interface Packing {
  readonly nodes: ReadonlySet<Node>;
  readonly order: readonly Pod[];
}

const RESOURCES = ['cpu', 'memory', 'pods'];
/** The search stops after so many landings times nodes, or after trying each pod once if that is more. */
const EFFORT = 200_000;
/** Later waves have little more to find. */
const LATER_EFFORT = 20_000;
const MOST_REORDERINGS = 3;

export class PackingSearch {
  readonly #run: Run;
  readonly #problem: PackingProblem;
  readonly #cheaper: Order;
  /** How often each pod found no place. Such a pod goes earlier the next time. */
  readonly #failures = new Map<Pod, number>();
  #landingsLeft = 0;

  constructor(run: Run, problem: PackingProblem) {
    this.#run = run;
    this.#problem = problem;
    this.#cheaper = cheapestFirst(run.cluster);
  }

  /** `candidates` come in order of preference. Those that an earlier wave began stay chosen if they can. */
  *best(candidates: readonly Node[]): Work<Packing> {
    const isBegun = (node: Node) => this.#run.earlier.sources.has(node);
    const begun = candidates.filter(isBegun);
    const start = begun.length > 0 ? begun : this.#asManyAsRoomAllows(candidates);
    const moves = sum(start, (node) => this.#podsOn(node).length);
    this.#landingsLeft = Math.max((begun.length > 0 ? LATER_EFFORT : EFFORT) / this.#problem.inUse.length, moves);
    let packing = yield* this.shrink(start);
    for (
      let better = yield* this.#improve(packing, candidates);
      better;
      better = yield* this.#improve(packing, candidates)
    )
      packing = better;
    return packing;
  }

  /** Drops nodes until the rest can be emptied together. */
  *shrink(nodes: readonly Node[]): Work<Packing> {
    const chosen = new Set(nodes);
    // Once the effort is spent, each round drops twice as many, so that few rounds are left.
    for (let haste = 1; ; haste *= this.#landingsLeft > 0 ? 1 : 2) {
      const { order, obstacles } = yield* this.#tryOrders(chosen);
      if (obstacles.length === 0) return { nodes: chosen, order };
      const failing = [...groupBy(obstacles, ({ pod }) => this.#run.cluster.nodeOf(pod)!)]
        .map(([node, own]) => ({ node, unplaced: sum(own, ({ pod }) => this.#shareOfNode(pod)) }))
        .sort((a, b) => b.unplaced - a.unplaced);
      const hopeless = failing.filter(({ node }) => this.#failsAlone(node));
      const nodesShort = Math.ceil(sum(failing, ({ unplaced }) => unplaced)) || 1;
      for (const { node } of hopeless.length > 0 ? hopeless : failing.slice(0, haste * nodesShort)) chosen.delete(node);
    }
  }

  /** One node more, or else as many nodes with fewer moves. */
  *#improve({ nodes }: Packing, candidates: readonly Node[]): Work<Packing | undefined> {
    if (this.#landingsLeft <= 0) return undefined;
    for (const trial of this.#neighboursOf(nodes, candidates)) {
      if (this.#landingsLeft <= 0) break;
      this.#landingsLeft--;
      if (!this.#hasRoomWithout([...trial])) continue;
      const { order, obstacles } = yield* this.#tryOrders(trial);
      if (obstacles.length === 0) return { nodes: trial, order };
    }
    return undefined;
  }

  *#neighboursOf(chosen: ReadonlySet<Node>, candidates: readonly Node[]): Generator<Set<Node>> {
    const others: Node[] = [];
    for (const node of candidates) {
      if (chosen.has(node) || this.#landingsLeft <= 0 || this.#failsAlone(node)) continue;
      others.push(node);
      yield new Set([...chosen, node]);
    }
    const movesOff = (node: Node) => this.#podsOn(node).length;
    const replaceable = [...chosen].filter((node) => !this.#run.earlier.sources.has(node));
    const without = (dropped: Node) => [...chosen].filter((node) => node !== dropped);
    for (const dropped of replaceable)
      for (const [i, first] of others.entries())
        for (const second of others.slice(i + 1)) yield new Set([...without(dropped), first, second]);
    for (const dropped of replaceable)
      for (const added of others) if (movesOff(added) < movesOff(dropped)) yield new Set([...without(dropped), added]);
  }

  *#tryOrders(nodes: ReadonlySet<Node>): Work<{ order: Pod[]; obstacles: Obstacle[] }> {
    for (let reorderings = 0; ; reorderings++) {
      const order = this.#hardestFirst(nodes);
      const obstacles = this.#rehearse(order, nodes);
      yield PAUSE;
      for (const { pod } of obstacles) increment(this.#failures, pod);
      if (obstacles.length === 0 || reorderings >= MOST_REORDERINGS || this.#landingsLeft <= 0)
        return { order, obstacles };
    }
  }

  #rehearse(order: readonly Pod[], nodes: ReadonlySet<Node>): Obstacle[] {
    this.#landingsLeft -= order.length;
    const moves = order.map((pod) => this.#problem.moveOf(pod, nodes));
    return this.#run.supposeSteered([...nodes, ...this.#problem.empty], () => this.#run.rehearse(moves));
  }

  readonly #failsAlone = memo((node: Node) => {
    const alone = new Set([node]);
    return this.#rehearse(this.#hardestFirst(alone), alone).length > 0;
  });

  #hardestFirst(nodes: ReadonlySet<Node>): Pod[] {
    const pods = [...nodes].flatMap(this.#podsOn);
    const ranked = pods.map((pod) => ({
      pod,
      failures: this.#failures.get(pod) ?? 0,
      difficulty: this.#difficulty(pod),
    }));
    ranked.sort((a, b) => b.failures - a.failures || b.difficulty - a.difficulty || this.#cheaper(a.pod, b.pod));
    return ranked.map(({ pod }) => pod);
  }

  readonly #podsOn = memo((node: Node) => this.#problem.podsToMove(node));

  /** A large pod is hard to place, and so is one that few nodes take. */
  readonly #difficulty = memo(
    (pod: Pod) => this.#shareOfNode(pod) / (this.#run.scheduler.lookups.usableBy(pod.spec).nodes.length || 1),
  );

  #shareOfNode(pod: Pod): number {
    const { allocatable } = this.#run.cluster.nodeOf(pod)!;
    return Math.max(...RESOURCES.map((name) => amountOf(pod.spec.requests, name) / (amountOf(allocatable, name) || 1)));
  }

  /** Emptying a node takes all of its capacity out of the cluster's spare room. */
  readonly #spareRoom = memo((resource: string) => {
    const { cluster } = this.#run;
    const [room, used] = [cluster.allocatable(resource), cluster.requested(resource, View.load)];
    return sum(this.#problem.inUse, ({ index }) => Math.max(0, room[index]! - used[index]!));
  });

  #roomLostWith(node: Node, resource: string): number {
    const { cluster } = this.#run;
    const free = cluster.allocatable(resource)[node.index]! - cluster.requested(resource, View.load)[node.index]!;
    return Math.max(0, free) + sum(this.#podsOn(node), ({ spec }) => amountOf(spec.requests, resource));
  }

  readonly #roomLost = memo((resource: string) => memo((node: Node) => this.#roomLostWith(node, resource)));

  #hasRoomWithout(nodes: readonly Node[]): boolean {
    return RESOURCES.every((resource) => sum(nodes, this.#roomLost(resource)) <= this.#spareRoom(resource));
  }

  #asManyAsRoomAllows(candidates: readonly Node[]): Node[] {
    const left = RESOURCES.map(this.#spareRoom);
    return candidates.filter((node) => {
      const lost = RESOURCES.map((resource) => this.#roomLost(resource)(node));
      const fits = lost.every((amount, i) => amount <= left[i]!);
      if (fits) lost.forEach((amount, i) => (left[i]! -= amount));
      return fits;
    });
  }
}
