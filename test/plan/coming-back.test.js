// A pod goes only if its owner would make it again, and the replacement would start.
import * as k8s from '../support/objects.js';
import { deployment, each, testPlans } from '../support/planning.js';
import { times } from '../support/random.js';

const { ballast, budget, container, crashing, HOST, mounts, node, nodes, on, pod, storage, workload } = k8s;
const OLD = { PodLifeTime: { maxPodLifeTimeSeconds: 600 } };
const RETIRE = { [k8s.TAINTS]: {} };
const LOW = { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 } } };
const young = { age: 400 };
const retiring = node('old', { taints: ['retiring'] });

const owner = (kind, name, controller) => ({
  apiVersion: 'v1',
  kind,
  name,
  uid: k8s.uidOf(`${kind} apps ${name}`),
  controller,
});
const ownedBy = (...ownerReferences) => ({ metadata: { ownerReferences } });

testPlans(
  'the owner',
  { plugins: OLD },
  {
    'must control the pod': {
      given: [
        nodes(2),
        pod('helper-0', 'n1', ownedBy(owner('ConfigMap', 'settings'))),
        pod('released-0', 'n1', ownedBy(owner('ReplicaSet', 'released', false))),
      ],
      stays: { 'helper-0': 'no-owner', 'released-0': 'no-owner' },
    },
    'need not come first among the references': {
      given: [
        nodes(2),
        workload('web', ['n1', 'n2'], ownedBy(owner('ConfigMap', 'settings'), owner('ReplicaSet', 'web', true))),
      ],
      goes: ['web-0'],
      stays: { 'web-1': 'workload-availability' },
    },
  },
);

/** Eight members, so that two may be down. Those named in `changed` are due, unless they say otherwise. */
const db = (changed, options) => [
  nodes(2),
  workload(
    'db',
    times(8, (i) => ['n1', changed[i] ?? young]),
    { kind: 'StatefulSet', replicas: 8, ...options },
  ),
];
const without = (name, objects) => objects.flat().filter(({ metadata }) => metadata.name !== name);
const sick = { ...crashing, ...young };

testPlans(
  'an OrderedReady StatefulSet',
  { plugins: OLD },
  {
    'keeps a member while a lower one crashes': { given: db({ 0: sick, 5: {} }), stays: { 'db-5': 'ordered-ready' } },
    'or is terminating': { given: db({ 2: { terminating: -30 }, 5: {} }), stays: { 'db-5': 'ordered-ready' } },
    'or is missing': { given: without('db-2', db({ 5: {} })), stays: { 'db-5': 'ordered-ready' } },
    'even under a budget with room': {
      given: [db({ 0: sick, 5: {} }), budget('db', 3, { healthy: 7 })],
      stays: { 'db-5': 'ordered-ready' },
    },
    'but not for a higher one': {
      given: db({ 2: {}, 5: sick }),
      goes: ['db-2'],
      premises: { 'db-2': { predecessors: ['db-0', 'db-1'] } },
    },
    'of members that all crash, only the first goes': {
      given: [nodes(2), workload('db', on('n1', 3), { kind: 'StatefulSet', ...crashing })],
      goes: ['db-0'],
      stays: each('ordered-ready', 'db', 1, 2),
    },
    'a member does not follow a lower one that the plan takes': {
      given: db({ 1: { age: k8s.DAY }, 5: {} }),
      goes: ['db-1'],
      stays: { 'db-5': 'ordered-ready' },
    },
    'compares ordinals as numbers': {
      given: [
        nodes(2),
        workload(
          'db',
          times(12, (i) => ['n1', { 2: {}, 10: sick }[i] ?? young]),
          { kind: 'StatefulSet' },
        ),
      ],
      goes: ['db-2'],
    },
    'counts from ordinals.start': {
      given: without('db-0', db({ 2: {} }, { replicas: 7, ownerSpec: { ordinals: { start: 1 } } })),
      goes: ['db-2'],
      premises: { 'db-2': { predecessors: ['db-1'] } },
    },
    'keeps a member while a lower one is on a dead node': {
      given: [node('dead', { down: 60 }), db({ 1: { ...young, spec: { nodeName: 'dead' } }, 5: {} })],
      stays: { 'db-5': 'ordered-ready' },
    },
    'or has been Ready for less than minReadySeconds': {
      given: db({ 5: {} }, { ownerSpec: { minReadySeconds: 500 } }),
      stays: { 'db-5': 'ordered-ready' },
    },
    'and from a move too': {
      profiles: { RemoveDuplicates: {} },
      given: [
        nodes(2),
        workload('db', [['n2', k8s.starting], 'n1', 'n1', 'n1'], { kind: 'StatefulSet' }),
        budget('db', 1),
      ],
      stays: each('ordered-ready', 'db', 1, 2, 3),
    },
    'a Parallel one has no order': {
      given: db({ 0: sick, 5: {} }, { ownerSpec: { podManagementPolicy: 'Parallel' } }),
      goes: ['db-5'],
      premises: { 'db-5': { predecessors: [] } },
    },
  },
);

