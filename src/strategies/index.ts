import { removeDuplicates } from './duplicates.ts';
import { removeFailedPods } from './failed-pods.ts';
import { highNodeUtilization } from './high-node-utilization.ts';
import { lowNodeUtilization } from './low-node-utilization.ts';
import { nodeAffinity } from './node-affinity.ts';
import { nodeTaints } from './node-taints.ts';
import { podAntiAffinity } from './pod-anti-affinity.ts';
import { podLifeTime } from './pod-lifetime.ts';
import type { Strategy } from '../strategy-kit/strategy.ts';
import { stuckTerminatingPods } from './stuck-terminating.ts';
import { tooManyRestarts } from './too-many-restarts.ts';
import { topologySpread } from './topology-spread.ts';

export const STRATEGIES: ReadonlyMap<string, Strategy> = new Map(
  [
    podLifeTime,
    removeFailedPods,
    tooManyRestarts,
    nodeTaints,
    nodeAffinity,
    podAntiAffinity,
    stuckTerminatingPods,
    removeDuplicates,
    lowNodeUtilization,
    highNodeUtilization,
    topologySpread,
  ].map((strategy) => [strategy.name, strategy]),
);
