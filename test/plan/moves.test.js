import { scoringBy } from '../support/control-plane.js';
import {
  AFFINITY,
  ballast,
  budget,
  container,
  DAY,
  hard,
  HOST,
  HOUR,
  LIFTED,
  mounts,
  node,
  nodes,
  on,
  onLabel,
  pod,
  podTerm,
  PREFERRED,
  prefers,
  scratch,
  shy,
  soft,
  SPREAD,
  spreads,
  storage,
  usageOf,
  workload,
  ZONE,
  zones,
} from '../support/objects.js';
import { each, parseScheduler, testPlans } from '../support/planning.js';

const low = (more) => ({ LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 }, ...more } });
const GPU = 'example.com/gpu';

testPlans(
  'LowNodeUtilization',
  { plugins: low(), top: LIFTED },
  {
    'sheds the lowest priority outside excluded namespaces until the node is under its target': {
      plugins: low({ evictableNamespaces: { exclude: ['infra'] } }),
      given: [
        nodes(3),
        workload('kept', on('n1', 2), { cpu: 1, namespace: 'infra' }),
        workload('minor', on('n1', 2), { cpu: 1, priority: 10 }),
        workload('major', on('n1', 2), { cpu: 1, priority: 100 }),
      ],
      goes: ['minor-0', 'minor-1'],
    },
    'a node exactly at its target is not over it': {
      given: [nodes(2, { cpu: 100 }), workload('web', on('n1', 5), { cpu: 11 })],
      says: 'no node is over targetThresholds: the closest, n1, is at 55% cpu, 0 points below 55%',
    },
    'says which threshold blocked it, and by how much': {
      plugins: low({ thresholds: { cpu: 20, memory: 20 }, targetThresholds: { cpu: 55, memory: 55 } }),
      given: [nodes(2), workload('web', on('n1', 6), { cpu: 1 }), ballast('n2', 1, { memory: '8Gi' })],
      says: 'no node is under all of thresholds: the closest, n2, is at 25% memory, 5 points above 20%',
    },
    'never takes a pod that frees nothing': {
      given: [
        nodes(2),
        ballast('n1', 3),
        workload('large', ['n1'], { cpu: 2 }),
        workload('idle', on('n1', 5), { cpu: 0 }),
      ],
      goes: { 'large-0': 'n2' },
    },
    'takes one pod that is enough before several, and the smallest that is': {
      given: [
        nodes(2),
        workload('big', on('n1', 1), { cpu: 3, replicas: 2 }),
        workload('mid', on('n1', 1), { cpu: 2, replicas: 2 }),
        workload('small', on('n1', 4), { cpu: 0.25 }),
      ],
      goes: ['mid-0'],
    },
    'spares small pods that a needed large one makes pointless': {
      given: [
        nodes(2),
        workload('big', on('n1', 2), { cpu: 3, priority: 5 }),
        workload('small', on('n1', 2), { cpu: 0.1 }),
      ],
      goes: ['big-0'],
    },
    'reluctant pods and only replicas come last, whatever their priority': {
      given: [
        nodes(2),
        workload('shy', on('n1', 2), { cpu: 1, ...shy }),
        workload('only', ['n1'], { cpu: 1 }),
        workload('web', on('n1', 2), { cpu: 1, priority: 100 }),
      ],
      goes: ['web-0'],
    },
    'takes the next pod when a budget is spent': {
      given: [
        nodes(2),
        workload('batch', on('n1', 2), { cpu: 1 }),
        budget('batch', 0),
        workload('web', on('n1', 3), { cpu: 1, priority: 10 }),
      ],
      goes: ['web-0'],
      stays: each('disruption-budget', 'batch', 0, 1),
    },
    'relieves the node that is furthest over first': {
      top: { maxNoOfPodsToEvictTotal: 1 },
      given: [
        nodes(3),
        ballast('n1', 3.8, { memory: '20Gi' }),
        ballast('n2', 6.6, { memory: '1Gi' }),
        pod('warm-0', 'n1', { cpu: 1 }),
        pod('hot-0', 'n2', { cpu: 1 }),
      ],
      goes: ['hot-0'],
      stays: { 'warm-0': 'total-limit' },
    },
    'leaves a running Job alone, unless it is annotated': {
      given: [
        nodes(2),
        ballast('n1', 3),
        workload('job', ['n1', ['n1', { annotations: { 'descheduler.alpha.kubernetes.io/evict': 'true' } }]], {
          kind: 'Job',
          cpu: 0.5,
        }),
        workload('pair', on('n1', 2), { cpu: 0.7, priority: 100 }),
      ],
      goes: ['job-1', 'pair-0'],
      stays: { 'job-0': 'running-job' },
    },
    'keeps a pod that would push any node over the target': {
      given: [nodes(3), ballast('n1', 1.5), ballast('n2', 0.8), ballast('n3', 0.8), pod('big-0', 'n1', { cpu: 6 })],
      stays: { 'big-0': 'no-gain' },
      says: 'would be over the target of 55% cpu',
    },
    'does not want a pod whose volume is only on the hot node': {
      given: [
        nodes(2),
        ballast('n1', 4),
        storage('data', { reach: onLabel(HOST, 'n1') }),
        workload('db', ['n1'], { kind: 'StatefulSet', cpu: 1, spec: mounts('data') }),
      ],
    },
    'keeps a pod that scoring would send straight back': {
      given: [
        nodes(3),
        ballast('n1', 4),
        workload('db', ['n1', 'n2', 'n3'], {
          kind: 'StatefulSet',
          cpu: 1,
          spec: { affinity: { podAntiAffinity: { [PREFERRED]: [{ weight: 100, podAffinityTerm: podTerm('db') }] } } },
        }),
      ],
      stays: { 'db-0': 'no-gain' },
      says: 'might land on its own node again',
    },
    'keeps pods whose landing cannot be predicted': {
      given: [
        nodes(2),
        ballast('n1', 4),
        pod('device-0', 'n1', { cpu: 1, spec: { resourceClaims: [{ name: 'gpu' }] } }),
        pod('foreign-0', 'n1', { cpu: 1, spec: { schedulerName: 'volcano' } }),
      ],
      stays: { 'device-0': 'unpredictable', 'foreign-0': 'no-gain' },
    },
    'moves nothing if the scheduler is known to pack': {
      options: { schedulerProfiles: parseScheduler(scoringBy('MostAllocated')) },
      given: [nodes(2), ballast('n1', 4), pod('web-0', 'n1', { cpu: 1 })],
      stays: { 'web-0': 'no-gain' },
    },
    'does not count what an earlier strategy took, nor what is terminating': {
      plugins: { PodLifeTime: { maxPodLifeTimeSeconds: DAY } },
      given: [
        nodes(3),
        workload('web', on('n1', 4), { cpu: 1 }),
        pod('old-0', 'n1', { cpu: 1, age: 2 * DAY }),
        pod('going-0', 'n1', { cpu: 2, terminating: -30 }),
      ],
      goes: ['old-0'],
    },
    'works on an extended resource': {
      plugins: low({ thresholds: { [GPU]: 20 }, targetThresholds: { [GPU]: 55 } }),
      given: [
        nodes(3, { cpu: 16, room: { [GPU]: '8' } }),
        workload('train', on('n1', 6), { cpu: 1, requests: { [GPU]: '1' } }),
      ],
      goes: ['train-0', 'train-1'],
    },
    'does nothing about a resource that no node has': {
      plugins: low({ thresholds: { cpu: 20, [GPU]: 20 }, targetThresholds: { cpu: 55, [GPU]: 55 } }),
      given: [nodes(2), workload('web', on('n1', 6), { cpu: 1 })],
      says: `has a threshold on ${GPU}, which no node has`,
    },
    'adds sidecars to the main container': {
      given: [
        nodes(3),
        workload('web', on('n1', 6), {
          cpu: 0.5,
          spec: { initContainers: [container({ name: 'proxy', cpu: 0.5, restartPolicy: 'Always' })] },
        }),
      ],
      goes: ['web-0', 'web-1'],
    },
    'stops at its own limit for a node': {
      plugins: low({ evictionLimits: { node: 1 }, numberOfNodes: 1 }),
      given: [nodes(3), workload('web', on('n1', 7), { cpu: 1 })],
      goes: ['web-0'],
      stays: each('node-limit', 'web', 1, 2),
    },
    'needs more than numberOfNodes underused nodes that are not cordoned': {
      plugins: low({ numberOfNodes: 1 }),
      given: [nodes(2), node('shut', { cordoned: true }), workload('web', on('n1', 7), { cpu: 1 })],
      says: 'only 1 of the nodes are underused',
    },
    'deviation thresholds are measured from the mean': {
      plugins: low({ useDeviationThresholds: true, thresholds: { cpu: 10 }, targetThresholds: { cpu: 15 } }),
      given: [nodes(2), workload('web', on('n1', 4), { cpu: 1 })],
      goes: ['web-0'],
      says: '10 points above 40%',
    },
  },
);

