import type { Plan, PlannedEviction } from './result.ts';

export type Outcome = 'planned' | 'evicted' | 'refused' | 'gone' | 'failed' | 'not-attempted';

/** A planned eviction and what became of it. */
export interface Eviction extends PlannedEviction {
  readonly outcome: Outcome;
  /** Tells outcomes of one kind apart, in kebab case: `disruption-budget`, `webhook`, `unknown-outcome`. */
  readonly cause?: string;
  /** The cause as a sentence. */
  readonly detail?: string;
  /** The node that the replacement was seen to get. */
  readonly landedOn?: string;
}

/** A change that an earlier run left unfinished. */
export interface Leftover {
  readonly kind: 'detached-pod' | 'steering-taint';
  /** "namespace/name" of a pod, or the name of a node. */
  readonly name: string;
  /** `found` is for a dry run, which changes nothing. */
  readonly outcome: 'found' | 'finished' | 'undone' | 'failed';
  readonly detail?: string;
}

/** A workload whose replacement did not get Ready. */
export interface StalledWorkload {
  readonly namespace: string;
  /** Such as "Deployment/web". */
  readonly workload: string;
  readonly cause: 'pending' | 'image-pull' | 'crash' | 'quota' | 'not-created' | 'not-ready';
  readonly detail: string;
}

/** One run, as every report renders it. */
export interface RunResult extends Omit<Plan, 'evictions' | 'spent' | 'predictions'> {
  readonly dryRun: boolean;
  /** The planner's "now", in milliseconds since the epoch. */
  readonly now: number;
  readonly evictions: readonly Eviction[];
  /** Why the run ended before its plan did. */
  readonly stopped?: string;
  /** Another run held the lease, so this one evicted nothing. */
  readonly leaseHeld?: boolean;
  readonly leftovers?: readonly Leftover[];
  readonly stalled?: readonly StalledWorkload[];
}
