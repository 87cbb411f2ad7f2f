// Kills surging runs at random moments while the real endpoint controller is watched. KILL_RUNS=100 is the full soak.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { watch } from '../support/kubelets.js';
import { budget, nodes, policy, service } from '../support/objects.js';
import { waitFor } from '../support/processes.js';
import { FaultProxy } from '../support/proxy.js';
import { dice, times } from '../support/random.js';
import { describeOnStage, isDetached } from '../support/stage.js';
import { deployment } from '../support/workloads.js';

const RUNS = Number(process.env.KILL_RUNS ?? 4);
const APPS = times(4, (i) => `only${i}`);
// Every pod is too old, so every run has something to surge.
const RENEW = policy(
  { PodLifeTime: { maxPodLifeTimeSeconds: 0 } },
  { allowOutage: 'Never', execution: { waves: true, surge: true } },
);

function served(app) {
  const object = service(app, { app });
  object.spec.ipFamilies = ['IPv4'];
  return object;
}

describeOnStage('the kill soak', (stage, plane) => {
  test(
    `${RUNS} killed runs never take a Service's last ready address`,
    { timeout: 180_000 + RUNS * 20_000 },
    async () => {
      const addressed = { status: { podIP: '10.0.0.1', podIPs: [{ ip: '10.0.0.1' }] } };
      const apps = APPS.map((app, i) => [
        deployment(app, [['n1']], addressed),
        served(app),
        i % 2 && budget(app, 0, { healthy: 1 }),
      ]);
      await stage.set([nodes(3), apps], { startMs: 400, controllers: ['endpointslice'] });

      const readyBySlice = new Map();
      const readyOf = (app) => [...readyBySlice.values()].some((slice) => slice.app === app && slice.isReady);
      const dark = [];
      const endWatch = await watch(plane, '/apis/discovery.k8s.io/v1/namespaces/apps/endpointslices', (type, slice) => {
        const app = slice.metadata.labels['kubernetes.io/service-name'];
        const wasReady = readyOf(app);
        const isReady = type !== 'DELETED' && !!slice.endpoints?.some(({ conditions }) => conditions.ready);
        readyBySlice.set(slice.metadata.name, { app, isReady });
        if (wasReady && !readyOf(app)) dark.push(app);
      });
      await waitFor('the endpoints', () => APPS.every(readyOf));

      const d = dice(1);
      let leftDetached = 0;
      for (let run = 0; run < RUNS; run++) {
        // The time counts from the run's first change, so that the kill comes in mid-surge however slow the machine is.
        const proxy = await FaultProxy.start(plane);
        const running = proxy.deschedule(RENEW);
        const hasBegun = () => running.child.exitCode !== null || proxy.matching('patch pods').length > 0;
        await waitFor('a surge', hasBegun, { everyMs: 5 });
        await sleep(d.between(0, d.oneOf(50, 500, 1200)));
        running.child.kill('SIGKILL');
        await running;
        await sleep(d.between(0, 600));
        if (stage.kubelets.pods.some(isDetached)) leftDetached++;
        await stage.expireLease();
      }

      expect((await stage.cleanup()).code).toBe(0);
      for (const app of APPS) await stage.whole(app, 1);
      endWatch();
      expect([dark, stage.outages]).toEqual([[], new Set()]);
      expect(leftDetached).toBeGreaterThan(0);
    },
  );
});
