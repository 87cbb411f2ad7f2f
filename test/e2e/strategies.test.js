// Each case goes through the binary three times: from a snapshot, as a dry run, and for real.
import { expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import * as k8s from '../support/objects.js';
import { deployment } from '../support/planning.js';
import { deschedule, tempFile } from '../support/processes.js';
import { holds, outcomes, victims } from '../support/reports.js';

const { DAY, failed, mounts, node, nodes, on, pod, storage, workload } = k8s;
const OLD = { maxPodLifeTimeSeconds: DAY };
const old = { age: 2 * DAY };
const inTwoNamespaces = [nodes(2), pod('web-0', 'n1', old), pod('web-0', 'n1', { ...old, namespace: 'billing' })];
const failures = [
  nodes(1),
  pod('job-0', 'n1', { kind: 'Job', ...failed() }),
  pod('web-0', 'n1', failed('OOMKilled')),
  pod('fine-0', 'n1'),
];
const ssd = k8s.onLabel('disk', 'ssd');

const CASES = {
  'PodLifeTime takes old pods': {
    plugins: { PodLifeTime: OLD },
    given: [nodes(2), workload('web', [['n1', old], 'n2'])],
    goes: ['web-0'],
  },
  'namespaces.include': {
    plugins: { PodLifeTime: { ...OLD, namespaces: { include: ['billing'] } } },
    given: inTwoNamespaces,
    goes: ['billing/web-0'],
  },
  'namespaces.exclude': {
    plugins: { PodLifeTime: { ...OLD, namespaces: { exclude: ['billing'] } } },
    given: inTwoNamespaces,
    goes: ['web-0'],
  },
  'the evict annotation frees a pod with an emptyDir': {
    plugins: { PodLifeTime: OLD },
    given: [
      nodes(2),
      workload('tmp', [['n1', { annotations: { 'descheduler.alpha.kubernetes.io/evict': 'true' } }], 'n2'], {
        ...old,
        spec: k8s.scratch,
      }),
    ],
    goes: ['tmp-0'],
    stays: { 'tmp-1': 'local-storage' },
  },
  'TooManyRestarts spares a protected storage class and no other': {
    plugins: {
      DefaultEvictor: {
        podProtections: {
          extraEnabled: ['PodsWithPVC'],
          config: { PodsWithPVC: { protectedStorageClasses: [{ name: 'gold' }] } },
        },
      },
      [k8s.RESTARTS]: { podRestartThreshold: 5 },
    },
    given: [
      nodes(2),
      ['gold', 'tin'].map((name) => [
        storage(name, { storageClass: name }),
        pod(`${name}-0`, 'n1', { restarts: 9, spec: mounts(name) }),
      ]),
      pod('calm-0', 'n1'),
    ],
    goes: ['tin-0'],
    stays: { 'gold-0': 'persistent-volume-claim' },
  },
  'RemoveFailedPods with no args': {
    plugins: { RemoveFailedPods: undefined },
    given: failures,
    goes: ['job-0', 'web-0'],
  },
  'RemoveFailedPods with an unmatched reason': {
    plugins: { RemoveFailedPods: { reasons: ['NodeLost'] } },
    given: failures,
    goes: [],
  },
  'RemoveFailedPods with an unmet age': {
    plugins: { RemoveFailedPods: { minPodLifetimeSeconds: DAY } },
    given: failures,
    goes: [],
  },
  'RemoveFailedPods with Jobs excluded': {
    plugins: { RemoveFailedPods: { excludeOwnerKinds: ['Job'] } },
    given: failures,
    goes: ['web-0'],
  },
  'a budget is spent exactly as the server spends it': {
    plugins: { PodLifeTime: OLD },
    given: [
      nodes(2),
      workload('web', ['n1', 'n1', 'n2', ['n2', k8s.crashing], ['n2', k8s.pending()]], old),
      k8s.budget('web', 2),
      pod('spent-0', 'n1', old),
      k8s.budget('spent', 0),
    ],
    goes: ['web-0', 'web-1', 'web-3', 'web-4'],
    stays: { 'web-2': 'disruption-budget', 'spent-0': 'disruption-budget' },
  },
  'a priority class by name': {
    plugins: { DefaultEvictor: { priorityThreshold: { name: 'mid' } }, PodLifeTime: OLD },
    given: [
      nodes(1),
      k8s.priorityClass('mid', 100),
      pod('low-0', 'n1', old),
      pod('high-0', 'n1', { ...old, priority: 100 }),
    ],
    goes: ['low-0'],
    stays: { 'high-0': 'priority-threshold' },
  },
  LowNodeUtilization: {
    plugins: { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 } } },
    given: [nodes(3), workload('web', on('n1', 6), { cpu: 1 }), k8s.budget('web', 2)],
    goes: ['web-0', 'web-1'],
  },
  'topology spread': {
    plugins: { [k8s.SPREAD]: {} },
    given: [
      node('n1'),
      node('n2', { zone: 'b' }),
      workload('web', [...on('n1', 3), 'n2'], { spec: k8s.spreads(k8s.hard('web')) }),
    ],
    goes: ['web-0'],
  },
  // On an assumed scheduler the run would wait for the replacement, which nothing here makes.
  "HighNodeUtilization on GKE's packing scheduler": {
    plugins: { HighNodeUtilization: { thresholds: { cpu: 20 } } },
    given: [
      nodes(2),
      k8s.ballast('n2', 5),
      workload('web', ['n1', 'n2'], { kind: 'Pool', spec: { schedulerName: 'gke.io/optimize-utilization-scheduler' } }),
    ],
    goes: ['web-0'],
  },
  'a rollout loses one pod, balance no only replica, and a Job finishes': {
    plugins: { PodLifeTime: OLD, LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 } } },
    given: [
      [nodes(2), k8s.ballast('n1', 4), deployment('auth', [['n1']], { cpu: 1 })],
      [
        deployment('web', [['n2'], ['n2']], old),
        pod('driver-0', 'n2', { ...old, kind: 'Spark', spec: { restartPolicy: 'Never' } }),
      ],
    ],
    goes: ['web-0'],
    stays: { 'web-1': 'workload-availability', 'auth-0': 'outage', 'driver-0': 'running-job' },
  },
  'an OrderedReady StatefulSet keeps a member that it would not make again': {
    plugins: { PodLifeTime: OLD },
    given: [
      nodes(2),
      Object.entries({ db: 'OrderedReady', queue: 'Parallel' }).map(([name, podManagementPolicy]) => [
        workload(name, [['n1', k8s.crashing], ['n1', old], 'n2'], {
          kind: 'StatefulSet',
          ownerSpec: { podManagementPolicy },
        }),
        k8s.budget(name, 1, { healthy: 2 }),
      ]),
    ],
    goes: ['queue-1'],
    stays: { 'db-1': 'ordered-ready' },
  },
  "an ephemeral volume is made anew, within its class's zones": {
    plugins: { [k8s.TAINTS]: {} },
    given: [
      [node('old', { taints: ['retiring'] }), node('n1', { zone: 'b' })],
      Object.entries({ near: ['a'], wide: ['a', 'b'] }).map(([name, zones]) => [
        [k8s.storageClass(name, zones), pod(`${name}-0`, 'old', { spec: k8s.ephemeral(name) })],
        storage(`${name}-0-work`, { storageClass: name, reach: k8s.onLabel(k8s.ZONE, 'a') }),
      ]),
    ],
    goes: ['wide-0'],
    stays: { 'near-0': 'no-fit' },
  },
  RemoveDuplicates: {
    plugins: { RemoveDuplicates: {} },
    given: [nodes(2), workload('web', on('n1', 2))],
    goes: ['web-0'],
  },
  'taints, but not the well-known ones': {
    plugins: { [k8s.TAINTS]: { ignoreWellKnownTaints: true } },
    given: [
      node('n1', { taints: ['retiring'] }),
      node('n2', { cordoned: true }),
      node('n3'),
      workload('web', ['n1', 'n2']),
    ],
    goes: ['web-0'],
  },
  'a node with no Ready condition is no landing place': {
    plugins: { [k8s.TAINTS]: {} },
    given: [node('n1', { taints: ['retiring'] }), node('n2', { status: { conditions: [] } }), pod('web-0', 'n1')],
    goes: [],
    stays: { 'web-0': 'no-fit' },
  },
  'node affinity, within the reach of volumes': {
    plugins: { [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED, k8s.PREFERRED] } },
    given: [
      [
        node('n1'),
        node('n2', { labels: { disk: 'ssd' } }),
        k8s.attachLimit('n2', 1),
        storage('left'),
        k8s.attachment('n2', 'pv-apps-left'),
      ],
      [storage('local', { reach: k8s.onLabel(k8s.HOST, 'n1') }), storage('more')],
      [pod('must-0', 'n1', { spec: k8s.requires(ssd) }), workload('wish', ['n1', 'n2'], { spec: k8s.prefers(ssd) })],
      ['local', 'more'].map((name) => pod(`${name}-0`, 'n1', { spec: { ...k8s.requires(ssd), ...mounts(name) } })),
    ],
    goes: ['must-0', 'wish-0'],
    stays: { 'local-0': 'no-fit', 'more-0': 'no-fit' },
  },
  'anti-affinity': {
    plugins: { [k8s.ANTI_AFFINITY]: {} },
    given: [nodes(2), workload('web', on('n1', 2), { spec: k8s.avoids('web') })],
    goes: ['web-0'],
  },
};

