import { expect, test } from 'vitest';
import {
  ago,
  budget,
  cluster,
  crashing,
  DAY,
  failed,
  HOUR,
  LIFTED,
  mounts,
  namespace,
  node,
  nodes,
  pending,
  pod,
  liftedPolicy,
  priorityClass,
  RESTARTS,
  scratch,
  storage,
  TAINTS,
  workload,
} from '../support/objects.js';
import { each, planFor, testPlans } from '../support/planning.js';
import { times } from '../support/random.js';

const OLD = { PodLifeTime: { maxPodLifeTimeSeconds: 60 } };
const EVICT = 'descheduler.alpha.kubernetes.io/evict';
const invited = { annotations: { [EVICT]: 'true' } };
const mirror = { kind: 'Node', annotations: { 'kubernetes.io/config.mirror': 'x' } };
const evictor = (args) => ({ DefaultEvictor: args });

const assorted = [
  nodes(2),
  storage('data'),
  pod('tmp-0', 'n1', { spec: scratch }),
  pod('host-0', 'n1', { spec: { volumes: [{ name: 'logs', hostPath: { path: '/var/log' } }] } }),
  pod('agent-0', 'n1', { kind: 'DaemonSet' }),
  pod('dns-0', 'n1', { priority: 2e9 }),
  pod('static-0', 'n1', mirror),
  pod('bare', 'n2', { owner: false }),
  pod('bare-failed', 'n2', { owner: false, ...failed() }),
  pod('shy-0', 'n2', { annotations: { 'descheduler.alpha.kubernetes.io/prefer-no-eviction': 'true' } }),
  pod('db-0', 'n2', { spec: mounts('data') }),
  pod('leaving-0', 'n2', { terminating: -30 }),
];
const switched = {
  given: assorted,
  goes: ['tmp-0', 'host-0', 'agent-0', 'dns-0', 'bare-failed'],
  stays: { 'static-0': 'static-pod', bare: 'no-owner', 'shy-0': 'opt-out', 'db-0': 'persistent-volume-claim' },
};
const ranked = [
  nodes(2),
  priorityClass('mid', 1000),
  ...[999, 1000, 5000].map((priority) => pod(`p${priority}-0`, 'n1', { priority })),
];
const belowMid = {
  given: ranked,
  goes: ['p999-0'],
  stays: { 'p1000-0': 'priority-threshold', 'p5000-0': 'priority-threshold' },
};

