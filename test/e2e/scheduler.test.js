// Compares the scheduler model with the real kube-scheduler. PLACEMENTS=1500 runs the full measurement.
import { expect, test } from 'vitest';
import { Cluster } from '../../src/model/cluster.ts';
import { Placement } from '../../src/model/placement.ts';
import { View } from '../../src/model/view.ts';
import { Workloads } from '../../src/model/workloads.ts';
import { Scheduler } from '../../src/scheduler/scheduler.ts';
import { schedulerConfig, scoringBy } from '../support/control-plane.js';
import { describeOnCluster } from '../support/needs.js';
import { clock, onLabel, PREFERRED, REQUIRED, ZONE } from '../support/objects.js';
import { inventoryOf, parseScheduler } from '../support/planning.js';
import { waitFor } from '../support/processes.js';
import { randomCluster, randomPod, scratchFor } from '../support/random-cluster.js';
import { dice } from '../support/random.js';

const PLACEMENTS = Number(process.env.PLACEMENTS ?? 200);
const FIRST_SEED = Number(process.env.SEED ?? 0);
const PODS_PER_CLUSTER = 50;

const configured = (args, plugins) =>
  schedulerConfig({ plugins, pluginConfig: Object.entries(args).map(([name, value]) => ({ name, args: value })) });
const weighted = [
  { name: 'cpu', weight: 3 },
  { name: 'memory', weight: 1 },
  { name: 'example.com/gpu', weight: 2 },
];
const shape = [
  { utilization: 10, score: 0 },
  { utilization: 60, score: 10 },
  { utilization: 100, score: 3 },
];

const CONFIGS = [
  schedulerConfig(),
  scoringBy('MostAllocated'),
  configured({
    NodeResourcesFit: {
      scoringStrategy: { type: 'RequestedToCapacityRatio', resources: weighted, requestedToCapacityRatio: { shape } },
    },
    NodeResourcesBalancedAllocation: {
      resources: ['cpu', 'memory', 'ephemeral-storage'].map((name) => ({ name, weight: 1 })),
    },
    InterPodAffinity: { hardPodAffinityWeight: 40 },
  }),
  configured(
    {
      NodeResourcesFit: { ignoredResourceGroups: ['example.com'] },
      PodTopologySpread: {
        defaultingType: 'List',
        defaultConstraints: [
          { maxSkew: 3, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' },
          { maxSkew: 1, topologyKey: 'rack', whenUnsatisfiable: 'ScheduleAnyway' },
        ],
      },
      InterPodAffinity: { ignorePreferredTermsOfExistingPods: true },
      NodeAffinity: {
        addedAffinity: {
          [REQUIRED]: { nodeSelectorTerms: [onLabel(ZONE, 'a', 'b', 'c')] },
          [PREFERRED]: [{ weight: 20, preference: onLabel('disk', 'ssd') }],
        },
      },
    },
    {
      multiPoint: { enabled: [{ name: 'TaintToleration' }] },
      score: { enabled: [{ name: 'NodeResourcesFit', weight: 5 }], disabled: [{ name: 'ImageLocality' }] },
    },
  ),
  schedulerConfig(),
];

function predict(objects, config, name, serverVersion) {
  const inventory = inventoryOf(objects, { serverVersion });
  const cluster = new Cluster(inventory, new Workloads(inventory), new Placement(inventory, clock.now / 1000));
  const scheduler = new Scheduler(cluster, parseScheduler(config));
  return scheduler
    .best(
      inventory.pods.find((pod) => pod.name === name),
      View.draining,
    )
    .map((node) => node.name);
}

describeOnCluster(
  'the scheduler model',
  (plane) => {
    /** Stands in for the ephemeral volume controller. Returns a function that stands in for the provisioner. */
    async function claimScratch(pod) {
      const [claim, volume] = scratchFor(pod);
      const { name, namespace, ownerReferences } = claim.metadata;
      const { volumeName, ...spec } = claim.spec;
      const path = `/api/v1/namespaces/${namespace}/persistentvolumeclaims`;
      await plane.api('POST', path, { metadata: { name, ownerReferences }, spec });
      return async () => {
        const { metadata, spec: current } = await plane.api('GET', `${path}/${name}`);
        if (current.volumeName || !metadata.annotations?.['volume.kubernetes.io/selected-node']) return;
        await plane.api('POST', '/api/v1/persistentvolumes', { metadata: { name: volumeName }, spec: volume.spec });
        const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
        await plane.api('PATCH', `${path}/${name}`, { metadata: { annotations }, spec: { volumeName } });
      };
    }

    async function place({ metadata: { name, namespace, labels, ownerReferences }, spec }) {
      const path = `/api/v1/namespaces/${namespace}/pods`;
      const created = await plane.api('POST', path, { metadata: { name, labels, ownerReferences }, spec });
      const provision = scratchFor(created).length > 0 ? await claimScratch(created) : undefined;
      const decided = await waitFor(
        'the scheduler',
        async () => {
          await provision?.();
          const pod = await plane.api('GET', `${path}/${name}`);
          const verdict = pod.status.conditions?.find(({ type }) => type === 'PodScheduled');
          return verdict && !verdict.message?.includes(`${name}-work`) && pod;
        },
        { everyMs: 5 },
      );
      if (!decided.spec.nodeName) await plane.api('DELETE', `${path}/${name}`);
      return { created, decided };
    }

    test(
      'agrees with the real one on whether a pod fits, and almost always on where it goes',
      { timeout: PLACEMENTS * 2000 },
      async () => {
        const { gitVersion } = await plane.api('GET', '/version');
        await plane.api('POST', '/apis/node.k8s.io/v1/runtimeclasses', {
          metadata: { name: 'boxed' },
          handler: 'boxed',
          overhead: { podFixed: { cpu: '300m' } },
        });
        const tally = { placed: 0, unschedulable: 0, predictedNodes: 0, wrongFit: [], wrongNode: [] };
        for (let seed = FIRST_SEED; tally.placed < PLACEMENTS; seed++) {
          const d = dice(seed);
          const config = CONFIGS[seed % CONFIGS.length];
          const objects = randomCluster(d);
          await plane.load(objects);
          const stopScheduler = plane.startScheduler(config);
          for (let i = 0; i < PODS_PER_CLUSTER; i++) {
            const { created, decided } = await place(
              randomPod(d, `new-${i}`, undefined, { spec: { runtimeClassName: d.maybe(0.1, () => 'boxed') } }),
            );
            const scratch = scratchFor(created);
            const predicted = predict([...objects, created, ...scratch], config, `new-${i}`, gitVersion);
            const actual = decided.spec.nodeName;
            const account = `seed ${seed} pod ${i}: predicted [${predicted}], got ${actual ?? decided.status.conditions[0].message}`;
            if (!actual !== (predicted.length === 0)) tally.wrongFit.push(account);
            else if (actual && !predicted.includes(actual)) tally.wrongNode.push(account);
            tally[actual ? 'placed' : 'unschedulable']++;
            tally.predictedNodes += predicted.length;
            if (actual) objects.push(decided, ...scratch);
          }
          await stopScheduler();
        }
        console.log(tally);
        expect(tally.wrongFit).toEqual([]);
        expect(tally.wrongNode.length).toBeLessThanOrEqual(tally.placed / 100);
        expect(tally.unschedulable).toBeGreaterThan(0);
        // A model that named every node would always be right.
        expect(tally.predictedNodes / tally.placed).toBeLessThan(1.5);
      },
    );
  },
  ['kube-scheduler'],
);
