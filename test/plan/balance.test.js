// Moves on clusters as they are found: with pools, control planes, rollouts and zones that come back.
import * as k8s from '../support/objects.js';
import { deployment, each, testPlans } from '../support/planning.js';
import { times } from '../support/random.js';

const {
  ballast,
  hard,
  HOST,
  LIFTED,
  node,
  nodes,
  on,
  onLabel,
  pod,
  ratherAvoids,
  SPREAD,
  spreads,
  workload,
  ZONE,
  zones,
} = k8s;
const low = (args) => ({ LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 }, ...args } });
const deviation = (points) =>
  low({ useDeviationThresholds: true, thresholds: { cpu: points }, targetThresholds: { cpu: points } });
const CONTROL_PLANE = { taints: ['node-role.kubernetes.io/control-plane'] };
const anywhere = { tolerations: [{ operator: 'Exists' }] };
const workers = [nodes(2), ballast('n2', 3), deployment('web', [on('n1', 5)], { cpu: 1 })];

testPlans(
  'a node that a pod cannot use',
  { plugins: low() },
  {
    'does not start LowNodeUtilization': { given: [workers, node('master', CONTROL_PLANE)] },
    'even if DaemonSet and static pods run there': {
      given: [
        [workers, node('master', CONTROL_PLANE)],
        workload('agent', ['n1', 'n2', 'master'], { kind: 'DaemonSet', spec: anywhere }),
        pod('etcd', 'master', { kind: 'Node', annotations: { 'kubernetes.io/config.mirror': 'x' }, spec: anywhere }),
      ],
    },
    'or if a pod that is never evicted could use it': {
      given: [workers, node('master', CONTROL_PLANE), workload('dns', ['n1', 'n2'], { priority: 2e9, spec: anywhere })],
      stays: { 'dns-0': 'system-critical' },
    },
    'or if only pods of another pool can': {
      given: [
        nodes(2, { labels: { pool: 'web' } }),
        [
          node('gpu', { labels: { pool: 'gpu' } }),
          deployment('train', [on('gpu', 2)], { spec: { nodeSelector: { pool: 'gpu' } } }),
        ],
        [ballast('n2', 3), deployment('web', [on('n1', 5)], { cpu: 1, spec: { nodeSelector: { pool: 'web' } } })],
      ],
    },
    'or if it is idle because it is for other processors': {
      given: [
        [nodes(2, { labels: { arch: 'amd64' } }), node('arm', { labels: { arch: 'arm64' } }), ballast('n2', 3)],
        deployment('web', [on('n1', 5)], { cpu: 1, spec: k8s.requires(onLabel('arch', 'amd64')) }),
      ],
    },
    'or if it is in a zone that the volume does not reach': {
      given: [
        [
          zones('a', 'a', 'b'),
          ballast('n1', 3),
          ballast('n2', 3),
          k8s.storage('data', { mode: 'ReadWriteMany', reach: onLabel(ZONE, 'a') }),
        ],
        deployment('web', [on('n1', 2)], { cpu: 1, spec: k8s.mounts('data') }),
      ],
    },
    'does not count towards numberOfNodes': {
      plugins: low({ numberOfNodes: 1 }),
      given: [nodes(2), node('master', CONTROL_PLANE), deployment('web', [on('n1', 5)], { cpu: 1 })],
    },
    'does not drag down the mean of deviation thresholds': {
      plugins: deviation(10),
      given: [
        [nodes(2), times(4, (i) => node(`master${i}`, CONTROL_PLANE))],
        [ballast('n1', 4), ballast('n2', 2), deployment('web', [on('n1', 2)], { cpu: 1 })],
      ],
      goes: { 'web-0': 'n2' },
      stays: { 'web-1': 'workload-availability' },
    },
    'even if a few pods tolerate its taint': {
      plugins: deviation(10),
      given: [
        [nodes(2), times(4, (i) => node(`master${i}`, CONTROL_PLANE))],
        [ballast('n1', 4), ballast('n2', 2), deployment('web', [on('n1', 2)], { cpu: 1 })],
        deployment('operator', [['master0', 'master1']], { spec: anywhere }),
      ],
      goes: { 'web-0': 'n2' },
      stays: { 'web-1': 'workload-availability' },
    },
    'nor push it up': {
      plugins: deviation(10),
      given: [
        times(4, (i) => [node(`gpu${i}`, { taints: ['gpu'] }), ballast(`gpu${i}`, 8)]),
        [nodes(2), deployment('web', [on('n1', 4)], { cpu: 1 })],
      ],
      goes: { 'web-0': 'n2' },
      stays: each('workload-availability', 'web', 1, 2, 3),
    },
    "does not lower RemoveDuplicates' even share": {
      profiles: { RemoveDuplicates: {} },
      given: [
        nodes(2, { labels: { disk: 'ssd' } }),
        [node('master', CONTROL_PLANE), node('shut', { cordoned: true, labels: { disk: 'ssd' } }), node('hdd')],
        deployment('web', [[...on('n1', 3), ...on('n2', 3)]], { spec: { nodeSelector: { disk: 'ssd' } } }),
      ],
    },
  },
);