const prometheus = (more) => ({
  top: { metricsProviders: [{ source: 'Prometheus', prometheus: { url: 'https://prometheus.invalid' } }] },
  plugins: low({
    thresholds: { MetricResource: 29 },
    targetThresholds: { MetricResource: 70 },
    metricsUtilization: { source: 'Prometheus', prometheus: { query: 'q' } },
    ...more,
  }),
  listing: { samples: new Map([['q', new Map(Object.entries({ n1: 0.9, n2: 0.29 }))]]) },
  given: [nodes(2), ballast('n1', 3), workload('web', on('n1', 4), { cpu: 0.5 })],
});

testPlans(
  'LowNodeUtilization on real usage',
  { top: LIFTED },
  {
    'takes the pod that really uses the node, and leaves out what has no sample': {
      top: { metricsProviders: [{ source: 'KubernetesMetrics' }] },
      plugins: low({ metricsUtilization: { source: 'KubernetesMetrics' } }),
      given: [
        [nodes(3), ballast('n3', 7), usageOf('Node', 'n1', 6), usageOf('Node', 'n2', 0.5)],
        workload('web', ['n1', 'n1', ['n1', { cpu: 1.7 }]]),
        [usageOf('Pod', 'web-0', 0.1), usageOf('Pod', 'web-1', 3)],
      ],
      goes: { 'web-1': 'n2' },
      stays: { 'web-2': 'unpredictable' },
      says: 'leaves out the nodes with no usage sample: n3',
    },
    'with Prometheus, one pod leaves a node': { ...prometheus(), goes: { 'web-0': 'n2' } },
    'or as many as evictionLimits allows': { ...prometheus({ evictionLimits: { node: 2 } }), goes: ['web-0', 'web-1'] },
  },
);

