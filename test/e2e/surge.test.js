import { expect, test } from 'vitest';
import * as k8s from '../support/objects.js';
import { waitFor } from '../support/processes.js';
import { atFirst, FaultProxy } from '../support/proxy.js';
import { describeOnStage, isDetached, LEASE } from '../support/stage.js';
import { deployment, statefulSet } from '../support/workloads.js';

const { budget, node, nodes, policy, TAINTS } = k8s;
const surging = (execution) =>
  policy({ [TAINTS]: {} }, { allowOutage: 'Never', execution: { surge: true, ...execution } });
const IDLE = policy({ RemoveFailedPods: { namespaces: { include: ['default'] } } });
const pool = [node('old', { taints: ['retiring'] }), nodes(1)];
const only = deployment('only', [['old']]);
const summary = ({ evictions }) => evictions.map(({ outcome, cause }) => (cause ? `${outcome}: ${cause}` : outcome));

describeOnStage('surge', (stage, plane) => {
  const starting = () => stage.podsOf('only').find(({ spec, status }) => spec.nodeName && status.phase === 'Pending');

  /** Starts a run, and waits until the replacement has its node. It gets Ready only if the test says so. */
  async function midSurge(flags, controllers) {
    await stage.set([pool, only], { startMs: 600_000, controllers });
    const running = plane.deschedule(surging(), flags);
    return { running, replacement: await waitFor('the replacement', starting) };
  }

  /** Closes a node after the run's last check, and before the replacement is made. */
  const cordoningFirst = (name) =>
    atFirst(async (call) => {
      await stage.patchNode(name, { unschedulable: true });
      await plane.awaitScheduler();
      await call.forward();
    });

  async function expectUndone() {
    expect([await stage.whole('only', 1), stage.outages]).toEqual([['old'], new Set()]);
  }

  test('an only replica moves with no outage, even under a budget that allows none', async () => {
    await stage.set([pool, only, deployment('guarded', [['old']]), budget('guarded', 0, { healthy: 1 })]);
    const { code, report } = await plane.deschedule(surging());
    expect([code, summary(report), stage.outages]).toEqual([0, ['evicted', 'evicted'], new Set()]);
    expect([await stage.whole('only', 1), await stage.whole('guarded', 1)]).toEqual([['n1'], ['n1']]);
    const { items } = await plane.api('GET', '/apis/apps/v1/deployments');
    expect(items.map(({ metadata }) => metadata.generation)).toEqual([1, 1]);
    expect((await plane.api('GET', LEASE)).metadata.annotations).toBeUndefined();
  });

  test('a pod that does not suit is never detached', async () => {
    const hashed = deployment('hashed', [['old']]);
    const rollout = (strategy) => ({ rollout: { strategy } });
    await stage.set([
      pool,
      deployment('recreate', [['old']], rollout({ type: 'Recreate' })),
      deployment(
        'tight',
        [['old']],
        rollout({ type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }),
      ),
      statefulSet('db', ['old']),
      hashed,
      k8s.service('hashed', hashed[1].spec.selector.matchLabels),
      deployment('disk', [['old']], { spec: k8s.mounts('data') }),
      k8s.storage('data'),
      deployment('alone', [['old']], { spec: k8s.avoids('alone', k8s.ZONE) }),
      deployment('closed', [['old']]),
      budget('closed', 0, { healthy: 1, spec: { minAvailable: '100%' } }),
      deployment('counted', [['old']], { namespace: 'full' }),
      k8s.object('v1', 'ResourceQuota', 'pods', 'full', {
        spec: { hard: { pods: '1' } },
        status: { hard: { pods: '1' }, used: { pods: '1' } },
      }),
    ]);
    const proxy = await FaultProxy.start(plane);
    const { code, report } = await proxy.deschedule(surging());
    expect([code, report.evictions, proxy.matching('patch pods')]).toEqual([0, [], []]);
    const saying = (text) => expect.stringContaining(text);
    expect(Object.fromEntries(report.held.map(({ name, reason }) => [name.split('-')[0], reason]))).toEqual({
      recreate: saying('Recreate'),
      tight: saying('maxSurge is 0'),
      db: saying('does not belong to a Deployment'),
      hashed: saying('Service that selects on pod-template-hash'),
      disk: saying('ReadWriteOnce'),
      alone: saying('no place beside itself'),
      closed: saying('allows no disruption'),
      counted: saying('quota'),
    });
  });

  test('a replacement that never gets Ready is given up', async () => {
    await stage.set([pool, only]);
    stage.kubelets.troubleOf = () => 'ErrImagePull';
    const { code, report } = await plane.deschedule(surging({ readyTimeout: '2s' }));
    expect([code, summary(report), report.stalled[0].cause]).toEqual([
      0,
      ['not-attempted: surge-undone'],
      'image-pull',
    ]);
    await expectUndone();
  });

  test('so is one that gets no node', async () => {
    await stage.set([pool, only]);
    const proxy = await FaultProxy.start(plane, { 'patch pods': cordoningFirst('n1') });
    const { report } = await proxy.deschedule(surging({ readyTimeout: '2s' }));
    expect(report.stalled).toMatchObject([
      { cause: 'pending', detail: expect.stringContaining('0/2 nodes are available') },
    ]);
    await expectUndone();
  });

  test('so is one that a quota turns away', async () => {
    await stage.set([pool, only]);
    const full = { pods: '1' };
    const quota = k8s.object('v1', 'ResourceQuota', 'pods', 'apps', {
      spec: { hard: full },
      status: { hard: full, used: full },
    });
    const fillFirst = async (call) => {
      await plane.etcd.put([quota]);
      const { spec } = k8s.pod('trial', 'n1');
      const create = () =>
        plane.api('POST', '/api/v1/namespaces/apps/pods?dryRun=All', { metadata: { name: 'trial' }, spec });
      await waitFor('the quota', () =>
        create().then(
          () => false,
          () => true,
        ),
      );
      await call.forward();
    };
    const { report } = await (
      await FaultProxy.start(plane, { 'patch pods': atFirst(fillFirst) })
    ).deschedule(surging());
    expect([summary(report), report.stalled[0].cause]).toEqual([['not-attempted: surge-undone'], 'quota']);
    await expectUndone();
  });

  test('a move whose replacement lands badly costs no serving pod', async () => {
    const wanting = { spec: k8s.prefers(k8s.onLabel('spot', 'true')) };
    await stage.set([node('old'), node('spot', { labels: { spot: 'true' } }), deployment('only', [['old']], wanting)]);
    const proxy = await FaultProxy.start(plane, { 'patch pods': cordoningFirst('spot') });
    const rules = policy({ [k8s.AFFINITY]: { nodeAffinityType: [k8s.PREFERRED] } }, { execution: { surge: true } });
    const { report } = await proxy.deschedule(rules);
    expect(report.evictions[0].detail).toContain('landed on old, where it is no better off');
    await expectUndone();
  });

  test('a patch whose reply is lost is sent again', async () => {
    await stage.set([pool, only]);
    const proxy = await FaultProxy.start(plane, {
      'patch pods': atFirst((call) => call.upstream().then(() => call.reset())),
    });
    expect(summary((await proxy.deschedule(surging())).report)).toEqual(['evicted']);
    expect([await stage.whole('only', 1), stage.outages]).toEqual([['n1'], new Set()]);
  });

  test('a rollout in mid-surge takes over with no outage', async () => {
    const { running, replacement } = await midSurge();
    await stage.patchDeployment('only', { template: { metadata: { annotations: { release: 'next' } } } });
    const isNext = ({ metadata, spec }) => metadata.annotations.release && spec.nodeName;
    await stage.kubelets.setReady(await waitFor('the new release', () => stage.podsOf('only').find(isNext)), true);
    expect((await running).code).toBe(0);
    expect([await stage.whole('only', 1), stage.outages]).toEqual([['n1'], new Set()]);
    expect(stage.podsOf('only')[0].metadata.uid).not.toBe(replacement.metadata.uid);
  });

  test('a scale-down in mid-surge leaves no pod behind', async () => {
    const { running } = await midSurge();
    await stage.patchDeployment('only', { replicas: 0 });
    const { code, report } = await running;
    expect([code, summary(report), await stage.whole('only', 0)]).toEqual([0, ['not-attempted: surge-undone'], []]);
  });

  test('nor does a deleted Deployment', async () => {
    const { running } = await midSurge([], ['garbagecollector']);
    await plane.api('DELETE', '/apis/apps/v1/namespaces/apps/deployments/only');
    expect([(await running).code, await stage.whole('only', 0)]).toEqual([0, []]);
  });

  test('SIGTERM undoes it', async () => {
    const { running } = await midSurge();
    running.child.kill('SIGTERM');
    const { code, report } = await running;
    expect([code, summary(report)]).toEqual([1, ['not-attempted: stopped']]);
    await expectUndone();
  });

  test('so does a lost lease', async () => {
    const { running } = await midSurge(['--leader-elect-lease-duration', '3s']);
    await plane.api('PATCH', LEASE, { spec: { holderIdentity: 'usurper' } });
    const { code, report } = await running;
    expect([code, report.stopped]).toEqual([1, 'the lease was taken over by usurper']);
    await expectUndone();
  });

  async function killed(flags) {
    const { running, replacement } = await midSurge(flags);
    running.child.kill('SIGKILL');
    await running;
    return { replacement, name: `apps/${stage.podsOf('only').find(isDetached).metadata.name}` };
  }

  test('after a kill, a dry run reports the pod, and any run finishes the surge if the replacement serves', async () => {
    const { replacement, name } = await killed();
    await stage.expireLease();
    await stage.kubelets.setReady(replacement, true);
    const leftovers = async (flags) => (await plane.deschedule(IDLE, flags)).report.leftovers;
    expect(await leftovers(['--dry-run'])).toEqual([{ kind: 'detached-pod', name, outcome: 'found' }]);
    expect(await leftovers()).toMatchObject([{ name, outcome: 'finished' }]);
    expect([await stage.whole('only', 1), stage.outages, await leftovers()]).toEqual([['n1'], new Set(), []]);
  });

  test('cleanup leaves a run that is still going on alone', async () => {
    const { running, replacement } = await midSurge();
    const { code, stderr } = await stage.cleanup('--leader-elect-lease-duration', '1ms');
    expect([code, stderr]).toEqual([1, expect.stringContaining('another run is evicting')]);
    await stage.kubelets.setReady(replacement, true);
    expect(summary((await running).report)).toEqual(['evicted']);
  });

  test("cleanup waits for a killed run's lease, and undoes the surge if the replacement does not serve", async () => {
    const lease = ['--leader-elect-lease-duration', '2s'];
    const { name } = await killed(lease);
    expect((await stage.cleanup('--dry-run')).stdout).toBe(`found: the detached pod ${name}\n`);
    const { code, stdout } = await stage.cleanup(...lease);
    expect([code, stdout]).toEqual([0, `undone: the detached pod ${name}: it was given back to its ReplicaSet\n`]);
    await expectUndone();
    expect((await stage.cleanup()).stdout).toBe('Nothing was left to clean up.\n');
  });
});
