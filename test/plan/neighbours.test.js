// What autoscalers, service meshes, KubeVirt and other schedulers ask of a descheduler.
import * as k8s from '../support/objects.js';
import { deployment, each, testPlans } from '../support/planning.js';

const { ago, ballast, budget, failed, HOUR, migratable, migrating, node, nodes, on, workload } = k8s;
const OLD = { PodLifeTime: { maxPodLifeTimeSeconds: 600 } };
const LOW = { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 } } };
const HIGH = { HighNodeUtilization: { thresholds: { cpu: 20 } } };

/** Two replicas, of which APP-0 is the one in question. */
const due = (app, options, [first, second] = ['n1', 'n2']) =>
  deployment(app, [[first, [second, { age: 400 }]]], options);
const undisturbedFor = (value) => ({ annotations: { 'karpenter.sh/do-not-disrupt': value } });

testPlans(
  'opt-outs',
  { plugins: OLD },
  {
    'a do-not-disrupt duration protects a pod of two hours for just that long': {
      given: [
        nodes(2),
        Object.entries({ within: '3h', mixed: '1h61m', fraction: '2.5h', past: '90m' }).map(([app, value]) =>
          due(app, undisturbedFor(value)),
        ),
      ],
      goes: ['past-0'],
      stays: { 'within-0': 'opt-out', 'mixed-0': 'opt-out', 'fraction-0': 'opt-out' },
    },
    'it counts from the start, and protects a pod that has none': {
      given: [
        nodes(2),
        due('late', { ...undisturbedFor('1h'), status: { startTime: ago(HOUR / 2) } }),
        due('unstarted', { ...undisturbedFor('1h'), status: { startTime: null } }),
      ],
      stays: { 'late-0': 'opt-out', 'unstarted-0': 'opt-out' },
    },
    'zero, negative and unreadable durations protect nothing': {
      given: [nodes(2), ['0s', '-5h', '3d', 'false', ''].map((value, i) => due(`w${i}`, undisturbedFor(value)))],
      goes: ['w0-0', 'w1-0', 'w2-0', 'w3-0', 'w4-0'],
    },
    'on-completion keeps a pod until it has finished': {
      given: [
        nodes(2),
        workload('batch', ['n1', ['n1', failed()]], {
          annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'on-completion' },
        }),
      ],
      goes: ['batch-1'],
      stays: { 'batch-0': 'opt-out' },
    },
    'a member of a gang does not go alone': {
      given: [
        nodes(2),
        due('older', { spec: { workloadRef: { name: 'train', podGroup: 'workers' } } }),
        due('newer', { spec: { schedulingGroup: { podGroupName: 'workers' } } }),
      ],
      stays: { 'older-0': 'gang', 'newer-0': 'gang' },
    },
    'a pod with eviction responders is not evicted behind their back': {
      given: [nodes(2), due('web', { spec: { evictionResponders: [{ name: 'example.com/drain' }] } })],
      stays: { 'web-0': 'eviction-responders' },
    },
  },
);

const byDra = { status: { extendedResourceClaimStatus: { resourceClaimName: 'gpu', requestMappings: [] } } };

testPlans(
  'an extended resource that DRA provides',
  {},
  {
    'counts as a resource claim': {
      plugins: { ...OLD, DefaultEvictor: { podProtections: { extraEnabled: ['PodsWithResourceClaims'] } } },
      given: [nodes(2), due('train', byDra)],
      stays: { 'train-0': 'resource-claims' },
    },
    'makes a move unpredictable': {
      plugins: LOW,
      given: [nodes(2), ballast('n1', 3), deployment('train', [on('n1', 2)], { cpu: 1, ...byDra })],
      stays: each('unpredictable', 'train', 0, 1),
    },
  },
);

const FARGATE = { 'eks.amazonaws.com/compute-type': 'fargate' };
const idle = (name, options) => [node(name, options), workload(`on-${name}`, [name, 'busy'], { kind: 'Pool' })];
const busy = [node('busy'), ballast('busy', 4)];