describeOnCluster('strategies on a real cluster', (plane) => {
  test.each(Object.entries(CASES))('%s', async (_, { plugins, given, goes, stays = {} }) => {
    await plane.load(given);
    const policy = k8s.policy(plugins);
    const before = await plane.survivors();

    const dry = await plane.deschedule(policy, ['--dry-run']);
    expect(dry.code, dry.stderr).toBe(0);
    expect(victims(dry.report)).toEqual(goes);
    expect(holds(dry.report)).toEqual(stays);
    expect(await plane.survivors()).toEqual(before);

    const snapshot = await deschedule(['snapshot', '--kubeconfig', plane.kubeconfig]);
    const flags = ['--policy', tempFile(policy), '--snapshot', '-', '--now', dry.report.time, '--output', 'json'];
    const { report } = await deschedule(flags, { input: snapshot.stdout });
    expect({ ...report, about: dry.report.about }).toEqual(dry.report);

    const real = await plane.deschedule(policy);
    expect(real.code, real.stderr).toBe(0);
    expect(outcomes(real.report)).toEqual(Object.fromEntries(goes.map((name) => [name, 'evicted'])));
    expect(await plane.survivors()).toEqual(before.filter((name) => !goes.includes(name)));
    const events = (await plane.events())
      .filter(({ regarding }) => regarding.kind === 'Pod')
      .map(({ regarding, reason }) => `${k8s.shortName(regarding)} ${reason}`);
    expect(events.sort()).toEqual(
      real.report.evictions.map((entry) => `${k8s.shortName(entry)} ${entry.strategy}`).sort(),
    );
  });

  test('RemoveStuckTerminatingPods removes stateless pods of a dead node, and only for real', async () => {
    const stuck = { terminating: 900, ready: false };
    await plane.load(
      nodes(2),
      node('dead', { down: 3600 }),
      pod('web-0', 'dead', stuck),
      pod('db-0', 'dead', { ...stuck, kind: 'StatefulSet' }),
    );
    const names = async () => (await plane.pods()).map(({ metadata }) => metadata.name);
    const policy = k8s.policy({ [k8s.STUCK]: {} });
    expect(outcomes((await plane.deschedule(policy, ['--dry-run'])).report)).toEqual({ 'web-0': 'planned' });
    expect(await names()).toEqual(['db-0', 'web-0']);
    const { report } = await plane.deschedule(policy);
    expect([outcomes(report), holds(report)]).toEqual([{ 'web-0': 'evicted' }, { 'db-0': 'may-be-writing' }]);
    expect(await names()).toEqual(['db-0']);
  });

  test('a workload whose move came straight back is left alone by the next run', async () => {
    const policy = k8s.policy({ RemoveDuplicates: {} });
    await plane.load(nodes(2), workload('web', on('n1', 2)));
    expect(outcomes((await plane.deschedule(policy)).report)).toEqual({ 'web-0': 'evicted' });
    const { metadata, spec } = pod('web-2', 'n1');
    await plane.api('POST', '/api/v1/namespaces/apps/pods', { metadata: { ...metadata, uid: undefined }, spec });
    const { report } = await plane.deschedule(policy);
    expect([victims(report), holds(report)]).toEqual([[], { 'web-1': 'back-off', 'web-2': 'starting' }]);
  });
});
