// One seed of each drift, against the real scheduler and controllers. `npm run bench -- closed-loop` runs more.
import { expect, test } from 'vitest';
import { closedLoop } from '../support/closed-loop.js';
import { DRIFTS } from '../support/drifts.js';
import { describeOnCluster } from '../support/needs.js';
import { deschedule } from '../support/processes.js';

describeOnCluster(
  'the closed loop',
  (plane) => {
    const run = (file) => deschedule(['--kubeconfig', plane.kubeconfig, '--policy', file]);

    test.each(Object.keys(DRIFTS))('%s is improved, and the runs come to rest', async (name) => {
      const { evictions, wasted, pending, runs, before, after } = await closedLoop(plane, DRIFTS[name], {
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
      const { pending, runs } = await closedLoop(plane, DRIFTS['scale-up'], {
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
