// Which pods are replaced before they go, and why the others are not.
import * as k8s from '../support/objects.js';
import { deployment, each, testPlans } from '../support/planning.js';

const { ballast, budget, mounts, node, nodes, quota, storage, workload } = k8s;
const RETIRE = { [k8s.TAINTS]: {} };
const OLD = { PodLifeTime: { maxPodLifeTimeSeconds: 600 } };
const LOW = { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 55 } } };
const SURGE = { execution: { surge: true } };
const HASH = 'pod-template-hash';

const pool = [node('old', { taints: ['retiring'] }), nodes(1)];
const auth = (options) => deployment('auth', [['old']], options);
const hashOf = (objects) => objects.at(-1).metadata.labels[HASH];
const closed = (spec) => budget('auth', 0, { healthy: 1, spec });
const surged = { goes: { 'auth-0': 'n1' }, surges: ['auth-0'] };
const rolling = (rollingUpdate) => ({ rollout: { strategy: { type: 'RollingUpdate', rollingUpdate } } });

testPlans(
  'a surge',
  { plugins: RETIRE, top: SURGE },
  {
    'replaces an only replica with no outage': { given: [pool, auth()], ...surged },
    'even under allowOutage: Never': { top: { allowOutage: 'Never' }, given: [pool, auth()], ...surged },
    'and under Always, which only permits an outage': {
      top: { allowOutage: 'Always' },
      given: [pool, auth()],
      ...surged,
    },
    'moves one for balance': {
      profiles: LOW,
      given: [nodes(2), ballast('n2', 4), deployment('auth', [['n2']], { cpu: 1 })],
      ...surged,
    },
    'makes room in a budget of minAvailable: 1': { given: [pool, auth(), closed()], ...surged },
    'and is still made under a slack budget': { given: [pool, auth(), budget('auth', 1, { healthy: 1 })], ...surged },
    'takes the pods of a closed budget one at a time': {
      given: [pool, deployment('auth', [['old', 'old']]), budget('auth', 0, { healthy: 2 })],
      ...surged,
      stays: { 'auth-1': 'disruption-budget' },
    },
    'is not made for a spare replica': { given: [pool, deployment('auth', [['old', 'n1']])], goes: ['auth-0'] },
    'nor for a broken one': { given: [pool, auth(k8s.crashing)], goes: ['auth-0'] },
    'nor for the sibling of a pod that the plan takes': {
      given: [pool, deployment('auth', [['old', 'old']]), budget('auth', 1, { healthy: 2 })],
      goes: ['auth-0'],
      stays: { 'auth-1': 'disruption-budget' },
    },
    'respects maxUnavailable: 0': {
      given: [pool, auth(), closed({ minAvailable: undefined, maxUnavailable: 0 })],
      stays: { 'auth-0': 'disruption-budget' },
    },
    'and minAvailable: 100%': {
      given: [pool, auth(), closed({ minAvailable: '100%' })],
      stays: { 'auth-0': 'disruption-budget' },
    },
    'cannot open a budget that asks for more pods than there are': {
      given: [pool, auth(), budget('auth', 0, { healthy: 1, desired: 2 })],
      stays: { 'auth-0': 'disruption-budget' },
    },
    'nor two budgets': {
      given: [pool, auth(), closed(), budget('auth', 0, { healthy: 1, name: 'again' })],
      stays: { 'auth-0': 'disruption-budget' },
    },
    'counts against the limits': {
      top: { maxNoOfPodsToEvictTotal: 1 },
      given: [pool, auth(), deployment('shop', [['old']])],
      ...surged,
      stays: { 'shop-0': 'total-limit' },
    },
    'suits a pod with a ReadWriteMany claim': {
      given: [pool, storage('data', { mode: 'ReadWriteMany' }), auth({ spec: mounts('data') })],
      ...surged,
    },
    'and a maxSurge of 1%, which rounds up': { given: [pool, auth(rolling({ maxSurge: '1%' }))], ...surged },
    'and a Service that selects on other labels': {
      given: [pool, auth(), k8s.service('auth', { app: 'auth' })],
      ...surged,
    },
    "and one that selects on another Deployment's hash": {
      given: [pool, auth(), k8s.service('canary', { app: 'shop', [HASH]: 'abc' })],
      ...surged,
    },
    'and a host port, where another node has it free': { given: [pool, auth({ spec: k8s.listensOn(443) })], ...surged },
    'and a quota with room for one more': {
      given: [pool, auth({ cpu: 1 }), quota({ pods: '2', 'requests.cpu': '2' }, { pods: '1', 'requests.cpu': '1' })],
      ...surged,
    },
    'which two surges cannot share': {
      top: { allowOutage: 'Never' },
      given: [pool, auth(), deployment('shop', [['old']]), quota({ pods: '3' }, { pods: '2' })],
      ...surged,
      stays: { 'shop-0': 'outage' },
    },
    'may start the replacement beside the old pod': {
      profiles: OLD,
      top: { allowOutage: 'Never' },
      given: [nodes(1), deployment('auth', [['n1']], { cpu: 3 })],
      ...surged,
    },
  },
);

const unobserved = (objects) =>
  objects.map((object) =>
    object.kind === 'Deployment' ? { ...object, metadata: { ...object.metadata, generation: 2 } } : object,
  );
const alone = (options) => [nodes(1), deployment('auth', [['n1']], options)];

