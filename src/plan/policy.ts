import type { Selector } from '../model/selector.ts';
import type { SchedulerProfile } from '../scheduler/config.ts';
import type { Strategy } from '../strategy-kit/strategy.ts';
import type { Spent } from './result.ts';

/** A validated policy with its defaults filled in: all that the planner knows of the policy file. */
export interface Policy {
  /** Picks the nodes of the run. Empty matches all. */
  readonly nodeSelector: Selector;
  readonly limits: { readonly perNode?: number; readonly perNamespace?: number; readonly total?: number };
  readonly maxUnavailablePerWorkload: { readonly count: number } | { readonly percent: number };
  readonly allowOutage: 'Never' | 'Removals' | 'Always';
  readonly execution: Execution;
  readonly gracePeriodSeconds?: number;
  readonly evictionFailureEventNotification: boolean;
  readonly prometheus?: PrometheusProvider;
  readonly profiles: readonly Profile[];
}

/** How far a run goes to finish the job. */
export interface Execution {
  readonly waves: boolean;
  readonly surge: boolean;
  readonly steer: boolean;
  readonly readyTimeoutMs: number;
}

export interface PrometheusProvider {
  readonly url: string;
  /** Holds the token under `prometheusAuthToken`. Without it the service account's token is sent. */
  readonly secret?: { readonly namespace: string; readonly name: string };
}

export interface Profile {
  readonly name: string;
  /** Narrows the policy's own. */
  readonly nodeSelector: Selector;
  readonly evictor: Evictor;
  /** The enabled strategies of both phases, each phase in `enabled` order, with args that passed their schema. */
  readonly strategies: readonly { readonly strategy: Strategy; readonly args: object }[];
}

/** DefaultEvictor's args. The older booleans are already folded into `protections`. */
export interface Evictor {
  readonly protections: ReadonlySet<string>;
  readonly protectedStorageClasses: readonly string[];
  /** Whether a volume of this name is not local storage, whatever its type. */
  readonly isIgnoredVolume: (name: string) => boolean;
  readonly labelSelector: Selector;
  readonly namespaceLabelSelector: Selector;
  readonly priorityThreshold?: { readonly value: number } | { readonly name: string };
  /** Unset, true and false are three different rules. */
  readonly nodeFit?: boolean;
  /** Narrows the nodes that `nodeFit: true` tries. */
  readonly nodeSelector: Selector;
  readonly minReplicas: number;
  readonly minPodAgeMs?: number;
  readonly noEvictionPolicy: 'Preferred' | 'Mandatory';
}

/** What the command line and the earlier waves add to the policy. */
export interface PlanOptions {
  /** The profiles of `--scheduler-config`. */
  readonly schedulerProfiles?: readonly SchedulerProfile[];
  /** The feature gate of that name. */
  readonly evictionsInBackground?: boolean;
  readonly spent?: Spent;
}
