// Finding a kubeconfig, signing in and going through proxies. Where kubectl has a say, it is asked too.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { dump } from 'js-yaml';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { kubeconfigFor } from '../support/control-plane.js';
import { describeOnCluster } from '../support/needs.js';
import { DAY, liftedPolicy, nodes, workload } from '../support/objects.js';
import { deschedule, execute, freePort, listen, tempFile, tempFolder, waitFor } from '../support/processes.js';
import { program } from '../support/programs.js';
import { atFirst, FaultProxy } from '../support/proxy.js';
import { victims } from '../support/reports.js';

const POLICY = liftedPolicy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } });
const OLD_PODS = ['web-0', 'web-1'];
const EVICTION = 'create pods/eviction';
const SECRET = 'very-secret-token';
const EXEC_API = 'client.authentication.k8s.io/v1';
/** Only a proxy of these tests is ever asked for this host. Go sends no loopback address through HTTPS_PROXY. */
const BEHIND_PROXY = 'api.cluster.invalid';

const run = (flags, env) => deschedule(['--policy', tempFile(POLICY), '-o', 'json', ...flags], { env });
const plan = (flags, env) => run(['--dry-run', ...flags], env);
const printing = (status) => `printf %s '${JSON.stringify({ apiVersion: EXEC_API, kind: 'ExecCredential', status })}'`;
const linesOf = (file) => fs.readFileSync(file, 'utf8').split('\n').filter(Boolean);
const jwt = (claims) =>
  ['{}', JSON.stringify(claims), 'x'].map((part) => Buffer.from(part).toString('base64url')).join('.');
const oidc = (exp) => ({
  'auth-provider': {
    name: 'oidc',
    config: { 'id-token': jwt({ exp }), 'client-id': 'x', 'idp-issuer-url': 'https://127.0.0.1:1' },
  },
});

function plugin(script, more) {
  const command = tempFile(`#!/bin/sh\n${script}\n`, 'plugin');
  fs.chmodSync(command, 0o755);
  return { exec: { apiVersion: EXEC_API, interactiveMode: 'IfAvailable', command, ...more } };
}

async function expectPlan(running) {
  const { stderr, report } = await running;
  expect([stderr, report && victims(report)]).toEqual(['', OLD_PODS]);
}

