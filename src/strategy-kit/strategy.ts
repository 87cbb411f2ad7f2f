// The contract between the planner and a strategy. A strategy reads the cluster and proposes; it changes nothing.
import type { Kind } from '../model/api.ts';
import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import type { ArgsProblem } from '../schema/args.ts';
import type { Infer, Schema } from '../schema/infer.ts';

export interface Obstacle {
  readonly pod: Pod;
  readonly objection: Objection;
}

interface Wanted {
  readonly pod: Pod;
  /** A predicate whose subject is the pod. */
  readonly reason: string;
  /** The strategy's own reason to keep a pod that it would otherwise take. */
  readonly objection?: Objection;
}

/**
 * Says what is wrong with landing on another node, as a clause to follow "which".
 * It is asked with the pod gone and its replacement not yet seated.
 */
export type LandingTest = (to: Node) => string | undefined;

/** The pod would be better elsewhere. */
export interface Move extends Wanted {
  readonly kind: 'move';
  readonly whyNoGain: LandingTest;
  /** Under `nodeFit: false` the pod goes even if no node fits, so that an autoscaler adds one. */
  readonly mayStayPending?: boolean;
}

/** The pod should not stay. */
export interface Removal extends Wanted {
  readonly kind: 'removal';
  /** Its replacement needs a place even under `nodeFit: false`. */
  readonly mustFit?: boolean;
  /** The trouble is its node, so nothing is gained if it must come back there. */
  readonly isAboutNode?: boolean;
  /** The policy names its owner's kind, so it goes even if it runs to completion. */
  readonly isOwnerNamed?: boolean;
}

export type Proposal = Move | Removal | (Wanted & { readonly kind: 'force-delete' });

/** Yielded during long work, so that a run can answer a signal or renew its lease. */
export const PAUSE = undefined;
export type Work<Result> = Generator<typeof PAUSE, Result, unknown>;

/** The planner settles each proposal, then resumes with the possible landings, or undefined if the pod stays. */
export type Proposals = Generator<Proposal | typeof PAUSE, void, readonly Node[] | undefined>;

/** How far to look ahead. `this run` sees past what later waves will release, and `ever` past the run's limits too. */
export type Horizon = 'now' | 'this run' | 'ever';

export interface Rehearsal {
  readonly stopsAtFirstObstacle?: boolean;
  /** One more move, tried a wave later: by then the victims on that node have gone, and so has its steering taint. */
  readonly followedBy?: { readonly move: Move; readonly into: Node };
}

/** What a strategy may see and say. */
export interface Run {
  readonly cluster: Cluster;
  readonly scheduler: Scheduler;
  /** Seconds since the epoch. */
  readonly now: number;
  /** The Ready nodes that match the nodeSelectors of the policy and the profile. */
  readonly nodes: readonly Node[];
  /** The run will wait for replacements and plan again. */
  readonly hasWaves: boolean;
  /** How many pods this strategy's earlier waves took from each node, and where it seated their replacements. */
  readonly earlier: { readonly sources: ReadonlyMap<Node, number>; readonly landings: ReadonlySet<Node> };
  /** Whether the nodeSelectors, the strategy's namespaces and its labelSelector all take in the pod. */
  inScope(pod: Pod): boolean;
  /** Whether the pod is in scope, within reach and not yet taken. */
  isCandidate(pod: Pod): boolean;
  /** By namespace and name. */
  candidates(): Pod[];
  /** Whether a later strategy would move the pod anyway, or one just like it. To move it now spares that eviction. */
  isWantedLater(pod: Pod): boolean;
  /** What would stop the move before its landing is even asked about. */
  objectionTo(move: Move, horizon: Horizon): Objection | undefined;
  /** The groups that the limits and the workloads could let go whole, each after those before it. */
  affordable<Group extends readonly Move[]>(groups: readonly Group[], horizon: Horizon): Group[];
  /** Tries the moves in order as if time were no object, undoes them, and returns those that failed. */
  rehearse(moves: readonly Move[], how?: Rehearsal): Obstacle[];
  /** Answers as if these nodes had the steering taint, as far as the run may give it. */
  supposeSteered<Answer>(nodes: Iterable<Node>, ask: () => Answer): Answer;
  warn(message: string): void;
  /** Says why the strategy wanted nothing. */
  note(message: string): void;
}

