import type * as api from '../model/api.ts';

export type ScoringType = 'LeastAllocated' | 'MostAllocated' | 'RequestedToCapacityRatio';

export const FILTER_PLUGINS = [
  'NodeUnschedulable',
  'TaintToleration',
  'NodeAffinity',
  'NodePorts',
  'NodeResourcesFit',
  'VolumeRestrictions',
  'NodeVolumeLimits',
  'VolumeBinding',
  'VolumeZone',
  'PodTopologySpread',
  'InterPodAffinity',
] as const;
export type FilterPlugin = (typeof FILTER_PLUGINS)[number];

export const DEFAULT_WEIGHTS = {
  TaintToleration: 3,
  NodeAffinity: 2,
  PodTopologySpread: 2,
  InterPodAffinity: 2,
  NodeResourcesFit: 1,
  NodeResourcesBalancedAllocation: 1,
  ImageLocality: 1,
};
export type ScorePlugin = keyof typeof DEFAULT_WEIGHTS;

/** One profile of a KubeSchedulerConfiguration, with every default filled in. */
export interface SchedulerProfile {
  readonly schedulerName: string;
  /** 0 is the scheduler's adaptive default. */
  readonly percentageOfNodesToScore: number;
  readonly filters: readonly FilterPlugin[];
  /** 0 for a plugin that is off. */
  readonly weights: Readonly<Record<ScorePlugin, number>>;
  readonly scoring: {
    readonly type: ScoringType;
    readonly resources: readonly { readonly name: string; readonly weight: number }[];
    /** For RequestedToCapacityRatio: utilization 0-100 ascending, score 0-10. */
    readonly shape: readonly { readonly utilization: number; readonly score: number }[];
  };
  readonly ignoredResources: readonly string[];
  readonly ignoredResourceGroups: readonly string[];
  readonly balancedResources: readonly string[];
  readonly defaultConstraints: 'System' | readonly api.TopologySpreadConstraint[];
  readonly hardPodAffinityWeight: number;
  readonly ignorePreferredTermsOfExistingPods: boolean;
  readonly addedAffinity?: api.NodeAffinity;
}

export const DEFAULT_PROFILE: SchedulerProfile = {
  schedulerName: 'default-scheduler',
  percentageOfNodesToScore: 0,
  filters: FILTER_PLUGINS,
  weights: DEFAULT_WEIGHTS,
  scoring: {
    type: 'LeastAllocated',
    resources: [
      { name: 'cpu', weight: 1 },
      { name: 'memory', weight: 1 },
    ],
    shape: [],
  },
  ignoredResources: [],
  ignoredResourceGroups: [],
  balancedResources: ['cpu', 'memory'],
  defaultConstraints: 'System',
  hardPodAffinityWeight: 1,
  ignorePreferredTermsOfExistingPods: false,
};

export const scoringBy = (type: ScoringType, profile = DEFAULT_PROFILE): SchedulerProfile => ({
  ...profile,
  scoring: { ...profile.scoring, type },
});

/** GKE's optimize-utilization autoscaling profile gives pods this scheduler. Its exact weights are not published. */
export const GKE_PACKING_PROFILE: SchedulerProfile = {
  ...scoringBy('MostAllocated'),
  schedulerName: 'gke.io/optimize-utilization-scheduler',
};
