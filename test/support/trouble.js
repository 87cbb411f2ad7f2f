// A cluster and a policy with which every strategy evicts.
import * as k8s from './objects.js';

const { node, pod, workload } = k8s;
const ssd = k8s.onLabel('disk', 'ssd');
const inPool = (pool, more) => ({ ...more, spec: { nodeSelector: { pool }, ...more?.spec } });
const pool = (name, count, more) =>
  Array.from({ length: count }, (_, i) => node(`${name}${i}`, { labels: { pool: name }, ...more }));

/** Something for each strategy to do. */
export const TROUBLE = [
  [
    pool('n', 2),
    node('far', { zone: 'b', labels: { disk: 'ssd', pool: 'n' } }),
    node('old', { taints: ['retiring'] }),
    node('dead', { down: 3600 }),
  ],
  [
    pod('old-0', 'n0', { age: 9 * k8s.DAY }),
    k8s.budget('old', 1),
    pod('failed-0', 'n0', k8s.failed()),
    pod('flaky-0', 'n0', k8s.crashing),
  ],
  [
    pod('tainted-0', 'old'),
    pod('must-0', 'n0', { spec: k8s.requires(ssd) }),
    workload('rival', ['n1', 'n1'], { spec: k8s.avoids('rival') }),
  ],
  [
    pod('stuck-0', 'dead', { terminating: 900 }),
    workload('twin', ['n1', 'n1']),
    workload('zonal', ['n0', 'n1'], inPool('n', { spec: k8s.spreads(k8s.hard('zonal')) })),
  ],
  [pool('hot', 2), workload('load', ['hot0', 'hot0'], inPool('hot', { cpu: 1.5 })), k8s.ballast('hot0', 3.5)],
  [
    pool('idle', 2, { room: { 'example.com/gpu': '4' } }),
    workload('light', ['idle0', 'idle1'], inPool('idle')),
    k8s.ballast('idle1', 4, { requests: { 'example.com/gpu': '3' } }),
  ],
];

export const PLUGINS = {
  DefaultEvictor: { priorityThreshold: { name: 'system-cluster-critical' } },
  PodLifeTime: { maxPodLifeTimeSeconds: k8s.DAY },
  RemoveFailedPods: {},
  [k8s.RESTARTS]: { podRestartThreshold: 5 },
  [k8s.TAINTS]: {},
  [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED] },
  [k8s.ANTI_AFFINITY]: {},
  [k8s.STUCK]: {},
  RemoveDuplicates: {},
  [k8s.SPREAD]: {},
  LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 70 } },
  HighNodeUtilization: { thresholds: { 'example.com/gpu': 20 } },
};
export const STRATEGIES = Object.keys(PLUGINS).slice(1).sort();