const sharing = (nodeName, mode, other) => [
  storage('data', { mode }),
  deployment('web', [[nodeName, ['n1', young]]]).map((object) =>
    object.metadata.name === 'web-0' ? { ...object, spec: { ...object.spec, ...mounts('data') } } : object,
  ),
  pod('backup', nodeName, {
    owner: false,
    spec: { ...mounts('data'), tolerations: [{ operator: 'Exists' }] },
    ...young,
    ...other,
  }),
];

testPlans(
  'a claim that two pods of a node share',
  { plugins: RETIRE },
  {
    'ties them to the node if it is ReadWriteOnce': {
      given: [retiring, nodes(1), sharing('old', 'ReadWriteOnce')],
      stays: { 'web-0': 'shared-volume' },
    },
    'so that neither replica is moved': {
      profiles: { RemoveDuplicates: {} },
      given: [nodes(2), storage('data'), deployment('web', [on('n1', 2)], { spec: mounts('data') })],
      stays: each('shared-volume', 'web', 0, 1),
    },
    'nor removed, if the replacement might land elsewhere': {
      profiles: OLD,
      given: [nodes(3), ballast('n2', 4), sharing('n2', 'ReadWriteOnce')],
      stays: { 'web-0': 'shared-volume' },
    },
    'a removal is safe if it can only come back': {
      profiles: OLD,
      given: [nodes(1), sharing('n1', 'ReadWriteOnce')],
      goes: { 'web-0': 'n1' },
    },
    'not if it is ReadWriteMany': {
      given: [retiring, nodes(1), sharing('old', 'ReadWriteMany')],
      goes: { 'web-0': 'n1' },
    },
    'nor if the other pod has finished': {
      given: [retiring, nodes(1), sharing('old', 'ReadWriteOnce', { phase: 'Succeeded' })],
      goes: { 'web-0': 'n1' },
    },
    'nor for a claim of that name in another namespace': {
      given: [
        [retiring, nodes(1), storage('data', { namespace: 'other' })],
        sharing('old', 'ReadWriteOnce', { namespace: 'other' }),
      ],
      goes: { 'web-0': 'n1' },
    },
  },
);

const sized = (cpu) => ({ containers: [container({ cpu })] });
const pair = (options) => workload('web', ['old', ['n1', { cpu: 0.1 }]], options);

testPlans(
  'the replacement',
  { plugins: RETIRE },
  {
    'of a pod that was shrunk in place is as large as its template': {
      given: [retiring, nodes(1), ballast('n1', 5), pair({ cpu: 1, template: sized(4) })],
      stays: { 'web-0': 'no-fit' },
    },
    'and reserves that much': {
      top: k8s.LIFTED,
      given: [retiring, nodes(1), workload('web', ['old', 'old'], { cpu: 1, template: sized(5) })],
      goes: ['web-0'],
      stays: { 'web-1': 'no-fit' },
    },
    'and is judged at that size for balance': {
      profiles: LOW,
      given: [nodes(2), ballast('n1', 3), workload('web', on('n1', 2), { cpu: 1, template: sized(5) })],
      stays: each('no-gain', 'web', 0, 1),
    },
    'of a pod with an injected sidecar is as large as the pod': {
      given: [retiring, nodes(1), ballast('n1', 5), pair({ cpu: 4, template: sized(1) })],
      stays: { 'web-0': 'no-fit' },
    },
    'takes the larger of the two for each resource': {
      given: [
        [retiring, nodes(1), ballast('n1', 1, { memory: '20Gi' })],
        pair({ cpu: 2, memory: '1Gi', template: { containers: [container({ cpu: 1, memory: '16Gi' })] } }),
      ],
      stays: { 'web-0': 'no-fit' },
    },
    'of a pod pinned to a cordoned node would be Pending, so it stays': {
      given: [
        [node('shut', { cordoned: true }), nodes(1)],
        deployment('collector', [['shut']], { spec: { nodeSelector: { [HOST]: 'shut' } } }),
        deployment('web', [['shut', 'n1']]),
      ],
      goes: ['web-0'],
      stays: { 'collector-0': 'no-fit' },
    },
    'of a template that names a node can use no other, so it is no duplicate': {
      profiles: { RemoveDuplicates: {} },
      given: [nodes(2), deployment('web', [on('n1', 2)], { template: { nodeName: 'n1' } })],
    },
    'may need the room of an earlier victim': {
      profiles: [{ PodLifeTime: { maxPodLifeTimeSeconds: k8s.DAY } }, RETIRE],
      given: [
        [retiring, node('n1', { labels: { disk: 'ssd' } }), node('n2', { cpu: 16 })],
        deployment('batch', [[['n1', { age: 2 * k8s.DAY }], 'n2']], {
          cpu: 5,
          spec: k8s.prefers(k8s.onLabel(HOST, 'n2')),
        }),
        deployment('web', [['old', ['n1', { cpu: 0.1 }]]], { cpu: 5, spec: { nodeSelector: { disk: 'ssd' } } }),
        deployment('small', [['old', 'n2']]),
      ],
      goes: ['batch-0', 'web-0', 'small-0'],
      premises: {
        'batch-0': { seatedOn: 'n2', dependsOn: [] },
        'web-0': { seatedOn: 'n1', dependsOn: ['batch-0'] },
        'small-0': { dependsOn: [] },
      },
    },
  },
);

