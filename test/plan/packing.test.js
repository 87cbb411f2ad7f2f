// Which nodes HighNodeUtilization chooses to empty, and in what order it empties them.
import * as k8s from '../support/objects.js';
import { testForecasts, testPlans } from '../support/planning.js';

const { ballast, node, nodes, on, workload } = k8s;
const HIGH = { HighNodeUtilization: { thresholds: { cpu: 45 } } };
const STEER = { execution: { steer: true } };

/** A busy node with so many free cores. */
const roomFor = (cores, name = 'busy', options) => [node(name, { cpu: 16, ...options }), ballast(name, 16 - cores)];
/** APP-0 is on the node. Its sibling asks for nothing and stays on the busy one. */
const app = (name, nodeName, cpu, options) =>
  workload(name, [nodeName, ['busy', { cpu: 0 }]], { kind: 'Pool', cpu, ...options });

testPlans(
  'the nodes to empty',
  { plugins: HIGH, top: STEER },
  {
    'as many as the room allows': {
      given: [roomFor(4), nodes(3, { cpu: 4.5 }), app('a', 'n1', 2), app('b', 'n2', 2), app('c', 'n3', 2)],
      goes: ['b-0', 'c-0'],
      steers: { n2: 'empty', n3: 'empty' },
      empties: ['n2', 'n3'],
    },
    'two nodes rather than the emptiest, whose pod would take the room of both': {
      given: [
        [
          roomFor(3, 'busy', { labels: { pool: 'main' } }),
          node('n1', { cpu: 32 }),
          node('n2', { cpu: 4 }),
          node('n3', { cpu: 4 }),
        ],
        [
          ['a', 'n1', 2.5],
          ['b', 'n2', 1.5],
          ['c', 'n3', 1.5],
        ].map(([name, nodeName, cpu]) =>
          app(name, nodeName, cpu, { spec: k8s.requires(k8s.onLabel(k8s.HOST, nodeName, 'busy')) }),
        ),
      ],
      goes: ['b-0', 'c-0'],
      stays: { 'a-0': 'no-gain' },
      steers: { n2: 'empty', n3: 'empty' },
      empties: ['n2', 'n3'],
    },
    'of two that cannot both be emptied, the one that takes fewer moves': {
      given: [
        [roomFor(0), nodes(2)],
        [['a', 'b', 'c'].map((name) => app(name, 'n1', 0.5)), app('d', 'n2', 3)],
      ],
      goes: { 'd-0': 'n1' },
      steers: { n2: 'empty' },
      empties: ['n2'],
    },
    'a large pod is placed before the small ones that would take its room': {
      given: [roomFor(2), roomFor(1, 'tight'), nodes(1), app('a', 'n1', 1), app('b', 'n1', 2)],
      goes: { 'a-0': 'tight', 'b-0': 'busy' },
      steers: { n1: 'empty' },
      empties: ['n1'],
    },
    'and so is one that few nodes take': {
      given: [
        [
          roomFor(1.5, 'busy', { labels: { disk: 'ssd' } }),
          roomFor(1.2, 'tight'),
          nodes(1, { labels: { disk: 'ssd' } }),
        ],
        [app('a', 'n1', 1.1), app('b', 'n1', 1, { spec: { nodeSelector: { disk: 'ssd' } } })],
      ],
      goes: { 'a-0': 'tight', 'b-0': 'busy' },
      steers: { n1: 'empty' },
    },
    'a node that cannot be emptied takes in the pods of one that can': {
      given: [roomFor(0), nodes(2), workload('report', ['n1'], { kind: 'Job' }), app('a', 'n2', 2)],
      goes: { 'a-0': 'n1' },
      steers: { n2: 'empty' },
    },
    'none is emptied into a node that is empty already': {
      given: [roomFor(0), nodes(2), app('a', 'n1', 2)],
      stays: { 'a-0': 'no-gain' },
    },
  },
);

const threeNodes = [
  [roomFor(7), nodes(3)],
  [
    ['a', 'b', 'c'].map((name) => app(name, 'n1', 0.2)),
    ['d', 'e'].map((name) => app(name, 'n2', 1)),
    app('f', 'n3', 3),
  ],
];

testPlans(
  'under a limit',
  { plugins: HIGH, top: STEER },
  {
    'whole nodes go first': {
      top: { maxNoOfPodsToEvictTotal: 3 },
      given: threeNodes,
      goes: ['d-0', 'e-0', 'f-0'],
      stays: { 'a-0': 'total-limit', 'b-0': 'total-limit', 'c-0': 'total-limit' },
      steers: { n1: 'empty', n2: 'empty', n3: 'empty' },
      empties: ['n2', 'n3'],
    },
    'no node is steered if another strategy uses the limit up': {
      top: { maxNoOfPodsToEvictTotal: 1 },
      plugins: { RemoveFailedPods: {} },
      given: [roomFor(7), nodes(1), app('a', 'n1', 1), k8s.pod('lost-0', 'busy', k8s.failed())],
      goes: ['lost-0'],
      stays: { 'a-0': 'total-limit' },
    },
  },
);

testForecasts(
  'over several waves',
  { plugins: HIGH, top: { execution: { steer: true, waves: true } } },
  {
    'or several runs, of which each finishes a node before it begins the next': {
      top: STEER,
      given: [roomFor(7), nodes(2), workload('web', ['n1', 'n2', 'n1', 'n2'], { kind: 'Pool', cpu: 1 })],
      waves: [['web-0'], ['web-2'], ['web-1'], ['web-3']],
      ends: { busy: 5, n1: 0, n2: 0 },
    },
    'a small pod waits rather than take the room of a large one that cannot go yet': {
      given: [
        [roomFor(4.1), roomFor(1, 'tight'), nodes(1, { cpu: 16 })],
        [workload('big', on('n1', 2), { kind: 'Pool', cpu: 2 }), app('small', 'n1', 1)],
      ],
      waves: [['big-0'], ['big-1', 'small-0']],
      ends: { busy: 4, tight: 2, n1: 0 },
    },
    'a node that took pods in is not emptied in its turn': {
      given: [nodes(3), workload('web', ['n1', 'n2', 'n3'], { kind: 'Pool', cpu: 1 })],
      waves: [['web-1'], ['web-2']],
      ends: { n1: 3, n2: 0, n3: 0 },
    },
  },
);
