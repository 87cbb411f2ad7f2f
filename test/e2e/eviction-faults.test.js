import fs from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import { budget, crashing, DAY, nodes, pod, liftedPolicy, workload } from '../support/objects.js';
import { listen, tempFile, waitFor, withResolvers } from '../support/processes.js';
import { about, atFirst, FaultProxy } from '../support/proxy.js';
import { times } from '../support/random.js';
import { outcomes } from '../support/reports.js';

const oldPods = (top) => liftedPolicy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } }, top);
const old = { age: 2 * DAY };
const EVICTION = 'create pods/eviction';
const PODS = '/api/v1/namespaces/apps/pods';
const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/descheduler';
const tally = (report) =>
  Object.fromEntries(
    Object.entries(report.summary).filter(([key, value]) => value && !/nodes|pods|held|outages/.test(key)),
  );

describeOnCluster('faults while evicting', (plane) => {
  // a-0 is under a budget and b-0 is not, since the two take different paths.
  beforeEach(() =>
    plane.load(
      nodes(2),
      ['a', 'b', 'c'].map((app) => pod(`${app}-0`, 'n1', old)),
      budget('a', 1),
    ),
  );

  const run = async (faults, flags, top) => (await FaultProxy.start(plane, faults)).deschedule(oldPods(top), flags);

  /** Changes the cluster after the pods and budgets were read, and before the run learns of them. */
  function meanwhile(change) {
    let read = 0;
    const { promise, resolve } = withResolvers();
    const delay = async (call) => {
      const reply = await call.upstream();
      if (++read === 2) resolve(change());
      await promise;
      call.reply(reply);
    };
    return { 'list pods': delay, 'list poddisruptionbudgets': delay };
  }

  const both = (change) => meanwhile(() => Promise.all(['a-0', 'b-0'].map(change)));
  const remove = (name) => plane.api('DELETE', `${PODS}/${name}?gracePeriodSeconds=0`);

  test('a pod that is gone is no failure', async () => {
    const { code, report } = await run(both(remove));
    expect([code, outcomes(report)]).toEqual([0, { 'a-0': 'gone: deleted', 'b-0': 'gone: deleted', 'c-0': 'evicted' }]);
  });

  test('a successor under the same name survives, and its budget is not spent', async () => {
    const { code, report } = await run(
      both((name) => plane.etcd.put([pod(name, 'n2', { metadata: { uid: `new-${name}` } })])),
    );
    expect([code, outcomes(report)]).toEqual([
      0,
      { 'a-0': 'gone: replaced', 'b-0': 'gone: replaced', 'c-0': 'evicted' },
    ]);
    expect(await plane.survivors()).toEqual(['a-0', 'b-0']);
    expect(
      (await plane.api('GET', '/apis/policy/v1/namespaces/apps/poddisruptionbudgets/a')).status.disruptionsAllowed,
    ).toBe(1);
  });

  test('a pod that opts out after the list is kept, and one with a harmless change still goes', async () => {
    const annotate = (annotations) =>
      both((name) => plane.api('PATCH', `${PODS}/${name}`, { metadata: { annotations } }));
    const kept = await run(annotate({ 'karpenter.sh/do-not-disrupt': 'true' }));
    expect(outcomes(kept.report)).toEqual({
      'a-0': 'not-attempted: changed',
      'b-0': 'not-attempted: changed',
      'c-0': 'evicted',
    });
    await plane.etcd.put([pod('a-0', 'n1', old), pod('b-0', 'n1', old)]);
    expect(outcomes((await run(annotate({ note: 'x' }))).report)).toEqual({ 'a-0': 'evicted', 'b-0': 'evicted' });
  });

  test('a pod that was free to evict and has become Ready is kept', async () => {
    await plane.load(nodes(1), pod('b-0', 'n1', { ...old, ...crashing }));
    const { report } = await run(meanwhile(() => plane.etcd.put([pod('b-0', 'n1', old)])));
    expect(outcomes(report)).toEqual({ 'b-0': 'not-attempted: changed' });
  });

  test.each([
    ['disruption-budget', [budget('a', 0)]],
    ['several-budgets', [budget('a', 1, { name: 'second' })]],
    ['stale-budget', [budget('a', 1, { generation: 2 })]],
  ])("the server's own refusal is told apart as %s, and the run goes on", async (cause, budgets) => {
    const { code, report } = await run(meanwhile(() => plane.etcd.put(budgets)));
    expect([code, outcomes(report)]).toEqual([0, { 'a-0': `refused: ${cause}`, 'b-0': 'evicted', 'c-0': 'evicted' }]);
  });

  test('a webhook that denies is told apart even when it looks like a budget, and never stops the run', async () => {
    await plane.load(
      nodes(1),
      workload(
        'denied',
        times(12, () => 'n1'),
        old,
      ),
      pod('z-0', 'n1', old),
    );
    const details = { causes: [{ reason: 'DisruptionBudget' }] };
    const deny = (call) =>
      call.name === 'z-0'
        ? call.forward()
        : call.refuse(429, 'admission webhook "guard.example" denied the request: no', { details });
    const { code, report } = await run({ [EVICTION]: deny });
    expect([code, new Set(Object.values(outcomes(report)))]).toEqual([1, new Set(['failed: webhook', 'evicted'])]);
    expect(await plane.survivors()).not.toContain('z-0');
  });

  test('a throttled eviction is tried again', async () => {
    const { code, report } = await run({ [EVICTION]: atFirst((call) => call.throttle(), 3) });
    expect([code, tally(report)]).toEqual([0, { evicted: 3 }]);
  });

  test.each([
    ['a 504', (call) => call.refuse(504, 'timed out')],
    ['a broken connection', (call) => call.reset()],
    ['a reply that TLS cannot read', (call) => call.garble()],
  ])('after %s, the run finds out what happened and takes no other pod', async (_, fail) => {
    const faults = { [EVICTION]: async (call) => (call.name === 'a-0' && (await call.upstream()), fail(call)) };
    const { code, report } = await run(faults, [], { maxNoOfPodsToEvictTotal: 2 });
    expect([code, outcomes(report)]).toEqual([1, { 'a-0': 'evicted', 'b-0': 'failed: unknown-outcome' }]);
    expect(await plane.survivors()).toEqual(['b-0', 'c-0']);
  });

  test('a lost reply never costs the successor', async () => {
    const replace = async (call) => {
      await call.upstream();
      await plane.etcd.put([pod('b-0', 'n2', { metadata: { uid: 'successor' } })]);
      call.reset();
    };
    expect(tally((await run({ [EVICTION]: about('b-0', replace) })).report)).toEqual({ evicted: 3 });
    expect(await plane.survivors()).toEqual(['b-0']);
  });

  const loadMany = () =>
    plane.load(
      nodes(1),
      workload(
        'web',
        times(40, () => 'n1'),
        old,
      ),
    );
  const expectAccounted = async (report) => expect(await plane.survivors()).toHaveLength(40 - report.summary.evicted);

  test('many failures of one kind stop the run', async () => {
    await loadMany();
    const { code, report, stderr } = await run({
      [EVICTION]: (call) => call.refuse(403, 'User "x" cannot create resource "pods/eviction"'),
    });
    expect([code, Object.keys(tally(report))]).toEqual([1, ['failed', 'not-attempted']]);
    expect(report.summary.failed).toBeLessThan(15);
    expect(stderr).toMatch(/stopped early: 5 evictions in a row failed: .*grant the right to create pods\/eviction/);
  });

  test('a plan that has grown old is not applied further', async () => {
    await loadMany();
    const { code, report } = await run({ [EVICTION]: (call) => sleep(3000).then(() => call.forward()) }, [
      '--max-plan-age',
      '3s',
    ]);
    expect([code, tally(report), report.stopped]).toEqual([
      1,
      { evicted: 8, 'not-attempted': 32 },
      expect.stringContaining('older than 3s'),
    ]);
    await expectAccounted(report);
  });

  test('nor is one from a cache that proves stale', async () => {
    await plane.load(
      nodes(2),
      workload(
        'a-filler',
        times(120, (i) => `n${(i % 2) + 1}`),
        { cpu: 0 },
      ),
      workload('web', ['n1', 'n2'], old),
      budget('web', 2),
    );
    const stale = await plane.api('GET', '/api/v1/pods');
    await plane.api('PATCH', `${PODS}/web-0`, { metadata: { labels: { keep: 'true' } } });
    const { code, report } = await run({
      'list pods': (call) => (call.query.has('resourceVersion') ? call.reply({ body: stale }) : call.forward()),
    });
    expect([code, outcomes(report)]).toEqual([
      1,
      { 'web-0': 'not-attempted: stale-cache', 'web-1': 'not-attempted: stopped' },
    ]);
  });

  /** Starts a run whose evictions wait at the proxy until `release` is called. */
  async function heldUp(flags, top) {
    const { promise, resolve: release } = withResolvers();
    const proxy = await FaultProxy.start(plane, { [EVICTION]: (call) => promise.then(() => call.forward()) });
    const running = proxy.deschedule(oldPods(top), flags);
    await waitFor('evictions', () => proxy.matching(EVICTION).length === 8);
    return { running, release };
  }

  test.each(['SIGTERM', 'SIGINT'])('%s starts nothing new, and accounts for what was under way', async (signal) => {
    await loadMany();
    const { running, release } = await heldUp();
    running.child.kill(signal);
    await sleep(500);
    release();
    const { code, report } = await running;
    expect([code, tally(report), report.stopped]).toEqual([
      1,
      { evicted: 8, 'not-attempted': 32 },
      `the run was interrupted by ${signal}`,
    ]);
    await expectAccounted(report);
    expect(await plane.events()).toHaveLength(8);
    expect((await plane.api('GET', LEASE)).spec.holderIdentity).toBeUndefined();
  });

  test('--timeout ends evictions that never get an answer, and claims nothing about them', async () => {
    const { code, report } = await run({ [EVICTION]: () => {} }, ['--timeout', '3s']);
    expect([code, new Set(Object.values(outcomes(report)))]).toEqual([1, new Set(['failed: unknown-outcome'])]);
  });

  test('of two runs at once, only one evicts', async () => {
    await loadMany();
    const limit = { maxNoOfPodsToEvictTotal: 10 };
    const { running, release } = await heldUp([], limit);
    const second = await plane.deschedule(oldPods(limit));
    release();
    expect([second.code, new Set(Object.values(outcomes(second.report)))]).toEqual([
      0,
      new Set(['not-attempted: lease-held']),
    ]);
    expect(tally((await running).report)).toEqual({ evicted: 10 });
    expect(await plane.survivors()).toHaveLength(30);
  });

  test("a killed run's lease expires", async () => {
    await loadMany();
    const flags = [
      '--leader-elect-resource-name',
      'mine',
      '--leader-elect-resource-namespace',
      'apps',
      '--leader-elect-lease-duration',
      '2s',
    ];
    const { running } = await heldUp(flags);
    running.child.kill('SIGKILL');
    await running;
    expect(
      (await plane.api('GET', '/apis/coordination.k8s.io/v1/namespaces/apps/leases/mine')).spec.holderIdentity,
    ).toBeTruthy();
    await sleep(2100);
    expect(tally((await plane.deschedule(oldPods(), flags)).report)).toEqual({ evicted: 40 });
  });

  test('a run that loses its lease stops', async () => {
    await loadMany();
    const { running, release } = await heldUp(['--leader-elect-lease-duration', '3s']);
    await plane.api('PATCH', LEASE, { spec: { holderIdentity: 'usurper' } });
    await sleep(1200);
    release();
    const { code, report } = await running;
    expect([code, report.stopped]).toEqual([1, 'the lease was taken over by usurper']);
    await expectAccounted(report);
  });

  const forbid = (call) => call.refuse(403, 'User "x" cannot do resource');

  test('a user who may not write leases or Events, or get pods, gets warnings and a working run', async () => {
    const { code, report } = await run({ 'create leases': forbid, 'create events': forbid, 'get pods': forbid });
    expect([code, tally(report)]).toEqual([0, { evicted: 3 }]);
    expect(report.warnings).toEqual([
      expect.stringContaining('running without a lease'),
      expect.stringContaining('3 Events could not be written'),
    ]);
  });

  test('metrics that cannot be written, and a closed stdout, lose nothing', async () => {
    const gateway = await listen(http.createServer((_, response) => response.writeHead(500).end()));
    const file = tempFile('');
    const running = plane.deschedule(oldPods(), [
      '--output',
      'text',
      '--output',
      `json=${file}`,
      '--metrics-file',
      `${file}/x`,
      '--pushgateway',
      `http://127.0.0.1:${gateway}`,
    ]);
    running.child.stdout.destroy();
    const { code, stderr } = await running;
    expect([code, tally(JSON.parse(fs.readFileSync(file)))]).toEqual([0, { evicted: 3 }]);
    expect(stderr).toMatch(/^warning: cannot write the metrics.*\nwarning: cannot push the metrics.*\n$/);
  });
});
