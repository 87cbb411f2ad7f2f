// Who may go without harm to a service: workloads, outages, starting pods and work that runs to completion.
import * as k8s from '../support/objects.js';
import { deployment, each, testPlans } from '../support/planning.js';

const { ballast, budget, crashing, DAY, HOUR, invited, node, nodes, on, pod, starting, unreadyFor, workload } = k8s;
const OLD = { PodLifeTime: { maxPodLifeTimeSeconds: 10 } };
const LOW = { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 } } };
const young = { age: 5 };

function argoRollout(revisions) {
  const [, ...rest] = deployment('web', revisions);
  for (const { metadata } of rest.filter(({ kind }) => kind === 'ReplicaSet'))
    Object.assign(metadata.ownerReferences[0], { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' });
  return rest;
}

testPlans(
  'the workload',
  { plugins: OLD },
  {
    'of two replicas that are due, one goes': {
      given: [nodes(2), deployment('web', [['n1', 'n2']])],
      goes: ['web-0'],
      stays: { 'web-1': 'workload-availability' },
      premises: { 'web-0': { servingSiblings: 1 } },
    },
    'a paused rollout with a pod in each ReplicaSet loses one': {
      given: [nodes(2), deployment('web', [[['n1', { age: DAY }]], ['n2']], { rollout: { paused: true } })],
      goes: ['web-0'],
      stays: { 'web-1': 'workload-availability' },
    },
    'so does an Argo Rollout of three revisions': {
      given: [nodes(2), argoRollout([[['n1', { age: DAY }]], ['n2'], ['n2']])],
      goes: ['web-0'],
      stays: each('workload-availability', 'web', 1, 2),
    },
    'the quarter is of the whole Deployment, not of each ReplicaSet': {
      given: [nodes(2), deployment('web', [on(['n1', { age: DAY }], 4), on('n2', 4)])],
      goes: ['web-0', 'web-1'],
      stays: each('workload-availability', 'web', 2, 3, 4, 5, 6, 7),
      premises: { 'web-0': { servingSiblings: 6 }, 'web-1': { servingSiblings: 6 } },
    },
    'a rollout is known by the names of its ReplicaSets, where a snapshot has only the pods': {
      given: [nodes(2), deployment('web', [[['n1', { age: DAY }]], ['n2']]).filter(({ kind }) => kind === 'Pod')],
      goes: ['web-0'],
      stays: { 'web-1': 'workload-availability' },
    },
    'the pod of a ReplicaSet that was just scaled to zero still belongs to it': {
      given: [
        nodes(2),
        deployment('web', [['n1'], [['n2', starting]]]).map((object, i) =>
          i === 1 ? { ...object, spec: { ...object.spec, replicas: 0 } } : object,
        ),
      ],
      stays: { 'web-0': 'workload-availability', 'web-1': 'starting' },
    },
    'in a rollout with its extra pod starting, the last old one stays': {
      given: [
        nodes(2),
        deployment('web', [['n1'], [['n2', { ...k8s.pending(), age: 5 }]]], { rollout: { replicas: 1 } }),
      ],
      stays: { 'web-0': 'workload-availability' },
    },
    'a stuck rollout keeps its last serving pod, and loses the one that cannot pull': {
      given: [nodes(2), deployment('web', [['n1'], [['n2', k8s.pending('ImagePullBackOff')]]])],
      goes: ['web-1'],
      stays: { 'web-0': 'workload-availability' },
    },
    'Deployments of one name in two namespaces are two workloads': {
      given: [
        nodes(2),
        ['apps', 'other'].map((namespace) => deployment('web', [['n1', ['n2', young]]], { namespace })),
      ],
      goes: ['web-0', 'other/web-0'],
    },
    'so are a Deployment and a StatefulSet of one name': {
      given: [
        nodes(2),
        deployment('web', [['n1', ['n2', young]]]),
        k8s.controller('web', 2, { kind: 'StatefulSet', ownerSpec: { podManagementPolicy: 'Parallel' } }),
        [pod('web-7', 'n1', { kind: 'StatefulSet' }), pod('web-8', 'n2', { kind: 'StatefulSet', ...young })],
      ],
      goes: ['web-0', 'web-7'],
    },
    'a sibling that says Ready on a dead node does not serve': {
      given: [nodes(1), node('dead', { down: 60 }), deployment('web', [['n1', 'dead']])],
      stays: { 'web-0': 'workload-availability' },
    },
    'nor does one on a deleted node': {
      given: [nodes(1), deployment('web', [['n1', 'deleted']])],
      stays: { 'web-0': 'workload-availability' },
    },
    'one on a cordoned node does': {
      given: [nodes(1), node('shut', { cordoned: true }), deployment('web', [['n1', ['shut', young]]])],
      goes: ['web-0'],
    },
    'a replica that a quota keeps from being made counts as down': {
      given: [nodes(2), workload('web', ['n1', 'n1', 'n2'], { replicas: 4 })],
      stays: each('workload-availability', 'web', 0, 1, 2),
      settings: { 'web-0': 'maxUnavailablePerWorkload' },
    },
    'minReplicas counts the pods of every revision': {
      plugins: { DefaultEvictor: { minReplicas: 2 } },
      given: [nodes(2), deployment('web', [['n1'], [['n2', young]]])],
      goes: ['web-0'],
    },
  },
);

const onlyReplica = [nodes(2), deployment('auth', [['n1']])];

testPlans(
  'an outage for a removal',
  { plugins: OLD },
  {
    'is allowed by default, and marked': {
      given: onlyReplica,
      goes: ['auth-0'],
      outages: ['auth-0'],
      premises: { 'auth-0': { servingSiblings: 0, needsPlace: true } },
    },
    'allowOutage: Never spares an only replica, but not a broken or a spare one': {
      top: { allowOutage: 'Never' },
      given: [onlyReplica, deployment('sick', [[['n1', crashing]]]), deployment('web', [['n1', ['n2', young]]])],
      goes: ['sick-0', 'web-0'],
      stays: { 'auth-0': 'outage' },
    },
    'Never holds even when the whole workload may be down': {
      top: { allowOutage: 'Never', ...k8s.LIFTED },
      given: [nodes(2), deployment('web', [['n1', 'n1', 'n2']])],
      goes: ['web-0', 'web-1'],
      stays: { 'web-2': 'outage' },
    },
    'and when a budget allows every pod to go': {
      top: { allowOutage: 'Never' },
      given: [nodes(2), deployment('web', [['n1', 'n2']]), budget('web', 2, { healthy: 2 })],
      goes: ['web-0'],
      stays: { 'web-1': 'outage' },
    },
    'the evict annotation lifts Never for one pod': {
      top: { allowOutage: 'Never' },
      given: [onlyReplica, deployment('cron', [['n1']], invited)],
      goes: ['cron-0'],
      outages: ['cron-0'],
      stays: { 'auth-0': 'outage' },
    },
    'when a whole workload may go, only its last pod is the outage': {
      top: k8s.LIFTED,
      given: [nodes(2), deployment('web', [['n1', 'n1', 'n2']])],
      goes: ['web-0', 'web-1', 'web-2'],
      outages: ['web-2'],
    },
    'a live migration is none': {
      top: { allowOutage: 'Never' },
      options: { evictionsInBackground: true },
      given: [nodes(2), pod('vm-0', 'n1', { kind: 'VirtualMachineInstance', ...k8s.migratable })],
      goes: ['vm-0'],
    },
  },
);

const hot = [nodes(2), ballast('n1', 4)];

testPlans(
  'an outage for balance',
  { plugins: LOW },
  {
    'is refused by default': {
      given: [hot, deployment('auth', [['n1']], { cpu: 1 })],
      stays: { 'auth-0': 'outage' },
    },
    'whatever the budget allows': {
      given: [hot, deployment('auth', [['n1']], { cpu: 1 }), budget('auth', 1, { healthy: 1 })],
      stays: { 'auth-0': 'outage' },
    },
    'also for the only member of a StatefulSet or of an operator': {
      given: [hot, ['StatefulSet', 'Cluster'].map((kind) => workload(kind.toLowerCase(), ['n1'], { kind, cpu: 0.5 }))],
      stays: { 'statefulset-0': 'outage', 'cluster-0': 'outage' },
      settings: { 'statefulset-0': 'allowOutage to Always' },
    },
    'also when the budget still counts a sibling on a dead node': {
      given: [
        [hot, node('dead', { down: 20 })],
        [deployment('web', [['n1', 'dead']], { cpu: 1 }), budget('web', 1, { healthy: 2 })],
      ],
      stays: { 'web-0': 'outage' },
    },
    'also when an earlier removal took the other replica': {
      plugins: { PodLifeTime: { maxPodLifeTimeSeconds: DAY } },
      given: [
        [nodes(3), ballast('n1', 4)],
        [deployment('web', [['n1', ['n2', { age: 2 * DAY }]]], { cpu: 1 }), budget('web', 2, { healthy: 2 })],
      ],
      goes: ['web-1'],
      stays: { 'web-0': 'outage' },
    },
    'by every kind of move': {
      profiles: {
        [k8s.TAINTS]: { includePreferNoSchedule: true },
        [k8s.AFFINITY]: { nodeAffinityType: [k8s.PREFERRED] },
        HighNodeUtilization: { thresholds: { cpu: 20 } },
      },
      given: [
        [node('shy', { taints: ['busy:PreferNoSchedule'] }), nodes(3), ballast('n3', 5)],
        deployment('tainted', [['shy']]),
        deployment('wishful', [['n1']], { spec: k8s.prefers(k8s.onLabel(k8s.HOST, 'n3')) }),
        deployment('lonely', [['n2']]),
      ],
      stays: { 'tainted-0': 'outage', 'wishful-0': 'outage', 'lonely-0': 'outage' },
    },
    'a spare replica moves, and the node stays a little over rather than lose an only one': {
      given: [
        nodes(2),
        ballast('n1', 3.5),
        deployment('web', [on('n1', 2)], { cpu: 0.5 }),
        deployment('auth', [['n1']], { cpu: 0.5 }),
      ],
      goes: ['web-0'],
      stays: { 'web-1': 'workload-availability', 'auth-0': 'outage' },
    },
    'allowOutage: Always moves an only replica': {
      top: { allowOutage: 'Always' },
      given: [hot, deployment('auth', [['n1']], { cpu: 1 })],
      goes: { 'auth-0': 'n2' },
      outages: ['auth-0'],
    },
    'but not while a spare one will do': {
      top: { allowOutage: 'Always' },
      given: [
        nodes(2),
        ballast('n1', 2),
        deployment('auth', [['n1']], { cpu: 1 }),
        deployment('web', [on('n1', 2)], { cpu: 1 }),
      ],
      goes: ['web-0'],
    },
    'maxUnavailablePerWorkload: 100% makes that the default': {
      top: k8s.LIFTED,
      given: [hot, deployment('auth', [['n1']], { cpu: 1 })],
      goes: ['auth-0'],
      outages: ['auth-0'],
    },
    'a count that covers the workload does not': {
      top: { maxUnavailablePerWorkload: 50 },
      given: [hot, deployment('auth', [['n1']], { cpu: 1 })],
      stays: { 'auth-0': 'outage' },
    },
    'the evict annotation allows it for one pod': {
      given: [hot, deployment('auth', [['n1']], { cpu: 1, ...invited })],
      goes: ['auth-0'],
      outages: ['auth-0'],
    },
  },
);

const besideWeb = (...others) => [nodes(2), deployment('web', [on('n1', 2)], { cpu: 1.2 }), others];

testPlans(
  'the cheapest victim',
  { plugins: LOW },
  {
    'is stateless before it is of a StatefulSet': {
      given: besideWeb(workload('db', on('n1', 2), { cpu: 1.2, kind: 'StatefulSet' })),
      goes: ['web-0'],
    },
    'or has a claim': {
      given: besideWeb(
        k8s.storage('files', { mode: 'ReadWriteMany' }),
        deployment('cms', [on('n1', 2)], { cpu: 1.2, spec: k8s.mounts('files') }),
      ),
      goes: ['web-0'],
    },
    'but priority counts first': {
      given: besideWeb(workload('db', on('n1', 2), { cpu: 1.2, kind: 'StatefulSet', priority: -5 })),
      goes: ['db-0'],
    },
    'and prefer-no-eviction comes last, at any priority': {
      given: besideWeb(deployment('api', [on('n1', 2)], { cpu: 1.2, priority: -5, ...k8s.shy })),
      goes: ['web-0'],
    },
  },
);

testPlans(
  'a pod that is not Ready',
  { plugins: OLD },
  {
    'stays if it has just missed a probe, however many did': {
      given: [nodes(2), workload('db', on(['n1', unreadyFor(5)], 3), { kind: 'Cluster' })],
      stays: each('starting', 'db', 0, 1, 2),
    },
    'is broken after five minutes, and then costs nothing': {
      given: [nodes(2), deployment('web', [[299, 301, HOUR].map((seconds) => ['n1', unreadyFor(seconds)])])],
      goes: ['web-1', 'web-2'],
      stays: { 'web-0': 'starting' },
    },
    'is broken at once in a failing state': {
      given: [
        nodes(2),
        deployment('loop', [on('n1', 2)], { ...crashing, ...unreadyFor(5) }),
        deployment('pull', [on('n1', 2)], { ...k8s.pending('ImagePullBackOff'), age: 30 }),
      ],
      goes: ['loop-0', 'loop-1', 'pull-0', 'pull-1'],
      premises: { 'loop-0': { needsPlace: false, servingSiblings: 0 } },
    },
    'stays while it starts, and its Ready sibling with it': {
      given: [nodes(2), deployment('web', [['n1', ['n2', starting]]])],
      stays: { 'web-0': 'workload-availability', 'web-1': 'starting' },
    },
    'stays under nodeFit: false': {
      plugins: { DefaultEvictor: { nodeFit: false } },
      given: [nodes(2), deployment('web', [on(['n1', unreadyFor(5)], 2)])],
      stays: each('starting', 'web', 0, 1),
    },
    'stays just after a restart, though it has had many': {
      profiles: { [k8s.RESTARTS]: { podRestartThreshold: 5 } },
      given: [nodes(2), deployment('web', [on('n1', 2)], { restarts: 9, ...unreadyFor(5) })],
      stays: each('starting', 'web', 0, 1),
    },
    'stays under a budget that lets unready pods go': {
      given: [
        nodes(2),
        deployment('web', [on(['n1', unreadyFor(5)], 2)]),
        budget('web', 0, { healthy: 0, desired: 1, spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' } }),
      ],
      stays: each('starting', 'web', 0, 1),
    },
    'stays on a tainted node with nowhere to land': {
      profiles: { [k8s.TAINTS]: {} },
      given: [node('n1', { cordoned: true }), deployment('web', [on(['n1', starting], 2)])],
      stays: each('starting', 'web', 0, 1),
    },
    'is not moved while it starts': {
      profiles: { RemoveDuplicates: {} },
      given: [nodes(2), deployment('web', [['n1', ['n1', starting]]])],
      stays: { 'web-0': 'workload-availability', 'web-1': 'starting' },
    },
    'nor while its containers are being made': {
      profiles: { RemoveDuplicates: {} },
      given: [nodes(2), deployment('web', [on(['n1', { ...k8s.pending(), age: 20 }], 2)])],
      stays: each('starting', 'web', 0, 1),
    },
  },
);

const job = (name, places, options) => workload(name, places, { kind: 'Job', ...options });
const once = (restartPolicy, kind) => ({ kind, spec: { restartPolicy } });
const lifetimeOf = (ownerKinds) => ({ PodLifeTime: { ...OLD.PodLifeTime, ownerKinds } });

testPlans(
  'work that runs to completion',
  { plugins: OLD },
  {
    'is known by its owner or by its restartPolicy': {
      given: [
        nodes(2),
        job('report', ['n1']),
        pod('driver-0', 'n1', once('Never', 'SparkApplication')),
        pod('step-0', 'n1', once('OnFailure', 'Workflow')),
        workload('db', ['n1', ['n2', young]], once('Always', 'Cluster')),
      ],
      goes: ['db-0'],
      stays: { 'report-0': 'running-job', 'driver-0': 'running-job', 'step-0': 'running-job' },
    },
    'is left to finish on a cordoned node, which a replica leaves': {
      profiles: { [k8s.TAINTS]: {} },
      given: [nodes(1), node('shut', { cordoned: true }), job('report', ['shut']), deployment('web', [['shut', 'n1']])],
      goes: { 'web-0': 'n1' },
      stays: { 'report-0': 'running-job' },
    },
    'and by the other removals': {
      profiles: {
        [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED] },
        [k8s.ANTI_AFFINITY]: {},
        [k8s.RESTARTS]: { podRestartThreshold: 3 },
      },
      given: [
        k8s.zones('a', 'b'),
        job('astray', ['n1'], { spec: k8s.requires(k8s.onLabel(k8s.ZONE, 'b')) }),
        job('rival', on('n1', 2), { spec: k8s.avoids('rival') }),
        job('flaky', ['n1'], { restarts: 5 }),
      ],
      stays: { 'astray-0': 'running-job', ...each('running-job', 'rival', 0, 1), 'flaky-0': 'running-job' },
    },
    'and by balance, whatever may be down': {
      profiles: LOW,
      top: k8s.LIFTED,
      given: [hot, pod('driver-0', 'n1', { cpu: 1, ...once('Never', 'SparkApplication') })],
      stays: { 'driver-0': 'running-job' },
    },
    'and while its init containers work': {
      given: [nodes(2), job('report', ['n1'], { ...k8s.pending('PodInitializing'), age: 120 })],
      stays: { 'report-0': 'running-job' },
    },
    'and once a step of it has ended, which leaves the pod unready': {
      given: [
        nodes(2),
        pod('task-0', 'n1', {
          kind: 'TaskRun',
          spec: { restartPolicy: 'Never', containers: ['clone', 'build'].map((name) => k8s.container({ name })) },
          state: { terminated: { reason: 'Completed', exitCode: 0 } },
        }),
      ],
      stays: { 'task-0': 'running-job' },
    },
    'unless it is broken': {
      given: [nodes(2), job('loop', ['n1'], crashing), job('pull', ['n1'], k8s.pending('ImagePullBackOff'))],
      goes: ['loop-0', 'pull-0'],
    },
    'or annotated': {
      options: { evictionsInBackground: true },
      given: [
        nodes(2),
        job('report', [['n1', invited], 'n2']),
        pod('vm-0', 'n1', { ...once('Never', 'VirtualMachineInstance'), ...k8s.migratable }),
      ],
      goes: ['report-0', 'vm-0'],
      stays: { 'report-1': 'running-job' },
    },
    'or named in ownerKinds.include': {
      plugins: lifetimeOf({ include: ['Job', 'Workflow'] }),
      given: [
        nodes(2),
        job('hung', ['n1', ['n2', young]]),
        workload('step', ['n1', ['n2', young]], once('Never', 'Workflow')),
      ],
      goes: ['hung-0', 'step-0'],
    },
    'to exclude other kinds is not to name it': {
      plugins: lifetimeOf({ exclude: ['ReplicaSet'] }),
      given: [nodes(2), job('report', ['n1'])],
      stays: { 'report-0': 'running-job' },
    },
    'nor does one strategy name it for another': {
      profiles: { PodLifeTime: { maxPodLifeTimeSeconds: DAY, ownerKinds: { include: ['Job'] } }, [k8s.TAINTS]: {} },
      given: [nodes(1), node('shut', { cordoned: true }), job('report', ['shut'])],
      stays: { 'report-0': 'running-job' },
    },
  },
);
