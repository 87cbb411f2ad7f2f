import type { Kind } from '../model/api.ts';
import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import type { ScoringType } from '../scheduler/config.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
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

export interface Move extends Wanted {
  readonly kind: 'move';
  readonly faultOf: LandingTest;
}

export type Proposal =
  | Move
  | (Wanted & { readonly kind: 'removal'; readonly mustFit?: boolean })
  | (Wanted & { readonly kind: 'force-delete' });

/** The planner settles each proposal, then resumes with the possible landings, or undefined if the pod stays. */
export type Proposals = Generator<Proposal, void, readonly Node[] | undefined>;

/** What a strategy may see and say. It changes nothing itself. */
export interface Run {
  readonly cluster: Cluster;
  readonly scheduler: Scheduler;
  /** Seconds since the epoch. */
  readonly now: number;
  /** The Ready nodes that match the policy's nodeSelector. */
  readonly nodes: readonly Node[];
  /** Whether the policy's nodeSelector, the strategy's namespaces and its labelSelector all take in the pod. */
  inScope(pod: Pod): boolean;
  /** The pods in scope and within reach that the run has not yet taken, by namespace and name. */
  candidates(): Pod[];
  /** Tries the moves together, undoes them, and returns the first obstacle. */
  rehearse(moves: readonly Move[], when: 'in this run' | 'over several runs'): Obstacle | undefined;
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

export interface NodeVerdict {
  readonly verdict: string;
  readonly percents: Readonly<Record<string, number>>;
  readonly decidedBy?: string;
}

/** A strategy at work on one cluster. */
export interface Pass {
  propose(): Proposals;
  /** Why a pod that is in scope might not be wanted. Asked before `propose`. */
  spares(pod: Pod): string;
  /** What another strategy's move would spoil for this one. Asked as a `LandingTest` is. */
  guard?(pod: Pod, from: Node, to: Node, mover: Strategy): string | undefined;
  /** The resources that it has thresholds on. */
  readonly resources?: readonly string[];
  thresholds?(): Thresholds;
  judgeNode?(node: Node): NodeVerdict;
}

/** A fault in args that their schema cannot express. `path` leads from the args to the offending key. */
export interface ArgsProblem {
  readonly path: readonly (string | number)[];
  readonly message: string;
  /** A warning is for what is valid but surely not meant. */
  readonly warning?: boolean;
}

export interface StrategyNeeds {
  /** The most that a proposal asks of the scheduler model. `nodeFit: false` waives `fit`, but not `must-fit`. */
  readonly landing: 'none' | 'fit' | 'must-fit' | 'move';
  /** Whether pods outside its namespaces affect what it wants. */
  readonly otherNamespaces?: boolean;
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
  /** Set by the utilization strategies: the scoring they rely on when no scheduler configuration is given. */
  readonly assumes?: ScoringType;
  /** Asked only of args that passed the schema. */
  check?(args: Args): ArgsProblem[];
  needs(args: Args): StrategyNeeds;
  start(run: Run, args: Args): Pass;
}

export const defineStrategy = <const S extends Schema>(strategy: Strategy<NoInfer<Infer<S>>, S>) =>
  strategy as unknown as Strategy;