/** Two important replicas, of which the one on n1 is due, and a lesser pod on n3. */
const rivals = (spec, lesser) => [
  nodes(3),
  deployment('edge', [['n1', ['n2', young]]], { priority: 100, spec }),
  pod('lesser-0', 'n3', { ...young, ...lesser }),
];

testPlans(
  'preemption',
  { plugins: OLD },
  {
    'for a host port holds a pod': {
      given: rivals(k8s.listensOn(443), { spec: k8s.listensOn(443) }),
      stays: { 'edge-0': 'would-preempt' },
    },
    "so does that for a lesser pod's anti-affinity": {
      given: rivals(k8s.listensOn(443), { spec: k8s.avoids('edge') }),
      stays: { 'edge-0': 'would-preempt' },
    },
    'or for its own': {
      given: rivals({ ...k8s.listensOn(443), ...k8s.avoids('lesser') }),
      stays: { 'edge-0': 'would-preempt' },
    },
    'or for an attach limit': {
      given: [
        rivals({ ...k8s.listensOn(443), ...mounts('certs') }, { spec: mounts('logs') }),
        [storage('certs', { mode: 'ReadWriteMany' }), storage('logs'), k8s.attachLimit('n3', 1)],
      ],
      stays: { 'edge-0': 'would-preempt' },
    },
    'or for a hard spread that counts the lesser pod': {
      given: rivals({
        ...k8s.listensOn(443),
        ...k8s.spreads({
          ...k8s.hard('edge', HOST),
          labelSelector: k8s.onLabel('app', 'edge', 'lesser'),
          minDomains: 4,
        }),
      }),
      stays: { 'edge-0': 'would-preempt' },
    },
    'a pod of the same priority is in no danger': {
      given: rivals(k8s.listensOn(443), { spec: k8s.listensOn(443), priority: 100 }),
      goes: { 'edge-0': 'n1' },
    },
    'nor is any while another node is free': {
      given: [rivals(k8s.listensOn(443), { spec: k8s.listensOn(443) }), node('n4')],
      goes: ['edge-0'],
    },
  },
);

const otherTenants = {
  namespaceSelector: {
    matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['apps'] }],
  },
};
const tenant = [retiring, nodes(1), workload('web', ['old', 'n1'], { spec: k8s.avoids('web', HOST, otherTenants) })];

// kube-scheduler 1.34 applies such a term of the pod that it places to every namespace.
testPlans(
  'anti-affinity to all other namespaces',
  { plugins: RETIRE, given: tenant },
  {
    'lets a replacement join its sibling before Kubernetes 1.34': {
      listing: { serverVersion: 'v1.33.5' },
      goes: { 'web-0': 'n1' },
    },
    'and would leave it Pending on 1.34': { listing: { serverVersion: 'v1.34.3' }, stays: { 'web-0': 'no-fit' } },
  },
);

const placeholder = (nodeName, options) =>
  pod('spare-0', nodeName, {
    namespace: 'ballast',
    priority: -10,
    spec: { containers: [container({ image: 'registry.k8s.io/pause:3.10', cpu: 7.5 })] },
    ...options,
  });
const stacked = (spec) => [
  k8s.zones('a', 'b'),
  deployment('web', [on('n1', 2)], { cpu: 1, spec: { ...k8s.spreads(k8s.hard('web')), ...spec } }),
];