const SPOT = { labels: { capacity: 'spot' } };

testPlans(
  'RemoveDuplicates',
  { plugins: { RemoveDuplicates: {} } },
  {
    'thins stacks at the even share while more than two nodes with room hold no replica': {
      top: LIFTED,
      given: [nodes(6), deployment('web', [[...on('n1', 2), ...on('n2', 2), ...on('n3', 3)]])],
      goes: ['web-4'],
    },
    'takes from a stack at the share, but not from one that the scheduler has only just made': {
      top: LIFTED,
      given: [
        nodes(7),
        deployment('web', [
          ['n1', ['n1', { age: 60 }], 'n2', ['n2', { age: 60 }], ...on('n3', 2), 'n4', ['n4', { age: 60 }]],
        ]),
      ],
      goes: ['web-4'],
    },
    'counts each revision of a rollout by itself': {
      given: [nodes(2), deployment('web', [['n1'], ['n1']])],
    },
    'lets pods return to the spot nodes that they prefer, though they will share them': {
      top: LIFTED,
      outages: ['work-3'],
      plugins: { [k8s.AFFINITY]: { nodeAffinityType: [k8s.PREFERRED] } },
      given: [
        [nodes(4), times(4, (i) => ballast(`n${i + 1}`, 5)), node('spot1', SPOT), node('spot2', SPOT)],
        deployment('work', [['n1', 'n2', 'n3', 'n4']], { cpu: 0.5, spec: k8s.prefers(onLabel('capacity', 'spot')) }),
      ],
      goes: ['work-0', 'work-1', 'work-2', 'work-3'],
    },
    'does not object to packing, since a scheduler that packs would not take the pod back': {
      plugins: { HighNodeUtilization: { thresholds: { cpu: 30 } } },
      given: [nodes(2), ballast('n2', 5), workload('web', ['n1', 'n2'], { kind: 'Pool' })],
      goes: { 'web-0': 'n2' },
    },
    'but does to steered packing, which it would undo once the taint is gone': {
      top: { execution: { steer: true } },
      plugins: { HighNodeUtilization: { thresholds: { cpu: 30 } } },
      given: [nodes(2), ballast('n2', 5), deployment('web', [['n1', 'n2']])],
      stays: { 'web-0': 'other-strategy' },
    },
    'and to a surge, where only the old pod keeps the replacement off its node': {
      top: { execution: { steer: true, surge: true } },
      plugins: { HighNodeUtilization: { thresholds: { cpu: 30 } } },
      given: [
        [node('n1', { cpu: 4, labels: { 'karpenter.sh/nodepool': 'main' } }), node('n2', { cpu: 16 })],
        [ballast('n1', 0.1, { owner: 'agent', kind: 'DaemonSet' }), ballast('n2', 0.1)],
        [deployment('web', [['n1', 'n2']], { cpu: 1 }), k8s.budget('web', 0, { healthy: 2 })],
      ],
      stays: { 'web-0': 'other-strategy', 'web-1': 'node-not-emptied' },
    },
  },
);

