// One seed of each imbalance, against the real scheduler and controllers. `npm run bench -- closed-loop` runs more.
import { expect, test } from 'vitest';
import { closedLoop } from '../support/closed-loop.js';
import { IMBALANCES } from '../support/imbalances.js';
import { describeOnCluster } from '../support/needs.js';
import { deschedule } from '../support/processes.js';

describeOnCluster(
  'the closed loop',
  (plane) => {
    const run = (file) => deschedule(['--kubeconfig', plane.kubeconfig, '--policy', file]);

    test.each(Object.keys(IMBALANCES))('%s is improved, and the runs come to rest', async (name) => {
      const { evictions, wasted, pending, runs, before, after } = await closedLoop(plane, IMBALANCES[name], {
        seed: 1,
        size: 15,
        run,
      });
      expect([pending, runs.at(-1)]).toEqual([0, 0]);
      expect(after).toBeLessThan(before);
      // The scheduler breaks ties at random, so a small cluster may waste the odd move.
      expect(wasted).toBeLessThanOrEqual(Math.max(2, evictions / 10));
    });

    test('so do they under a scheduler that scores otherwise than assumed', async () => {
      const { pending, runs } = await closedLoop(plane, IMBALANCES['scale-up'], {
        seed: 1,
        size: 15,
        scoring: 'MostAllocated',
        run,
      });
      expect([pending, runs.at(-1)], `${runs}`).toEqual([0, 0]);
    });
  },
  ['kube-scheduler', 'kube-controller-manager'],
);