testPlans(
  'room that a placeholder holds',
  { plugins: { [k8s.SPREAD]: {} } },
  {
    'is free for a move': { given: [stacked(), placeholder('n2')], goes: { 'web-0': 'n2' } },
    'and for a removal': {
      profiles: RETIRE,
      given: [retiring, nodes(1), placeholder('n1'), pair({ cpu: 1 })],
      goes: { 'web-0': 'n1' },
    },
    'and makes its node underused': {
      profiles: LOW,
      given: [nodes(2), placeholder('n2'), ballast('n1', 1), deployment('web', [on('n1', 2)], { cpu: 3.4 })],
      goes: { 'web-0': 'n2' },
    },
    'and no node overused': {
      profiles: LOW,
      given: [nodes(2), placeholder('n1'), deployment('web', [on('n1', 2)])],
    },
    'whichever registry the image is from': {
      profiles: RETIRE,
      top: k8s.LIFTED,
      outages: ['web-2'],
      given: [
        [retiring, nodes(3), workload('web', on('old', 3), { cpu: 5 })],
        [
          'k8s.gcr.io/pause',
          'gcr.io/google_containers/pause-amd64:3.0',
          'mirror.example:5000/eks/pause@sha256:abc',
        ].map((image, i) =>
          pod(`spare-${i}`, `n${i + 1}`, { priority: -1, spec: { containers: [container({ image, cpu: 7 })] } }),
        ),
      ],
      goes: ['web-0', 'web-1', 'web-2'],
    },
    'but not for a pod that never preempts': {
      given: [stacked({ preemptionPolicy: 'Never' }), placeholder('n2')],
      stays: each('no-fit', 'web', 0, 1),
    },
    'a real pod of negative priority is none': {
      given: [stacked(), placeholder('n2', { spec: sized(7.5) })],
      stays: each('no-fit', 'web', 0, 1),
    },
    'nor is a pause pod of ordinary priority': {
      given: [stacked(), placeholder('n2', { priority: 0 })],
      stays: each('no-fit', 'web', 0, 1),
    },
  },
);

const rendering = (zones) => [
  [retiring, node('n1'), node('n2', { zone: 'b' }), k8s.storageClass('fast', zones)],
  workload('render', ['old', 'n2'], { spec: k8s.ephemeral('fast') }),
  storage('render-0-work', { storageClass: 'fast', reach: k8s.onLabel(HOST, 'old') }),
  storage('render-1-work', { storageClass: 'fast', reach: k8s.onLabel(HOST, 'n2') }),
];

testPlans(
  'a generic ephemeral volume',
  { plugins: RETIRE },
  {
    'is made anew wherever the replacement lands': { given: rendering(), goes: { 'render-0': 'n1' } },
    "within its class's allowedTopologies": { given: rendering(['b']), goes: { 'render-0': 'n2' } },
    'and the attach limit': {
      given: [rendering(['b']), k8s.attachLimit('n2', 1)],
      stays: { 'render-0': 'no-fit' },
    },
    'a class that binds at once may put it in any zone, so no move counts on it': {
      profiles: { RemoveDuplicates: {} },
      given: [
        [k8s.zones('a', 'b'), { ...k8s.storageClass('fast'), volumeBindingMode: 'Immediate' }],
        workload('render', on('n1', 2), { spec: k8s.ephemeral('fast') }),
        times(2, (i) => storage(`render-${i}-work`, { storageClass: 'fast', reach: k8s.onLabel(k8s.ZONE, 'a') })),
      ],
      stays: each('unpredictable', 'render', 0, 1),
    },
    'each replacement uses up the attach limit': {
      top: k8s.LIFTED,
      given: [
        [retiring, nodes(1), k8s.storageClass('fast'), k8s.attachLimit('n1', 2)],
        workload('render', on('old', 3), { spec: k8s.ephemeral('fast') }),
        times(3, (i) => storage(`render-${i}-work`, { storageClass: 'fast' })),
      ],
      goes: ['render-0', 'render-1'],
      stays: { 'render-2': 'no-fit' },
    },
    'and does not keep its node from being emptied': {
      profiles: { HighNodeUtilization: { thresholds: { cpu: 20 } } },
      given: [
        [nodes(2), ballast('n2', 5), k8s.storageClass('fast')],
        workload('render', ['n1', 'n2'], { kind: 'Renderer', spec: k8s.ephemeral('fast') }),
        times(2, (i) => storage(`render-${i}-work`, { storageClass: 'fast', reach: k8s.onLabel(HOST, `n${i + 1}`) })),
      ],
      goes: { 'render-0': 'n2' },
      empties: ['n1'],
    },
  },
);
