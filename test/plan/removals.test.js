import {
  AFFINITY,
  ago,
  ANTI_AFFINITY,
  attachLimit,
  attachment,
  avoids,
  ballast,
  container,
  crashing,
  failed,
  HOST,
  HOUR,
  LIFTED,
  mounts,
  namespace,
  node,
  nodes,
  onLabel,
  pending,
  pod,
  PREFERRED,
  prefers,
  REQUIRED,
  requires,
  RESTARTS,
  storage,
  STUCK,
  TAINTS,
  workload,
  ZONE,
} from '../support/objects.js';
import { each, testPlans } from '../support/planning.js';
import { times } from '../support/random.js';

const inInit = (status) => ({ status: { initContainerStatuses: [{ name: 'init', ...status }] } });
const lifetime = (args) => ({ PodLifeTime: args });

testPlans(
  'PodLifeTime',
  { plugins: lifetime({ maxPodLifeTimeSeconds: 600 }), top: LIFTED },
  {
    'takes pods strictly older than the limit': {
      given: [
        nodes(1),
        pod('over-0', 'n1', { age: 601 }),
        pod('equal-0', 'n1', { age: 600 }),
        pod('future-0', 'n1', { age: -900 }),
      ],
      goes: { 'over-0': 'n1' },
      says: 'is 10m1s old (over 10m)',
    },
    'touches only included namespaces and matching labels': {
      plugins: lifetime({
        maxPodLifeTimeSeconds: 60,
        namespaces: { include: ['apps'] },
        labelSelector: { matchLabels: { tier: 'web' } },
      }),
      given: [
        nodes(2),
        pod('in-0', 'n1', { labels: { tier: 'web' } }),
        pod('plain-0', 'n1'),
        pod('out-0', 'n1', { namespace: 'other', labels: { tier: 'web' } }),
      ],
      goes: ['in-0'],
    },
    'states reach init containers when asked': {
      plugins: lifetime({ states: ['ImagePullBackOff'], includingInitContainers: true }),
      given: [
        nodes(2),
        pod('pull-0', 'n1', pending('ImagePullBackOff')),
        pod('slow-0', 'n1', pending()),
        pod('setup-0', 'n2', {
          ...pending('PodInitializing'),
          ...inInit({ state: { waiting: { reason: 'ImagePullBackOff' } } }),
        }),
      ],
      goes: ['pull-0', 'setup-0'],
    },
    'and not otherwise': {
      plugins: lifetime({ states: ['ImagePullBackOff', 'Evicted'] }),
      given: [
        nodes(1),
        pod('setup-0', 'n1', inInit({ state: { waiting: { reason: 'ImagePullBackOff' } } })),
        pod('gone-0', 'n1', { phase: 'Failed', status: { reason: 'Evicted' } }),
      ],
      goes: ['gone-0'],
    },
    'ephemeral containers count for states, never for exit codes': {
      profiles: [
        lifetime({ exitCodes: [3], includingEphemeralContainers: true }),
        lifetime({ states: ['OOMKilled'], includingEphemeralContainers: true }),
      ],
      given: [
        nodes(1),
        ['Error', 'OOMKilled'].map((reason, i) =>
          pod(`debug-${i}`, 'n1', {
            status: { ephemeralContainerStatuses: [{ state: { terminated: { reason, exitCode: 3 } } }] },
          }),
        ),
        pod('three-0', 'n1', failed('Error', 3)),
      ],
      goes: ['debug-1', 'three-0'],
    },
    'a condition must have lasted': {
      plugins: lifetime({ conditions: [{ type: 'Ready', status: 'False', minTimeSinceLastTransitionSeconds: HOUR }] }),
      given: [
        nodes(1),
        pod('long-0', 'n1', crashing),
        pod('brief-0', 'n1', { ...crashing, age: 60 }),
        pod('fine-0', 'n1'),
      ],
      goes: ['long-0'],
    },
    'owner kinds can be included or excluded': {
      profiles: [
        lifetime({ states: ['Succeeded'], ownerKinds: { include: ['Job'] } }),
        lifetime({ states: ['Running'], ownerKinds: { exclude: ['Job'] } }),
      ],
      given: [
        nodes(1),
        workload('job', [['n1', { phase: 'Succeeded' }], 'n1'], { kind: 'Job' }),
        workload('web', [['n1', { phase: 'Succeeded' }], 'n1']),
      ],
      goes: ['job-0', 'web-1'],
    },
    'reaches a pod left Pending on a dead node, but no running one': {
      given: [
        nodes(1),
        node('dead', { down: HOUR }),
        workload('web', [
          ['dead', pending()],
          ['dead', { ready: false }],
        ]),
      ],
      goes: { 'web-0': 'n1' },
    },
    'runs on the one node that the nodeSelector picks': {
      top: { nodeSelector: 'pool=edge' },
      given: [node('edge', { labels: { pool: 'edge' } }), nodes(2), workload('web', ['edge', 'n1', 'n2'])],
      goes: ['web-0'],
    },
    'says why it took nothing': {
      given: [nodes(1), pod('new-0', 'n1', { age: 5 })],
      says: 'the closest, apps/new-0, is 5s old (9m55s short of 10m)',
    },
  },
);

