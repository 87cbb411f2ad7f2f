// Which pods and nodes a strategy looks at.
import * as k8s from '../support/objects.js';
import { deployment, testPlans } from '../support/planning.js';

const { ballast, failed, node, nodes, on, pod, workload } = k8s;
const lifetime = (args) => ({ PodLifeTime: { maxPodLifeTimeSeconds: 600, ...args } });
const low = (args) => ({ LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 }, ...args } });
const NAMESPACES = ['team-a', 'team-', 'my-team-a', 'team', 'shop-prod', 'shop-prod-eu'];
const everywhere = [
  nodes(2),
  NAMESPACES.map((namespace) => deployment('web', [['n1', ['n2', { age: 400 }]]], { namespace })),
];
const from = (...namespaces) => namespaces.map((namespace) => `${namespace}/web-0`);

testPlans(
  'namespace patterns',
  {},
  {
    'exclude matches whole names': {
      plugins: lifetime({ namespaces: { exclude: ['team-*', '*-prod'] } }),
      given: everywhere,
      goes: from('my-team-a', 'team', 'shop-prod-eu'),
    },
    'so does include, beside plain names': {
      plugins: lifetime({ namespaces: { include: ['*-prod-*', 'team'] } }),
      given: everywhere,
      goes: from('team', 'shop-prod-eu'),
      neverSays: 'has no pod',
    },
    'a star alone matches all': { plugins: lifetime({ namespaces: { exclude: ['*'] } }), given: everywhere },
    'one that matches nothing is pointed out': {
      plugins: lifetime({ namespaces: { include: ['taem-*'] } }),
      given: everywhere,
      says: 'taem-*',
    },
    'evictableNamespaces takes them too': {
      plugins: low({ evictableNamespaces: { exclude: ['*-system'] } }),
      given: [
        nodes(2),
        deployment('mesh', [on('n1', 2)], { cpu: 1.2, namespace: 'istio-system' }),
        deployment('web', [on('n1', 2)], { cpu: 1.2, priority: 10 }),
      ],
      goes: ['web-0'],
    },
  },
);

const pool = (name, count, options) =>
  Array.from({ length: count }, (_, i) => node(`${name}${i + 1}`, { labels: { pool: name }, ...options }));
const inPool = (name) => ({ nodeSelector: { pool: name } });

testPlans(
  "a profile's nodeSelector",
  {},
  {
    'gives each pool its own thresholds': {
      profiles: [
        { nodeSelector: 'pool=web', ...low() },
        { nodeSelector: 'pool=batch', ...low({ targetThresholds: { cpu: 90 } }) },
      ],
      given: ['web', 'batch'].map((name) => [
        pool(name, 2),
        deployment(name, [on(`${name}1`, 5)], { cpu: 1, spec: inPool(name) }),
      ]),
      goes: { 'web-0': 'web2' },
    },
    "narrows the policy's own": {
      top: { nodeSelector: `${k8s.ZONE}=a` },
      profiles: { nodeSelector: 'pool=web', ...lifetime() },
      given: [
        [pool('web', 1), pool('batch', 1), node('far', { zone: 'b', labels: { pool: 'web' } })],
        deployment('web', [['far', 'batch1', 'web1']]),
      ],
      goes: ['web-2'],
    },
    "another pool's idle node does not start the strategy": {
      profiles: { nodeSelector: 'pool=web', ...low() },
      given: [pool('web', 2), pool('batch', 1), ballast('web2', 3), deployment('web', [on('web1', 5)], { cpu: 1 })],
    },
    'one that matches no node is pointed out': {
      profiles: { nodeSelector: 'pool=gone', ...lifetime() },
      given: [nodes(1), pod('web-0', 'n1')],
      says: 'pool=gone matches no node',
    },
  },
);

const lost = { phase: 'Failed', state: { terminated: { reason: 'ContainerStatusUnknown', exitCode: 137 } } };
const done = { kind: 'Job', phase: 'Succeeded' };

testPlans(
  'finished pods',
  { plugins: { RemoveFailedPods: {} } },
  {
    'have no local storage': {
      given: [nodes(1), pod('web-0', 'n1', { ...failed(), spec: k8s.scratch })],
      goes: ['web-0'],
    },
    'are not held by minReplicas': {
      plugins: { DefaultEvictor: { minReplicas: 2 } },
      given: [nodes(1), workload('web', [['n1', failed()], 'n1']), pod('report-0', 'n1', { kind: 'Job', ...failed() })],
      goes: ['web-0', 'report-0'],
    },
    'need no place, even under nodeFit: true': {
      plugins: { DefaultEvictor: { nodeFit: true }, RemoveFailedPods: { reasons: ['ContainerStatusUnknown'] } },
      given: [nodes(2), ballast('n1', 8), ballast('n2', 8), pod('web-0', 'n1', lost), pod('web-1', 'n1', failed())],
      goes: { 'web-0': '' },
    },
    'can be named by the state that kubectl shows': {
      profiles: lifetime({ states: ['ContainerStatusUnknown'] }),
      given: [nodes(1), pod('web-0', 'n1', lost), pod('web-1', 'n1', failed()), pod('web-2', 'n1')],
      goes: ['web-0'],
    },
    'PodLifeTime warns that it takes completed ones': {
      profiles: lifetime(),
      given: [nodes(1), pod('report-0', 'n1', done)],
      goes: ['report-0'],
      says: 'takes 1 completed pod, and the logs go too',
    },
    'but not if states asks for them': {
      profiles: lifetime({ states: ['Succeeded'] }),
      given: [nodes(1), pod('report-0', 'n1', done)],
      goes: ['report-0'],
      neverSays: 'completed pod',
    },
    'nor if they are held': {
      profiles: lifetime(),
      given: [nodes(1), pod('report', 'n1', { ...done, owner: false })],
      stays: { report: 'no-owner' },
      neverSays: 'completed pod',
    },
  },
);
