import * as k8s from '../test/support/objects.js';

export const EXECUTION = { execution: { waves: true, surge: true, steer: true } };

const FIVE = {
  PodLifeTime: { maxPodLifeTimeSeconds: 30 * k8s.DAY + 3600 },
  RemoveFailedPods: {},
  [k8s.RESTARTS]: { podRestartThreshold: 100 },
  LowNodeUtilization: {
    thresholds: { cpu: 25, memory: 25, pods: 25 },
    targetThresholds: { cpu: 75, memory: 75, pods: 75 },
  },
  [k8s.SPREAD]: {},
};
const NINE = {
  ...FIVE,
  [k8s.TAINTS]: {},
  [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED, k8s.PREFERRED] },
  [k8s.ANTI_AFFINITY]: {},
  RemoveDuplicates: {},
};
const PACK = { HighNodeUtilization: { thresholds: { cpu: 45 } } };
const STRATEGIES = { ...NINE, ...PACK };

export const POLICIES = {
  // These three are for races. They lift the workload rules, which the Go descheduler lacks, so that we do no less work.
  lifetime: k8s.liftedPolicy({ PodLifeTime: FIVE.PodLifeTime }),
  five: k8s.liftedPolicy(FIVE),
  'five-nodefit': k8s.liftedPolicy({ DefaultEvictor: { nodeFit: true }, ...FIVE }),

  nine: k8s.policy(NINE),
  'nine-execution': k8s.policy(NINE, EXECUTION),
  // Nearly every node has a pod with an emptyDir, which would leave the search nothing to choose from.
  'pack-execution': k8s.policy({ DefaultEvictor: { evictLocalStoragePods: true }, ...PACK }, EXECUTION),
  ...Object.fromEntries(Object.entries(STRATEGIES).map(([name, args]) => [name, k8s.policy({ [name]: args })])),
};