const high = (more) => ({ HighNodeUtilization: { thresholds: { cpu: 30 }, ...more } });

testPlans(
  'HighNodeUtilization',
  { plugins: high(), top: LIFTED },
  {
    'empties an underused node of all but its DaemonSet pods': {
      given: [
        nodes(2),
        ballast('n2', 5),
        pod('a-0', 'n1', { cpu: 1 }),
        pod('b-0', 'n1', { cpu: 1 }),
        pod('agent-0', 'n1', { kind: 'DaemonSet' }),
      ],
      goes: { 'a-0': 'n2', 'b-0': 'n2' },
    },
    'leaves a node that one pod would keep in use': {
      given: [nodes(2), ballast('n2', 5), pod('a-0', 'n1'), pod('tmp-0', 'n1', { spec: scratch })],
      stays: { 'a-0': 'node-not-emptied', 'tmp-0': 'local-storage' },
    },
    'so does a budget that allows nothing, or an excluded namespace': {
      plugins: high({ evictableNamespaces: { exclude: ['infra'] } }),
      given: [
        nodes(3),
        ballast('n3', 5),
        pod('a-0', 'n1'),
        pod('b-0', 'n1'),
        budget('b', 0),
        pod('c-0', 'n2'),
        pod('d-0', 'n2', { namespace: 'infra' }),
      ],
      stays: { 'a-0': 'node-not-emptied', 'b-0': 'disruption-budget', 'c-0': 'node-not-emptied' },
    },
    'availability spreads the emptying over several runs': {
      top: { maxUnavailablePerWorkload: 1 },
      given: [nodes(2), ballast('n2', 6), workload('web', on('n1', 2), { cpu: 0.2 })],
      goes: { 'web-0': 'n2' },
      stays: { 'web-1': 'workload-availability' },
    },
    'scraps of room on several nodes are no place for one pod': {
      plugins: high({ thresholds: { memory: 90 } }),
      given: [nodes(4), ['n2', 'n3', 'n4'].map((name) => ballast(name, 7.6)), pod('dns-0', 'n1', { cpu: 1 })],
      stays: { 'dns-0': 'no-gain' },
    },
    'when every node is underused, some are emptied into the others': {
      given: [nodes(3), pod('a-0', 'n1', { cpu: 0.5 }), pod('b-0', 'n2', { cpu: 1 }), pod('c-0', 'n3', { cpu: 2 })],
      goes: { 'a-0': 'n3', 'b-0': 'n3' },
    },
    'a node that lacks the measured resource is not underused': {
      plugins: high({ thresholds: { [GPU]: 40 } }),
      given: [
        node('n1'),
        node('n2', { room: { [GPU]: '4' } }),
        pod('plain-0', 'n1'),
        workload('train', on('n2', 3), { cpu: 1, requests: { [GPU]: '1' } }),
      ],
      says: 'no node is under all of thresholds',
    },
    'OnlyThresholdingResources moves just the pods that use the resource': {
      plugins: high({ thresholds: { [GPU]: 40 }, evictionModes: ['OnlyThresholdingResources'] }),
      given: [
        nodes(2, { room: { [GPU]: '4' } }),
        pod('plain-0', 'n1'),
        pod('one-0', 'n1', { requests: { [GPU]: '1' } }),
        pod('two-0', 'n2', { cpu: 4, requests: { [GPU]: '2' } }),
      ],
      goes: { 'one-0': 'n2' },
    },
    'moves nothing if the scheduler is known to spread': {
      options: { schedulerProfiles: parseScheduler(scoringBy('LeastAllocated')) },
      given: [nodes(2), ballast('n2', 5), pod('a-0', 'n1')],
      stays: { 'a-0': 'no-gain' },
    },
  },
);

