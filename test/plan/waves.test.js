// Plans that span several waves or runs: what has been spent, what is worth waiting for, and the forecast.
import { describe, expect, test } from 'vitest';
import { NOTHING_SPENT } from '../../src/plan/result.ts';
import * as k8s from '../support/objects.js';
import { deployment, each, forecastFor, planFor, testForecasts, testPlans } from '../support/planning.js';

const { ballast, budget, cluster, crashing, node, nodes, on, policy, workload } = k8s;
const WAVES = { execution: { waves: true } };
const RETIRE = { [k8s.TAINTS]: {} };
const low = (args) => ({ LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 50 }, ...args } });
const pool = [node('old', { taints: ['retiring'] }), nodes(2)];
const web = (count, options) => deployment('web', [on('old', count)], options);

testForecasts(
  'a forecast of waves',
  { plugins: RETIRE, top: WAVES },
  {
    'takes a quarter of a workload at a time': {
      given: [pool, web(8)],
      waves: [
        ['web-0', 'web-1'],
        ['web-2', 'web-3'],
        ['web-4', 'web-5'],
        ['web-6', 'web-7'],
      ],
      ends: { old: 0, n1: 4, n2: 4 },
    },
    'or what its budget allows, which comes back with the replacements': {
      given: [pool, web(5), budget('web', 3, { healthy: 5 })],
      waves: [
        ['web-0', 'web-1', 'web-2'],
        ['web-3', 'web-4'],
      ],
    },
    'lets workloads go side by side': {
      given: [pool, web(3), deployment('api', [on('old', 2)])],
      waves: [['api-0', 'web-0'], ['api-1', 'web-1'], ['web-2']],
    },
    'takes an OrderedReady StatefulSet one member at a time': {
      given: [pool, workload('db', on('old', 3), { kind: 'StatefulSet' }), budget('db', 2)],
      waves: [['db-0'], ['db-1'], ['db-2']],
    },
    'surges through a closed budget one pod at a time': {
      top: { execution: { waves: true, surge: true } },
      given: [pool, web(2), budget('web', 0, { healthy: 2 })],
      waves: [['web-0'], ['web-1']],
    },
    'says what stays for good': {
      given: [
        pool,
        web(2),
        workload('report', ['old'], { kind: 'Job' }),
        deployment('cache', [['old']], { spec: k8s.scratch }),
      ],
      waves: [['web-0'], ['web-1']],
      stays: { 'report-0': 'running-job', 'cache-0': 'local-storage' },
    },
    'stops when the room is used up': {
      given: [pool, ballast('n1', 6), ballast('n2', 7), web(4, { cpu: 1 })],
      waves: [['web-0'], ['web-1'], ['web-2']],
      stays: { 'web-3': 'no-fit' },
    },
    'never takes a pod that the run made': {
      profiles: { PodLifeTime: { states: ['Running'] } },
      given: [nodes(2), deployment('web', [['n1', 'n2']])],
      waves: [['web-0'], ['web-1']],
    },
    "does not count on a broken pod's replacement": {
      given: [pool, deployment('web', [[['old', crashing], 'old']])],
      waves: [['web-0']],
      stays: { 'web-1': 'workload-availability' },
    },
    'keeps the total limit for the whole run': {
      top: { maxNoOfPodsToEvictTotal: 3 },
      given: [pool, web(5)],
      waves: [['web-0'], ['web-1'], ['web-2']],
      stays: each('total-limit', 'web', 3, 4),
    },
    'and the limit for a node': {
      top: { maxNoOfPodsToEvictPerNode: 2 },
      given: [pool, web(3)],
      waves: [['web-0'], ['web-1']],
      stays: { 'web-2': 'node-limit' },
    },
    'and for a namespace': {
      top: { maxNoOfPodsToEvictPerNamespace: 1 },
      given: [pool, web(2), web(2, { namespace: 'other' })],
      waves: [['other/web-0', 'web-0']],
      stays: { 'web-1': 'namespace-limit', 'other/web-1': 'namespace-limit' },
    },
    "and LowNodeUtilization's own": {
      profiles: low({ evictionLimits: { node: 2 } }),
      given: [nodes(3), deployment('web', [on('n1', 7)], { cpu: 1 })],
      waves: [['web-0'], ['web-1']],
      stays: { 'web-2': 'node-limit' },
    },
    'goes on relieving a node once the underused one is no longer so': {
      profiles: low(),
      given: [nodes(2), deployment('web', [on('n1', 7)], { cpu: 1 })],
      waves: [['web-0'], ['web-1'], ['web-2']],
      ends: { n1: 4, n2: 3 },
    },
  },
);

testForecasts(
  'a forecast of later runs',
  { plugins: RETIRE },
  {
    'has one for each share of a workload': { given: [pool, web(3)], waves: [['web-0'], ['web-1'], ['web-2']] },
    'starts the limits afresh': {
      top: { maxNoOfPodsToEvictTotal: 1 },
      given: [pool, web(2), budget('web', 1, { healthy: 2 })],
      waves: [['web-0'], ['web-1']],
    },
    'has none if nothing waits': { given: [pool, deployment('web', [['old', 'n1']])], waves: [['web-0']] },
    'nor for a limit of zero': {
      top: { maxNoOfPodsToEvictTotal: 0 },
      given: [pool, web(1)],
      waves: [[]],
      stays: { 'web-0': 'total-limit' },
    },
  },
);

