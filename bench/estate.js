// A small cluster with the workloads that make descheduling risky: only replicas, rollouts, StatefulSets and Jobs.
import * as k8s from '../test/support/objects.js';
import { dice, times } from '../test/support/random.js';
import { deployment, job, ROLLING, statefulSet } from '../test/support/workloads.js';

export const NODE_MILLICORES = 8000;
export const OLD_AGE = 7 * k8s.DAY;
const FAILURES_UNTIL_FULL = 15;

const asDeployment = (rollout) => (app, places, options) => deployment(app, [places], { ...options, rollout });

/** `share` is how often a kind is drawn. A `fixed` workload cannot leave its node without harm. */
const KINDS = {
  service: { share: 9, sizes: [2, 2, 3, 3, 4, 5, 8], build: asDeployment() },
  only: { share: 5, sizes: [1], build: asDeployment() },
  paused: {
    share: 1,
    sizes: [2],
    build(app, [older, newer], options) {
      // With room to surge, the controller would scale a paused Deployment up.
      const strategy = { ...ROLLING, rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };
      return deployment(app, [[older], [newer]], { ...options, rollout: { paused: true, strategy } });
    },
  },
  database: { share: 1, sizes: [3], exclusive: true, build: statefulSet },
  recreate: { share: 1, sizes: [1], fixed: true, build: asDeployment({ strategy: { type: 'Recreate' } }) },
  job: { share: 1, sizes: [1], fixed: true, build: job },
};
const LOTTERY = Object.entries(KINDS).flatMap(([kind, { share }]) => times(share, () => kind));

function drawApp(d, number) {
  const kind = d.oneOf(...LOTTERY);
  const { sizes, fixed = false, exclusive = kind === 'service' && d.odds(0.15) } = KINDS[kind];
  return {
    name: `${kind}${number}`,
    kind,
    fixed,
    exclusive,
    replicas: d.oneOf(...sizes),
    millicores: d.oneOf(100, 200, 250, 500, 500, 1000, 1500),
    pool: d.maybe(0.2, () => d.oneOf('general', 'memory')),
    spreads: kind === 'service' && d.odds(0.35),
    budgeted: ['service', 'only'].includes(kind) && d.odds(0.25),
  };
}

/** A node for each replica, or nothing if they do not all fit. */
function drawHomes(d, { replicas, millicores, pool, exclusive }, nodes) {
  const homes = [];
  while (homes.length < replicas) {
    const fits = (node) => {
      const siblings = homes.filter((home) => home === node).length;
      return node.free >= millicores * (siblings + 1) && (pool ?? node.pool) === node.pool && !(exclusive && siblings);
    };
    const home = d.oneOf(...nodes.filter(fits));
    if (!home) return undefined;
    homes.push(home);
  }
  return homes;
}

function objectsOf(d, { name, kind, homes, replicas, millicores, pool, exclusive, spreads, budgeted }) {
  const spec = {
    ...(pool && { nodeSelector: { pool } }),
    ...(exclusive && k8s.avoids(name)),
    ...(spreads && k8s.spreads(k8s.soft(name))),
  };
  const places = homes.map((home) => [home.name, { age: d.odds(0.5) ? OLD_AGE + k8s.DAY : k8s.DAY }]);
  const options = { cpu: millicores / 1000, memory: `${millicores * d.oneOf(1, 2, 3)}Mi`, spec };
  // An only replica's budget says minAvailable: 1, which allows no eviction.
  const budget = budgeted && k8s.budget(name, Math.min(1, replicas - 1), { healthy: replicas });
  return [KINDS[kind].build(name, places, options), budget];
}

/** `layout(i, size)` gives the `fullness` of a node's cpu, and any `taints`. */
export function estate(seed, size, layout) {
  const d = dice(seed);
  const nodes = times(size, (i) => {
    const { fullness, taints } = layout(i, size);
    const pool = i % 4 === 1 ? 'memory' : 'general';
    return { name: `n${i}`, zone: 'abc'[i % 3], pool, taints, free: fullness * NODE_MILLICORES };
  });
  const apps = [];
  for (let failures = 0; failures < FAILURES_UNTIL_FULL;) {
    const app = drawApp(d, apps.length);
    const homes = drawHomes(d, app, nodes);
    if (homes) apps.push({ ...app, homes });
    else failures++;
    for (const home of homes ?? []) home.free -= app.millicores;
  }
  const objects = k8s.cluster(
    nodes.map(({ name, zone, pool, taints }) =>
      k8s.node(name, { cpu: NODE_MILLICORES / 1000, zone, taints, labels: { pool } }),
    ),
    k8s.node('control-plane', { taints: ['node-role.kubernetes.io/control-plane'] }),
    apps.map((app) => objectsOf(d, app)),
  );
  return { nodes, apps, objects };
}