testPlans(
  'protections',
  { plugins: OLD, top: LIFTED },
  {
    'the defaults keep local storage, DaemonSet, critical, static and ownerless pods, but not claims': {
      given: assorted,
      goes: ['db-0', 'shy-0'],
      stays: {
        'tmp-0': 'local-storage',
        'host-0': 'local-storage',
        'agent-0': 'daemon-set',
        'dns-0': 'system-critical',
        'static-0': 'static-pod',
        bare: 'no-owner',
        'bare-failed': 'no-owner',
      },
    },
    'podProtections switches each of them': {
      plugins: evictor({
        noEvictionPolicy: 'Mandatory',
        podProtections: {
          defaultDisabled: ['PodsWithLocalStorage', 'DaemonSetPods', 'SystemCriticalPods', 'FailedBarePods'],
          extraEnabled: ['PodsWithPVC'],
        },
      }),
      ...switched,
    },
    'so do the older booleans': {
      plugins: evictor({
        noEvictionPolicy: 'Mandatory',
        evictLocalStoragePods: true,
        evictDaemonSetPods: true,
        evictSystemCriticalPods: true,
        evictFailedBarePods: true,
        ignorePvcPods: true,
      }),
      ...switched,
    },
    'protectedStorageClasses keeps listed and unknown classes only': {
      plugins: evictor({
        podProtections: {
          extraEnabled: ['PodsWithPVC'],
          config: { PodsWithPVC: { protectedStorageClasses: [{ name: 'gold' }] } },
        },
      }),
      given: [
        nodes(2),
        storage('gold', { storageClass: 'gold' }),
        storage('tin'),
        ['gold', 'tin', 'lost'].map((name) => pod(`${name}-0`, 'n1', { spec: mounts(name) })),
      ],
      goes: ['tin-0'],
      stays: { 'gold-0': 'persistent-volume-claim', 'lost-0': 'persistent-volume-claim' },
    },
    'PodsWithResourceClaims keeps pods with devices': {
      plugins: evictor({ podProtections: { extraEnabled: ['PodsWithResourceClaims'] } }),
      given: [nodes(2), pod('gpu-0', 'n1', { spec: { resourceClaims: [{ name: 'gpu' }] } }), pod('web-0', 'n1')],
      goes: ['web-0'],
      stays: { 'gpu-0': 'resource-claims' },
    },
    'PodsWithoutPDB still lets a covered pod go': {
      plugins: evictor({ podProtections: { extraEnabled: ['PodsWithoutPDB'] } }),
      given: [nodes(2), workload('covered', ['n1', 'n2']), budget('covered', 1), workload('open', ['n1'])],
      goes: ['covered-0'],
      stays: { 'covered-1': 'disruption-budget', 'open-0': 'no-disruption-budget' },
    },
    'a threshold by class name': { plugins: evictor({ priorityThreshold: { name: 'mid' } }), ...belowMid },
    'a threshold holds with SystemCriticalPods off': {
      plugins: evictor({
        priorityThreshold: { value: 1000 },
        podProtections: { defaultDisabled: ['SystemCriticalPods'] },
      }),
      ...belowMid,
    },
    'a threshold of zero leaves only negative priorities': {
      plugins: evictor({ priorityThreshold: { value: 0 } }),
      given: [nodes(2), pod('below-0', 'n1', { priority: -10 }), pod('equal-0', 'n1')],
      goes: ['below-0'],
      stays: { 'equal-0': 'priority-threshold' },
    },
    'the three opt-outs keep a running pod, but not a failed one': {
      given: [
        nodes(2),
        pod('own-0', 'n1', { annotations: { [EVICT]: 'false' } }),
        pod('scaler-0', 'n1', { annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' } }),
        workload('karpenter', ['n2', ['n2', failed()]], { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }),
        pod('plain-0', 'n2'),
      ],
      goes: ['karpenter-1', 'plain-0'],
      stays: { 'own-0': 'opt-out', 'scaler-0': 'opt-out', 'karpenter-0': 'opt-out' },
    },
    'the evict annotation overrides protections and other opt-outs': {
      given: [
        nodes(2),
        pod('tmp-0', 'n1', { spec: scratch, ...invited }),
        pod('k-0', 'n1', { annotations: { [EVICT]: '', 'karpenter.sh/do-not-disrupt': 'true' } }),
      ],
      goes: ['tmp-0', 'k-0'],
    },
    'but it reaches no static pod, and none outside the selector': {
      plugins: evictor({ labelSelector: { matchLabels: { tier: 'web' } } }),
      given: [
        nodes(2),
        pod('outside-0', 'n1', invited),
        pod('inside-0', 'n2', { labels: { tier: 'web' } }),
        pod('static-0', 'n1', { labels: { tier: 'web' }, annotations: { ...mirror.annotations, [EVICT]: 'true' } }),
      ],
      goes: ['inside-0'],
      stays: { 'outside-0': 'label-selector', 'static-0': 'static-pod' },
    },
    'volumes that the autoscaler is told are safe are not local storage': {
      given: [
        nodes(2),
        ['cache, tmp', 'cache'].map((safe, i) =>
          pod(`web-${i}`, 'n1', {
            spec: scratch,
            annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes': safe },
          }),
        ),
      ],
      goes: ['web-0'],
      stays: { 'web-1': 'local-storage' },
    },
    'an excluded namespace and the two selectors each keep a pod': {
      plugins: {
        PodLifeTime: { ...OLD.PodLifeTime, namespaces: { exclude: ['infra'] } },
        ...evictor({
          labelSelector: { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['db'] }] },
          namespaceLabelSelector: { matchLabels: { tidy: 'yes' } },
        }),
      },
      given: [
        nodes(2),
        namespace('apps', { tidy: 'yes' }),
        namespace('infra', { tidy: 'yes' }),
        ['apps', 'infra', 'other'].map((name) => pod('web-0', 'n1', { namespace: name })),
        pod('db-0', 'n1', { labels: { tier: 'db' } }),
      ],
      goes: ['web-0'],
      stays: { 'db-0': 'label-selector', 'other/web-0': 'namespace-selector' },
    },
    'minPodAge counts from the start, and keeps a pod that has none': {
      plugins: evictor({ minPodAge: '24h' }),
      given: [
        nodes(2),
        workload('web', ['n1', ['n1', { status: { startTime: ago(HOUR) } }], ['n2', { status: { startTime: null } }]], {
          age: 3 * DAY,
        }),
      ],
      goes: ['web-0'],
      stays: each('min-pod-age', 'web', 1, 2),
    },
    'minReplicas counts live pods, less those that the run took': {
      plugins: evictor({ minReplicas: 2 }),
      given: [nodes(2), workload('pair', ['n1', 'n2']), workload('lone', ['n1', ['n2', { ...failed(), age: 0 }]])],
      goes: ['pair-0'],
      stays: { 'pair-1': 'min-replicas', 'lone-0': 'min-replicas' },
    },
    'a pod that cannot be read is kept, and its node is no landing place': {
      given: [
        nodes(3),
        pod('odd-0', 'n2', { memory: '1GB' }),
        pod('shapeless-0', 'n3', { spec: { tolerations: 'all' } }),
        { ...pod('blank-0', 'n1'), status: undefined },
        pod('web-0', 'n1'),
      ],
      goes: { 'web-0': 'n1' },
      stays: { 'odd-0': 'not-understood', 'shapeless-0': 'not-understood', 'blank-0': 'not-understood' },
      says: /3 pods could not be read.*"1GB" is not a valid quantity.*spec.tolerations is not a list/,
    },
    'a pod on an unknown node is kept, and pointed out': {
      given: [nodes(1), pod('lost-0', 'n9')],
      says: '1 pod named a node that is not in the cluster and will be kept: apps/lost-0 (n9)',
    },
    'each profile has its own evictor': {
      profiles: [
        { ...evictor({ evictLocalStoragePods: true }), [RESTARTS]: { podRestartThreshold: 10 } },
        { PodLifeTime: { maxPodLifeTimeSeconds: DAY } },
      ],
      given: [
        nodes(2),
        pod('old-0', 'n1', { age: 3 * DAY }),
        pod('old-tmp-0', 'n1', { age: 3 * DAY, spec: scratch }),
        pod('flaky-tmp-0', 'n2', { restarts: 20, spec: scratch }),
      ],
      goes: ['old-0', 'flaky-tmp-0'],
      stays: { 'old-tmp-0': 'local-storage' },
    },
    'a selector that matches nothing is pointed out': {
      top: { nodeSelector: 'pool=gone' },
      plugins: {
        PodLifeTime: {
          ...OLD.PodLifeTime,
          labelSelector: { matchLabels: { a: 'b' } },
          namespaces: { include: ['typo'] },
        },
      },
      given: [nodes(1), pod('web-0', 'n1')],
      says: /nodeSelector pool=gone matches no node\n.*labelSelector a=b matches no pod\n.*names typo, which has no pod/,
    },
  },
);

