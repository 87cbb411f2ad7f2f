// What the planner returns: plain data, in a repeatable order. Text in it may come from the cluster, unescaped.
import type { Amounts, Pod } from '../model/pod.ts';
import type { Objection, Rule } from '../model/rules.ts';
import type { Standing, Steering, Thresholds } from '../strategy-kit/strategy.ts';
import type { WorkloadName } from '../model/workloads.ts';

export type { Objection, Rule, Standing, Thresholds, WorkloadName };

export interface Plan {
  /** In the order in which to apply them: each landing was predicted with the earlier ones in place. */
  readonly evictions: readonly PlannedEviction[];
  /** Each pod at most once, and none that is also evicted. */
  readonly held: readonly Held[];
  /** The nodes that must carry the steering taint before the first eviction. */
  readonly steering: readonly SteeredNode[];
  /** The nodes that the plan leaves with no pod but those of DaemonSets and the kubelet. */
  readonly emptiedNodes: readonly string[];
  /** Sentences on what the plan takes for granted about the scheduler. */
  readonly assumptions: readonly string[];
  /** What was spent before, and all of this plan on top. */
  readonly spent: Spent;
  readonly warnings: readonly string[];
  readonly strategies: readonly StrategySummary[];
  readonly nodes: readonly NodeSummary[];
  readonly podCount: number;
  /** How many landings were predicted to make it, tried ones included. */
  readonly predictions: number;
}

/** What the earlier waves of a run have done. The policy's limits count it. */
export interface Spent {
  /** Made or under way. Such a pod counts as leaving, even where a list still shows it as serving. */
  readonly evictions: readonly PlannedEviction[];
  /** The UIDs of the pods that the first wave listed. No other pod is a victim. Absent in the first wave. */
  readonly originals?: ReadonlySet<string>;
  /** Workloads that lose no more pods in this run, by key, each with a predicate on its pods that says why. */
  readonly stoppedWorkloads: ReadonlyMap<string, string>;
  /** The keys of the workloads whose replacements the run is still waiting for. */
  readonly waitingWorkloads?: ReadonlySet<string>;
}

export const NOTHING_SPENT: Spent = { evictions: [], stoppedWorkloads: new Map() };

export interface SteeredNode {
  readonly node: string;
  readonly purpose: Steering['purpose'];
}

interface Decision {
  readonly pod: Pod;
  /** Absent for a pod that has no controlling owner. */
  readonly workload?: WorkloadName;
  readonly profile: string;
  readonly strategy: string;
}

export interface PlannedEviction extends Decision {
  /** A removal or a move is an eviction; a force deletion is a DELETE with no grace period. */
  readonly kind: 'removal' | 'move' | 'force-delete';
  /** A predicate whose subject is the pod: "is 9d old, over the limit of 7d". */
  readonly reason: string;
  /** The nodes that the replacement may get; empty if it needs or has no place. */
  readonly landsOn: readonly string[];
  /** "namespace/name" of the PodDisruptionBudget that covers the pod. */
  readonly budget?: string;
  /** The eviction is for nothing if the replacement gets the same node. */
  readonly mustLeaveNode: boolean;
  /** From 1. */
  readonly wave: number;
  /** The pod is the last one of its workload that serves. */
  readonly outage: boolean;
  /** The replacement is to serve before the pod goes. */
  readonly surge: boolean;
  /** Why an outage could not be avoided by a surge, as a predicate. Set only if the policy asks for surge. */
  readonly whyNoSurge?: string;
  /** The move tests the assumption about the scheduler's scoring, so the others of its strategy wait for its landing. */
  readonly probe: boolean;
  readonly premises: Premises;
}