testPlans(
  'RemoveFailedPods',
  { plugins: { RemoveFailedPods: null }, top: LIFTED },
  {
    'with no args takes failed pods from an hour old': {
      given: [
        nodes(1),
        workload(
          'job',
          [
            ['n1', { age: HOUR }],
            ['n1', { age: 10 }],
          ],
          { kind: 'Job', ...failed() },
        ),
        pod('bare', 'n1', { owner: false, ...failed() }),
        pod('done-0', 'n1', { phase: 'Succeeded' }),
        pod('web-0', 'n1'),
      ],
      goes: { 'job-0': '' },
      stays: { bare: 'no-owner' },
    },
    'needs the reason and the exit code, and no excluded owner': {
      plugins: {
        RemoveFailedPods: {
          minPodLifetimeSeconds: 0,
          reasons: ['OOMKilled'],
          exitCodes: [137],
          excludeOwnerKinds: ['Job'],
          includingInitContainers: true,
        },
      },
      given: [
        nodes(1),
        pod('job-0', 'n1', { kind: 'Job', ...failed('OOMKilled', 137) }),
        pod('web-0', 'n1', { age: 10, ...failed('OOMKilled', 137) }),
        pod('web-1', 'n1', { phase: 'Failed', ...inInit({ state: failed('OOMKilled', 137).state }) }),
        pod('web-2', 'n1', failed('Error', 137)),
        pod('web-3', 'n1', failed('OOMKilled', 1)),
      ],
      goes: ['web-0', 'web-1'],
    },
  },
);

const restarting = [
  nodes(1),
  pod('at-0', 'n1', { restarts: 10 }),
  pod('init-0', 'n1', { restarts: 9, ...inInit({ restartCount: 1 }) }),
  pod('loop-0', 'n1', crashing),
];

testPlans(
  RESTARTS,
  { plugins: { [RESTARTS]: { podRestartThreshold: 10 } }, top: LIFTED },
  {
    'takes pods at or over the threshold': { given: restarting, goes: ['at-0', 'loop-0'] },
    'adds init containers when asked': {
      plugins: { [RESTARTS]: { podRestartThreshold: 10, includingInitContainers: true } },
      given: restarting,
      goes: ['at-0', 'init-0', 'loop-0'],
    },
    'can insist on a state': {
      plugins: { [RESTARTS]: { podRestartThreshold: 10, states: ['CrashLoopBackOff'] } },
      given: restarting,
      goes: ['loop-0'],
    },
    'takes the worst first': {
      top: { maxNoOfPodsToEvictTotal: 1 },
      given: restarting,
      goes: ['loop-0'],
      stays: { 'at-0': 'total-limit' },
    },
  },
);

testPlans(
  TAINTS,
  { plugins: { [TAINTS]: {} }, top: LIFTED },
  {
    'an untolerated NoSchedule taint evicts, unlike an excluded, tolerated, soft or NoExecute one': {
      plugins: { [TAINTS]: { excludedTaints: ['team=blue'] } },
      given: [
        ['team=red', 'team=blue', 'busy:PreferNoSchedule', 'off:NoExecute'].map((text, i) =>
          node(`n${i}`, { taints: [text] }),
        ),
        node('free'),
        workload('web', ['n0', 'n1', 'n2', 'n3']),
        pod('red-0', 'n0', { spec: { tolerations: [{ key: 'team', value: 'red' }] } }),
      ],
      goes: { 'web-0': 'free' },
    },
    'ignoreWellKnownTaints leaves cordons and pressure alone': {
      plugins: { [TAINTS]: { ignoreWellKnownTaints: true } },
      given: [
        node('n1', { cordoned: true }),
        node('n2', { taints: ['node.kubernetes.io/disk-pressure'] }),
        node('n3', { taints: ['retiring'] }),
        node('free'),
        workload('web', ['n1', 'n2', 'n3']),
      ],
      goes: ['web-2'],
    },
    'a soft taint moves a pod that can escape it': {
      plugins: { [TAINTS]: { includePreferNoSchedule: true } },
      given: [
        node('n1', { taints: ['busy:PreferNoSchedule'], labels: { disk: 'ssd' } }),
        node('n2'),
        pod('free-0', 'n1'),
        pod('bound-0', 'n1', { spec: { nodeSelector: { disk: 'ssd' } } }),
      ],
      goes: { 'free-0': 'n2' },
      stays: { 'bound-0': 'no-gain' },
    },
    'an empty includedTaints includes nothing': {
      plugins: { [TAINTS]: { includedTaints: [] } },
      given: [node('n1', { cordoned: true }), node('n2'), pod('web-0', 'n1')],
    },
  },
);