test('a priority class that does not exist stops the run', () => {
  const document = liftedPolicy({ ...OLD, ...evictor({ priorityThreshold: { name: 'nope' } }) });
  expect(() => planFor(document, cluster(ranked))).toThrow('the PriorityClass nope does not exist');
});

const aged = (days) => ({ age: days * DAY });

testPlans(
  'limits',
  { plugins: OLD, top: LIFTED },
  {
    'a total limit takes the oldest pods of the cluster': {
      top: { maxNoOfPodsToEvictTotal: 2 },
      given: [
        nodes(2),
        workload('web', [
          ['n1', aged(2)],
          ['n1', aged(5)],
          ['n2', aged(3)],
          ['n2', aged(4)],
        ]),
      ],
      goes: ['web-1', 'web-3'],
      stays: each('total-limit', 'web', 0, 2),
    },
    'each namespace has its own limit': {
      top: { maxNoOfPodsToEvictPerNamespace: 1 },
      given: [
        nodes(2),
        workload('web', ['n1', ['n2', aged(4)]]),
        workload('web', ['n1', 'n2'], { namespace: 'other' }),
      ],
      goes: ['web-1', 'other/web-0'],
      stays: { 'web-0': 'namespace-limit', 'other/web-1': 'namespace-limit' },
    },
    'each node has its own limit': {
      top: { maxNoOfPodsToEvictPerNode: 1 },
      given: [nodes(2), workload('web', ['n1', 'n1', 'n2'])],
      goes: ['web-0', 'web-2'],
      stays: { 'web-1': 'node-limit' },
    },
    'a limit of zero allows nothing': {
      top: { maxNoOfPodsToEvictTotal: 0 },
      given: [nodes(2), pod('web-0', 'n1')],
      stays: { 'web-0': 'total-limit' },
    },
    'a pod that two strategies pick counts once': {
      top: { maxNoOfPodsToEvictTotal: 2 },
      profiles: ['a', 'b'].map((app) => ({
        ...OLD,
        [RESTARTS]: { podRestartThreshold: 10 },
        ...evictor({ labelSelector: { matchLabels: { app } } }),
      })),
      given: [nodes(2), pod('a-0', 'n1', { restarts: 50 }), pod('b-0', 'n1', { restarts: 50 })],
      goes: ['a-0', 'b-0'],
    },
    'evictions under way in the background use up the limit': {
      top: { maxNoOfPodsToEvictTotal: 2 },
      options: { evictionsInBackground: true },
      given: [
        nodes(2),
        pod('vm-0', 'n1', {
          annotations: {
            'descheduler.alpha.kubernetes.io/request-evict-only': '',
            'descheduler.alpha.kubernetes.io/eviction-in-progress': '',
          },
        }),
        workload('web', ['n1', 'n2']),
      ],
      goes: ['web-0'],
      stays: { 'vm-0': 'eviction-in-progress', 'web-1': 'total-limit' },
    },
  },
);

