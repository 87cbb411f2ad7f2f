import type { Plan, PlannedEviction } from './result.ts';

export type Outcome = 'planned' | 'evicted' | 'refused' | 'gone' | 'failed' | 'not-attempted';

/** A planned eviction and what became of it. */
export interface Eviction extends PlannedEviction {
  readonly outcome: Outcome;
  /** Tells outcomes of one kind apart, in kebab case: `disruption-budget`, `webhook`, `unknown-outcome`. */
  readonly cause?: string;
  /** The cause as a sentence. */
  readonly detail?: string;
}

/** One run, as every report renders it. */
export interface RunResult extends Omit<Plan, 'evictions'> {
  readonly dryRun: boolean;
  /** The planner's "now", in milliseconds since the epoch. */
  readonly now: number;
  readonly evictions: readonly Eviction[];
  /** Why the run ended before its plan did. */
  readonly stopped?: string;
}
