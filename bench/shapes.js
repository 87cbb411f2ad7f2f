// Clusters that tempt a planner to do work for every pair of pods, or of pods and nodes. Each changes the plain fleet.
import * as k8s from '../test/support/objects.js';
import { times } from '../test/support/random.js';
import { deployment, statefulSet } from '../test/support/workloads.js';

const { HOST, ZONE, PREFERRED, REQUIRED } = k8s;
const NODES_PER_GROUP = 5;

const matching = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const othersThan = (key, value) => ({ topologyKey: HOST, labelSelector: matching(key, 'NotIn', value) });
const softly = (podAffinityTerm) => ({ [PREFERRED]: [{ weight: 50, podAffinityTerm }] });

const inOneNamespace = { namespace: () => 'apps' };
const withoutRoom = { node: ({ pods }) => ({ room: { pods: `${pods}` } }) };
const asOneWorkload = { replicas: ({ podsLeft }) => podsLeft, budget: () => false };

/** Each workload belongs to a group of five nodes, and one pod in two hundred has strayed from it. */
const groupOf = ({ n, size }) => n % Math.floor(size / NODES_PER_GROUP);
const inGroups = {
  home: (workload, _, anywhere) =>
    workload.d.odds(0.005)
      ? anywhere()
      : groupOf(workload) * NODES_PER_GROUP + Math.min(workload.d.between(0, 5), workload.d.between(0, 4)),
};
const groupOfNode = ({ i }) => Math.floor(i / NODES_PER_GROUP);