const retiring = node('old', { cpu: 16, taints: ['retiring'] });
const nodeFit = (value, more) => ({ DefaultEvictor: { nodeFit: value, ...more } });
const withPort = { containers: [container({ ports: [{ containerPort: 80, hostPort: 80 }] })] };

testPlans(
  'the landing of a removal',
  { plugins: { [TAINTS]: { includedTaints: ['retiring'] } }, top: LIFTED },
  {
    'one free slot justifies one eviction, not ten': {
      plugins: nodeFit(true),
      given: [
        retiring,
        node('n1'),
        ballast('n1', 6.5),
        workload(
          'web',
          times(10, () => 'old'),
          { cpu: 1 },
        ),
      ],
      goes: { 'web-0': 'n1' },
      stays: each('no-fit', 'web', ...times(9, (i) => i + 1)),
      says: '0/2 nodes are available: 1 Insufficient cpu, 1 Insufficient memory, 1 node(s) were its own',
    },
    "zone-wide anti-affinity, a neighbour's anti-affinity and a host port each rule nodes out": {
      plugins: nodeFit(true),
      given: [
        retiring,
        nodes(2, { zone: 'b' }),
        workload('zonal', ['old', 'n1'], { spec: avoids('zonal', ZONE) }),
        pod('noisy-0', 'old'),
        workload('quiet', ['n1', 'n2'], { spec: avoids('noisy') }),
        workload('port', ['old', 'n1', 'n2'], { spec: withPort }),
        pod('free-0', 'old'),
      ],
      goes: ['free-0'],
      stays: { 'zonal-0': 'no-fit', 'noisy-0': 'no-fit', 'port-0': 'no-fit' },
    },
    'on a large cluster that is nearly full, the last free slots are still found': {
      given: [
        retiring,
        nodes(150),
        times(150, (i) => ballast(`n${i + 1}`, i % 70 === 69 ? 6 : 7)),
        workload('web', ['old', 'old', 'old'], { cpu: 2 }),
      ],
      goes: ['web-0', 'web-1'],
      stays: { 'web-2': 'no-fit' },
      says: '0/151 nodes are available: 1 node(s) had untolerated taint retiring:NoSchedule, 150 node(s) had too little room',
    },
    'by default a Ready pod needs a place and an unready one does not': {
      given: [retiring, workload('web', ['old', ['old', crashing]])],
      goes: { 'web-1': '' },
      stays: { 'web-0': 'no-fit' },
    },
    'nodeFit: false takes even an only replica with nowhere to go': {
      plugins: nodeFit(false),
      given: [retiring, node('n1', { taints: ['other'] }), pod('only-0', 'old'), pod('web-0', 'n1')],
      goes: { 'only-0': '' },
    },
    'by default its own node will do, once it is gone': {
      profiles: lifetime({ maxPodLifeTimeSeconds: 60 }),
      given: [nodes(1), pod('big-0', 'n1', { cpu: 7 })],
      goes: { 'big-0': 'n1' },
    },
    'but not if its replacement would meanwhile preempt other pods': {
      profiles: lifetime({ maxPodLifeTimeSeconds: 60 }),
      given: [
        nodes(3),
        ballast('n3', 7),
        pod('vip-0', 'n1', { cpu: 7, priority: 100 }),
        pod('polite-0', 'n2', { cpu: 7, priority: 100, spec: { preemptionPolicy: 'Never' } }),
      ],
      goes: { 'polite-0': 'n2' },
      stays: { 'vip-0': 'would-preempt' },
    },
    "nodeFit: true tries only the evictor's nodes": {
      plugins: nodeFit(true, { nodeSelector: 'pool=spare' }),
      given: [retiring, node('n1'), pod('web-0', 'old')],
      stays: { 'web-0': 'no-fit' },
    },
    'a node without Ready=True is no landing place': {
      given: [retiring, node('n1', { status: { conditions: [] } }), pod('web-0', 'old')],
      stays: { 'web-0': 'no-fit' },
      says: '1 node(s) were not Ready',
    },
    'a pod that is already waiting gets the room first': {
      given: [retiring, node('n1'), pod('waiting-0', undefined, { cpu: 5 }), pod('web-0', 'old', { cpu: 5 })],
      stays: { 'web-0': 'no-fit' },
    },
    'a pod past its grace period keeps its room, and one within it does not': {
      given: [
        retiring,
        nodes(2),
        pod('stuck-0', 'n1', { cpu: 7, terminating: HOUR }),
        pod('leaving-0', 'n2', { cpu: 7, terminating: -30 }),
        workload('web', ['old', 'old'], { cpu: 5 }),
      ],
      goes: { 'web-0': 'n2' },
      stays: { 'web-1': 'no-fit' },
    },
    'volumes limit it by affinity, zone label and attach count': {
      given: [
        retiring,
        [
          node('n1', { zone: 'b' }),
          node('n2', { zone: 'c' }),
          attachLimit('n2', 1),
          storage('left'),
          attachment('n2', 'pv-apps-left'),
        ],
        [
          storage('b', { reach: onLabel(ZONE, 'b') }),
          storage('a', { labels: { [ZONE]: 'a' } }),
          storage('c', { labels: { [ZONE]: 'a__c' } }),
        ],
        [storage('solo', { mode: 'ReadWriteOncePod' }), storage('dying', { metadata: { deletionTimestamp: ago(5) } })],
        ['a', 'b', 'c', 'solo', 'dying'].map((name) => pod(`${name}-0`, 'old', { spec: mounts(name) })),
      ],
      goes: { 'b-0': 'n1', 'solo-0': 'n1' },
      stays: { 'a-0': 'no-fit', 'c-0': 'no-fit', 'dying-0': 'no-fit' },
    },
    'with a constraint that is not modelled, only its own node is known to fit': {
      plugins: lifetime({ maxPodLifeTimeSeconds: 60 }),
      given: [retiring, nodes(2), workload('gpu', ['old', 'n1'], { spec: { resourceClaims: [{ name: 'gpu' }] } })],
      goes: { 'gpu-1': 'n1' },
      stays: { 'gpu-0': 'unpredictable' },
    },
    'a template that names a node sends the replacement back there': {
      given: [retiring, nodes(1), workload('pinned', ['old'], { template: { nodeName: 'old' } })],
      stays: { 'pinned-0': 'no-gain' },
    },
  },
);

