// A cluster of any size, in which every strategy finds something to do. shapes.js has the variations on it.
import * as k8s from '../test/support/objects.js';
import { dice, times } from '../test/support/random.js';
import { deployment } from '../test/support/workloads.js';

const { DAY } = k8s;
const AGENTS = ['logs', 'network'];

function usualRules({ d, app, replicas }) {
  const placement = d.oneOf(
    k8s.avoids(app),
    k8s.prefers(k8s.onLabel('disk', 'ssd')),
    k8s.requires(k8s.onLabel('generation', 'new')),
    ...times(17, () => ({})),
  );
  return { ...placement, ...(replicas > 2 && d.odds(0.2) && k8s.spreads(k8s.hard(app))) };
}

/**
 * The choices that a shape may make otherwise. Those about a workload get what is known of it so far:
 * { d, n, size, podsLeft, app, namespace, replicas }, where `d` is the dice and `n` counts workloads from 0.
 */
const PLAIN = {
  namespace: ({ d, size }) => `team-${d.between(0, Math.floor(size / 25))}`,
  replicas: ({ d }) => d.oneOf(1, 2, 2, 3, 3, 4, 6, 8, 12, 25, 50),
  /** Options of k8s.workload, other than the spec. */
  options: () => ({}),
  rules: usualRules,
  /** The number of the node for a workload's i-th pod. `anywhere()` draws one. */
  home: (_workload, _i, anywhere) => anywhere(),
  /** Options of k8s.pod for a workload's i-th pod, given the spec that they share. */
  pod: ({ d }) => (d.odds(0.003) ? k8s.failed() : d.odds(0.003) ? { ...k8s.crashing, restarts: 200 } : {}),
  owners: (app, places, options) => deployment(app, [places], options),
  budget: ({ d, app, namespace, replicas }) =>
    d.odds(0.25) && replicas > 1 && k8s.budget(app, Math.ceil(replicas / 4), { namespace, healthy: replicas }),
  /** Other objects that belong to a workload, given its pods' nodes. */
  extras: () => [],
  /** Options of k8s.node, given { i, name, zone, pods, size }. */
  node: () => ({}),
  nodeExtras: () => [],
};

const agentOn = (nodeName, owner) =>
  k8s.pod(`${owner}-${nodeName}`, nodeName, {
    owner,
    namespace: 'agents',
    kind: 'DaemonSet',
    spec: {
      tolerations: [{ operator: 'Exists' }],
      ...k8s.requires({ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }),
    },
  });

function podSpec(workload, shape) {
  const { d, app } = workload;
  const container = (name, cpu, image) => k8s.container({ name, cpu, memory: `${Math.round(cpu * 2048)}Mi`, image });
  const main = container('app', d.oneOf(0.05, 0.1, 0.2, 0.25, 0.5, 0.5, 1), `registry.example/${app}:1.0`);
  const sidecars = d.odds(0.3) ? [container('proxy', 0.02, 'registry.example/mesh:1.0')] : [];
  return { containers: [main, ...sidecars], ...(d.odds(0.1) && k8s.scratch), ...shape.rules(workload, main) };
}

export function* fleet({ size, podsPerNode, shape: changes, seed = 1 }) {
  const shape = { ...PLAIN, ...changes };
  const d = dice(seed);
  const nodes = times(size, (i) => ({ i, name: `node-${i}`, zone: 'abc'[i % 3], pods: AGENTS.length, size }));
  // One node in ten is nearly idle and one in ten is overloaded.
  const lottery = nodes.flatMap(({ i }) => times(d.oneOf(1, 12, ...times(8, () => 6)), () => i));
  const anywhere = () => lottery[d.between(0, lottery.length - 1)];
  const namespaces = new Set(['agents']);
  for (const owner of AGENTS) for (const { name } of nodes) yield agentOn(name, owner);

  for (let podsLeft = size * (podsPerNode - AGENTS.length), n = 0; podsLeft > 0; n++) {
    const workload = { d, n, size, podsLeft, app: `service-${n}` };
    workload.namespace = shape.namespace(workload);
    workload.replicas = Math.min(podsLeft, shape.replicas(workload));
    podsLeft -= workload.replicas;
    namespaces.add(workload.namespace);

    const options = { namespace: workload.namespace, spec: podSpec(workload, shape), ...shape.options(workload) };
    const homes = times(workload.replicas, (i) => nodes[shape.home(workload, i, anywhere)]);
    const places = homes.map((node, i) => {
      if (node) node.pods++;
      const age = d.odds(0.005) ? 40 * DAY : d.between(600, 7 * DAY);
      return [node?.name, { age, ...(node && shape.pod(workload, i, options.spec)) }];
    });
    yield* shape.owners(workload.app, places, options);
    yield* [shape.budget(workload), ...shape.extras(workload, homes)].filter(Boolean);
  }

  for (const name of namespaces) yield k8s.namespace(name);
  for (const node of nodes) {
    const { i, name, zone } = node;
    const own = shape.node(node);
    const labels = { disk: i % 20 ? 'ssd' : 'hdd', generation: i % 19 ? 'new' : 'old', ...own.labels };
    const taints = [...(i % 100 === 50 ? ['retiring'] : []), ...(own.taints ?? [])];
    yield k8s.node(name, { cpu: Math.round((podsPerNode * 2) / 3), zone, ...own, labels, taints });
    yield* shape.nodeExtras(node);
  }
}