testPlans(
  'nodes that others manage',
  {},
  {
    'pods on virtual nodes, which always look full, are not moved': {
      plugins: LOW,
      given: [
        nodes(1),
        node('fargate', { cpu: 1, labels: FARGATE }),
        node('kubelet', { cpu: 1, labels: { type: 'virtual-kubelet' } }),
        deployment('web', [['fargate', 'kubelet']], { cpu: 1 }),
      ],
    },
    'nor for a spread': {
      plugins: { [k8s.SPREAD]: {} },
      given: [
        [node('f1', { labels: FARGATE }), node('f2', { labels: FARGATE }), node('n1', { zone: 'b' })],
        deployment('web', [['f1', 'f2']], { spec: k8s.spreads(k8s.hard('web')) }),
      ],
      stays: each('virtual-node', 'web', 0, 1),
    },
    'but they are removed': {
      plugins: OLD,
      given: [nodes(2), node('f1', { labels: FARGATE }), due('web', {}, ['f1', 'n2'])],
      goes: ['web-0'],
    },
    'an idle virtual node is no reason to move': {
      plugins: LOW,
      given: [
        nodes(1),
        node('aci', { cpu: 1000, labels: { type: 'virtual-kubelet' } }),
        deployment('web', [on('n1', 6)], { cpu: 1 }),
      ],
    },
    'a node that the autoscaler must keep is not emptied': {
      plugins: HIGH,
      given: [
        busy,
        idle('a', { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' } }),
        idle('b', undisturbedFor('true')),
        idle('c', { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'false' } }),
      ],
      goes: ['on-c-0'],
      empties: ['c'],
    },
    'a node that is being removed is no landing, even for a pod that tolerates everything': {
      plugins: { RemoveDuplicates: {}, ...LOW },
      given: [
        nodes(1),
        node('going', { taints: ['ToBeDeletedByClusterAutoscaler=1700000000'] }),
        node('disrupted', { taints: ['karpenter.sh/disrupted'] }),
        deployment('web', [on('n1', 6)], { cpu: 1, spec: { tolerations: [{ operator: 'Exists' }] } }),
      ],
    },
    'nor is it one for a removal': {
      plugins: { [k8s.TAINTS]: { includedTaints: ['retiring'] } },
      given: [
        [node('old', { taints: ['retiring'] }), node('going', { taints: ['karpenter.sh/disrupted'] })],
        due('web', { spec: { tolerations: [{ key: 'karpenter.sh/disrupted', operator: 'Exists' }] } }, [
          'old',
          'going',
        ]),
      ],
      stays: { 'web-0': 'no-fit' },
    },
    'a node that is kept takes in the pods of one that is not': {
      plugins: HIGH,
      given: [
        node('kept', undisturbedFor('true')),
        nodes(1),
        workload('web', ['n1', 'kept'], { kind: 'Pool' }),
        ballast('kept', 1),
      ],
      goes: { 'web-0': 'kept' },
    },
    'ignoreWellKnownTaints covers the lifecycle taints of autoscalers and of Cilium': {
      plugins: { [k8s.TAINTS]: { ignoreWellKnownTaints: true, includePreferNoSchedule: true } },
      given: [
        nodes(1),
        [
          'node.cilium.io/agent-not-ready=true',
          'karpenter.sh/unregistered',
          'karpenter.sh/disrupted',
          'ToBeDeletedByClusterAutoscaler=1700000000',
          'DeletionCandidateOfClusterAutoscaler=1700000000:PreferNoSchedule',
          'retiring',
        ].map((taint, i) => [node(`t${i}`, { taints: [taint] }), due(`w${i}`, {}, [`t${i}`, 'n1'])]),
      ],
      goes: ['w5-0'],
    },
  },
);

const GKE = { schedulerName: 'gke.io/optimize-utilization-scheduler' };
const spread = (spec) => [nodes(2), ballast('n2', 5, { spec }), workload('web', ['n1', 'n2'], { kind: 'Pool', spec })];

testPlans(
  'other schedulers',
  { plugins: HIGH },
  {
    "GKE's packing profile is known, so nothing is assumed": {
      given: spread(GKE),
      goes: { 'web-0': 'n2' },
      probes: [],
      neverSays: /assum/i,
    },
    'and it would undo LowNodeUtilization': {
      profiles: LOW,
      given: [nodes(2), ballast('n1', 3), workload('web', on('n1', 2), { cpu: 1, kind: 'Pool', spec: GKE })],
      stays: each('no-gain', 'web', 0, 1),
    },
    'the hold names an unknown one': {
      given: spread({ schedulerName: 'volcano' }),
      stays: { 'web-0': 'no-gain' },
      says: 'volcano',
      settings: { 'web-0': '--scheduler-config' },
    },
  },
);

const withVolumes = (...names) => ({ spec: { volumes: names.map((name) => ({ name, emptyDir: {} })) } });
const ignoring = (...ignoredVolumes) => ({
  DefaultEvictor: { podProtections: { config: { PodsWithLocalStorage: { ignoredVolumes } } } },
});

testPlans(
  'ignoredVolumes',
  { plugins: OLD },
  {
    "a mesh's volumes are not local storage, but another beside them is": {
      plugins: ignoring('istio-*', 'workload-socket'),
      given: [
        nodes(2),
        due('meshed', withVolumes('istio-envoy', 'istio-data', 'workload-socket')),
        due('caching', withVolumes('istio-envoy', 'cache')),
      ],
      goes: ['meshed-0'],
      stays: { 'caching-0': 'local-storage' },
      says: 'volume cache',
    },
    'a pattern matches the whole name': {
      plugins: ignoring('istio-*', 'tmp'),
      given: [nodes(2), due('a', withVolumes('my-istio-data')), due('b', withVolumes('tmp-uploads'))],
      stays: { 'a-0': 'local-storage', 'b-0': 'local-storage' },
    },
    'a hostPath can be named too': {
      plugins: ignoring('*-socket'),
      given: [
        nodes(2),
        due('web', { spec: { volumes: [{ name: 'statsd-socket', hostPath: { path: '/run/statsd' } }] } }),
      ],
      goes: ['web-0'],
    },
  },
);

const vm = (name, places, options) =>
  workload(name, places, {
    kind: 'VirtualMachineInstance',
    cpu: 1,
    spec: { restartPolicy: 'Never' },
    ...migratable,
    ...options,
  });
const VMS = ['a', 'b', 'c', 'd', 'e'];

testPlans(
  'virtual machines',
  { plugins: LOW, options: { evictionsInBackground: true } },
  {
    'a closed budget does not hold one, since the request is what starts the migration': {
      given: [nodes(2), VMS.map((name) => [vm(name, ['n1']), budget(name, 0, { healthy: 1 })])],
      goes: { 'a-0': 'n2' },
    },
    'without the feature gate too': {
      options: {},
      given: [nodes(2), VMS.map((name) => [vm(name, ['n1']), budget(name, 0, { healthy: 1 })])],
      goes: { 'a-0': 'n2' },
    },
    'one that is migrating is no longer load on its source': {
      given: [nodes(2), vm('a', [['n1', migrating], 'n2']), VMS.slice(1).map((name) => vm(name, ['n1']))],
    },
    'so only what is still needed follows it': {
      given: [nodes(3), vm('a', [['n1', migrating], 'n2']), [...VMS.slice(1), 'f'].map((name) => vm(name, ['n1']))],
      goes: ['b-0'],
    },
    'nor is it moved again without the feature gate': {
      options: {},
      given: [nodes(2), vm('a', [['n1', migrating], 'n2']), VMS.slice(1).map((name) => vm(name, ['n1']))],
    },
    'a removal does not ask twice': {
      profiles: OLD,
      given: [
        nodes(2),
        vm('a', [
          ['n1', migrating],
          ['n2', { age: 30 }],
        ]),
      ],
      stays: { 'a-0': 'eviction-in-progress' },
    },
  },
);
