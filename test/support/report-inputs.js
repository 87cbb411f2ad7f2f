// Policies and clusters for the tests of the reports, each as [policy, list].
import { asList, DAY, liftedPolicy, node, pod, policy, scratch, TAINTS, workload } from './objects.js';
import { deschedule, tempFile } from './processes.js';
import { times } from './random.js';

export const NASTY = '\x1b[2J\x9b\u202e\n`|</script><img src=x onerror=alert(1)>[a](http://b)@team**';

export const hostile = [
  { ...liftedPolicy({ [TAINTS]: {} }), profiles: [{ name: NASTY, plugins: { deschedule: { enabled: [TAINTS] } } }] },
  asList(
    { ...node(NASTY, { zone: NASTY }), spec: { taints: [{ key: NASTY, effect: 'NoSchedule' }] } },
    node('n1', { room: { [NASTY]: '1' } }),
    pod(NASTY, NASTY),
    pod('held', NASTY, { spec: { volumes: [{ name: NASTY, emptyDir: {} }] } }),
    pod('odd', 'n0', { memory: NASTY }),
  ),
];

export const cloudName = (i) => `gke-production-europe-west4-general-purpose-8f3a2c1d-${i}.c.example.internal`;

/**
 * Of every three nodes one is overused, one is balanced and one is underused. Each overused node has an old pod that
 * goes and one that is held, the first node has an only replica, and every node has a DaemonSet's pod.
 */
export function fleet(size, nameOf = (i) => `node-${i}`) {
  const old = { age: 9 * DAY };
  const team = (i) => {
    const [hot, warm] = [nameOf(3 * i), nameOf(3 * i + 1)];
    const namespace = `team-${i % 12}`;
    return [
      workload(`web${i}`, [[hot, old], warm], { namespace, cpu: 1 }),
      workload(`cache${i}`, [[hot, old], warm], { namespace, cpu: 2, spec: scratch }),
      pod(`db${i}-0`, hot, { namespace, cpu: 3, owner: false, age: 0 }),
    ];
  };
  return [
    policy({
      PodLifeTime: { maxPodLifeTimeSeconds: 7 * DAY },
      LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 70 } },
    }),
    asList(
      times(size, (i) => node(nameOf(i), { zone: 'abc'[i % 3] })),
      times(size / 3, team),
      workload('billing', [nameOf(0)], { ...old, namespace: 'team-0' }),
      workload('logs', times(size, nameOf), { ...old, namespace: 'kube-system', kind: 'DaemonSet' }),
    ),
  ];
}

export const render = ([document, list], format, flags = [], options) =>
  deschedule(['--policy', tempFile(document), '--snapshot', tempFile(list), '--output', format, ...flags], options);
