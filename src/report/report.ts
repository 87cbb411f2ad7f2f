// What every format renders: one run, what it is about, and what a dry run can add to it.
import type { Eviction, RunResult } from '../plan/outcome.ts';
import type { Held, NodeSummary } from '../plan/result.ts';

export interface Report extends RunResult {
  /** The name of the policy's file, and that of the cluster or of its snapshot. */
  readonly about: { readonly policy: string; readonly cluster: string };
  readonly outlook?: Outlook;
  readonly baseline?: Comparison;
}

/** How the job goes on after the first plan. */
export interface Outlook {
  /** Later waves belong to this run, so the report lists their evictions. Later runs are only counted. */
  readonly unit: 'wave' | 'run';
  /** How many more waves or runs evict something. */
  readonly rounds: number;
  readonly evictions: number;
  readonly outages: number;
  /** False if the forecast was cut off with work still left. */
  readonly comesToRest: boolean;
  readonly stillHeld: readonly Held[];
  /** Their `after` is how they end up. */
  readonly nodes: readonly NodeSummary[];
  readonly emptiedNodes: readonly string[];
}

/** How the evictions differ from those of another policy on the same cluster. */
export interface Comparison {
  /** The name of the other policy's file. */
  readonly policy: string;
  readonly added: readonly Eviction[];
  /** As the other policy planned them, with the reason if this one holds the pod. */
  readonly removed: readonly { readonly was: Eviction; readonly held?: Held }[];
  /** Both policies take the pod, but in another way. */
  readonly changed: readonly { readonly was: Eviction; readonly is: Eviction }[];
  readonly unchanged: number;
}