const fullZone = (constraint) => [
  zones('a', 'b'),
  ballast('n2', 8),
  deployment('web', [on('n1', 3)], { spec: spreads(constraint) }),
];
const unchecked = (nodeFit, topologyBalanceNodeFit) => ({
  DefaultEvictor: { nodeFit },
  [SPREAD]: { topologyBalanceNodeFit, constraints: ['DoNotSchedule', 'ScheduleAnyway'] },
});
const byRevision = spreads(hard('web', ZONE, { matchLabelKeys: ['pod-template-hash'] }));

testPlans(
  'topology spread',
  { plugins: { [SPREAD]: {} } },
  {
    'with both fit checks off, one pod is left Pending to ask an autoscaler for a node': {
      plugins: unchecked(false, false),
      given: fullZone(hard('web')),
      goes: { 'web-0': '' },
      premises: { 'web-0': { needsPlace: false } },
    },
    'but not a pod whose volume could never follow it there': {
      top: LIFTED,
      plugins: unchecked(false, false),
      given: [
        zones('a', 'b'),
        k8s.storage('data', { mode: 'ReadWriteMany', reach: k8s.onLabel(k8s.ZONE, 'a') }),
        deployment('web', [on('n1', 3)], { spec: { ...spreads(hard('web')), ...k8s.mounts('data') } }),
      ],
      stays: each('no-fit', 'web', 0, 1, 2),
      says: 'has a volume that can be attached in no domain that would lower the skew',
    },
    'nor one that must stay near a pod in the crowded zone': {
      top: LIFTED,
      plugins: unchecked(false, false),
      given: [
        zones('a', 'b'),
        deployment('db', [['n1']]),
        deployment('web', [on('n1', 3)], {
          spec: {
            ...spreads(hard('web')),
            affinity: { podAffinity: { [k8s.REQUIRED]: [k8s.podTerm('db', k8s.ZONE)] } },
          },
        }),
      ],
      stays: each('no-fit', 'web', 0, 1, 2),
    },
    'a pod that only its own replica keeps off the one node there does ask for another': {
      top: LIFTED,
      plugins: unchecked(false, false),
      given: [
        zones('a', 'a', 'a', 'b'),
        deployment('web', [['n1', 'n2', 'n3', 'n4']], {
          spec: {
            ...spreads(hard('web')),
            affinity: { podAntiAffinity: { [k8s.REQUIRED]: [k8s.podTerm('web', k8s.HOST)] } },
          },
        }),
      ],
      goes: { 'web-0': '' },
    },
    'a pod whose volume reaches the emptier zone moves': {
      given: [
        zones('a', 'b'),
        k8s.storage('data', { mode: 'ReadWriteMany', reach: k8s.onLabel(k8s.ZONE, 'a', 'b') }),
        deployment('web', [on('n1', 3)], { spec: { ...spreads(hard('web')), ...k8s.mounts('data') } }),
      ],
      goes: { 'web-0': 'n2' },
    },
    'nodeFit: false alone is not enough': {
      plugins: unchecked(false, undefined),
      given: fullZone(hard('web')),
      stays: each('no-fit', 'web', 0, 1, 2),
    },
    'nor is topologyBalanceNodeFit: false': {
      plugins: unchecked(undefined, false),
      given: fullZone(hard('web')),
      stays: each('no-fit', 'web', 0, 1, 2),
    },
    'and a soft spread would only come back': {
      plugins: unchecked(false, false),
      given: fullZone(k8s.soft('web')),
      stays: each('no-gain', 'web', 0, 1, 2),
    },
    'no more pods are left Pending than the skew needs': {
      top: LIFTED,
      plugins: unchecked(false, false),
      given: [zones('a', 'b'), ballast('n2', 8), deployment('web', [on('n1', 6)], { spec: spreads(hard('web')) })],
      goes: ['web-0', 'web-1', 'web-2'],
    },
    'and none while an earlier one still waits for the node': {
      top: LIFTED,
      plugins: unchecked(false, false),
      given: [
        zones('a', 'b'),
        ballast('n2', 8),
        deployment('web', [[...on('n1', 2), undefined]], { spec: spreads(hard('web')) }),
      ],
    },
    'a rollout whose revisions are each even stays, though the total is skewed': {
      given: [
        zones('a', 'b'),
        deployment(
          'web',
          [
            ['n1', 'n1', 'n2'],
            ['n1', 'n1', 'n2'],
          ],
          { spec: byRevision },
        ),
      ],
    },
    'a revision that is skewed is spread, though the total is even': {
      given: [
        zones('a', 'b'),
        deployment(
          'web',
          [
            ['n1', 'n1', 'n1'],
            ['n2', 'n2', 'n2'],
          ],
          { spec: byRevision },
        ),
      ],
      goes: ['web-0'],
      stays: each('workload-availability', 'web', 3, 4, 5),
    },
    "of an operator's primary and replica on one node, the replica moves": {
      given: [
        nodes(3),
        workload('db', [['n1', { labels: { role: 'primary' } }], 'n1', 'n2'], {
          kind: 'Cluster',
          labels: { role: 'replica' },
          spec: spreads(hard('db', HOST)),
        }),
        k8s.budget('primary', 0, { healthy: 1, spec: { selector: { matchLabels: { role: 'primary' } } } }),
      ],
      goes: { 'db-1': 'n3' },
      stays: { 'db-0': 'disruption-budget' },
    },
    'a zone of two nodes that comes back gets just its share': {
      top: LIFTED,
      given: [
        zones('a', 'a', 'b', 'b', 'c', 'c'),
        deployment('web', [['n1', 'n2', 'n3', 'n4'].flatMap((name) => on(name, 3))], {
          spec: spreads(hard('web'), hard('web', HOST)),
        }),
      ],
      goes: ['web-0', 'web-3', 'web-6', 'web-10'],
    },
  },
);