/** For each, an only replica that is due, and what the report says of it. */
const UNSUITED = {
  'a Recreate Deployment': [[pool, auth({ rollout: { strategy: { type: 'Recreate' } } })], /Recreate/],
  'a maxSurge of 0': [[pool, auth(rolling({ maxSurge: 0, maxUnavailable: 1 }))], /maxSurge/],
  'a maxSurge of 0%': [[pool, auth(rolling({ maxSurge: '0%', maxUnavailable: 1 }))], /maxSurge/],
  'a Deployment whose spec has just changed': [[pool, unobserved(auth())], /rolling out/],
  'a StatefulSet': [[pool, workload('auth', ['old'], { kind: 'StatefulSet' })], /Deployment/],
  'a bare ReplicaSet': [[pool, workload('auth', ['old'])], /Deployment/],
  'a Service that selects on the hash': [[pool, auth(), k8s.service('auth', { [HASH]: hashOf(auth()) })], /Service/],
  'a budget that selects on the hash': [
    [pool, auth(), budget('auth', 1, { healthy: 1, spec: { selector: k8s.onLabel(HASH, hashOf(auth())) } })],
    HASH,
  ],
  'a ReadWriteOnce claim': [[pool, storage('data'), auth({ spec: mounts('data') })], /ReadWriteOnce/],
  'a ReadWriteOncePod claim': [
    [pool, storage('data', { mode: 'ReadWriteOncePod' }), auth({ spec: mounts('data') })],
    /ReadWriteOnce/,
  ],
  'anti-affinity to itself in its only zone': [[pool, auth({ spec: k8s.avoids('auth', k8s.ZONE) })], /anti-affinity/],
  'a host port on its only node': [alone({ spec: k8s.listensOn(443) }), /port/],
  'no room for two': [alone({ cpu: 5 }), /Insufficient cpu/],
};
/** Quotas are listed only if the policy asks for surge. */
const OVER_QUOTA = {
  'a quota full of pods': [[pool, auth(), quota({ 'count/pods': '1' }, { 'count/pods': '1' })], /uota/],
  'a quota full of requests': [[pool, auth({ cpu: 1 }), quota({ cpu: '1500m' }, { cpu: '1' })], /uota/],
};
const forEachUnsuited = (expected, cases = { ...UNSUITED, ...OVER_QUOTA }) =>
  Object.fromEntries(Object.entries(cases).map(([name, [given, says]]) => [name, { given, ...expected(says) }]));

testPlans(
  'a pod that does not suit a surge falls to allowOutage, and the report says why',
  { plugins: OLD, top: SURGE },
  forEachUnsuited((says) => ({ goes: ['auth-0'], outages: ['auth-0'], says })),
);

testPlans(
  'under allowOutage: Never it stays, and the hold says why',
  { plugins: OLD, top: { ...SURGE, allowOutage: 'Never' } },
  forEachUnsuited((says) => ({ stays: { 'auth-0': 'outage' }, says, settings: { 'auth-0': 'allowOutage' } })),
);

testPlans(
  'while surge is off, it is not offered',
  { plugins: OLD, top: { allowOutage: 'Never' } },
  forEachUnsuited(() => ({ stays: { 'auth-0': 'outage' }, settings: { 'auth-0': 'allowOutage' } }), UNSUITED),
);

testPlans(
  'where a surge would help, the hold says so',
  { plugins: RETIRE },
  {
    'for an outage': {
      profiles: LOW,
      given: [nodes(2), ballast('n2', 4), deployment('auth', [['n2']], { cpu: 1 })],
      stays: { 'auth-0': 'outage' },
      settings: { 'auth-0': 'execution.surge' },
    },
    'for a budget of minAvailable': {
      given: [pool, auth(), closed()],
      stays: { 'auth-0': 'disruption-budget' },
      settings: { 'auth-0': 'execution.surge' },
    },
    'but not for one that forbids all disruption': {
      given: [pool, auth(), closed({ minAvailable: undefined, maxUnavailable: 0 })],
      stays: { 'auth-0': 'disruption-budget' },
      neverSays: 'surge',
    },
  },
);

testPlans(
  'a Deployment that is not at rest is not surged',
  { plugins: RETIRE, top: SURGE },
  {
    'in a rollout': {
      given: [pool, deployment('auth', [['old'], ['n1']]), budget('auth', 0, { healthy: 2 })],
      stays: { 'auth-0': 'disruption-budget' },
    },
    'or with a replica down': {
      given: [pool, deployment('auth', [['old', ['n1', k8s.crashing]]]), budget('auth', 0, { healthy: 1 })],
      stays: { 'auth-0': 'disruption-budget' },
    },
  },
);

testPlans(
  'a hard spread counts the old pod',
  { plugins: OLD, top: SURGE },
  {
    'so a surge that could leave the zones at 0, 1 and 2 is not made': {
      given: [
        [k8s.zones('a', 'b', 'c'), ballast('n1', 6)],
        deployment('web', [['n1', ['n2', { age: 400 }], ['n3', { age: 400 }]]], { spec: k8s.spreads(k8s.hard('web')) }),
        budget('web', 0),
      ],
      stays: each('disruption-budget', 'web', 0),
    },
    'while one that keeps them within maxSkew is': {
      given: [
        k8s.zones('a', 'b'),
        deployment('web', [['n1', ['n1', { age: 400 }], ['n2', { age: 400 }]]], { spec: k8s.spreads(k8s.hard('web')) }),
        budget('web', 0),
      ],
      goes: { 'web-0': 'n2' },
      surges: ['web-0'],
    },
  },
);
