import { expect, test } from 'vitest';
import { clock, node, nodes, pod, policy } from '../support/objects.js';
import { deschedule, waitFor } from '../support/processes.js';
import { atFirst, FaultProxy } from '../support/proxy.js';
import { times } from '../support/random.js';
import { describeOnStage } from '../support/stage.js';
import { deployment } from '../support/workloads.js';

const PACK = policy({ HighNodeUtilization: { thresholds: { cpu: 20 } } }, { execution: { steer: true } });
const IDLE = policy({ RemoveFailedPods: {} });
const EVICTION = 'create pods/eviction';
const OURS = 'deschedule/steer';
const thinlyUsed = [
  nodes(3),
  node('full'),
  times(3, (i) => deployment(`web${i}`, [[`n${i + 1}`, 'full']], { cpu: 1 })),
];

describeOnStage('steer', (stage, plane) => {
  /** { n1: 'key,key' }, for the nodes that have any. */
  async function taints() {
    const tainted = (await plane.api('GET', '/api/v1/nodes')).items.filter(({ spec }) => spec.taints);
    return Object.fromEntries(
      tainted.map(({ metadata, spec }) => [metadata.name, spec.taints.map(({ key }) => key).join()]),
    );
  }

  test('it packs under the default scheduler, and emptied nodes keep the taint until cleanup', async () => {
    await stage.set(thinlyUsed);
    const { code, report } = await plane.deschedule(PACK);
    expect([code, report.emptiedNodes, report.evictions.map(({ landedOn }) => landedOn)]).toEqual([
      0,
      ['n1', 'n2', 'n3'],
      ['full', 'full', 'full'],
    ]);
    const [{ value, effect }] = (await plane.api('GET', '/api/v1/nodes/n1')).spec.taints;
    expect([effect, Math.round((value - Date.now() / 1000) / 600)]).toEqual(['PreferNoSchedule', 3]);

    await plane.deschedule(IDLE);
    expect(await taints()).toEqual({ n1: OURS, n2: OURS, n3: OURS });
    expect([(await stage.cleanup()).code, await taints()]).toEqual([0, {}]);
  });

  test("a node that could not be emptied loses the taint, and another owner's taint is never lost", async () => {
    await stage.set(thinlyUsed);
    const theirs = { key: 'theirs', effect: 'PreferNoSchedule' };
    const proxy = await FaultProxy.start(plane, {
      'patch nodes': (call, earlier) =>
        (earlier < 3 && call.name === 'n1' ? stage.patchNode('n1', { taints: [theirs] }) : Promise.resolve()).then(() =>
          call.forward(),
        ),
      [EVICTION]: (call) =>
        call.name.startsWith('web0')
          ? call.refuse(403, 'admission webhook "guard" denied the request')
          : call.forward(),
    });
    await proxy.deschedule(PACK);
    expect(await taints()).toEqual({ n1: 'theirs', n2: OURS, n3: OURS });
  });

  test('nothing is evicted unless every taint is in place', async () => {
    await stage.set(thinlyUsed);
    const proxy = await FaultProxy.start(plane, {
      'patch nodes': atFirst((call) => call.refuse(422, 'not this node')),
    });
    const { code, report } = await proxy.deschedule(PACK);
    expect([code, report.summary.evicted, await taints()]).toEqual([1, 0, {}]);
    expect(report.stopped).toContain('could not be given the steering taint');
  });

  test("any run lifts a killed run's taints", async () => {
    await stage.set(thinlyUsed);
    const proxy = await FaultProxy.start(plane, { [EVICTION]: () => {} });
    const running = proxy.deschedule(PACK);
    await waitFor('an eviction', () => proxy.matching(EVICTION).length > 0);
    running.child.kill('SIGKILL');
    await running;
    await stage.expireLease();
    const { report } = await plane.deschedule(IDLE);
    expect([report.leftovers.map(({ outcome }) => outcome), await taints()]).toEqual([
      ['undone', 'undone', 'undone'],
      {},
    ]);
  });

  test('cleanup fails if it may not lift a taint', async () => {
    await plane.load(node('n1', { taints: [`${OURS}=1:PreferNoSchedule`] }));
    const proxy = await FaultProxy.start(plane, {
      'patch nodes': (call) => call.refuse(403, 'User "x" cannot patch resource'),
    });
    const { code, stdout } = await deschedule(['cleanup', '--kubeconfig', proxy.kubeconfig]);
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/^failed: the steering taint on n1: .*right to patch nodes/),
    ]);
  });

  test('a taint is lifted once it has expired or its node is in use, and a dry run only says so', async () => {
    const until = (seconds) => ({ taints: [`${OURS}=${clock.now / 1000 + seconds}:PreferNoSchedule`] });
    await plane.load(
      node('expired', until(-1)),
      node('empty', until(3600)),
      node('used', until(3600)),
      pod('web-0', 'used'),
    );
    const { report } = await plane.deschedule(IDLE, ['--dry-run']);
    expect(report.leftovers.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual(['expired found', 'used found']);
    expect(Object.keys(await taints())).toHaveLength(3);
    await plane.deschedule(IDLE);
    expect(await taints()).toEqual({ empty: OURS });
  });
});