export const SHAPES = {
  plain: { about: 'Deployments of 1 to 50 pods, a few with placement rules' },
  tenants: {
    about: 'One tenant to a node, by required anti-affinity to all other tenants',
    ...inOneNamespace,
    ...inGroups,
    options: (workload) => ({ labels: { tenant: `t${groupOf(workload)}` } }),
    rules: (workload) => ({
      affinity: { podAntiAffinity: { [REQUIRED]: [othersThan('tenant', `t${groupOf(workload)}`)] } },
    }),
  },
  loners: {
    about: 'Preferred anti-affinity to every other app',
    ...inOneNamespace,
    rules: ({ app }) => ({ affinity: { podAntiAffinity: softly(othersThan('app', app)) } }),
  },
  companions: {
    about: "Required affinity to another app's zone, and preferred affinity to its nodes",
    ...inOneNamespace,
    rules: ({ n }) => {
      const other = `service-${Math.floor(n / 2)}`;
      return { affinity: { podAffinity: { [REQUIRED]: [k8s.podTerm(other, ZONE)], ...softly(k8s.podTerm(other)) } } };
    },
  },
  namespaces: {
    about: 'A namespace for each workload, and anti-affinity across all of them',
    namespace: ({ app }) => app,
    rules: ({ app }) => k8s.avoids(app, HOST, { namespaceSelector: {} }),
  },
  constrained: {
    about: 'Every pod has anti-affinity and two spread constraints',
    rules: ({ app }) => ({ ...k8s.avoids(app), ...k8s.spreads(k8s.hard(app), k8s.soft(app, HOST)) }),
  },
  'giant-hosts': {
    about: 'One Deployment with a hostname spread, on half the nodes',
    ...asOneWorkload,
    rules: ({ app }) => ({ containers: [k8s.container()], volumes: [], ...k8s.spreads(k8s.hard(app, HOST)) }),
    home: ({ size }, i) => i % Math.floor(size / 2),
  },
  'giant-zones': {
    about: 'One Deployment with a zone spread, in two zones of three',
    ...asOneWorkload,
    rules: ({ app }) => ({
      containers: [k8s.container()],
      volumes: [],
      ...k8s.spreads(k8s.hard(app), k8s.soft(app, HOST)),
    }),
    home: (_workload, _i, anywhere) => {
      const node = anywhere();
      return node % 3 === 2 ? node - 1 : node;
    },
  },
  'giant-set': {
    about: 'One ordered StatefulSet',
    ...asOneWorkload,
    rules: () => ({ volumes: [] }),
    pod: () => ({}),
    owners: statefulSet,
  },
  racks: {
    about: 'Every workload spreads over racks of five nodes',
    rules: ({ app }) => k8s.spreads(k8s.hard(app, 'rack')),
    node: (node) => ({ labels: { rack: `r${groupOfNode(node)}` } }),
  },
  pools: {
    about: 'Tainted pools of five nodes',
    ...inGroups,
    rules: (workload) => {
      const pool = `p${groupOf(workload)}`;
      return { nodeSelector: { pool }, tolerations: [{ key: 'pool', operator: 'Equal', value: pool }] };
    },
    node: (node) => ({ labels: { pool: `p${groupOfNode(node)}` }, taints: [`pool=p${groupOfNode(node)}`] }),
  },
  selectors: {
    about: 'No two workloads have the same node affinity',
    rules: ({ d, size }) => k8s.requires(matching(HOST, 'NotIn', ...times(3, () => `node-${d.between(0, size - 1)}`))),
  },
  stacked: {
    about: "Each workload's pods share two nodes",
    replicas: ({ d }) => d.oneOf(2, 3, 4, 6, 8),
    home: ({ n, size }, i) => (2 * n + (i % 2)) % size,
  },
  singles: { about: 'Every workload has one pod', replicas: () => 1 },
  rollouts: {
    about: 'Every Deployment is half way through a rollout',
    rules: ({ app }) => k8s.spreads(k8s.hard(app, ZONE, { matchLabelKeys: ['pod-template-hash'] })),
    owners: (app, places, options) =>
      deployment(app, [places.slice(0, places.length >> 1), places.slice(places.length >> 1)], options),
  },
  history: {
    about: 'Ten old ReplicaSets for each live one',
    owners: (app, places, options) => deployment(app, [...times(10, () => []), places], options),
  },
  budgets: {
    about: 'One namespace, in which each workload has a Service and a budget that selects by expression',
    ...inOneNamespace,
    budget: ({ app, replicas }) =>
      k8s.budget(app, Math.ceil(replicas / 4), { healthy: replicas, spec: { selector: matching('app', 'In', app) } }),
    extras: ({ app }) => [k8s.service(app, { app })],
  },
  sizes: {
    about: 'No two pods have the same requests',
    pod: ({ d }, _, spec) => {
      const containers = [k8s.container({ cpu: d.between(20, 700) / 1000, memory: `${d.between(64, 2048)}Mi` })];
      return { spec: { ...spec, containers } };
    },
  },
  ports: {
    about: 'Every workload has a host port',
    rules: ({ n }, main) => ({ containers: [{ ...main, ports: [{ containerPort: 80, hostPort: 1024 + (n % 200) }] }] }),
  },
  volumes: {
    about: 'Every pod has a zonal volume',
    pod: ({ app }, i, spec) => ({ spec: { ...spec, ...k8s.mounts(`${app}-${i}`) } }),
    extras: ({ app, namespace }, homes) =>
      homes.flatMap(({ zone }, i) => k8s.storage(`${app}-${i}`, { namespace, reach: k8s.onLabel(ZONE, zone) })),
    nodeExtras: ({ name }) => [k8s.attachLimit(name, 64)],
  },
  full: { about: 'No node has room', ...withoutRoom },
  priorities: {
    about: 'No node has room, and pods have ten priorities',
    ...withoutRoom,
    options: ({ n }) => ({ priority: (n % 10) * 100 }),
  },
  pending: {
    about: 'One pod in ten is waiting for a node',
    home: ({ d }, _, anywhere) => (d.odds(0.1) ? undefined : anywhere()),
  },
  retiring: { about: 'A third of the nodes are tainted', node: ({ i }) => ({ taints: i % 9 < 3 ? ['leaving'] : [] }) },
  expired: { about: 'Every pod is past its lifetime', pod: () => ({ age: 40 * k8s.DAY }) },
};
