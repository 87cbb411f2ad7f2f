// What the command asks of the API server.
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test } from 'vitest';
import { kubeconfigFor } from '../support/control-plane.js';
import { describeOnCluster } from '../support/needs.js';
import { budget, container, DAY, failed, nodes, pod, liftedPolicy, workload } from '../support/objects.js';
import { deschedule, execute, tempFile, tempFolder, waitFor } from '../support/processes.js';
import { program } from '../support/programs.js';
import { about, FaultProxy } from '../support/proxy.js';
import { times } from '../support/random.js';
import { outcomes, victims } from '../support/reports.js';

const OLD = { PodLifeTime: { maxPodLifeTimeSeconds: DAY } };
const old = { age: 2 * DAY };
const EVICTION = 'create pods/eviction';
const actions = (proxy) => proxy.calls.map(({ action }) => action).sort();

describeOnCluster(
  'requests',
  (plane) => {
    beforeEach(() =>
      plane.load(
        nodes(2),
        workload('web', ['n1', 'n1', 'n2'], old),
        budget('web', 2),
        pod('job-0', 'n1', { kind: 'Job', ...failed() }),
      ),
    );

    test('a dry run lists each kind that the policy needs once, as protobuf, and nothing else', async () => {
      const proxy = await FaultProxy.start(plane);
      await proxy.deschedule(liftedPolicy({ RemoveFailedPods: {} }), ['--dry-run']);
      expect(actions(proxy)).toEqual(['get leases', 'list nodes', 'list pods', 'list version']);
      expect(proxy.matching('list pods')[0].incoming.headers.accept).toMatch(/^application\/vnd.kubernetes.protobuf/);

      proxy.calls.length = 0;
      await proxy.deschedule(liftedPolicy({ ...OLD, RemoveDuplicates: {} }), ['--dry-run']);
      expect(actions(proxy)).toEqual([...new Set(actions(proxy))]);
      expect(actions(proxy).filter((action) => !action.startsWith('list '))).toEqual(['get leases']);
    });

    test('a policy confined to a namespace and needing no landing lists only its pods', async () => {
      const proxy = await FaultProxy.start(plane);
      const { report } = await proxy.deschedule(
        liftedPolicy({ RemoveFailedPods: { namespaces: { include: ['apps', 'batch'] } } }),
        ['--dry-run'],
      );
      expect(proxy.matching('list pods').map(({ url }) => url.pathname)).toEqual([
        '/api/v1/namespaces/apps/pods',
        '/api/v1/namespaces/batch/pods',
      ]);
      expect(victims(report)).toEqual(['job-0']);
    });

    test('evictions name the UID and the grace period, and go one by one under a budget', async () => {
      let underWay = 0;
      let most = 0;
      const proxy = await FaultProxy.start(plane, {
        async [EVICTION](call) {
          most = Math.max(most, ++underWay);
          const [reply] = await Promise.all([call.upstream(), sleep(100)]);
          underWay--;
          call.reply(reply);
        },
      });
      await proxy.deschedule(liftedPolicy(OLD, { gracePeriodSeconds: 7 }));
      const evicted = (await plane.pods())
        .filter(({ metadata }) => metadata.deletionTimestamp)
        .map(({ metadata }) => metadata);
      expect(evicted.map(({ name, deletionGracePeriodSeconds }) => [name, deletionGracePeriodSeconds])).toEqual([
        ['web-0', 7],
        ['web-1', 7],
      ]);
      expect(proxy.matching(EVICTION).map(({ body }) => JSON.parse(body).deleteOptions.preconditions.uid)).toEqual(
        evicted.map(({ uid }) => uid),
      );
      expect(most).toBe(1);
    });

    test('more than eight evictions are under way at once only in a long run with a raised rate limit', async () => {
      async function underWayAtEach(flags) {
        await plane.load(
          nodes(2),
          times(60, (i) => pod(`done-${i}`, 'n1', { kind: 'Job', ...failed() })),
        );
        let underWay = 0;
        const counts = [];
        const proxy = await FaultProxy.start(plane, {
          async [EVICTION](call) {
            counts.push(++underWay);
            const [reply] = await Promise.all([call.upstream(), sleep(300)]);
            underWay--;
            call.reply(reply);
          },
        });
        await proxy.deschedule(liftedPolicy({ RemoveFailedPods: {} }), flags);
        expect(await plane.survivors()).toEqual([]);
        return counts;
      }
      expect(Math.max(...(await underWayAtEach([])))).toBeLessThanOrEqual(8);
      const raised = await underWayAtEach(['--client-connection-qps=1000']);
      expect(Math.max(...raised.slice(0, 11))).toBeLessThanOrEqual(8);
      expect(Math.max(...raised)).toBeGreaterThan(8);
    });

    test('evictionFailureEventNotification writes a warning for what a budget stops', async () => {
      await plane.deschedule(liftedPolicy(OLD, { evictionFailureEventNotification: true }));
      const events = (await plane.events()).map(({ regarding, type, reason }) => `${regarding.name} ${type} ${reason}`);
      expect(events.sort()).toEqual([
        'web-0 Normal PodLifeTime',
        'web-1 Normal PodLifeTime',
        'web-2 Warning EvictionFailed',
      ]);
    });

    test("the Go descheduler's args work, with one warning for those that do nothing", async () => {
      const args = [
        '--policy-config-file',
        tempFile(liftedPolicy(OLD)),
        `--client-connection-kubeconfig=${plane.kubeconfig}`,
        '--v=3',
        '--logging-format=json',
      ];
      const idle = [
        '--secure-port',
        '0',
        '--disable-metrics',
        '--otel-sample-rate=1',
        '--descheduling-interval',
        '0',
        '--client-connection-qps=0',
        '--feature-gates=AllBeta=true',
      ];
      const dry = await deschedule([...args, ...idle, '--dry-run=true']);
      const logs = dry.stderr
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      expect(logs.filter(({ level }) => level === 'warning').map(({ msg }) => msg)).toEqual([
        expect.stringContaining('--secure-port, --disable-metrics, --otel-sample-rate'),
      ]);
      expect(logs.filter(({ outcome }) => outcome === 'planned').map(({ name }) => name)).toEqual(['web-0', 'web-1']);
      expect(await plane.survivors()).toHaveLength(4);
      expect((await deschedule([...args, '-v', '1', '--dry-run=false'])).code).toBe(0);
      expect(await plane.survivors()).toEqual(['job-0', 'web-2']);
    });

    test('with EvictionsInBackground, an evacuation counts as an eviction', async () => {
      await plane.load(
        nodes(2),
        pod('vm-0', 'n1', { ...old, annotations: { 'descheduler.alpha.kubernetes.io/request-evict-only': '' } }),
      );
      const evacuate = (call) =>
        call.refuse(
          429,
          'admission webhook "virt.example" denied the request: Eviction triggered evacuation of VMI vm',
        );
      const proxy = await FaultProxy.start(plane, { [EVICTION]: about('vm-0', evacuate) });
      const gated = await proxy.deschedule(liftedPolicy(OLD), ['--feature-gates', 'EvictionsInBackground=true']);
      expect([gated.code, outcomes(gated.report), await plane.events()]).toEqual([
        0,
        { 'vm-0': 'evicted: evacuating' },
        [],
      ]);
      expect(outcomes((await proxy.deschedule(liftedPolicy(OLD))).report)).toEqual({ 'vm-0': 'failed: evacuating' });
    });

    test('a virtual machine that is already migrating is no failure', async () => {
      await plane.load(nodes(2), pod('vm-0', 'n1', old));
      const busy = (call) =>
        call.refuse(429, 'admission webhook "virt.example" denied the request: Evacuation in progress');
      const { code, report } = await (
        await FaultProxy.start(plane, { [EVICTION]: busy })
      ).deschedule(liftedPolicy(OLD));
      expect([code, outcomes(report)]).toEqual([0, { 'vm-0': 'refused: evacuating' }]);
    });

    test('a role that may not list Deployments or StorageClasses still gets its plan', async () => {
      const forbid = (call) => call.refuse(403, 'User "x" cannot list resource');
      const proxy = await FaultProxy.start(plane, { 'list deployments': forbid, 'list storageclasses': forbid });
      const { code, report } = await proxy.deschedule(liftedPolicy(OLD));
      expect([code, victims(report), report.warnings.length]).toEqual([0, ['web-0', 'web-1'], 2]);
    });

    test("a snapshot holds no secret, and kubectl's own output gives the same plan", async () => {
      const secrets = { env: [{ name: 'PASSWORD', value: 'hunter2' }], command: ['--key=hunter2'], args: ['hunter2'] };
      await plane.etcd.put([
        pod('leaky-0', 'n1', { ...old, annotations: { note: 'hunter2' }, spec: { containers: [container(secrets)] } }),
      ]);
      const ours = await deschedule(['snapshot', '--kubeconfig', plane.kubeconfig]);
      expect(ours.stdout).toContain('leaky-0');
      expect(ours.stdout).not.toMatch(/hunter2|managedFields/);
      for (const format of ['json', 'yaml']) {
        const { stdout } = await execute(program('kubectl'), [
          '--kubeconfig',
          plane.kubeconfig,
          '--cache-dir',
          tempFolder(),
          'get',
          'nodes,pods,pdb,ns,rs',
          '-A',
          '-o',
          format,
        ]);
        const { report } = await deschedule(
          ['--policy', tempFile(liftedPolicy(OLD)), '--snapshot', '-', '-o', 'json'],
          {
            input: stdout,
          },
        );
        expect([victims(report), report.warnings]).toEqual([['leaky-0', 'web-0', 'web-1'], []]);
      }
    });

    test('explain reads the cluster and writes nothing', async () => {
      const proxy = await FaultProxy.start(plane);
      const { stdout } = await deschedule([
        'explain',
        'pod',
        'apps/web-2',
        '--policy',
        tempFile(liftedPolicy(OLD)),
        '--kubeconfig',
        proxy.kubeconfig,
      ]);
      expect(stdout).toContain('held (disruption-budget)');
      expect(new Set(proxy.calls.map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));
    });

    test('a run that lacks rights names all of them at once, and evicts nothing', async () => {
      const accounts = '/api/v1/namespaces/default/serviceaccounts';
      const RBAC = '/apis/rbac.authorization.k8s.io/v1';
      await plane.api('POST', accounts, { metadata: { name: 'nobody' } });
      const { token } = (await plane.api('POST', `${accounts}/nobody/token`, {})).status;
      const kubeconfig = tempFile(kubeconfigFor(plane.cluster, { token }));
      const run = (...flags) =>
        deschedule([
          '--kubeconfig',
          kubeconfig,
          '--policy',
          tempFile(liftedPolicy(OLD, { execution: { steer: true } })),
          ...flags,
        ]);
      const beyondLists = 'watch nodes, watch pods, create pods/eviction, patch nodes';

      const nothing = await run();
      expect([nothing.code, nothing.stdout]).toEqual([1, '']);
      expect(nothing.stderr).toMatch(/grant the right to list .*list nodes, .*list pods, /);
      expect(nothing.stderr).toContain(`${beyondLists} to "system:serviceaccount:default:nobody"`);

      const metadata = { name: 'lister' };
      await plane.api('POST', `${RBAC}/clusterroles`, {
        metadata,
        rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['list'] }],
      });
      await plane.api('POST', `${RBAC}/clusterrolebindings`, {
        metadata,
        roleRef: { kind: 'ClusterRole', name: 'lister' },
        subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'nobody' }],
      });
      const dry = await waitFor('the role', () => run('--dry-run').then((result) => result.code === 0 && result));
      expect(dry.stderr).toContain('what earlier runs recorded is not taken into account');
      const listsOnly = await run();
      expect([listsOnly.code, listsOnly.stderr]).toEqual([
        1,
        expect.stringContaining(`grant the right to ${beyondLists}`),
      ]);
      expect(await plane.survivors()).toHaveLength(4);
    });
  },
  ['kubectl'],
);