/** What must still be true when an eviction is made. */
export interface Premises {
  /** The one of `landsOn` where the plan reserved room. */
  readonly seatedOn?: string;
  /** The pod may go only if its replacement has a place. */
  readonly needsPlace: boolean;
  /** The UIDs of the earlier victims of this plan whose room the replacement needs. */
  readonly dependsOn: readonly string[];
  /** How many other pods of the workload must be serving. */
  readonly servingSiblings: number;
  /** The UIDs of the pods that must be serving for the owner to make this one again. */
  readonly predecessors: readonly string[];
  /** For a surge or a probe: whether a replacement on this node would be what the strategy wanted. */
  readonly isGainOn?: (nodeName: string) => boolean;
}

export interface Held extends Decision, Objection {
  /** Why the strategy wanted the pod. */
  readonly wanted: string;
}

/** What the same policy would go on to do once a plan's replacements serve. */
export interface Forecast {
  /** The plans of the later waves or runs, none of them empty. */
  readonly later: readonly Plan[];
  /** The plan after those. Its `held` is what stays for good, and its nodes are how the cluster ends up. */
  readonly atRest: Plan;
  /** False if the forecast was cut off at its limit, with work still left. */
  readonly comesToRest: boolean;
}

export interface StrategySummary {
  readonly profile: string;
  readonly strategy: string;
  readonly evictions: number;
  readonly held: number;
  /** A sentence on why the strategy wanted nothing, or stopped early. Always set if it evicts and holds nothing. */
  readonly note?: string;
  readonly thresholds?: Thresholds;
}

export interface NodeSummary {
  readonly name: string;
  readonly region?: string;
  readonly zone?: string;
  readonly ready: boolean;
  readonly cordoned: boolean;
  /**
   * Requests in percent of allocatable, for cpu, memory, pods and every thresholded resource that the node has.
   * Empty if the run listed only some of the pods.
   */
  readonly before: Readonly<Record<string, number>>;
  readonly after: Readonly<Record<string, number>>;
  /** The amounts that those are percentages of. */
  readonly allocatable: Amounts;
  /** How each utilization strategy that covers the node sees it. */
  readonly verdicts: readonly NodeStanding[];
}

export interface NodeStanding {
  readonly profile: string;
  readonly strategy: string;
  readonly before: Standing;
  readonly after: Standing;
  /** False if no pod could move to the node, which then never counts as underused. */
  readonly usable?: boolean;
  /** The thresholded resources before the plan, on the strategy's own basis, which may be real usage. */
  readonly percents: Readonly<Record<string, number>>;
}

export interface PodExplanation {
  readonly kind: 'pod';
  readonly namespace: string;
  readonly name: string;
  readonly node?: string;
  readonly profiles: readonly {
    readonly name: string;
    readonly strategies: readonly {
      readonly strategy: string;
      readonly verdict: 'evicts' | 'held' | 'leaves';
      readonly reason: string;
      readonly rule?: Rule;
    }[];
    /** Every protection that objects, with the setting that would change it. */
    readonly protections: readonly (Objection & { readonly setting: string })[];
  }[];
  /** A sentence on the pod's PodDisruptionBudget, or on its workload's allowance. */
  readonly budget: string;
  /** Where a replacement would go if this pod alone were evicted. Absent for a finished pod. */
  readonly landing?: {
    readonly landsOn: readonly string[];
    /** In the scheduler's words: "2/5 nodes are available: 3 Insufficient cpu." */
    readonly message: string;
  };
}

export interface NodeExplanation {
  readonly kind: 'node';
  readonly node: NodeSummary;
  /** Sentences on the node itself: not Ready, cordoned, outside the policy's nodeSelector, its taints. */
  readonly facts: readonly string[];
  readonly utilization: readonly {
    readonly profile: string;
    readonly strategy: string;
    /** A sentence that names the deciding resource. */
    readonly verdict: string;
    readonly resources: readonly {
      readonly resource: string;
      readonly percent: number;
      readonly low: number;
      readonly high?: number;
      readonly decides: boolean;
    }[];
  }[];
  readonly leaving: readonly PlannedEviction[];
  readonly arriving: readonly PlannedEviction[];
  readonly held: readonly Held[];
}