testPlans(
  'RemoveDuplicates',
  { plugins: { RemoveDuplicates: { excludeOwnerKinds: ['Job'] } }, top: LIFTED },
  {
    'replicas placed 4, 1, 0 lose two; tainted nodes are no targets and excluded Jobs stay': {
      given: [
        nodes(3),
        node('master', { taints: ['control-plane'] }),
        workload('web', [...on('n1', 4), 'n2'], { cpu: 1 }),
        workload('job', on('n1', 3), { kind: 'Job' }),
      ],
      goes: ['web-0', 'web-1'],
    },
    'an even workload stays, though a third node is full and some replicas are protected': {
      plugins: { DefaultEvictor: { minPodAge: '24h' } },
      given: [
        nodes(3),
        ballast('n3', 7.9),
        workload('web', [...on('n1', 3), ...on('n2', 3)], { cpu: 0.5, age: 3 * DAY }),
        workload('api', ['n1', 'n1', ['n2', { age: HOUR }], ['n2', { age: HOUR }]], { cpu: 0.5, age: 3 * DAY }),
      ],
    },
    'of two twins, the one that did not ask to be spared moves': {
      given: [nodes(2), ballast('n1', 4), workload('a', [['n1', shy], 'n1']), workload('b', ['n1', ['n1', shy]])],
      goes: { 'a-1': 'n2', 'b-0': 'n2' },
    },
    'pods with other images are no duplicates': {
      given: [nodes(2), workload('web', ['n1', ['n1', { spec: { containers: [container({ image: 'app:2' })] } }]])],
    },
  },
);

const bothKinds = { [SPREAD]: { constraints: ['DoNotSchedule', 'ScheduleAnyway'] } };
const byTier = spreads({ ...hard('web'), labelSelector: { matchLabels: { tier: 'web' } } });