const quarter = { maxUnavailablePerWorkload: null };

testPlans(
  'availability',
  { plugins: OLD, top: LIFTED },
  {
    'a budget is spent one Ready pod at a time, and replaces the workload rule': {
      top: quarter,
      given: [nodes(2), workload('web', ['n1', 'n1', 'n2']), budget('web', 2)],
      goes: ['web-0', 'web-1'],
      stays: { 'web-2': 'disruption-budget' },
    },
    'an unready pod goes while its budget is met, and not once it is broken': {
      given: [
        nodes(2),
        workload('met', [['n1', crashing], 'n2']),
        budget('met', 0, { healthy: 2 }),
        workload('broken', [['n1', crashing]]),
        budget('broken', 0, { healthy: 1, desired: 2 }),
      ],
      goes: ['met-0'],
      stays: { 'met-1': 'disruption-budget', 'broken-0': 'disruption-budget' },
    },
    'AlwaysAllow lets unready pods go from a broken budget': {
      given: [
        nodes(2),
        workload('web', [['n1', crashing], ['n2', crashing], 'n2']),
        budget('web', 0, { healthy: 1, desired: 2, spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' } }),
      ],
      goes: ['web-0', 'web-1'],
      stays: { 'web-2': 'disruption-budget' },
    },
    'pending and finished pods pass any budget': {
      given: [
        nodes(2),
        workload('web', [
          ['n1', pending()],
          ['n1', failed()],
        ]),
        budget('web', 0, { healthy: 0, desired: 2 }),
      ],
      goes: ['web-0', 'web-1'],
    },
    'two budgets, a stale one and an empty selector all refuse; a missing selector covers nothing': {
      given: [
        nodes(2),
        [pod('two-0', 'n1'), budget('two', 1), budget('two', 1, { name: 'again' })],
        [pod('stale-0', 'n1'), budget('stale', 1, { generation: 2 })],
        [pod('web-0', 'n1', { namespace: 'all' }), budget('x', 0, { namespace: 'all', spec: { selector: {} } })],
        [pod('web-0', 'n1', { namespace: 'none' }), budget('web', 0, { namespace: 'none', spec: { selector: null } })],
      ],
      goes: ['none/web-0'],
      stays: { 'two-0': 'disruption-budget', 'stale-0': 'disruption-budget', 'all/web-0': 'disruption-budget' },
    },
    'a cordon takes a quarter of a workload, less the replica that is Pending': {
      top: quarter,
      profiles: { [TAINTS]: {} },
      given: [node('n1', { cordoned: true }), node('n2'), workload('web', [...times(12, () => 'n1'), undefined])],
      goes: ['web-0', 'web-1'],
      stays: each('workload-availability', 'web', ...times(10, (i) => i + 2)),
    },
    'crash-looping replicas go at no cost, while their Ready siblings stay': {
      top: quarter,
      given: [nodes(2), workload('web', [['n1', crashing], ['n2', crashing], 'n1', 'n2'])],
      goes: ['web-0', 'web-1'],
      stays: each('workload-availability', 'web', 2, 3),
    },
    'a terminating pod counts as down until it is replaced': {
      top: quarter,
      given: [
        nodes(2),
        workload('hurt', ['n1', ['n2', { terminating: -30 }]], { replicas: 2 }),
        workload('whole', ['n1', ['n2', { terminating: -30 }]]),
      ],
      goes: ['whole-0'],
      stays: { 'hurt-0': 'workload-availability' },
    },
    'with no controller to ask, a newer sibling shows that it was replaced': {
      top: quarter,
      given: [
        nodes(2),
        workload('hurt', ['n1', ['n2', { terminating: -20 }]], { kind: 'Rollout' }),
        workload('whole', ['n1', ['n2', { terminating: -20 }], ['n2', { age: 5 }]], { kind: 'Rollout' }),
      ],
      goes: ['whole-0'],
      stays: { 'hurt-0': 'workload-availability' },
    },
    'the rule can be a number': {
      top: { maxUnavailablePerWorkload: 2 },
      given: [nodes(2), workload('web', ['n1', 'n1', 'n2'])],
      goes: ['web-0', 'web-1'],
      stays: { 'web-2': 'workload-availability' },
    },
  },
);
