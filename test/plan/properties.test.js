// What must hold for any cluster and any policy. The checks are written apart from the planner's own.
import { expect, test } from 'vitest';
import * as k8s from '../support/objects.js';
import { essence, planFor } from '../support/planning.js';
import { randomCluster, randomSpec } from '../support/random-cluster.js';
import { dice, times } from '../support/random.js';

const OPT_OUT = 'karpenter.sh/do-not-disrupt';

function someCluster(d) {
  const base = randomCluster(d);
  const names = base.filter(({ kind }) => kind === 'Node').map(({ metadata }) => metadata.name);
  const workloads = times(d.between(3, 10), (i) => {
    const app = `w${i}`;
    const trait = () =>
      d.oneOf(
        k8s.crashing,
        k8s.failed(),
        { age: 9 * k8s.DAY },
        { age: 9 * k8s.DAY },
        { terminating: -30 },
        { annotations: { [OPT_OUT]: 'true' } },
        {},
        {},
        {},
        {},
      );
    const places = times(d.between(1, 9), () => [d.oneOf(...names.slice(0, 4), d.oneOf(...names, undefined)), trait()]);
    const spec = { ...randomSpec(d, app), ...d.maybe(0.1, () => k8s.scratch) };
    const options = {
      spec,
      priority: d.oneOf(0, 0, 10, 2e9),
      kind: d.oneOf('ReplicaSet', 'ReplicaSet', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'),
    };
    return [k8s.workload(app, places, options), d.maybe(0.4, () => k8s.budget(app, d.between(0, 2)))];
  });
  return k8s.cluster(base, workloads);
}

function somePolicy(d) {
  const strategies = {
    PodLifeTime: { maxPodLifeTimeSeconds: k8s.DAY },
    RemoveFailedPods: {},
    [k8s.RESTARTS]: { podRestartThreshold: 5 },
    [k8s.TAINTS]: { includePreferNoSchedule: true },
    [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED, k8s.PREFERRED] },
    [k8s.ANTI_AFFINITY]: {},
    RemoveDuplicates: {},
    [k8s.SPREAD]: { constraints: ['DoNotSchedule', 'ScheduleAnyway'] },
    LowNodeUtilization: { thresholds: { cpu: 30 }, targetThresholds: { cpu: 50 } },
    HighNodeUtilization: { thresholds: { cpu: 40 } },
  };
  const profile = () => ({
    DefaultEvictor: { nodeFit: d.oneOf(undefined, true, false) },
    ...Object.fromEntries(d.shuffled(Object.entries(strategies)).slice(0, d.between(1, 8))),
  });
  return k8s.policy(times(d.between(1, 2), profile), {
    maxNoOfPodsToEvictTotal: d.maybe(0.3, () => d.between(0, 8)),
    maxNoOfPodsToEvictPerNode: d.maybe(0.3, () => d.between(1, 3)),
    maxNoOfPodsToEvictPerNamespace: d.maybe(0.3, () => d.between(1, 5)),
    maxUnavailablePerWorkload: d.oneOf(1, 2, '100%'),
  });
}

const isReady = ({ status, metadata }) =>
  status.phase === 'Running' && status.conditions[0].status === 'True' && !metadata.deletionTimestamp;
const isProtected = ({ metadata, spec, status }) =>
  spec.priority >= 2e9 ||
  metadata.ownerReferences[0].kind === 'DaemonSet' ||
  (spec.volumes?.some(({ emptyDir }) => emptyDir) && status.phase !== 'Failed') ||
  metadata.deletionTimestamp ||
  !spec.nodeName ||
  (metadata.annotations?.[OPT_OUT] && status.phase !== 'Failed');
const largestGroup = (items, keyOf) =>
  Math.max(0, ...items.map((item) => items.filter((other) => keyOf(other) === keyOf(item)).length));

test('no plan takes a protected pod, takes one twice, exceeds an allowance, or depends on the order of its input', () => {
  const strategiesSeen = new Set();
  for (let seed = 0; seed < 300; seed++) {
    const d = dice(seed);
    const objects = someCluster(d);
    const policy = somePolicy(d);
    const plan = planFor(policy, objects);
    const pods = objects.filter(({ kind }) => kind === 'Pod');
    const taken = plan.evictions.map(({ pod }) => pods.find(({ metadata }) => metadata.uid === pod.uid));
    const check = (value) => expect(value, `seed ${seed}`);

    check(taken.filter(isProtected)).toEqual([]);
    check(new Set([...plan.evictions, ...plan.held].map(({ pod }) => pod.uid)).size).toBe(
      taken.length + plan.held.length,
    );
    check(taken.length).toBeLessThanOrEqual(policy.maxNoOfPodsToEvictTotal ?? Infinity);
    check(largestGroup(taken, ({ spec }) => spec.nodeName)).toBeLessThanOrEqual(
      policy.maxNoOfPodsToEvictPerNode ?? Infinity,
    );
    check(largestGroup(taken, ({ metadata }) => metadata.namespace)).toBeLessThanOrEqual(
      policy.maxNoOfPodsToEvictPerNamespace ?? Infinity,
    );

    for (const { metadata } of taken.filter(isReady)) {
      const isSibling = (pod) => pod.metadata.ownerReferences[0].uid === metadata.ownerReferences[0].uid;
      const lost = taken.filter(isSibling).filter(isReady).length;
      const down = pods.filter(
        (pod) => isSibling(pod) && !isReady(pod) && pod.status.phase !== 'Failed' && !pod.metadata.deletionTimestamp,
      ).length;
      const budget = objects.find(
        (object) => object.kind === 'PodDisruptionBudget' && object.metadata.name === metadata.labels.app,
      );
      const share = policy.maxUnavailablePerWorkload === '100%' ? Infinity : policy.maxUnavailablePerWorkload - down;
      check(lost).toBeLessThanOrEqual(budget ? budget.status.disruptionsAllowed : share);
    }
    for (const { pod, kind, landsOn, strategy } of plan.evictions) {
      strategiesSeen.add(strategy);
      if (kind === 'move') check([landsOn.length > 0, landsOn.includes(pod.nodeName)]).toEqual([true, false]);
    }
    check(essence(planFor(policy, d.shuffled(objects)))).toEqual(essence(plan));
  }
  expect(strategiesSeen.size).toBe(10);
});
