// A real run plans in steps, so that signals and the lease are served however long the plan takes.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Job } from '../../src/cli/job.ts';
import { Log } from '../../src/cli/log.ts';
import { clock, cluster, DAY, nodes, pod, policy } from '../support/objects.js';
import { essence, inventoryOf, parsePolicy } from '../support/planning.js';
import { times } from '../support/random.js';

const PODS = 50;
const inventory = inventoryOf(
  cluster(
    nodes(3),
    times(PODS, (i) => pod(`app${i}-0`, 'n1', { age: 2 * DAY })),
  ),
);
const inputs = {
  policy: parsePolicy(policy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } })),
  options: {},
  warnings: [],
};
const job = new Job({}, inputs, { log: new Log({ write() {} }) });

// Every step seems to take a second.
beforeEach(() => {
  let ms = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => (ms += 1000));
});
afterEach(() => vi.restoreAllMocks());

test('other work gets a turn between the pods of a slow plan, which comes out the same', async () => {
  let turns = 0;
  let next;
  const takeTurn = () => (turns++, (next = setImmediate(takeTurn)));
  takeTurn();
  const plan = await job.planInSteps(inventory, clock.now, new AbortController().signal);
  clearImmediate(next);
  expect(turns).toBeGreaterThan(PODS);
  expect(essence(plan)).toEqual(essence(job.plan(inventory, clock.now)));
});

test('a run that is stopped while it plans gets no plan', async () => {
  const stop = new AbortController();
  const planning = job.planInSteps(inventory, clock.now, stop.signal);
  stop.abort(new Error('the run was interrupted by SIGTERM'));
  await expect(planning).rejects.toThrow('the run was interrupted by SIGTERM while planning');
});
