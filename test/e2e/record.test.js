// What one run saw keeps the next from doing harm, and holds nothing else back.
import { expect, test } from 'vitest';
import * as k8s from '../support/objects.js';
import { deschedule, tempFile } from '../support/processes.js';
import { times } from '../support/random.js';
import { holds, outcomes } from '../support/reports.js';
import { describeOnStage, LEASE } from '../support/stage.js';
import { deployment } from '../support/workloads.js';

const { DAY, node, nodes, pod, policy } = k8s;
const rulesOf = (report) => new Set(Object.values(holds(report)));
const evicted = (report) => report.evictions.filter(({ outcome }) => outcome === 'evicted');

describeOnStage('between runs', (stage, plane) => {
  test('an operator that is down loses one member, and dry runs and snapshots know why no more', async () => {
    const member = (i, age) => pod(`db-${i}`, `n${i + 1}`, { kind: 'Cluster', age });
    await plane.load(
      nodes(4),
      times(4, (i) => member(i, 2 * DAY)),
    );
    const rules = policy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } });
    expect(outcomes((await plane.deschedule(rules)).report)).toEqual({ 'db-0': 'evicted' });
    await plane.api('DELETE', '/api/v1/namespaces/apps/pods/db-0?gracePeriodSeconds=0');

    const snapshot = tempFile((await deschedule(['snapshot', '--kubeconfig', plane.kubeconfig])).stdout);
    for (const flags of [[], [], ['--dry-run'], ['--snapshot', snapshot]]) {
      const { report } = await plane.deschedule(rules, flags);
      expect([outcomes(report), rulesOf(report)]).toEqual([{}, new Set(['not-replaced'])]);
    }

    await plane.etcd.put([member(0, 60)]);
    expect(outcomes((await plane.deschedule(rules)).report)).toEqual({ 'db-1': 'evicted' });
  });

  test('a removal whose pod comes straight back is not repeated', async () => {
    await plane.load(node('n1', { taints: ['retiring'] }), node('n2'), pod('pinned-0', 'n1', { kind: 'Custom' }));
    const rules = policy({ [k8s.TAINTS]: {} });
    expect(outcomes((await plane.deschedule(rules)).report)).toEqual({ 'pinned-0': 'evicted' });
    await plane.etcd.put([pod('pinned-1', 'n1', { kind: 'Custom' })]);
    await plane.api('DELETE', '/api/v1/namespaces/apps/pods/pinned-0?gracePeriodSeconds=0');
    const { report } = await plane.deschedule(rules);
    expect([outcomes(report), holds(report)]).toEqual([{}, { 'pinned-1': 'back-off' }]);
  });

  async function expectNoBackOff(rules, count, change) {
    const first = await plane.deschedule(rules);
    expect(evicted(first.report).length).toBeGreaterThan(0);
    await stage.kubelets.settled(count);
    await change();
    const { report } = await plane.deschedule(rules, ['--dry-run']);
    expect(report.evictions.length).toBeGreaterThan(0);
    expect([rulesOf(report).has('back-off'), report.warnings]).toEqual([false, []]);
  }

  test('a scale-up after a good move holds nothing back', async () => {
    await stage.set([nodes(2), deployment('web', [times(4, () => 'n1')])]);
    await expectNoBackOff(policy({ RemoveDuplicates: {} }), 4, async () => {
      await stage.patchNode('n2', { unschedulable: true });
      await stage.patchDeployment('web', { replicas: 12 });
      await stage.whole('web', 12);
      await stage.patchNode('n2', { unschedulable: false });
    });
  });

  test('nor do nodes that are added after one', async () => {
    await stage.set([nodes(3), times(7, (i) => deployment(`web${i}`, [['n1', 'n2']], { cpu: 1 }))]);
    const low = { thresholds: { cpu: 20 }, targetThresholds: { cpu: 50 } };
    const rules = policy({ LowNodeUtilization: low }, { maxNoOfPodsToEvictTotal: 4 });
    await expectNoBackOff(rules, 14, () => plane.etcd.put(times(4, (i) => node(`new${i}`))));
  });

  test('a scheduler that does not pack is found out with a few pods, and not tried again', async () => {
    const thin = times(12, (i) => deployment(`web${i}`, [[`n${i + 1}`, 'closed']], { cpu: 0.25 }));
    await stage.set([nodes(12), node('closed', { cordoned: true }), node('busy'), k8s.ballast('busy', 4), thin]);
    const rules = policy({ HighNodeUtilization: { thresholds: { cpu: 20 } } });
    const first = (await plane.deschedule(rules)).report;
    expect(evicted(first).map(({ trial }) => trial)).toEqual(
      first.evictions.filter(({ trial }) => trial).map(() => true),
    );
    expect(evicted(first).length).toBeLessThanOrEqual(5);
    expect(new Set(Object.values(outcomes(first)))).toEqual(new Set(['evicted', 'not-attempted: scheduler-defied']));

    await stage.kubelets.settled(25);
    const second = (await plane.deschedule(rules)).report;
    expect([second.evictions, second.warnings]).toEqual([[], [expect.stringMatching(/moves no pod for (23h|1d)/)]]);
    const steered = (await plane.deschedule({ ...rules, execution: { steer: true } }, ['--dry-run'])).report;
    expect(steered.evictions.length).toBeGreaterThan(0);
  });

  test('a damaged record is a warning, and the run replaces it', async () => {
    await plane.load(nodes(1));
    const rules = policy({ RemoveFailedPods: {} });
    await plane.deschedule(rules);
    await plane.api('PATCH', LEASE, { metadata: { annotations: { 'deschedule/record': '{', other: 'kept' } } });
    const { code, report } = await plane.deschedule(rules);
    expect([code, report.warnings]).toEqual([0, [expect.stringContaining('the record of earlier runs is not JSON')]]);
    expect((await plane.api('GET', LEASE)).metadata.annotations).toEqual({ other: 'kept' });
  });
});
