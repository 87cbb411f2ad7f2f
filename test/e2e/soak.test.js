// Real runs under random faults. SOAK_RUNS=200 is the full soak.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import {
  budget,
  crashing,
  DAY,
  failed,
  nodes,
  liftedPolicy,
  RESTARTS,
  shortName,
  workload,
} from '../support/objects.js';
import { FaultProxy } from '../support/proxy.js';
import { dice, times } from '../support/random.js';
import { victims } from '../support/reports.js';

const RUNS = Number(process.env.SOAK_RUNS ?? 10);
const LIMITS = { maxNoOfPodsToEvictTotal: 14, maxNoOfPodsToEvictPerNode: 5, maxUnavailablePerWorkload: '50%' };
const POLICY = liftedPolicy(
  {
    PodLifeTime: { maxPodLifeTimeSeconds: DAY },
    RemoveFailedPods: {},
    [RESTARTS]: { podRestartThreshold: 5 },
    RemoveDuplicates: {},
  },
  LIMITS,
);

function someCluster(d) {
  const place = () => [
    `n${d.between(1, 4)}`,
    d.oneOf({ age: 2 * DAY }, { age: 2 * DAY }, crashing, failed(), ...times(12, () => ({}))),
  ];
  return [
    nodes(4),
    times(d.oneOf(6, 6, 25), (i) => [
      workload(`app${i}`, times(d.between(2, 8), place)),
      d.maybe(0.5, () => budget(`app${i}`, d.between(0, 2))),
    ]),
  ];
}

const FAULTS = [
  (call) => call.reset(),
  (call) => call.throttle(),
  (call) => call.refuse(503, 'unavailable'),
  (call) => call.refuse(504, 'timed out'),
  (call, d) => call.cut(d.between(0, 99) / 100, d.oneOf('cleanly', 'break', 'break', 'stall')),
  (call) => call.upstream().then(() => call.reset()),
  (call) => call.upstream().then(() => call.refuse(504, 'timed out')),
  (call) => call.forward({ accept: 'application/json' }),
  (call, d) => sleep(d.between(0, 300)).then(() => call.forward()),
];

describeOnCluster('the soak', (plane) => {
  test.each(times(RUNS, (seed) => seed))('seed %i takes only planned pods, and reports the truth', async (seed) => {
    const d = dice(seed);
    await plane.load(someCluster(d));
    const before = await plane.pods();
    const planned = victims((await plane.deschedule(POLICY, ['--dry-run'])).report);
    expect(planned.length).toBeGreaterThan(0);

    const odds = d.oneOf(0.05, 0.15, 0.3);
    const signalAt = d.maybe(0.15, () => d.between(0, 5));
    const proxy = await FaultProxy.start(plane, {
      '*'(call, earlier) {
        if (call.action === 'create pods/eviction' && earlier === signalAt) running.child.kill('SIGTERM');
        return d.odds(odds) ? d.oneOf(...FAULTS)(call, d) : call.forward();
      },
    });
    const running = proxy.deschedule(POLICY, ['--timeout', '9s']);
    const { code, stderr, report } = await running;
    expect([0, 1], stderr).toContain(code);
    expect(stderr).not.toMatch(/ at .*:\d+:\d+/);

    const survivors = await plane.survivors();
    const lost = before.filter(({ metadata }) => !survivors.includes(shortName(metadata)));
    const lostNames = lost.map(({ metadata }) => shortName(metadata));
    expect(planned).toEqual(expect.arrayContaining(lostNames));
    expect(lost.length).toBeLessThanOrEqual(LIMITS.maxNoOfPodsToEvictTotal);
    for (const { spec } of lost)
      expect(lost.filter((pod) => pod.spec.nodeName === spec.nodeName).length).toBeLessThanOrEqual(
        LIMITS.maxNoOfPodsToEvictPerNode,
      );

    if (code === 0 && !report.stopped) expect(report.summary.failed + report.summary['not-attempted']).toBe(0);
    expect(report ? victims(report) : lostNames).toEqual(report ? planned : []);
    for (const { name, outcome, detail = '' } of report?.evictions ?? [])
      if (!detail.endsWith('may still be evicted'))
        expect([name, lostNames.includes(name)], detail).toEqual([name, outcome === 'evicted']);
  });
});
