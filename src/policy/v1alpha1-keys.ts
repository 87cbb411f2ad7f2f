// The keys of the format that the Go descheduler dropped in v0.31.
import { OLDER_SWITCHES } from './evictor.ts';
import type { Path } from './problems.ts';

export const V1ALPHA1 = 'descheduler/v1alpha1';

/** These are the same in v1alpha2. */
export const SHARED_TOP_LEVEL = [
  'nodeSelector',
  'maxNoOfPodsToEvictPerNode',
  'maxNoOfPodsToEvictPerNamespace',
  'maxNoOfPodsToEvictTotal',
  'maxUnavailablePerWorkload',
  'allowOutage',
  'execution',
];

/** The params that became args of the evictor. */
export const EVICTOR_PARAMS: Readonly<Record<string, Path>> = {
  thresholdPriority: ['priorityThreshold', 'value'],
  thresholdPriorityClassName: ['priorityThreshold', 'name'],
  nodeFit: ['nodeFit'],
};

/** For each strategy that has one, the param that holds its args one level down. */
export const GROUP_OF: Readonly<Record<string, string>> = {
  RemoveDuplicates: 'removeDuplicates',
  LowNodeUtilization: 'nodeResourceUtilizationThresholds',
  HighNodeUtilization: 'nodeResourceUtilizationThresholds',
  RemovePodsHavingTooManyRestarts: 'podsHavingTooManyRestarts',
  PodLifeTime: 'podLifeTime',
  RemoveFailedPods: 'failedPods',
};

const FLAT_PARAMS = [
  'namespaces',
  'labelSelector',
  'nodeAffinityType',
  'includePreferNoSchedule',
  'excludedTaints',
  'includedTaints',
  'includeSoftConstraints',
];

/** The chart's schema is made from these too. */
export const V1ALPHA1_KEYS = {
  topLevel: ['apiVersion', 'kind', 'strategies', ...SHARED_TOP_LEVEL, ...Object.keys(OLDER_SWITCHES)],
  strategy: ['enabled', 'weight', 'params'],
  params: [...Object.keys(EVICTOR_PARAMS), ...new Set(Object.values(GROUP_OF)), ...FLAT_PARAMS],
};
