// A plan can be minutes old, so a run follows the cluster while it applies one.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Kubelets } from '../support/kubelets.js';
import { describeOnCluster } from '../support/needs.js';
import { ballast, budget, DAY, node, nodes, on, pod, policy, TAINTS, workload } from '../support/objects.js';
import { waitFor, withResolvers } from '../support/processes.js';
import { atFirst, FaultProxy } from '../support/proxy.js';
import { times } from '../support/random.js';
import { outcomes } from '../support/reports.js';
import { deployment } from '../support/workloads.js';

const OLD = policy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } });
const EVICTION = 'create pods/eviction';
const AT_ONCE = 8;

function tally(report) {
  const counts = {};
  for (const outcome of Object.values(outcomes(report))) counts[outcome] = (counts[outcome] ?? 0) + 1;
  return counts;
}

describeOnCluster('following the cluster', (plane) => {
  /** Twelve pairs, each with one old pod on n1 and a young one on n2. */
  const loadPairs = () =>
    plane.load(
      nodes(3),
      times(12, (i) => deployment(`web${i}`, [[['n1', { age: 2 * DAY }], 'n2']])),
    );

  /** Makes the change while the first evictions wait at the proxy. */
  async function runWith(change, faults) {
    const gate = withResolvers();
    const proxy = await FaultProxy.start(plane, {
      [EVICTION]: (call) => gate.promise.then(() => call.forward()),
      ...faults,
    });
    const running = proxy.deschedule(OLD);
    await waitFor('evictions', () => proxy.matching(EVICTION).length === AT_ONCE);
    await change(proxy);
    await sleep(700);
    gate.resolve();
    return running;
  }

  async function midRun(change, faults) {
    await loadPairs();
    const { code, report } = await runWith(change, faults);
    return [code, tally(report), report.stopped];
  }

  const onAllNodes = (method, body) => () =>
    Promise.all(times(3, (i) => plane.api(method, `/api/v1/nodes/n${i + 1}`, body)));
  const cordonAll = onAllNodes('PATCH', { spec: { unschedulable: true } });
  const skipped = (cause) => [0, { evicted: AT_ONCE, [`not-attempted: ${cause}`]: 4 }, undefined];

  test('with no change, every planned pod goes', async () => {
    expect(await midRun(() => {})).toEqual([0, { evicted: 12 }, undefined]);
  });

  test('a pod whose sibling fails in mid-run stays', async () => {
    const failSiblings = async () => {
      const kubelets = await Kubelets.start(plane);
      const siblings = kubelets.pods.filter(({ spec }) => spec.nodeName === 'n2');
      await Promise.all(siblings.map((sibling) => kubelets.setReady(sibling, false)));
      kubelets.stop();
    };
    expect(await midRun(failSiblings)).toEqual(skipped('workload-degraded'));
  });

  test("so does one whose sibling's node is deleted", async () => {
    expect(await midRun(() => plane.api('DELETE', '/api/v1/nodes/n2'))).toEqual(skipped('workload-degraded'));
  });

  test.each([
    ['cordoned', cordonAll],
    ['tainted', onAllNodes('PATCH', { spec: { taints: [{ key: 'closed', effect: 'NoSchedule' }] } })],
    ['filled', () => plane.etcd.put(times(3, (i) => ballast(`n${i + 1}`, 8, { namespace: 'apps' })))],
  ])('nothing more goes once all nodes are %s', async (_, change) => {
    expect(await midRun(change)).toEqual(skipped('landing-lost'));
  });

  test("the room that is left must do for the pod's template, if that asks for more than the pod", async () => {
    const [shrunk, template] = [{ cpu: 0.1 }, { cpu: 0.5 }];
    await plane.load(
      nodes(1),
      times(AT_ONCE, (i) => workload(`first${i}`, ['n1'], { age: 2 * DAY, cpu: 0 })),
      workload('resized', [['n1', shrunk]], { age: 2 * DAY, ...template }),
    );
    const { report } = await runWith(() => plane.etcd.put([ballast('n1', 7.7, { namespace: 'apps' })]));
    expect(outcomes(report)['resized-0']).toBe('not-attempted: landing-lost');
  });

  test('a pod under a budget is read first only until the watch has shown an eviction, or if it has changed', async () => {
    await plane.load(nodes(2), workload('web', on('n1', 4), { age: 2 * DAY }), budget('web', 4, { healthy: 5 }));
    const proxy = await FaultProxy.start(plane, {
      async [EVICTION](call, earlier) {
        const reply = await call.upstream();
        const metadata = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };
        if (earlier === 0) await plane.api('PATCH', '/api/v1/namespaces/apps/pods/web-2', { metadata });
        await sleep(700);
        call.reply(reply);
      },
    });
    const { report } = await proxy.deschedule({ ...OLD, maxUnavailablePerWorkload: '100%' });
    expect(tally(report)).toEqual({ evicted: 3, 'not-attempted: changed': 1 });
    expect(proxy.matching('get pods').map(({ name }) => name)).toEqual(['web-0', 'web-2']);
  });

  test('a change is seen even if the watch broke just before it', async () => {
    const change = async (proxy) => {
      proxy.matching('watch nodes')[0].reset();
      await cordonAll();
      await waitFor('a new watch', () => proxy.matching('watch nodes').length === 2);
    };
    expect(await midRun(change)).toEqual(skipped('landing-lost'));
  });

  test('a server that sends changes as JSON is followed too', async () => {
    const asJson = (call) => call.forward({ accept: 'application/json' });
    expect(await midRun(cordonAll, { 'watch nodes': asJson, 'watch pods': asJson })).toEqual(skipped('landing-lost'));
  });

  test('a proxy that holds every reply back until it ends does not keep a run from its work', async () => {
    await loadPairs();
    const proxy = await FaultProxy.start(plane, { '*': async (call) => call.reply(await call.wholeReply()) });
    const { code, report } = await proxy.deschedule(OLD);
    expect([code, tally(report)]).toEqual([0, { evicted: 12 }]);
  });

  test('a run that has missed changes evicts nothing', async () => {
    await loadPairs();
    const expired = {
      type: 'ERROR',
      object: { kind: 'Status', reason: 'Expired', message: 'too old resource version' },
    };
    const proxy = await FaultProxy.start(plane, { 'watch pods': (call) => call.reply({ body: expired }) });
    const { code, report } = await proxy.deschedule(OLD);
    expect([code, tally(report)]).toEqual([1, { 'not-attempted: stopped': 12 }]);
    expect(report.stopped).toMatch(/can no longer be followed: .*too old/);
  });

  test("a watch that does not show the run's own evictions is asked for again", async () => {
    await loadPairs();
    const proxy = await FaultProxy.start(plane, {
      'watch pods': atFirst((call) => call.cut(0, 'stall')),
      [EVICTION]: (call, earlier) => sleep(earlier === 0 ? 0 : 2500).then(() => call.forward()),
    });
    const { code, report } = await proxy.deschedule(OLD);
    expect([code, tally(report), proxy.matching('watch pods').length > 1]).toEqual([0, { evicted: 12 }, true]);
  });

  test('a pod that needs the room of one that stayed stays too', async () => {
    // first-0 must leave n2 before second-0 fits there, and only first-0 tolerates n3.
    const tolerating = (key) => ({ cpu: 5, spec: { tolerations: [{ key, operator: 'Exists' }] } });
    await plane.load(
      node('n1', { taints: ['retiring'] }),
      node('n2', { taints: ['for-second'] }),
      node('n3', { taints: ['for-first'] }),
      pod('first-0', 'n2', tolerating('for-first')),
      pod('second-0', 'n1', tolerating('for-second')),
    );
    const deny = (call) => call.refuse(403, 'admission webhook "guard.example" denied the request: no');
    const proxy = await FaultProxy.start(plane, { [EVICTION]: deny });
    const { report } = await proxy.deschedule(policy({ [TAINTS]: {} }));
    expect(outcomes(report)).toEqual({ 'first-0': 'failed: webhook', 'second-0': 'not-attempted: room-not-freed' });
  });

  test.each(['SIGTERM', 'SIGINT'])('%s between the lists and the first eviction evicts nothing', async (signal) => {
    await loadPairs();
    const proxy = await FaultProxy.start(plane, {
      async 'watch pods'(call) {
        running.child.kill(signal);
        await call.forward();
      },
    });
    const running = proxy.deschedule(OLD);
    const { code, stderr } = await running;
    expect([code, proxy.matching(EVICTION)]).toEqual([1, []]);
    expect(stderr).toContain(`interrupted by ${signal}`);
  });
});