test('a forecast that is cut off says so', () => {
  const document = policy(RETIRE, { maxNoOfPodsToEvictTotal: 1 });
  const { comesToRest, plans } = forecastFor(document, cluster(pool, web(100, { cpu: 0.01 })));
  expect([comesToRest, plans.length < 100]).toEqual([false, true]);
});

/** The node is 3 cores over. One pod of `big` is enough, once the replica that a removal takes is back. */
const bigOrSmall = [
  [nodes(3), node('old', { taints: ['retiring'] }), ballast('n1', 1)],
  deployment('big', [['old', 'n1']], { cpu: 3 }),
  ['a', 'b', 'c'].map((app) => deployment(app, [['n1', ['n3', { cpu: 0.1 }]]], { cpu: 1 })),
];

testForecasts(
  'the right pod',
  { plugins: { ...RETIRE, ...low() } },
  {
    'is waited for, with waves': { top: WAVES, given: [bigOrSmall, node('n4')], waves: [['big-0'], ['big-1']] },
    'and without, three small ones go now': {
      given: [bigOrSmall, node('n4')],
      waves: [['a-0', 'b-0', 'big-0', 'c-0']],
    },
    'is not waited for if it would never go': {
      top: WAVES,
      given: [bigOrSmall, node('n4'), budget('big', 0, { healthy: 2 })],
      waves: [['a-0', 'b-0', 'c-0']],
      stays: { 'big-0': 'disruption-budget' },
    },
  },
);

const SSD = { labels: { disk: 'ssd' } };
/** Both SSD nodes are over. `db` can use no other, so a second `web` must make room for it. */
const fullPool = [
  [node('ssd1', SSD), node('ssd2', SSD), nodes(2), ballast('ssd1', 3), ballast('ssd2', 1)],
  workload('db', ['ssd1', ['ssd1', { cpu: 0.1, ...k8s.shy }]], {
    kind: 'Pool',
    cpu: 1.5,
    spec: { nodeSelector: SSD.labels },
  }),
  deployment('web', [on('ssd2', 2)], { cpu: 2 }),
];

testForecasts(
  'a pod that can use only overused nodes',
  { plugins: low(), top: WAVES },
  {
    'moves once other pods have made room': {
      given: fullPool,
      waves: [['web-0'], ['web-1'], ['db-0']],
    },
    'also with steering': {
      top: { execution: { waves: true, steer: true } },
      given: fullPool,
      waves: [['web-0'], ['web-1'], ['db-0']],
    },
    'but no room is made that the limit would leave unused': {
      top: { maxNoOfPodsToEvictTotal: 2 },
      given: fullPool,
      waves: [['web-0']],
      stays: each('no-gain', 'db', 0, 1),
    },
    'nor without waves': {
      top: { execution: {} },
      given: fullPool,
      waves: [['web-0']],
      stays: each('no-gain', 'db', 0, 1),
    },
  },
);

describe('what earlier waves have spent', () => {
  const objects = cluster(pool, web(4), deployment('api', [on('old', 2)]));
  const first = planFor(policy(RETIRE, WAVES), objects);
  const webKey = first.evictions.find(({ pod }) => pod.name === 'web-0').workload.key;
  const after = (spent) => ({ spent: { ...NOTHING_SPENT, ...spent } });

  test('grows with each plan, whose evictions have the next number', () => {
    const { plans } = forecastFor(policy(RETIRE, WAVES), objects);
    expect(plans.at(-1).spent.evictions.map(({ pod, wave }) => `${wave} ${pod.name}`)).toEqual([
      '1 api-0',
      '1 web-0',
      '2 api-1',
      '2 web-1',
      '3 web-2',
      '4 web-3',
    ]);
  });

  const WAITING = { 'api-1': 'workload-availability', ...each('workload-availability', 'web', 1, 2, 3) };
  testPlans(
    'in the next plan',
    { plugins: RETIRE, top: WAVES, given: objects },
    {
      'a victim that a stale list shows as serving is not taken again, and counts as down': {
        options: { spent: first.spent },
        stays: WAITING,
      },
      'and has spent its budget': {
        given: [objects, budget('web', 1, { healthy: 4 })],
        options: { spent: first.spent },
        stays: { ...WAITING, ...each('disruption-budget', 'web', 1, 2, 3) },
      },
      'a workload that was stopped loses no more, and the others go on': {
        options: after({ stoppedWorkloads: new Map([[webKey, 'has a replacement that cannot pull its image']]) }),
        goes: ['api-0'],
        stays: { 'api-1': 'workload-availability', ...each('workload-stopped', 'web', 0, 1, 2, 3) },
        says: 'cannot pull its image',
      },
      'nor does one that is waited for hold up the others': {
        options: after({ waitingWorkloads: new Set([webKey]) }),
        goes: ['api-0'],
        stays: { ...WAITING, 'web-0': 'workload-availability' },
      },
      'only pods of the first list are victims': {
        options: after({
          originals: new Set([objects.find(({ metadata }) => metadata.name === 'web-2').metadata.uid]),
        }),
        goes: ['web-2'],
      },
    },
  );
});