testPlans(
  SPREAD,
  { plugins: { [SPREAD]: {} }, top: LIFTED },
  {
    'zones holding 3 and 1 lose one pod; terminating pods and soft constraints are left out': {
      given: [
        zones('a', 'b'),
        workload('web', [...on('n1', 3), 'n2', ['n2', { terminating: -30 }], ['n2', { terminating: -30 }]], {
          spec: spreads(hard('web')),
        }),
        workload('lax', on('n1', 3), { spec: spreads(soft('lax')) }),
      ],
      goes: { 'web-0': 'n2' },
    },
    'zones holding 6, 0 and 0 lose four': {
      given: [zones('a', 'b', 'c'), workload('web', on('n1', 6), { spec: spreads(hard('web')) })],
      goes: ['web-0', 'web-1', 'web-2', 'web-3'],
    },
    'protected pods are counted': {
      given: [
        zones('a', 'b'),
        workload('web', ['n1', 'n1', ['n2', { priority: 2e9 }], ['n2', { priority: 2e9 }]], {
          spec: spreads(hard('web')),
        }),
      ],
    },
    'the crowded zone gives up its least important pod': {
      given: [
        zones('a', 'b'),
        workload('major', ['n1', 'n1', 'n2'], { priority: 1000, labels: { tier: 'web' }, spec: byTier }),
        workload('minor', ['n1'], { priority: 10, labels: { tier: 'web' }, spec: byTier }),
      ],
      goes: ['minor-0'],
    },
    'one move fixes the zone and the hostname constraint together': {
      given: [
        zones('a', 'a', 'b', 'b'),
        workload('web', ['n1', 'n2', 'n2', 'n3'], { spec: spreads(hard('web'), hard('web', HOST)) }),
      ],
      goes: { 'web-1': 'n4' },
    },
    'a dead zone that pins the minimum at zero leaves nowhere to land': {
      given: [
        zones('a', 'b'),
        node('n3', { zone: 'c', down: HOUR }),
        workload('web', [...on('n1', 3), 'n2', undefined], { spec: spreads(hard('web')) }),
      ],
      stays: each('no-fit', 'web', 0, 1, 2),
    },
    'doubled-up pods stay when the hard zone rule forbids the empty nodes': {
      plugins: bothKinds,
      given: [
        zones('a', 'a', 'a', 'a', 'b', 'c'),
        workload('web', ['n1', 'n2', 'n5', 'n5', 'n6', 'n6'], { spec: spreads(hard('web'), soft('web', HOST)) }),
      ],
      stays: each('no-gain', 'web', 2, 3, 4, 5),
    },
    'an empty tainted node is no reason to move': {
      plugins: bothKinds,
      given: [
        nodes(2),
        node('master', { taints: ['control-plane'] }),
        workload('web', [...on('n1', 3), ...on('n2', 4)], { spec: spreads(soft('web', HOST)) }),
      ],
    },
    'a Pending replica that will end the skew makes a move needless': {
      given: [zones('a', 'b'), workload('web', [...on('n1', 3), 'n2', undefined], { spec: spreads(hard('web')) })],
    },
    'matchLabelKeys spreads each revision by itself': {
      given: [
        zones('a', 'b'),
        workload(
          'web',
          [
            ['n1', { labels: { rev: '1' } }],
            ['n1', { labels: { rev: '2' } }],
          ],
          { spec: spreads(hard('web', ZONE, { matchLabelKeys: ['rev'] })) },
        ),
      ],
    },
  },
);

// n1 is 1.4 cores over its target. Of the small pods, only those of web are crowded.
const crowdedZone = (web) => [
  zones('a', 'b', 'b'),
  workload('big', on('n1', 3), { cpu: 1 }),
  workload('other', on('n1', 2), { cpu: 0.5 }),
  workload('web', on('n1', 2), { cpu: 0.5, spec: spreads(hard('web')), ...web }),
];
const lowThenSpread = (spread = {}) => ({ ...low({ targetThresholds: { cpu: 45 } }), [SPREAD]: spread });

testPlans(
  'one move for both LowNodeUtilization and a spread',
  { top: LIFTED, plugins: lowThenSpread(), given: crowdedZone() },
  {
    'a pod that the spread would move anyway spares another': { goes: ['big-0', 'web-0'] },
    'not if it is more important than the pod that it would spare': {
      given: crowdedZone({ priority: 100 }),
      goes: ['big-0', 'other-0', 'web-0'],
    },
    'not if the spread leaves it alone': {
      plugins: lowThenSpread({ labelSelector: { matchLabels: { app: 'big' } } }),
      goes: ['big-0', 'other-0'],
    },
    'not if the constraint is soft, since the replacement might stay in the zone': {
      plugins: lowThenSpread({ constraints: ['ScheduleAnyway'] }),
      given: crowdedZone({ spec: spreads(soft('web')) }),
      goes: ['big-0', 'other-0', 'web-0'],
    },
  },
);

testPlans(
  'strategies together',
  { top: LIFTED },
  {
    'utilization does not unbalance a spread': {
      plugins: { ...high(), ...bothKinds },
      options: {
        schedulerProfiles: parseScheduler({
          ...scoringBy('MostAllocated'),
          profiles: [
            {
              ...scoringBy('MostAllocated').profiles[0],
              plugins: { score: { disabled: [{ name: 'PodTopologySpread' }] } },
            },
          ],
        }),
      },
      given: [zones('a', 'b'), ballast('n2', 5), workload('web', ['n1', 'n2'], { spec: spreads(soft('web')) })],
      stays: { 'web-0': 'other-strategy' },
    },
    'a spread does not take a pod from the node it prefers': {
      plugins: { [SPREAD]: {}, [AFFINITY]: { nodeAffinityType: [PREFERRED] } },
      given: [
        zones('a', 'b'),
        workload('web', on('n1', 2), { spec: { ...spreads(hard('web')), ...prefers(onLabel(ZONE, 'a')) } }),
      ],
      stays: each('other-strategy', 'web', 0, 1),
    },
  },
);