const preferring = { [k8s.ANTI_AFFINITY]: { includePreferred: true } };
const ingress = (places) => deployment('ingress', [places], { spec: ratherAvoids('ingress', ZONE) });

testPlans(
  'preferred anti-affinity',
  { plugins: preferring },
  {
    'one of two replicas moves to a zone that is back': {
      given: [zones('a', 'a', 'b'), ingress(['n1', 'n2'])],
      goes: { 'ingress-0': 'n3' },
    },
    'only if the policy asks': {
      plugins: { [k8s.ANTI_AFFINITY]: {} },
      given: [zones('a', 'a', 'b'), ingress(['n1', 'n2'])],
    },
    'three replicas in two zones are as far apart as they can be': {
      given: [zones('a', 'a', 'b'), ingress(['n1', 'n2', 'n3'])],
    },
    'a zone with no room is no better place': {
      given: [zones('a', 'a', 'b'), ballast('n3', 8), ingress(['n1', 'n2'])],
      stays: each('no-gain', 'ingress', 0, 1),
    },
    'one of three in a zone goes to each of the others': {
      top: LIFTED,
      given: [zones('a', 'b', 'c'), ingress(on('n1', 3))],
      goes: ['ingress-0', 'ingress-1'],
    },
    'it is a move, so an only replica stays beside the pod that it avoids': {
      given: [nodes(2), deployment('quiet', [['n1']], { spec: ratherAvoids('noisy') }), pod('noisy-0', 'n1')],
      stays: { 'quiet-0': 'outage' },
    },
  },
);

testPlans(
  'two profiles',
  { top: LIFTED },
  {
    'that would each move one replica move one together': {
      profiles: [low({ targetThresholds: { cpu: 60 } }), deviation(10)],
      given: [nodes(2), deployment('web', [on('n1', 2)], { cpu: 3 })],
      goes: { 'web-0': 'n2' },
    },
    'in either order': {
      profiles: [deviation(10), low({ targetThresholds: { cpu: 60 } })],
      given: [nodes(2), deployment('web', [on('n1', 2)], { cpu: 3 })],
      goes: { 'web-0': 'n2' },
    },
  },
);