describeOnCluster(
  'connecting',
  (plane) => {
    beforeAll(() =>
      plane.api('POST', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
        metadata: { name: 'ops' },
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ kind: 'Group', name: 'opérateurs' }],
      }),
    );
    const load = () =>
      plane.load(nodes(2), workload('web', ['n1', 'n2'], { age: 2 * DAY }), workload('new', ['n1'], { age: 3600 }));
    beforeAll(load);

    const config = ({ cluster, user = { token: plane.token } } = {}) =>
      kubeconfigFor({ ...plane.cluster, ...cluster }, user);
    const using = (parts) => ['--kubeconfig', tempFile(config(parts))];
    const signsIn = () => printing({ token: plane.token });
    const kubectl = (flags, env) =>
      execute(program('kubectl'), [...flags, '--cache-dir', tempFolder(), 'get', '--raw', '/api/v1/nodes'], { env });

    function relayAsAdmin(incoming, response) {
      const { method, url, headers } = incoming;
      const kept = Object.entries(headers).filter(([name]) => !name.startsWith('impersonate-'));
      const relayed = { ...Object.fromEntries(kept), authorization: `Bearer ${plane.token}` };
      incoming.pipe(plane.request({ method, path: url, headers: relayed })).on('response', (reply) => {
        // A watch may have nothing to say for a while.
        response.writeHead(reply.statusCode, reply.headers).flushHeaders();
        reply.pipe(response);
      });
    }

    /** A server in front of the real one, which lets in the requests that `admits` likes. */
    async function gate(admits) {
      const options = { ...plane.identity, requestCert: true, rejectUnauthorized: false };
      const server = https.createServer(options, (incoming, response) =>
        admits(incoming) ? relayAsAdmin(incoming, response) : response.writeHead(401).end(),
      );
      return { server: `https://127.0.0.1:${await listen(server)}` };
    }
    const certificateGate = () => gate(({ socket }) => socket.getPeerCertificate().raw);
    const certificateAnswer = () => ({
      clientCertificateData: `${plane.identity.cert}`,
      clientKeyData: `${plane.identity.key}`,
    });

    function joinToPlane(client) {
      client.pipe(net.connect(plane.port, '127.0.0.1').on('error', () => client.destroy())).pipe(client);
    }

    /** Whatever it is asked for, it leads to the API server. */
    async function tunnel(server = http.createServer()) {
      const asked = [];
      server.on('connect', ({ url, headers }, client) => {
        asked.push({ url, authorization: headers['proxy-authorization'] });
        client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
        joinToPlane(client);
      });
      return { asked, address: `127.0.0.1:${await listen(server)}` };
    }

    async function socks() {
      const server = net.createServer(async (client) => {
        client.on('error', () => {});
        for (const answer of [
          [5, 0],
          [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        ]) {
          await once(client, 'data');
          client.write(Buffer.from(answer));
        }
        joinToPlane(client);
      });
      return `socks5://127.0.0.1:${await listen(server)}`;
    }
    const behindProxy = { server: `https://${BEHIND_PROXY}:6443`, 'tls-server-name': 'kubernetes' };

    describe('kubectl and deschedule both take', () => {
      const withUnused = (key, entry) => ({ ...config(), [key]: [entry, ...config()[key]] });
      const KUBECONFIGS = {
        'an unused context with no cluster': () => withUnused('contexts', { name: 'x', context: { cluster: '' } }),
        'an unused cluster with no server': () => withUnused('clusters', { name: 'x', cluster: null }),
        'an unused user whose files are gone': () => withUnused('users', { name: 'x', user: { tokenFile: 'gone' } }),
        'a second YAML document': () => `${dump(config())}---\ncurrent-context: other\n`,
        'YAML 1.1': () =>
          dump(
            kubeconfigFor({ server: plane.cluster.server, 'insecure-skip-tls-verify': true }, { token: plane.token }),
          ).replace(': true', ': yes'),
        'a token file, which wins over a token': () =>
          config({ user: { token: 'stale', tokenFile: tempFile(`${plane.token}\n`) } }),
        'a token, when the token file is gone': () => config({ user: { token: plane.token, tokenFile: 'gone' } }),
        'a token, which spares running the plugin': () => config({ user: { token: plane.token, ...plugin('exit 1') } }),
        'impersonated groups': () =>
          config({ user: { token: plane.token, as: 'zoë', 'as-groups': ['other', 'opérateurs'] } }),
        'a client certificate': async () =>
          config({
            cluster: await certificateGate(),
            user: { 'client-certificate': plane.caFile, 'client-key': plane.keyFile },
          }),
        'a user name and password': async () =>
          config({
            cluster: await gate(({ headers }) => headers.authorization === `Basic ${btoa('ann:pass')}`),
            user: { username: 'ann', password: 'pass' },
          }),
        'an oidc token that is still good': async () =>
          config({
            cluster: await gate(({ headers }) => headers.authorization === `Bearer ${jwt({ exp: 2 ** 33 })}`),
            user: oidc(2 ** 33),
          }),
        'a plugin that reads its stdin': () => config({ user: plugin(`cat > /dev/null\n${signsIn()}`) }),
        'a plugin with args and env': () =>
          config({
            user: plugin(`test "$1 $REALM" = "a b" || exit 1\n${signsIn()}`, {
              args: ['a'],
              env: [{ name: 'REALM', value: 'b' }],
            }),
          }),
        'a plugin that gives a certificate': async () =>
          config({ cluster: await certificateGate(), user: plugin(printing(certificateAnswer())) }),
        'a server with no scheme, which gets no token over plain HTTP': async () => {
          const server = http.createServer((incoming, response) =>
            incoming.headers.authorization ? response.writeHead(400).end() : relayAsAdmin(incoming, response),
          );
          return kubeconfigFor({ server: `127.0.0.1:${await listen(server)}` }, { token: SECRET });
        },
        'an HTTP proxy': async () =>
          config({ cluster: { ...behindProxy, 'proxy-url': `http://${(await tunnel()).address}` } }),
        "an HTTPS proxy that the cluster's authority vouches for": async () =>
          config({ cluster: { 'proxy-url': `https://${(await tunnel(https.createServer(plane.identity))).address}` } }),
        'a SOCKS proxy and a server given by address': async () => config({ cluster: { 'proxy-url': await socks() } }),
        'a SOCKS proxy that alone knows the server by name': async () =>
          config({ cluster: { ...behindProxy, 'proxy-url': await socks() } }),
      };

      test.each(Object.entries(KUBECONFIGS))('%s', async (_, make) => {
        const flags = ['--kubeconfig', tempFile(await make())];
        expect(await kubectl(flags)).toMatchObject({ code: 0 });
        // Node warns about the TLS server name of a proxy that is given by its address.
        await expectPlan(plan(flags, { NODE_NO_WARNINGS: '1' }));
      });
    });

    test('it finds a kubeconfig where kubectl does, and the first entry of a name wins', async () => {
      const home = tempFolder();
      fs.cpSync(plane.kubeconfig, `${home}/.kube/config`);
      await expectPlan(plan([], { KUBECONFIG: undefined, HOME: home }));

      const impostor = tempFile(config({ user: { token: 'wrong' } }));
      const files = [`${home}/missing`, tempFile('# nothing yet\n'), plane.kubeconfig, impostor];
      await expectPlan(plan([], { KUBECONFIG: files.join(path.delimiter) }));

      await expectPlan(plan(['--kubeconfig', tempFile({ ...config(), 'current-context': 'x' }), '--context', 'test']));
    });

    test('paths are relative to the file that holds the entry', async () => {
      const { users, ...rest } = config({ user: plugin('', { command: './plugin' }) });
      const usersFile = path.join(path.dirname(plugin(signsIn()).exec.command), 'users');
      fs.writeFileSync(usersFile, JSON.stringify({ users }));
      rest.clusters[0].cluster['certificate-authority'] = 'ca.crt';
      const restFile = tempFile(rest);
      fs.cpSync(plane.caFile, path.join(path.dirname(restFile), 'ca.crt'));
      await expectPlan(plan([], { KUBECONFIG: [restFile, usersFile].join(path.delimiter) }));
    });

    test('it impersonates with the headers that kubectl sends', async () => {
      const seen = [];
      const cluster = await gate(({ headersDistinct }) => {
        const headers = Object.entries(headersDistinct).filter(([name]) => name.startsWith('impersonate-'));
        return seen.push(Object.fromEntries(headers));
      });
      const extra = { 'example.com/scopes': ['read', 'write'] };
      const user = { token: 'x', as: 'ann', 'as-uid': '7', 'as-groups': ['a', 'b,c'], 'as-user-extra': extra };
      await kubectl(using({ cluster, user }));
      await expectPlan(plan(using({ cluster, user })));
      expect(Object.keys(seen[0])).toHaveLength(4);
      expect(seen.at(-1)).toEqual(seen[0]);
    });

    test('a plugin is told what kubectl tells it, and its prompts show', async () => {
      const told = tempFile('');
      const script = `printf '%s\\n' "$KUBERNETES_EXEC_INFO" >> ${told}; echo enter the code ABCD >&2\n${signsIn()}`;
      const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'prod' } }];
      const flags = using({
        cluster: { extensions, 'tls-server-name': 'kubernetes', 'disable-compression': true },
        user: plugin(script, { provideClusterInfo: true }),
      });
      await kubectl(flags);
      expect(await plan(flags)).toMatchObject({ code: 0, stderr: 'enter the code ABCD\n' });
      const [byKubectl, ...byUs] = linesOf(told).map((line) => JSON.parse(line));
      expect(byKubectl.spec.cluster.config).toEqual({ audience: 'prod' });
      expect(byUs).toEqual([byKubectl]);
    });

    test('HTTPS_PROXY is used, with its password and without a scheme, but not for loopback', async () => {
      const { asked, address } = await tunnel();
      const env = { HTTPS_PROXY: `ann:p%40ss@${address}`, NO_PROXY: '10.0.0.0/8,.svc' };
      await expectPlan(plan(using(), env));
      expect(asked).toEqual([]);
      expect(await kubectl(using({ cluster: behindProxy }), env)).toMatchObject({ code: 0 });
      await expectPlan(plan(using({ cluster: behindProxy }), env));
      expect(asked.at(-1)).toEqual({ url: `${BEHIND_PROXY}:6443`, authorization: `Basic ${btoa('ann:p@ss')}` });
      expect(asked.at(-1)).toEqual(asked[0]);
    });

    test.each([
      [false, 'gzip'],
      [true, 'identity'],
    ])('with disable-compression: %s, lists are asked for as %s', async (disabled, encoding) => {
      const asked = new Set();
      const cluster = await gate(({ headers }) => asked.add(headers['accept-encoding']));
      await expectPlan(plan(using({ cluster: { ...cluster, 'disable-compression': disabled } })));
      expect([...asked]).toEqual([encoding]);
    });

    test.each([30, -30])('one reply dated %i days off does not move "now"', async (days) => {
      const date = new Date(Date.now() + days * DAY * 1000).toUTCString();
      const proxy = await FaultProxy.start(plane, {
        async 'list pods'(call) {
          const reply = await call.upstream();
          call.reply({ ...reply, headers: { ...reply.headers, date } });
        },
      });
      await expectPlan(plan(['--kubeconfig', proxy.kubeconfig]));
    });

    describe('a failure gives one line, with no token:', () => {
      const refusingProxy = () =>
        listen(http.createServer().on('connect', (_, client) => client.end('HTTP/1.1 407 Who are you\r\n\r\n')));
      const briefly = (flags) => [...flags, '--timeout', '4s'];
      const FAILURES = {
        'no kubeconfig': [() => [], 'no kubeconfig found'],
        'a broken kubeconfig': [
          () => ['--kubeconfig', tempFile(`users:\n- user: {token: ${SECRET}\n]`)],
          ':3: not valid YAML',
        ],
        'a kubeconfig indented with a tab': [
          () => ['--kubeconfig', tempFile(`users:\n- user:\n\ttoken: ${SECRET}\n`)],
          ':3: this line is indented with a tab',
        ],
        'a token that reads as a YAML alias': [
          () => ['--kubeconfig', tempFile(`token: *${SECRET}`)],
          ':1: not valid YAML',
        ],
        'an empty kubeconfig': [() => ['--kubeconfig', tempFile('')], /there are no contexts in \S+file.json/],
        'a token in place of a kubeconfig': [() => ['--kubeconfig', tempFile(SECRET)], 'is not a kubeconfig'],
        'an unknown context': [
          () => [...using(), '--context', 'nope'],
          'the context nope is not in the kubeconfig; pass --context with one of test',
        ],
        'a cluster with no server': [() => using({ cluster: { server: '' } }), 'cluster test has no valid server URL'],
        'a value of the wrong type': [() => using({ user: { token: [SECRET] } }), 'the user test needs text for token'],
        'a missing authority': [
          () => using({ cluster: { 'certificate-authority': 'gone.crt' } }),
          /cannot read \S+gone.crt, which the kubeconfig names: no such file/,
        ],
        'a missing token file': [() => using({ user: { tokenFile: 'gone' } }), 'cannot read the token file'],
        'a wrong token': [() => using({ user: { token: SECRET } }), 'did not accept the credentials (401'],
        'an expired oidc token': [() => using({ user: oidc(1) }), 'run any kubectl command to refresh it'],
        'an untrusted certificate': [
          () => using({ cluster: { 'certificate-authority': undefined } }),
          'no trusted TLS connection',
        ],
        "a certificate that is not for the server's address, through SOCKS": [
          async () => using({ cluster: { server: 'https://127.0.0.9:6443', 'proxy-url': await socks() } }),
          "IP: 127.0.0.9 is not in the cert's list",
        ],
        'a server that does not speak TLS': [
          async () => using({ cluster: { server: `https://127.0.0.1:${await listen(http.createServer())}` } }),
          'no trusted TLS connection',
        ],
        'a client key that is no key': [
          () => using({ user: { 'client-certificate': plane.caFile, 'client-key-data': btoa(SECRET) } }),
          'cannot use the client certificate and key',
        ],
        'a refused connection': [
          async () => briefly(using({ cluster: { server: `https://127.0.0.1:${await freePort()}` } })),
          'refused the connection',
        ],
        'a proxy that wants another password': [
          async () =>
            briefly(using({ cluster: { 'proxy-url': `http://a:${SECRET}@127.0.0.1:${await refusingProxy()}` } })),
          /the proxy 127.0.0.1:\d+ opened no tunnel .*407/,
        ],
        'a failing plugin': [() => using({ user: plugin('exit 3') }), 'plugin failed with exit code 3'],
        'a missing plugin': [
          () => using({ user: plugin('', { command: 'no-such-plugin', installHint: 'Ask\nyour admin.\n' }) }),
          'no-such-plugin is not installed: Ask your admin.',
        ],
        'a plugin that needs a terminal': [
          () => using({ user: plugin(signsIn(), { interactiveMode: 'Always' }) }),
          'needs a terminal',
        ],
        'a plugin that prints a bare token': [
          () => using({ user: plugin(`echo ${SECRET}`) }),
          'did not print an ExecCredential',
        ],
        'a plugin that hangs': [
          () => briefly(using({ user: plugin('exec sleep 600') })),
          'cannot get the credentials: the run reached its --timeout',
        ],
      };

      test.each(Object.entries(FAILURES))('%s', async (_, [flags, message]) => {
        const { code, stdout, stderr } = await plan(await flags());
        expect(stderr).toMatch(message);
        expect([code, stdout, stderr.split('\n').length]).toEqual([1, '', 2]);
        expect(stderr).not.toContain(SECRET);
      });
    });

    describe('in the middle of a run', () => {
      beforeEach(load);

      /** The server takes the token "first" until the first eviction arrives, and from then on only "second". */
      async function rotatingServer(tokenFile) {
        let current = 'first';
        const evictions = [];
        const cluster = await gate(({ url, headers }) => {
          if (url.endsWith('/eviction') && current === 'first') fs.writeFileSync(tokenFile, (current = 'second'));
          const isAdmitted = headers.authorization === `Bearer ${current}`;
          if (url.endsWith('/eviction') && isAdmitted) evictions.push(url.split('/').at(-2));
          return isAdmitted;
        });
        return { cluster, evictions };
      }
      const tokenPlugin = (tokenFile, runs, whenSecond = '') =>
        plugin(
          `echo run >> ${runs}; token=$(cat ${tokenFile}); if [ $token = second ]; then :; ${whenSecond}\nfi\n${printing({ token: `'$token'` })}`,
        );

      test('a token file is read again after a 401, and each pod is evicted once', async () => {
        const tokenFile = tempFile('first');
        const { cluster, evictions } = await rotatingServer(tokenFile);
        expect(await run(using({ cluster, user: { tokenFile } }))).toMatchObject({ code: 0 });
        expect([evictions.sort(), await plane.survivors()]).toEqual([OLD_PODS, ['new-0']]);
      });

      test('a plugin is run once more after a 401, however many requests got one', async () => {
        const [tokenFile, runs] = [tempFile('first'), tempFile('')];
        const { cluster, evictions } = await rotatingServer(tokenFile);
        expect(await run(using({ cluster, user: tokenPlugin(tokenFile, runs) }))).toMatchObject({ code: 0 });
        expect([evictions.sort(), await plane.survivors()]).toEqual([OLD_PODS, ['new-0']]);
        expect(linesOf(runs)).toHaveLength(2);
      });

      test('a run that is stopped while it signs in again sends no further eviction', async () => {
        const [tokenFile, runs, goOn] = [tempFile('first'), tempFile(''), path.join(tempFolder(), 'go-on')];
        const { cluster, evictions } = await rotatingServer(tokenFile);
        const stopTheRun = `kill -TERM $PPID; until [ -e ${goOn} ]; do sleep 0.1; done`;
        const running = run(using({ cluster, user: tokenPlugin(tokenFile, runs, stopTheRun) }));
        await waitFor('the second sign-in', () => linesOf(runs).length === 2);
        fs.writeFileSync(goOn, '');
        expect((await running).code).toBe(1);
        expect([evictions, await plane.survivors()]).toEqual([[], ['new-0', ...OLD_PODS]]);
      });

      test('an eviction is not repeated with the credentials that were refused', async () => {
        const proxy = await FaultProxy.start(plane, { [EVICTION]: atFirst((call) => call.refuse(401, 'No'), 9) });
        expect((await proxy.deschedule(POLICY)).code).toBe(1);
        const names = proxy.matching(EVICTION).map(({ name }) => name);
        expect([names.length > 0, names]).toEqual([true, [...new Set(names)]]);
      });

      test("a plugin's new certificate gets new connections", async () => {
        const first = path.join(tempFolder(), 'first');
        const script = `if mkdir ${first} 2> /dev/null; then ${printing({ token: 'stale' })}; exit; fi\n${printing(certificateAnswer())}`;
        await expectPlan(plan(using({ cluster: await certificateGate(), user: plugin(script) })));
      });
    });
  },
  ['kubectl'],
);
