// What the planner returns: plain data, in a repeatable order. Text in it may come from the cluster, unescaped.
import type { Pod } from '../model/pod.ts';
import type { Objection, Rule, Thresholds } from '../strategies/strategy.ts';

export type { Objection, Rule, Thresholds };

export interface Plan {
  /** In the order in which to apply them: each landing was predicted with the earlier ones in place. */
  readonly evictions: readonly PlannedEviction[];
  /** Each pod at most once, and none that is also evicted. */
  readonly held: readonly Held[];
  readonly warnings: readonly string[];
  readonly strategies: readonly StrategySummary[];
  readonly nodes: readonly NodeSummary[];
  readonly podCount: number;
}

interface Decision {
  readonly pod: Pod;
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
}

export interface Held extends Decision, Objection {
  /** Why the strategy wanted the pod. */
  readonly wanted: string;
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