const ssd = onLabel('disk', 'ssd');

testPlans(
  AFFINITY,
  { plugins: { [AFFINITY]: { nodeAffinityType: [REQUIRED, PREFERRED] } }, top: LIFTED },
  {
    'pods go when another node meets the affinity that their own does not': {
      given: [
        node('n1'),
        node('n2', { labels: { disk: 'ssd' } }),
        workload('must', ['n1', 'n2'], { spec: requires(ssd) }),
        workload('wish', ['n1'], { spec: prefers(ssd) }),
        workload('content', ['n2'], { spec: prefers(ssd) }),
        pod('selector-0', 'n1', { spec: { nodeSelector: { disk: 'ssd' } } }),
      ],
      goes: { 'must-0': 'n2', 'wish-0': 'n2' },
    },
    'required affinity needs a node that fits, whatever nodeFit says': {
      plugins: nodeFit(false),
      given: [nodes(2), pod('must-0', 'n1', { spec: requires(ssd), ...crashing })],
      stays: { 'must-0': 'no-fit' },
    },
    'only as many move as the preferred node has room for': {
      given: [
        nodes(2),
        node('spot', { cpu: 3, labels: { disk: 'ssd' } }),
        workload('web', ['n1', 'n1', 'n2'], { cpu: 2, spec: prefers(ssd) }),
      ],
      goes: { 'web-0': 'spot' },
      stays: each('no-gain', 'web', 1, 2),
    },
    'a cordoned favourite is no reason to move': {
      given: [
        nodes(2),
        node('spot', { cordoned: true, labels: { disk: 'ssd' } }),
        pod('web-0', 'n1', { spec: prefers(ssd) }),
      ],
    },
  },
);

