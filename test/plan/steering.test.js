// Moves that the scheduler would not make by itself: with the steering taint, or on an assumption that is tested.
import { scoringBy } from '../support/control-plane.js';
import * as k8s from '../support/objects.js';
import { deployment, each, parseScheduler, testPlans } from '../support/planning.js';
import { times } from '../support/random.js';

const { ballast, clock, HOUR, node, nodes, on, usageOf, workload } = k8s;
const HIGH = { HighNodeUtilization: { thresholds: { cpu: 30 } } };
const low = (args) => ({ LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 }, ...args } });
const STEER = { execution: { steer: true } };
const KARPENTER = { labels: { 'karpenter.sh/nodepool': 'default' } };
const knownTo = (scoring) => ({ schedulerProfiles: parseScheduler(scoringBy(scoring)) });
const steeredUntil = (seconds) => ({ taints: [`deschedule/steer=${clock.now / 1000 + seconds}:PreferNoSchedule`] });

const busy = [node('busy'), ballast('busy', 4)];
const web = (options) => deployment('web', [['n1', 'busy']], options);
const emptied = { goes: { 'web-0': 'busy' }, steers: { n1: 'empty' }, empties: ['n1'] };

testPlans(
  'steering to empty a node',
  { plugins: HIGH, top: STEER },
  {
    'needs no assumption': { given: [busy, nodes(1), web()], ...emptied, probes: [], neverSays: /assum/i },
    'works under a scheduler that is known to spread': {
      options: knownTo('LeastAllocated'),
      given: [busy, nodes(1), web()],
      ...emptied,
    },
    'taints the whole set, or pods would go to the next emptiest node': {
      given: [busy, nodes(3), web(), deployment('api', [['n2', 'busy']])],
      goes: { 'web-0': 'busy', 'api-0': 'busy' },
      steers: { n1: 'empty', n2: 'empty', n3: 'empty' },
      empties: ['n1', 'n2'],
    },
    'taints nothing if no pod goes': {
      given: [busy, nodes(2), web({ spec: k8s.scratch })],
      stays: { 'web-0': 'local-storage' },
    },
    'nor a node that the limit leaves untouched': {
      top: { maxNoOfPodsToEvictTotal: 0 },
      given: [busy, nodes(1), web()],
      stays: { 'web-0': 'total-limit' },
    },
    "leaves Karpenter's nodes alone": {
      given: [busy, nodes(1, KARPENTER), web()],
      stays: { 'web-0': 'no-gain' },
    },
    'does not move a pod that tolerates everything': {
      given: [busy, nodes(1), web({ spec: { tolerations: [{ operator: 'Exists' }] } })],
      stays: { 'web-0': 'no-gain' },
    },
    'nor one that a hard hostname spread sends back': {
      given: [busy, nodes(1), web({ spec: k8s.spreads(k8s.hard('web', k8s.HOST)) })],
      stays: { 'web-0': 'no-gain' },
    },
    'nor any while an unrelated node has so many soft taints that one counts for little': {
      given: [
        [busy, nodes(1), web()],
        [node('odd', { taints: times(12, (i) => `soft-${i}:PreferNoSchedule`) }), ballast('odd', 4)],
      ],
      stays: { 'web-0': 'no-gain' },
    },
    'works together with a surge': {
      top: { execution: { steer: true, surge: true } },
      given: [busy, nodes(1), deployment('web', [['n1']])],
      ...emptied,
      surges: ['web-0'],
    },
    'without it, the hold under a scheduler that spreads names it': {
      top: { execution: {} },
      options: knownTo('LeastAllocated'),
      given: [busy, nodes(1), web()],
      stays: { 'web-0': 'no-gain' },
      settings: { 'web-0': 'execution.steer' },
    },
  },
);

const BY_USAGE = low({ metricsUtilization: { source: 'KubernetesMetrics' } });
const METRICS = { metricsProviders: [{ source: 'KubernetesMetrics' }] };
const hotByUse = (options) => [
  [node('n1', options), node('n2'), ballast('n2', 4), usageOf('Node', 'n1', 6), usageOf('Node', 'n2', 0.5)],
  [workload('solver', on('n1', 2), { kind: 'Pool' }), times(2, (i) => usageOf('Pod', `solver-${i}`, 3))],
];

