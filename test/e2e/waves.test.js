import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { budget, DAY, node, nodes, policy, TAINTS } from '../support/objects.js';
import { tempFile } from '../support/processes.js';
import { atFirst, FaultProxy } from '../support/proxy.js';
import { times } from '../support/random.js';
import { appOf, describeOnStage } from '../support/stage.js';
import { deployment, statefulSet } from '../support/workloads.js';

const inWaves = (execution, top) => policy({ [TAINTS]: {} }, { execution: { waves: true, ...execution }, ...top });
const pool = [node('old', { taints: ['retiring'] }), nodes(3)];
const onOld = (count) => times(count, () => 'old');
const wavesOf = (report, app) =>
  report.evictions.filter(({ name, outcome }) => name.startsWith(app) && outcome === 'evicted').map(({ wave }) => wave);

describeOnStage('waves', (stage, plane) => {
  test('one run rotates a pool with no outage, as its dry run forecasts', async () => {
    await stage.set([
      pool,
      deployment('web', [onOld(4)]),
      deployment('api', [onOld(3)]),
      budget('api', 1),
      deployment('canary', [['old'], ['old']], {
        rollout: {
          paused: true,
          strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
        },
      }),
      statefulSet('db', onOld(3)),
    ]);
    const forecast = (await plane.deschedule(inWaves(), ['--dry-run'])).report;
    const proxy = await FaultProxy.start(plane);
    const { code, report } = await proxy.deschedule(inWaves());
    expect([code, report.summary.evicted, report.held, stage.outages]).toEqual([0, 12, [], new Set()]);
    expect(forecast.evictions).toHaveLength(12);
    expect(new Set(wavesOf(report, 'web')).size).toBe(4);
    expect(report.evictions.filter(({ landedOn }) => !/^n\d$/.test(landedOn))).toEqual([]);
    // Each wave lists once, and all share one watch of the pods.
    expect(proxy.matching('list nodes')).toHaveLength(proxy.matching('list pods').length);
    expect(proxy.matching('watch pods').length).toBeLessThanOrEqual(2);
  });

  test("the forecast's total is within a tenth of what the waves then move", async () => {
    await stage.set([nodes(5), times(8, (i) => deployment(`web${i}`, [times(3 + (i % 3), () => `n${(i % 2) + 1}`)]))]);
    const rules = policy({ RemoveDuplicates: {} }, { execution: { waves: true } });
    const forecast = (await plane.deschedule(rules, ['--dry-run'])).report.evictions.length;
    const { evicted } = (await plane.deschedule(rules)).report.summary;
    expect(evicted).toBeGreaterThan(16);
    expect(Math.abs(forecast - evicted)).toBeLessThanOrEqual(evicted / 10);
  });

  test('limits hold for the whole run, and a pod that the run made is never its victim', async () => {
    await stage.set([nodes(2), deployment('web', [times(4, () => 'n1')], { age: DAY })]);
    const renew = (top) =>
      policy({ PodLifeTime: { maxPodLifeTimeSeconds: 0 } }, { execution: { waves: true }, ...top });
    const limited = (await plane.deschedule(renew({ maxNoOfPodsToEvictTotal: 2 }))).report;
    expect(wavesOf(limited, 'web')).toEqual([1, 2]);
    expect((await plane.deschedule(renew())).report.summary.evicted).toBe(4);
  });

  test('a replacement that never gets Ready stops its own workload, and holds up no other', async () => {
    await stage.set([
      pool,
      deployment('web', [onOld(2)]),
      deployment('typo', [onOld(3)]),
      deployment('buggy', [onOld(3)]),
    ]);
    stage.kubelets.troubleOf = (pod) => ({ typo: 'ImagePullBackOff', buggy: 'CrashLoopBackOff' })[appOf(pod)];
    const { code, report } = await plane.deschedule(inWaves({ readyTimeout: '6s' }));
    const causes = Object.fromEntries(report.stalled.map(({ workload, cause }) => [workload, cause]));
    expect([code, causes]).toEqual([0, { 'Deployment/typo': 'image-pull', 'Deployment/buggy': 'crash' }]);
    expect(['web', 'typo', 'buggy'].map((app) => wavesOf(report, app))).toEqual([[1, 2], [1], [1]]);
    expect(report.held.map(({ reason }) => reason)).toEqual(
      times(4, () => expect.stringContaining('did not get Ready')),
    );
  });

  test('three such workloads stop the run', async () => {
    await stage.set([pool, times(3, (i) => deployment(`web${i}`, [onOld(2)]))]);
    stage.kubelets.troubleOf = () => 'ContainerCreating';
    const { code, report } = await plane.deschedule(inWaves({ readyTimeout: '1s' }));
    expect([code, report.summary.evicted, report.stopped]).toEqual([
      1,
      3,
      'the replacements of 3 workloads did not get Ready',
    ]);
  });

  test("a budget that a killed run's eviction left spent is waited for", async () => {
    const [objects, spent] = [deployment('web', [['old', 'n1', 'n2']]), budget('web', 0, { desired: 2 })];
    // The disruption controller forgets it after two minutes.
    spent.status.disruptedPods = { [objects[2].metadata.name]: new Date(Date.now() - 114_000).toISOString() };
    await stage.set([pool, objects, spent]);
    expect(wavesOf((await plane.deschedule(inWaves())).report, 'web')).toEqual([1]);
  });

  test('a plan that has grown old ends only its wave', async () => {
    await stage.set([pool, times(10, (i) => deployment(`web${i}`, [['old', 'n1']]))]);
    const slowly = atFirst((call) => sleep(4000).then(() => call.forward()), 8);
    const proxy = await FaultProxy.start(plane, { 'create pods/eviction': slowly });
    const { code, report } = await proxy.deschedule(inWaves(), ['--max-plan-age', '4s']);
    expect([code, wavesOf(report, 'web')]).toEqual([0, [...times(8, () => 1), 2, 2]]);
  });

  test('a terminal shows the wave and what it waits for', async () => {
    await stage.set([pool, deployment('web', [onOld(2)])], { startMs: 1000 });
    const env = { NODE_OPTIONS: `--require ${tempFile('process.stderr.isTTY = true;', 'terminal.cjs')}` };
    const { stderr } = await plane.deschedule(inWaves(), [], { env });
    expect(stderr).toMatch(/Wave 2: 1 of 1; waiting for Deployment\/web \(starting on n\d\)/);
  });

  test('running out of time between waves is no failure', async () => {
    await stage.set([pool, deployment('web', [onOld(2)])], { startMs: 60_000 });
    const { code, report } = await plane.deschedule(inWaves(), ['--timeout', '5s']);
    expect([code, wavesOf(report, 'web'), report.stalled]).toEqual([0, [1], []]);
    expect(report.warnings).toEqual([expect.stringContaining('--timeout of 5s; the next run goes on')]);
  });
});