testPlans(
  ANTI_AFFINITY,
  { plugins: { [ANTI_AFFINITY]: {} }, top: LIFTED },
  {
    'of two pods that repel each other, the less important goes': {
      given: [
        nodes(3),
        workload('web', [['n1', { priority: 9 }], 'n2'], { spec: avoids('web', ZONE) }),
        node('far', { zone: 'b' }),
      ],
      goes: { 'web-1': 'far' },
    },
    'a rule for another namespace ignores a local match and sees a remote one, even of the same name': {
      given: [
        nodes(3),
        namespace('batch', { team: 'batch' }),
        workload('api', ['n1', 'n2'], {
          spec: avoids('noisy', HOST, { namespaceSelector: { matchLabels: { team: 'batch' } } }),
        }),
        [pod('noisy-0', 'n1'), pod('noisy-0', 'n2', { namespace: 'batch' })],
        [
          pod('db-0', 'n3', { spec: avoids('db', HOST, { namespaces: ['batch'] }) }),
          pod('db-0', 'n3', { namespace: 'batch' }),
        ],
      ],
      goes: ['api-1', 'db-0'],
    },
    'a rival that is shutting down is no conflict': {
      given: [nodes(2), workload('web', ['n1', ['n1', { terminating: -30 }]], { spec: avoids('web') })],
    },
    'nor is one on a node without the topology label': {
      given: [nodes(2), workload('web', ['n1', 'n1'], { spec: avoids('web', 'rack') })],
    },
    'matchLabelKeys limits a rule to one revision': {
      given: [
        nodes(2),
        workload(
          'web',
          [
            ['n1', { labels: { rev: '1' } }],
            ['n1', { labels: { rev: '2' } }],
          ],
          { spec: avoids('web', HOST, { matchLabelKeys: ['rev'] }) },
        ),
      ],
    },
  },
);

const overdue = { terminating: 300, ready: false };
const stateful = [
  storage('data'),
  storage('shared', { mode: 'ReadWriteMany' }),
  pod('db-0', 'dead', { ...overdue, kind: 'StatefulSet' }),
  pod('disk-0', 'dead', { ...overdue, spec: mounts('data') }),
  pod('nfs-0', 'dead', { ...overdue, spec: mounts('shared') }),
];

testPlans(
  STUCK,
  { plugins: { [STUCK]: {} }, top: LIFTED },
  {
    'takes pods past their grace period on a node that has long been down': {
      given: [
        nodes(2),
        node('dead', { down: 600 }),
        node('fresh', { down: 599 }),
        workload('web', [
          ['dead', overdue],
          ['dead', { terminating: -30 }],
          'dead',
          ['fresh', overdue],
          ['n1', overdue],
        ]),
      ],
      goes: ['web-0'],
    },
    'holds pods that may still be writing': {
      given: [nodes(2), node('dead', { down: HOUR }), stateful],
      goes: ['nfs-0'],
      stays: { 'db-0': 'may-be-writing', 'disk-0': 'may-be-writing' },
    },
    'unless the node is out of service': {
      given: [
        nodes(2),
        node('dead', { down: HOUR, taints: ['node.kubernetes.io/out-of-service:NoExecute'] }),
        stateful,
      ],
      goes: ['db-0', 'disk-0', 'nfs-0'],
    },
    'or the policy names them as safe': {
      plugins: { [STUCK]: { safeToForceDelete: { matchLabels: { app: 'db' } } } },
      given: [nodes(2), node('dead', { down: HOUR }), stateful],
      goes: ['db-0', 'nfs-0'],
      stays: { 'disk-0': 'may-be-writing' },
    },
    'suspects the network when most nodes are down': {
      given: [node('up'), nodes(2, { down: HOUR }), pod('web-0', 'n1', overdue)],
      stays: { 'web-0': 'suspect-network' },
    },
    'keeps to the limits, and leaves a pod that only a finalizer holds': {
      top: { maxNoOfPodsToEvictPerNode: 1 },
      given: [
        nodes(1),
        node('dead', { down: HOUR }),
        pod('done-0', 'dead', {
          ...overdue,
          metadata: { finalizers: ['example.com/x'], deletionGracePeriodSeconds: 0 },
        }),
        workload('web', ['dead', 'dead'], overdue),
      ],
      goes: ['web-0'],
      stays: { 'done-0': 'finalizer', 'web-1': 'node-limit' },
    },
  },
);