testPlans(
  'a node that is hot by real usage and cold by requests',
  { plugins: BY_USAGE, top: METRICS },
  {
    'would get its pods straight back': {
      given: hotByUse(),
      stays: each('no-gain', 'solver', 0, 1),
      settings: { 'solver-0': 'execution.steer' },
    },
    'unless it has a soft taint': { given: hotByUse({ taints: ['hot:PreferNoSchedule'] }), goes: { 'solver-0': 'n2' } },
    'or is steered': { top: STEER, given: hotByUse(), goes: { 'solver-0': 'n2' }, steers: { n1: 'relieve' } },
    "which is not offered for Karpenter's": {
      given: hotByUse(KARPENTER),
      stays: each('no-gain', 'solver', 0, 1),
      settings: { 'solver-0': null },
    },
  },
);

testPlans(
  'a pod that would land on its own node again',
  { top: STEER },
  {
    'is steered off a hot node': {
      plugins: low(),
      given: [
        nodes(2),
        ballast('n1', 3),
        deployment('web', [on('n1', 2)], {
          cpu: 1,
          spec: { containers: [k8s.container({ cpu: 1 })], ...k8s.prefers(k8s.onLabel(k8s.HOST, 'n1')) },
        }),
      ],
      goes: { 'web-0': 'n2' },
      steers: { n1: 'relieve' },
    },
    'and off a stack of duplicates': {
      plugins: { RemoveDuplicates: {} },
      given: [nodes(2), ballast('n2', 6), workload('web', on('n1', 2), { kind: 'Pool' })],
      goes: { 'web-0': 'n2' },
      steers: { n1: 'relieve' },
    },
    'a removal that lands well needs no taint': {
      plugins: { PodLifeTime: { maxPodLifeTimeSeconds: 600 } },
      given: [nodes(2), deployment('web', [['n1', ['n2', { age: 400 }]]])],
      goes: ['web-0'],
    },
  },
);

const SOFT_TAINTS = { [k8s.TAINTS]: { includePreferNoSchedule: true } };
const stack = workload('web', on('n1', 2), { kind: 'Pool' });

testPlans(
  'a taint that an earlier run left',
  {},
  {
    'is no violation': { plugins: SOFT_TAINTS, given: [node('n1', steeredUntil(HOUR / 4)), node('n2'), stack] },
    'nor once it has expired': { plugins: SOFT_TAINTS, given: [node('n1', steeredUntil(-60)), node('n2'), stack] },
    'keeps pods off an emptied node while it lasts': {
      plugins: { RemoveDuplicates: {} },
      given: [node('n1'), node('n2', steeredUntil(HOUR / 4)), stack],
      stays: each('no-gain', 'web', 0, 1),
    },
    'and not after, since every run lifts it first': {
      plugins: { RemoveDuplicates: {} },
      given: [node('n1'), node('n2', steeredUntil(-60)), stack],
      goes: { 'web-0': 'n2' },
    },
    'so an expired one pushes no pod away': {
      plugins: BY_USAGE,
      top: METRICS,
      given: hotByUse(steeredUntil(-60)),
      stays: each('no-gain', 'solver', 0, 1),
    },
  },
);

const APPS = times(8, (i) => `app${i}`);
const firstOf = (apps) => apps.map((app) => `${app}-0`);
const scattered = (optionsOf) => [
  [node('busy', { cpu: 64 }), ballast('busy', 48), nodes(8)],
  APPS.map((app, i) => workload(app, [`n${i + 1}`, 'busy'], { kind: 'Pool', ...optionsOf?.(i) })),
];

testPlans(
  'the assumption that the scheduler packs',
  { plugins: HIGH },
  {
    'is stated, and tried on a few pods': {
      given: scattered(),
      goes: firstOf(APPS),
      probes: firstOf(APPS.slice(0, 3)),
      says: /MostAllocated/,
    },
    'the cheapest, and none with a claim': {
      given: [
        k8s.storage('data', { mode: 'ReadWriteMany' }),
        scattered((i) => (i < 2 ? { spec: k8s.mounts('data') } : { priority: i < 5 ? 100 : 0 })),
      ],
      goes: firstOf(APPS),
      probes: firstOf(APPS.slice(5)),
    },
    'is stated even if nothing moves': { given: [busy], says: /MostAllocated/ },
    'is not made when the configuration is given': {
      options: knownTo('MostAllocated'),
      given: scattered(),
      goes: firstOf(APPS),
      probes: [],
      neverSays: /assum/i,
    },
    'nor for other strategies': {
      profiles: { RemoveDuplicates: {} },
      given: [nodes(2), deployment('web', [on('n1', 2)])],
      goes: ['web-0'],
      probes: [],
      neverSays: /assum/i,
    },
  },
);
