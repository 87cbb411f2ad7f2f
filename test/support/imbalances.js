// Clusters that are out of balance, each with the policy that should fix it and a measure of what is left to fix.
import { avoids, budget, cluster, HOST, node, liftedPolicy, soft, SPREAD, spreads, workload, ZONE } from './objects.js';
import { dice, times } from './random.js';

const CORES = 8;
const ZONES = ['a', 'b', 'c'];
const indexOf = (nodeName) => Number(nodeName.slice(1));

/** Fills each node up to `fullness(i)` of its cpu with workloads of mixed sizes and rules. */
function populate(seed, size, fullness, spreadOdds) {
  const d = dice(seed);
  const poolOf = (i) => (i % 5 === 4 ? 'memory' : 'general');
  const free = times(size, (i) => fullness(i) * CORES);
  const objects = times(size, (i) => node(`n${i}`, { zone: ZONES[i % 3], labels: { pool: poolOf(i) } }));
  for (let n = 0, misses = 0; misses < 30; n++) {
    const app = `app${n}`;
    const cpu = d.oneOf(0, 0.1, 0.2, 0.25, 0.5, 0.5, 1, 1.5);
    const pool = d.oneOf(undefined, undefined, undefined, 'general', 'memory');
    const isExclusive = d.odds(0.15);
    const places = [];
    for (let left = d.oneOf(2, 3, 3, 4, 5, 8); left > 0; left--) {
      const fits = (i) =>
        fullness(i) > 0 &&
        free[i] >= cpu &&
        (pool ?? poolOf(i)) === poolOf(i) &&
        !(isExclusive && places.includes(`n${i}`));
      const home = d.oneOf(...[...free.keys()].filter(fits));
      if (home === undefined) {
        misses++;
        break;
      }
      free[home] -= cpu;
      places.push(`n${home}`);
    }
    const spread = d.maybe(spreadOdds, () => spreads(soft(app), ...(d.odds(0.3) ? [soft(app, HOST)] : [])));
    const spec = { nodeSelector: { pool }, ...(isExclusive && avoids(app)), ...spread };
    if (places.length > 0)
      objects.push(
        workload(app, places, { cpu, memory: cpu ? `${cpu * d.oneOf(1000, 2000, 3000)}Mi` : undefined, spec }),
      );
    if (places.length > 1 && d.odds(0.25)) objects.push(budget(app, 1, { healthy: places.length }));
  }
  return cluster(objects);
}

function coresByNode(pods) {
  const cores = new Map();
  for (const { spec } of pods) {
    const request = spec.containers[0].resources.requests?.cpu ?? '0';
    cores.set(
      spec.nodeName,
      (cores.get(spec.nodeName) ?? 0) + parseFloat(request) / (request.endsWith('m') ? 1000 : 1),
    );
  }
  return [...cores.values()];
}

/** With a maxSkew of 1, a zone may hold a third of a workload, rounded either way. */
function podsInWrongZone(pods) {
  const counts = {};
  for (const { metadata, spec } of pods)
    if (spec.topologySpreadConstraints?.some(({ topologyKey }) => topologyKey === ZONE))
      (counts[metadata.labels.app] ??= [0, 0, 0])[indexOf(spec.nodeName) % 3]++;
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const misplaced = (zones) =>
    Math.max(
      sum(zones.map((held) => Math.max(0, held - Math.ceil(sum(zones) / 3)))),
      sum(zones.map((held) => Math.max(0, Math.floor(sum(zones) / 3) - held))),
    );
  return sum(Object.values(counts).map(misplaced));
}

const fixing = (plugins) =>
  liftedPolicy({ DefaultEvictor: { nodeFit: true }, ...plugins }, { maxUnavailablePerWorkload: undefined });

export const IMBALANCES = {
  // The last fifth of the nodes have just joined.
  'scale-up': {
    scoring: 'LeastAllocated',
    objects: (seed, size) => populate(seed, size, (i) => (i >= size * 0.8 ? 0 : i % 2 ? 0.92 : 0.64), 0.2),
    policy: fixing({ LowNodeUtilization: { thresholds: { cpu: 35 }, targetThresholds: { cpu: 70 } } }),
    unit: 'cores over target',
    left: (pods) =>
      +coresByNode(pods)
        .reduce((over, cores) => over + Math.max(0, cores - 0.7 * CORES), 0)
        .toFixed(2),
  },
  // Zone c was away, and only a few of its nodes have pods again.
  'zone-back': {
    scoring: 'LeastAllocated',
    objects: (seed, size) => populate(seed, size, (i) => (i % 3 < 2 ? 0.7 : i < size / 2 ? 0 : 0.9), 0.5),
    policy: fixing({ [SPREAD]: { constraints: ['DoNotSchedule', 'ScheduleAnyway'] } }),
    unit: 'pods in the wrong zone',
    left: podsInWrongZone,
  },
  // Load has fallen, and many nodes are nearly idle.
  consolidate: {
    scoring: 'MostAllocated',
    objects: (seed, size) => populate(seed, size, (i) => (i % 7 < 3 ? 0.28 : 0.75), 0.2),
    policy: fixing({ HighNodeUtilization: { thresholds: { cpu: 40 } } }),
    unit: 'nodes in use',
    left: (pods) => coresByNode(pods).length,
  },
};
