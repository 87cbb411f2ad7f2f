// Seeded clusters shaped as production ones are, and policies for them.
import * as k8s from './objects.js';
import { deployment } from './planning.js';
import { times } from './random.js';

export const OPT_OUT = 'karpenter.sh/do-not-disrupt';
const { HOST, ZONE } = k8s;
const SPOT = k8s.onLabel('capacity', 'spot');

const someNode = (d, name) =>
  k8s.node(name, {
    cpu: d.oneOf(4, 8, 8, 16),
    zone: d.oneOf('a', 'b', 'c'),
    labels: { capacity: d.oneOf('spot', 'reserved', 'reserved'), 'karpenter.sh/nodepool': d.maybe(0.1, () => 'main') },
    ...d.maybe(0.25, () =>
      d.oneOf({ taints: ['retiring'] }, { taints: ['busy:PreferNoSchedule'] }, { cordoned: true }, { down: 90 }),
    ),
  });

const someConstraint = (d, app) =>
  d.oneOf(
    k8s.spreads(
      k8s.hard(app, ZONE, { nodeTaintsPolicy: 'Honor', matchLabelKeys: d.maybe(0.5, () => ['pod-template-hash']) }),
    ),
    k8s.spreads(k8s.soft(app, d.oneOf(ZONE, HOST))),
    k8s.avoids(app),
    k8s.ratherAvoids(app, d.oneOf(ZONE, HOST)),
    k8s.prefers(SPOT),
    k8s.requires(SPOT),
  );

const someTrouble = (d) =>
  d.oneOf(
    k8s.crashing,
    k8s.failed(),
    k8s.starting,
    k8s.unreadyFor(10),
    { terminating: -30 },
    { restarts: 9 },
    { annotations: { [OPT_OUT]: 'true' } },
  );

/** Every pod has the workload's name as its label `app`. */
export function someWorkload(d, app, nodeNames, spec = d.maybe(0.5, () => someConstraint(d, app))) {
  const place = () => [
    d.oneOf(...nodeNames.slice(0, 3), d.oneOf(...nodeNames), d.oneOf(...nodeNames)),
    { age: d.oneOf(2, 2, 200) * k8s.HOUR, ...d.maybe(0.12, () => someTrouble(d)) },
  ];
  const places = (fewest, most) => times(d.between(fewest, most), place);
  const options = {
    namespace: d.oneOf('apps', 'apps', 'other'),
    cpu: d.oneOf(0.1, 0.25, 0.25, 0.5, 1),
    priority: d.oneOf(0, 0, 0, 0, 0, 10, 10, 2e9),
    spec: { ...spec, ...d.maybe(0.08, () => k8s.scratch) },
  };
  const ownerSpec = { podManagementPolicy: d.oneOf('OrderedReady', 'Parallel') };
  const objects = d.oneOf(
    () => deployment(app, [places(2, 9)], options),
    () => deployment(app, [places(2, 4)], options),
    () => deployment(app, [places(1, 1)], options),
    () => deployment(app, [places(1, 3), places(1, 3)], options),
    () => k8s.workload(app, places(1, 5), { ...options, kind: 'StatefulSet', ownerSpec }),
    () =>
      k8s.workload(app, places(1, 2), {
        ...options,
        kind: d.oneOf('Job', 'Workflow'),
        spec: { ...options.spec, restartPolicy: 'Never' },
      }),
  )();
  const healthy = objects.filter(({ kind, status }) => kind === 'Pod' && status.conditions[0].status === 'True').length;
  const budget = () => k8s.budget(app, Math.min(healthy, d.between(0, 2)), { namespace: options.namespace, healthy });
  return [objects, d.maybe(0.3, budget)];
}

export function someEstate(d) {
  const names = times(d.between(3, 9), (i) => `n${i}`);
  return k8s.cluster(
    names.map((name) => someNode(d, name)),
    k8s.workload('agent', names, { kind: 'DaemonSet', spec: { tolerations: [{ operator: 'Exists' }] } }),
    times(d.between(3, 9), (i) => someWorkload(d, `w${i}`, names)),
  );
}

export function somePolicy(d, top) {
  const utilization = d.oneOf(
    { LowNodeUtilization: { thresholds: { cpu: 25 }, targetThresholds: { cpu: 50 } } },
    { LowNodeUtilization: { useDeviationThresholds: true, thresholds: { cpu: 10 }, targetThresholds: { cpu: 10 } } },
    { HighNodeUtilization: { thresholds: { cpu: 40 } } },
  );
  const strategies = {
    PodLifeTime: { maxPodLifeTimeSeconds: k8s.DAY },
    RemoveFailedPods: {},
    [k8s.RESTARTS]: { podRestartThreshold: 5 },
    [k8s.TAINTS]: { includePreferNoSchedule: true },
    [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED, k8s.PREFERRED] },
    [k8s.ANTI_AFFINITY]: { includePreferred: d.odds(0.5) },
    RemoveDuplicates: {},
    [k8s.SPREAD]: { constraints: ['DoNotSchedule', 'ScheduleAnyway'] },
  };
  const profile = () => ({
    DefaultEvictor: { nodeFit: d.maybe(0.3, () => d.odds(0.5)) },
    ...Object.fromEntries(d.shuffled(Object.entries(strategies)).slice(0, d.between(1, 5))),
    ...d.maybe(0.6, () => utilization),
  });
  return k8s.policy(times(d.oneOf(1, 1, 2), profile), {
    maxNoOfPodsToEvictTotal: d.maybe(0.25, () => d.between(0, 8)),
    maxNoOfPodsToEvictPerNode: d.maybe(0.2, () => d.between(1, 3)),
    maxNoOfPodsToEvictPerNamespace: d.maybe(0.2, () => d.between(1, 5)),
    execution: d.maybe(0.6, () => ({ waves: d.odds(0.7), surge: d.odds(0.7), steer: d.odds(0.7) })),
    ...top,
  });
}
