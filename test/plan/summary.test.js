// What a plan says of itself: its counts, its notes and its figures for nodes.
import { expect, test } from 'vitest';
import * as k8s from '../support/objects.js';
import { deployment, planFor, readCase, testPlans } from '../support/planning.js';

const { ballast, cluster, DAY, failed, HOUR, node, nodes, on, pod, policy, scratch } = k8s;
const OLD = { PodLifeTime: { maxPodLifeTimeSeconds: 600 } };
const LOW = { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 } } };
const countsOf = ({ strategies }) => strategies.map(({ strategy, evictions, held }) => [strategy, evictions, held]);

test('a pod that several strategies want is held once, by the first', () => {
  const given = cluster(
    node('n1', { cordoned: true }),
    node('n2'),
    deployment('web', [on('n1', 2)], { spec: scratch }),
  );
  const plan = planFor(policy({ ...OLD, [k8s.TAINTS]: {} }), given);
  expect(plan.held).toHaveLength(2);
  expect(countsOf(plan)).toEqual([
    ['PodLifeTime', 0, 2],
    [k8s.TAINTS, 0, 0],
  ]);
  expect(plan.strategies[1].note).toBeTruthy();
});

test('a pod that a later profile takes is no longer held', () => {
  const document = policy([OLD, { ...OLD, DefaultEvictor: { evictLocalStoragePods: true } }]);
  const plan = planFor(document, cluster(nodes(2), pod('web-0', 'n1', { spec: scratch })));
  expect(countsOf(plan)).toEqual([
    ['PodLifeTime', 0, 0],
    ['PodLifeTime', 1, 0],
  ]);
});

testPlans(
  'an empty plan names the closest pod',
  {},
  {
    'by age, within the scope': {
      plugins: { PodLifeTime: { maxPodLifeTimeSeconds: DAY, namespaces: { exclude: ['infra'] } } },
      given: [
        nodes(1),
        [pod('new-0', 'n1', { age: HOUR }), pod('older-0', 'n1', { age: 20 * HOUR })],
        pod('oldest-0', 'n1', { age: 23 * HOUR, namespace: 'infra' }),
      ],
      says: /the closest, apps\/older-0, .*4h short/,
    },
    'among those that meet the other criteria': {
      plugins: { PodLifeTime: { maxPodLifeTimeSeconds: DAY, states: ['Pending'] } },
      given: [nodes(1), pod('slow-0', 'n1', { ...k8s.pending(), age: HOUR }), pod('old-0', 'n1', { age: 3 * DAY })],
      says: 'the closest, apps/slow-0',
    },
    'by restarts': {
      plugins: { [k8s.RESTARTS]: { podRestartThreshold: 10 } },
      given: [nodes(1), pod('calm-0', 'n1', { restarts: 1 }), pod('flaky-0', 'n1', { restarts: 7 })],
      says: /the closest, apps\/flaky-0, .*7 times \(threshold 10\)/,
    },
    'by the age of a failure': {
      plugins: { RemoveFailedPods: {} },
      given: [nodes(1), pod('lost-0', 'n1', { ...failed(), age: 600 }), pod('fine-0', 'n1')],
      says: /the closest, apps\/lost-0, .*50m short/,
    },
  },
);

test("a node's figures leave out Pending pods, and follow the plan's moves", () => {
  const given = cluster(
    nodes(2),
    ballast('n1', 4),
    deployment('web', [on('n1', 2)], { cpu: 0.4 }),
    pod('waiting-0', undefined, { cpu: 0.8 }),
  );
  const figures = planFor(policy(LOW), given).nodes.map(({ name, before, after }) => [name, before.cpu, after.cpu]);
  expect(figures).toEqual([
    ['n1', 60, expect.closeTo(55)],
    ['n2', 0, 5],
  ]);
});

test('a case with a misspelt key is refused', () => {
  expect(() => readCase({}, { given: [], gose: ['web-0'] })).toThrow('unknown key gose');
});
