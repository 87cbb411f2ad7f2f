// What the command asks of the API server, and how it connects.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test } from 'vitest';
import { kubeconfigFor } from '../support/control-plane.js';
import { describeOnCluster } from '../support/needs.js';
import { budget, container, DAY, failed, nodes, pod, liftedPolicy, workload } from '../support/objects.js';
import { deschedule, execute, freePort, listen, tempFile, tempFolder } from '../support/processes.js';
import { program } from '../support/programs.js';
import { about, FaultProxy } from '../support/proxy.js';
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
      expect(actions(proxy)).toEqual(['list nodes', 'list pods', 'list version']);
      expect(proxy.matching('list pods')[0].incoming.headers.accept).toMatch(/^application\/vnd.kubernetes.protobuf/);

      proxy.calls.length = 0;
      await proxy.deschedule(liftedPolicy({ ...OLD, RemoveDuplicates: {} }), ['--dry-run']);
      expect(actions(proxy)).toEqual([...new Set(actions(proxy))]);
      expect(actions(proxy).filter((action) => !action.startsWith('list '))).toEqual([]);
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
      expect(new Set(proxy.calls.map(({ verb }) => verb))).toEqual(new Set(['list']));
    });

    const plan = (flags, env) =>
      deschedule(['--policy', tempFile(liftedPolicy(OLD)), '--dry-run', '-o', 'json', ...flags], { env });
    const expectPlan = async (running) => {
      const { stderr, report } = await running;
      expect([stderr, report && victims(report)]).toEqual(['', ['web-0', 'web-1']]);
    };
    const withPlugin = (script) => {
      const file = tempFile(
        kubeconfigFor(plane.cluster, { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin' } }),
      );
      fs.writeFileSync(path.join(path.dirname(file), 'plugin'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
      return file;
    };

    test('it finds a kubeconfig as kubectl does', async () => {
      const home = tempFolder();
      fs.cpSync(plane.kubeconfig, `${home}/.kube/config`);
      await expectPlan(plan([], { KUBECONFIG: undefined, HOME: home }));

      const impostor = tempFile(kubeconfigFor(plane.cluster, { token: 'wrong' }));
      await expectPlan(plan([], { KUBECONFIG: [`${home}/missing`, plane.kubeconfig, impostor].join(path.delimiter) }));

      const elsewhere = tempFile({
        ...kubeconfigFor(plane.cluster, { tokenFile: tempFile(`${plane.token}\n`) }),
        'current-context': 'other',
      });
      await expectPlan(plan(['--kubeconfig', elsewhere, '--context', 'test']));
    });

    test('it runs a credential plugin', async () => {
      await expectPlan(
        plan([
          '--kubeconfig',
          withPlugin(`test -n "$KUBERNETES_EXEC_INFO" && echo '{"status":{"token":"${plane.token}"}}'`),
        ]),
      );
    });

    test("it goes through the kubeconfig's proxy", async () => {
      let tunnels = 0;
      const tunnel = http.createServer().on('connect', async (_, client) => {
        tunnels++;
        const server = net.connect(plane.port, '127.0.0.1').on('error', () => {});
        await once(server, 'connect');
        client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
        client.pipe(server).pipe(client);
      });
      const proxied = { ...plane.cluster, 'proxy-url': `http://127.0.0.1:${await listen(tunnel)}` };
      await expectPlan(plan(['--kubeconfig', tempFile(kubeconfigFor(proxied, { token: plane.token }))]));
      expect(tunnels).toBeGreaterThan(0);
    });

    const relayAsAdmin = ({ method, url, headers }, response) =>
      plane
        .request({ method, path: url, headers: { ...headers, authorization: `Bearer ${plane.token}` } })
        .on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))
        .end();

    test('it talks plain HTTP to a local proxy', async () => {
      const cluster = { server: `http://127.0.0.1:${await listen(http.createServer(relayAsAdmin))}` };
      await expectPlan(plan(['--kubeconfig', tempFile(kubeconfigFor(cluster, {}))]));
    });

    test('it shows its client certificate', async () => {
      const gate = https.createServer(
        { ...plane.identity, requestCert: true, rejectUnauthorized: false },
        (call, response) =>
          call.socket.getPeerCertificate().raw ? relayAsAdmin(call, response) : response.writeHead(401).end(),
      );
      const cluster = { ...plane.cluster, server: `https://127.0.0.1:${await listen(gate)}` };
      const as = (user) => plan(['--kubeconfig', tempFile(kubeconfigFor(cluster, user))]);
      await expectPlan(as({ 'client-certificate': plane.caFile, 'client-key': plane.keyFile }));
      expect((await as({})).stderr).toContain('401');
    });

    const SECRET = 'very-secret-token';
    const using = (cluster, token = SECRET) => ['--kubeconfig', tempFile(kubeconfigFor(cluster, { token }))];
    const FAILURES = {
      'no kubeconfig': [() => [], 'no kubeconfig found'],
      'a broken kubeconfig': [
        () => ['--kubeconfig', tempFile(`users:\n- user: {token: ${SECRET}\n]`)],
        ':3: not valid YAML',
      ],
      'an unknown context': [
        () => [...using(plane.cluster), '--context', 'nope'],
        'the context nope is not in the kubeconfig',
      ],
      'a wrong token': [() => using(plane.cluster), 'did not accept the credentials (401'],
      'an untrusted certificate': [() => using({ server: plane.cluster.server }), 'no trusted TLS connection'],
      'a server that does not speak TLS': [
        async () => using({ server: `https://127.0.0.1:${await listen(http.createServer())}` }),
        'no trusted TLS connection',
      ],
      'a client key that is no key': [
        () => {
          const user = { 'client-certificate': plane.caFile, 'client-key-data': btoa(SECRET) };
          return ['--kubeconfig', tempFile(kubeconfigFor(plane.cluster, user)), '--timeout', '2s'];
        },
        'cannot use the client certificate and key',
      ],
      'a refused connection': [
        async () => [...using({ server: `https://127.0.0.1:${await freePort()}` }), '--timeout', '2s'],
        'refused the connection',
      ],
      'a failing plugin': [
        () => ['--kubeconfig', withPlugin('echo please log in >&2; exit 1')],
        'plugin failed: please log in',
      ],
      'a plugin that prints a bare token': [
        () => ['--kubeconfig', withPlugin(`echo ${SECRET}`)],
        'did not print an ExecCredential',
      ],
      'a plugin that hangs': [
        () => ['--kubeconfig', withPlugin('exec sleep 5'), '--timeout', '1s'],
        'cannot get the credentials: the run reached its --timeout',
      ],
      'a missing right': [
        async () => {
          await plane.api('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'nobody' } });
          return using(
            plane.cluster,
            (await plane.api('POST', '/api/v1/namespaces/default/serviceaccounts/nobody/token', {})).status.token,
          );
        },
        /grant the right to list [\w.]+ to "system:serviceaccount:default:nobody"/,
      ],
    };

    test.each(Object.entries(FAILURES))('%s gives one line, with no token', async (_, [flags, message]) => {
      const { code, stdout, stderr } = await plan(await flags());
      expect([code, stdout, stderr.split('\n').length]).toEqual([1, '', 2]);
      expect(stderr).toMatch(message);
      expect(stderr).not.toContain(SECRET);
    });
  },
  ['kubectl'],
);
