// What people ask of a descheduler. Each job has the layout of an estate, a policy, and a measure of what is left to do.
// `left` gets the running pods, each as { app, node, age }, with the estate's own app and node.
import * as k8s from '../test/support/objects.js';
import { NODE_MILLICORES, OLD_AGE } from './estate.js';
import { fewestMoves, fewestNodes } from './optimum.js';

const [TARGET_PERCENT, IDLE_PERCENT] = [70, 40];
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const countMovable = (pods, isLeft) => pods.filter((pod) => !pod.app.fixed && isLeft(pod)).length;

function loads(pods) {
  const millicores = new Map();
  for (const { app, node } of pods) millicores.set(node, (millicores.get(node) ?? 0) + app.millicores);
  return [...millicores.values()];
}

/** With a maxSkew of 1, each zone holds a third of an app's pods, rounded either way. */
function podsInWrongZone(pods) {
  const spreading = [...new Set(pods.map(({ app }) => app))].filter(({ spreads }) => spreads);
  const misplaced = (app) => {
    const counts = [...'abc'].map((zone) => pods.filter((pod) => pod.app === app && pod.node.zone === zone).length);
    const surplus = counts.map((count) => Math.max(0, count - Math.ceil(app.replicas / 3)));
    const shortfall = counts.map((count) => Math.max(0, Math.floor(app.replicas / 3) - count));
    return Math.max(total(surplus), total(shortfall));
  };
  return total(spreading.map(misplaced));
}

const BALANCE = {
  plugins: { LowNodeUtilization: { thresholds: { cpu: 35 }, targetThresholds: { cpu: TARGET_PERCENT } } },
  unit: 'cores over target',
  left: (pods) => total(loads(pods).map((load) => Math.max(0, load - (NODE_MILLICORES * TARGET_PERCENT) / 100))) / 1000,
  optimum: (estate) => fewestMoves(estate, TARGET_PERCENT / 100),
};

export const JOBS = {
  // A quarter of the nodes have just joined a busy cluster.
  'scale-up': {
    ...BALANCE,
    layout: (i, size) => ({ fullness: i >= size * 0.75 ? 0 : [0.9, 0.8][i % 2] }),
  },
  // Some nodes run hot, and the room for their pods is on nodes that are in use.
  relieve: {
    ...BALANCE,
    layout: (i) => ({ fullness: [0.95, 0.3, 0.65, 0.95, 0.2][i % 5] }),
  },
  // A third of the nodes are to be retired, and as many new ones stand empty.
  rotate: {
    layout: (i, size) => ({ fullness: i >= (size * 2) / 3 ? 0 : 0.6, taints: i < size / 3 ? ['retiring'] : undefined }),
    plugins: { [k8s.TAINTS]: {} },
    unit: 'pods on retiring nodes',
    left: (pods) => countMovable(pods, ({ node }) => node.taints),
  },
  // Half the pods are over a week old. A new pod is a gain wherever it lands.
  renew: {
    layout: () => ({ fullness: 0.5 }),
    plugins: { PodLifeTime: { maxPodLifeTimeSeconds: OLD_AGE } },
    unit: 'old pods',
    left: (pods) => countMovable(pods, ({ age }) => age > OLD_AGE),
    anyLandingGains: true,
  },
  // Load has fallen, and three nodes in seven are little used.
  pack: {
    layout: (i) => ({ fullness: i % 7 < 3 ? 0.3 : 0.75 }),
    plugins: { HighNodeUtilization: { thresholds: { cpu: IDLE_PERCENT } } },
    unit: 'nodes in use',
    left: (pods) => loads(pods).length,
    optimum: (estate) => fewestNodes(estate, IDLE_PERCENT / 100),
  },
  // A zone was away, and its nodes are back and empty.
  'zone-back': {
    layout: (i) => ({ fullness: i % 3 === 2 ? 0 : 0.7 }),
    plugins: { [k8s.SPREAD]: { constraints: ['DoNotSchedule', 'ScheduleAnyway'] } },
    unit: 'pods in the wrong zone',
    left: podsInWrongZone,
  },
};
