// Empties underused nodes. A node is touched only if every pod that keeps it in use can leave.
import { memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { fullName, type Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import { View } from '../model/view.ts';
import { cheapestFirst } from './cost.ts';
import { schedule } from './packing-schedule.ts';
import { PackingSearch, type Packing } from './packing-search.ts';
import type { Move, Obstacle, Proposals, Run, Work } from './strategy.ts';

interface Rules {
  /** Whether the pod keeps its node in use. */
  mustLeave(pod: Pod): boolean;
  reasonFor(node: Node): string;
}

const WAITS_FOR_OTHERS: Objection = {
  rule: 'node-not-emptied',
  reason: 'must wait until the nodes already begun are empty',
  until: 'next-wave',
};

export class Consolidation {
  readonly emptying = new Set<Node>();
  readonly #run: Run;
  readonly #rules: Rules;
  /** By node index. */
  readonly #tenants: Float64Array;
  /** What the steering was chosen for. */
  #steered?: Packing;
  /** What the cluster would have in seats and taints if no other strategy added any. */
  #expected?: { seats: number; steered: number };
  readonly #receiving = new Set<Node>();
  #isAnyWaiting = false;

  constructor(run: Run, rules: Rules) {
    this.#run = run;
    this.#rules = rules;
    this.#tenants = run.cluster.total({ ofPod: (pod) => (rules.mustLeave(pod) ? 1 : 0) }, View.live);
  }

  /** Returns the nodes to steer. */
  *choose(underused: readonly Node[]): Work<Node[]> {
    this.#steered = yield* this.#search(underused).best(this.#emptiable(underused));
    const { nodes } = this.#steered;
    const steering = nodes.size === 0 ? [] : [...nodes, ...underused.filter((node) => this.#isSpare(node))];
    const { cluster, supposeSteered } = this.#run;
    this.#expected = { seats: cluster.seats, steered: supposeSteered(steering, () => cluster.steered.size) };
    return steering;
  }

  *propose(underused: readonly Node[]): Proposals {
    const { nodes, order } = yield* this.#packingNow(underused);
    for (const node of nodes) this.emptying.add(node);
    yield* this.#empty(
      yield* schedule(
        this.#run,
        order.map((pod) => this.#moveOf(pod, this.emptying)),
      ),
    );
    const spare = underused.filter((node) => this.#isSpare(node) && !this.#run.cluster.steered.has(node));
    for (const node of underused)
      if (this.#isSource(node) && !this.emptying.has(node) && !this.#receiving.has(node))
        yield* this.#emptyOrHold(node, spare);
  }

  /** The strategies before this one may have used room since the steering was chosen. */
  *#packingNow(underused: readonly Node[]): Work<Packing> {
    const emptiable = this.#emptiable(underused);
    const steered = this.#steered;
    if (!steered) return yield* this.#search(underused).best(emptiable);
    const left = emptiable.filter((node) => steered.nodes.has(node));
    const order = steered.order.filter(this.#run.isCandidate);
    const moves = order.map((pod) => this.#moveOf(pod, steered.nodes));
    const { seats, steered: tainted } = this.#run.cluster;
    const isUnchanged = seats === this.#expected?.seats && tainted.size === this.#expected.steered;
    const stillHolds =
      left.length === steered.nodes.size &&
      (isUnchanged || this.#run.rehearse(moves, { stopsAtFirstObstacle: true }).length === 0);
    return stillHolds ? { nodes: steered.nodes, order } : yield* this.#search(underused).shrink(left);
  }

  *#empty(moves: readonly Move[]): Proposals {
    for (const move of moves) {
      const landings = yield move;
      this.#isAnyWaiting ||= !landings;
      for (const to of landings ?? []) this.#receiving.add(to);
    }
  }

  /** For a node that the search left: it goes too if it still can, and otherwise its pods are told why not. */
  *#emptyOrHold(node: Node, spare: readonly Node[]): Proposals {
    const run = this.#run;
    this.emptying.add(node);
    const moves = this.#movesOff(node);
    const firstObstacle = () => run.rehearse(moves, { stopsAtFirstObstacle: true })[0];
    // That it is not steered is only the result of what kept the search from choosing it.
    const obstacle =
      this.#lastingObstacleOn(node) ??
      (this.#steered && run.supposeSteered([node, ...spare], firstObstacle)) ??
      firstObstacle();
    if (!obstacle && !this.#isAnyWaiting) return yield* this.#empty(moves);
    this.emptying.delete(node);
    const objectionTo = (pod: Pod): Objection => {
      if (!obstacle) return WAITS_FOR_OTHERS;
      if (pod === obstacle.pod) return obstacle.objection;
      return { rule: 'node-not-emptied', reason: `is on a node that ${fullName(obstacle.pod)} keeps in use` };
    };
    for (const move of moves) if (run.isCandidate(move.pod)) yield { ...move, objection: objectionTo(move.pod) };
  }

  #search(underused: readonly Node[]): PackingSearch {
    return new PackingSearch(this.#run, {
      inUse: this.#run.cluster.nodes.filter((node) => node.ready && !this.#isSpare(node)),
      empty: underused.filter((node) => this.#isSpare(node)),
      podsToMove: (node) => this.#podsToMove(node),
      moveOf: (pod, emptying) => this.#moveOf(pod, emptying),
    });
  }

  /** It is empty, and an autoscaler may remove it. */
  #isSpare(node: Node): boolean {
    return this.#tenants[node.index] === 0 && !node.isKept;
  }

  /** A node that has just been given a pod is not emptied again. */
  #isSource(node: Node): boolean {
    const { cluster, earlier } = this.#run;
    if (this.#tenants[node.index] === 0 || node.isKept || earlier.landings.has(node)) return false;
    return !this.#podsToMove(node).some((pod) => cluster.isPredicted(pod));
  }

  #emptiable(underused: readonly Node[]): Node[] {
    return underused.filter((node) => this.#isSource(node) && !this.#lastingObstacleOn(node));
  }

  #lastingObstacleOn(node: Node): Obstacle | undefined {
    for (const move of this.#movesOff(node)) {
      const objection = this.#run.objectionTo(move, 'ever');
      if (objection) return { pod: move.pod, objection };
    }
    return undefined;
  }

  #podsToMove(node: Node): Pod[] {
    return this.#run.cluster.podsOn(node).filter(this.#rules.mustLeave);
  }

  #movesOff(node: Node): Move[] {
    const pods = this.#podsToMove(node).sort(cheapestFirst(this.#run.cluster));
    return pods.map((pod) => this.#moveOf(pod, this.emptying));
  }

  /** As the node stood when it was first looked at. */
  readonly #reasonFor = memo((node: Node) => this.#rules.reasonFor(node));

  #moveOf(pod: Pod, emptying: ReadonlySet<Node>): Move {
    const whyNoGain = (to: Node) => {
      if (emptying.has(to)) return 'is being emptied too';
      return this.#isSpare(to) ? 'is empty' : undefined;
    };
    return {
      kind: 'move',
      pod,
      reason: this.#reasonFor(this.#run.cluster.nodeOf(pod)!),
      whyNoGain,
      // Copies that set it then keep the same shape, which is much quicker.
      objection: undefined,
    };
  }
}