/** Percentages by resource, after any deviation from the mean has been applied. */
export interface Thresholds {
  readonly basis: 'requests' | 'KubernetesMetrics' | 'Prometheus';
  readonly low: Readonly<Record<string, number>>;
  readonly high?: Readonly<Record<string, number>>;
}

export type Standing = 'over' | 'under' | 'between' | 'unmeasured';

export interface NodeVerdict {
  readonly standing: Standing;
  /** False if no pod could move to the node, which then never counts as underused. */
  readonly usable?: boolean;
  /** A sentence that names the deciding resource. */
  readonly verdict: string;
  readonly percents: Readonly<Record<string, number>>;
  readonly decidedBy?: string;
}

export interface Steering {
  /** A node being emptied keeps its taint once it is empty. A relieved one loses it when the replacements are bound. */
  readonly purpose: 'empty' | 'relieve';
  readonly nodes: readonly Node[];
}

/** What a utilization strategy measures. */
export interface Gauge {
  readonly thresholds: Thresholds;
  judge(node: Node): NodeVerdict;
}

export interface OthersMove {
  readonly pod: Pod;
  readonly from: Node;
  readonly to: Node;
  readonly mover: Strategy;
  /**
   * A steering taint, or in a surge the old pod itself, keeps the replacement off its node for now.
   * Otherwise the scheduler would choose the same landing again, and no eviction could bring the pod back.
   */
  readonly isPushedAway: boolean;
}

/** A strategy at work on one cluster. */
export interface Pass {
  /** Under `execution.steer`, the nodes to taint. They are tainted before any strategy's first eviction. */
  steer?(): Work<Steering>;
  propose(): Proposals;
  /** Why a candidate might not be proposed. It must not change what the strategy does. */
  whyNotWanted(pod: Pod): string;
  /** The move that it would propose for a candidate now, if every landing that the pod can get is a gain. */
  sureMoveOf?(pod: Pod): Move | undefined;
  /** What another strategy's move would spoil for this one. Asked as a `LandingTest` is. */
  guard?(move: OthersMove): string | undefined;
  readonly gauge?: Gauge;
}

export interface StrategyNeeds {
  /** The most that a proposal asks of the scheduler model. `nodeFit: false` waives `fit`, but not `must-fit`. */
  readonly landing: 'none' | 'fit' | 'must-fit' | 'move';
  /** Whether pods outside its namespaces affect what it wants. */
  readonly otherNamespaces?: boolean;
  /** Reading a kind that is not declared is an error. */
  readonly kinds?: readonly Kind[];
  readonly prometheusQuery?: string;
}

/** The extension points of strategies, in the order in which they run. */
export const PHASES = ['deschedule', 'balance'] as const;

export interface Strategy<Args = object, ArgsSchema = Schema> {
  readonly name: string;
  readonly phase: (typeof PHASES)[number];
  /** Candidates are running and pending pods. `finished` adds those that have ended; `terminating` replaces them all. */
  readonly reaches?: 'finished' | 'terminating';
  /** The schema of its args, with their descriptions and defaults. */
  readonly schema: ArgsSchema;
  /** Set if it is about how full nodes are, and not about where a pod belongs. */
  readonly utilizationGoal?: 'even' | 'packed';
  /** Asked only of args that passed the schema. */
  check?(args: Args): ArgsProblem[];
  needs(args: Args): StrategyNeeds;
  /** Sees the cluster as it was listed. This is the one moment at which to take a baseline, such as a mean. */
  start(run: Run, args: Args): Pass;
}

export const defineStrategy = <const S extends Schema>(strategy: Strategy<NoInfer<Infer<S>>, S>) =>
  strategy as unknown as Strategy;
