import fs from 'node:fs';
import http from 'node:http';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Client } from '../../src/http/client.ts';
import { Credentials } from '../../src/http/credentials.ts';
import { connect } from '../../src/http/kubeconfig.ts';
import { proxyFor } from '../../src/http/proxy.ts';
import { ServerClock } from '../../src/http/server-clock.ts';
import { kubeconfigFor } from '../support/control-plane.js';
import { listen, tempFile } from '../support/processes.js';

const { account } = await vi.hoisted(async () => {
  const { tempFolder } = await import('../support/processes.js');
  return { account: tempFolder() };
});
vi.mock('../../src/http/service-account.ts', () => ({
  SERVICE_ACCOUNT_TOKEN: `${account}/token`,
  SERVICE_ACCOUNT_CA: `${account}/ca.crt`,
}));

const HOUR_MS = 3_600_000;
const { signal } = new AbortController();

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

describe('the proxy from the environment', () => {
  const proxyOf = (server, environment, configured) => proxyFor(new URL(server), configured, environment)?.href;

  test.each([
    ['10.96.0.0/12', ['10.96.0.1', '10.111.255.1:6443'], ['10.112.0.1', 'corp.example']],
    ['fd00::/8', ['[fd00:10::1]'], ['[fe00::1]', '10.0.0.1']],
    ['10.0.0.1', ['10.0.0.1', '10.0.0.1:6443'], ['10.0.0.11', '110.0.0.1']],
    ['10.0.0.1:6443', ['10.0.0.1:6443'], ['10.0.0.1']],
    ['fd00:0::1', ['[fd00::1]:6443'], ['[fd00::2]']],
    ['[fd00::1]:443', ['[fd00::1]'], ['[fd00::1]:6443']],
    ['corp.example', ['corp.example', 'api.corp.example:6443'], ['mycorp.example', 'corp.example.org']],
    ['.corp.example', ['api.corp.example'], ['corp.example']],
    ['*.corp.example', ['a.b.corp.example'], ['corp.example']],
    ['corp.example:443', ['api.corp.example'], ['api.corp.example:6443']],
    [' .svc , CORP.Example ,,', ['kubernetes.default.svc', 'corp.example'], ['other.example']],
    ['.svc,*', ['corp.example', '10.0.0.1'], []],
    ['10.0.0.0/33,10.*,.0.1,a.example b.example', [], ['10.0.0.1', 'a.example']],
    ['', ['localhost:6443', '127.8.0.1', '[::1]'], ['corp.example']],
  ])('NO_PROXY=%j exempts %j and not %j', (NO_PROXY, exempt, proxied) => {
    const isExempt = (host) => !proxyOf(`https://${host}`, { HTTPS_PROXY: 'proxy:3128', NO_PROXY });
    expect([...exempt, ...proxied].filter(isExempt)).toEqual(exempt);
  });

  test.each([
    [{ HTTPS_PROXY: 'proxy:3128' }, 'http://proxy:3128/'],
    [{ HTTPS_PROXY: 'https://upper', https_proxy: 'https://lower' }, 'https://upper/'],
    [{ HTTPS_PROXY: '', https_proxy: 'socks5://lower:1080' }, 'socks5h://lower:1080'],
    [{ HTTP_PROXY: 'proxy', ALL_PROXY: 'proxy' }, undefined],
    [{ https_proxy: 'proxy', no_proxy: 'example' }, undefined],
  ])('%j gives %s', (environment, proxy) => expect(proxyOf('https://corp.example', environment)).toBe(proxy));

  test("the kubeconfig's proxy-url overrides it, and a bad one is not quoted", () => {
    expect(proxyOf('https://localhost', { HTTPS_PROXY: 'a', NO_PROXY: '*' }, 'http://b')).toBe('http://b/');
    expect(() => proxyOf('https://a', {}, 'ftp://ann:secret@b')).toThrow(
      /^the proxy in the kubeconfig's proxy-url is not/,
    );
  });
});

describe("the server's clock", () => {
  /** Each reply is dated so many hours ahead of the moment that its request was sent. */
  function hoursOff(replies, delayMs = 0) {
    const clock = new ServerClock();
    const now = Date.now();
    for (const hours of replies) clock.note(new Date(now + hours * HOUR_MS).toUTCString(), now, now + delayMs);
    return Math.round((clock.now() - Date.now()) / HOUR_MS) || 0;
  }

  test.each([
    [[5], 0],
    [[5, 0], 0],
    [[0, 0, 5], 0],
    [[-5, 0, 0, 0], 0],
    [[5, 5], 5],
    [[-5, -5, -5], -5],
    [[5, 99, 5], 5],
    [[5, 5, 5, -99], 5],
    [[...Array(50).fill(5), ...Array(5).fill(0)], 0],
  ])('replies that are %j hours off move it by %i', (replies, hours) => expect(hoursOff(replies)).toBe(hours));

  test('replies that were read late do not turn it back', () => expect(hoursOff([0, 0, 0], HOUR_MS)).toBe(0));
});

describe('credentials that expire', () => {
  /** Returns a function that makes a request some seconds later, and gives the token that went with it. */
  async function tokensSentWith(flags) {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.UTC(2026, 0, 1) });
    const client = new Client(await connect(flags, signal), { qps: 100, burst: 100, silenceMs: 1000 });
    const request = vi.spyOn((await import('node:https')).default, 'request').mockImplementation(() => {
      throw new Error('this test sends nothing');
    });
    return async (seconds) => {
      vi.advanceTimersByTime(seconds * 1000);
      await expect(client.json({ action: 'ask', path: '/', signal })).rejects.toThrow('this test sends nothing');
      return request.mock.lastCall[0].headers.authorization;
    };
  }

  test("the pod's own token is read again every minute, and the last one serves while the file is gone", async () => {
    fs.writeFileSync(`${account}/ca.crt`, '');
    fs.writeFileSync(`${account}/token`, 'first');
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '::1');
    vi.stubEnv('KUBECONFIG', tempFile(''));
    const tokenAfter = await tokensSentWith({});
    fs.writeFileSync(`${account}/token`, 'second');
    expect([await tokenAfter(59), await tokenAfter(2)]).toEqual(['Bearer first', 'Bearer second']);
    fs.rmSync(`${account}/token`);
    expect(await tokenAfter(61)).toBe('Bearer second');
  });

  test('a plugin is run again when its token expires, and not before', async () => {
    const answer = (token, expirationTimestamp) => JSON.stringify({ status: { token, expirationTimestamp } });
    const file = tempFile(answer('first', '2026-01-01T00:15:00Z'));
    const user = { exec: { command: 'cat', args: [file] } };
    const tokenAfter = await tokensSentWith({
      kubeconfig: tempFile(kubeconfigFor({ server: 'https://127.0.0.1' }, user)),
    });
    fs.writeFileSync(file, answer('second', '2026-01-01T00:30:00Z'));
    expect([await tokenAfter(899), await tokenAfter(2)]).toEqual(['Bearer first', 'Bearer second']);
  });
});

describe('a request', () => {
  const PACE = { qps: 100, burst: 100, silenceMs: 60_000 };
  const serve = async (answer) => new URL(`http://127.0.0.1:${await listen(http.createServer(answer))}`);

  test('is checked again before it is repeated with new credentials, and is not sent if that fails', async () => {
    const steps = [];
    const url = await serve((_, response) => {
      steps.push('sent');
      response.writeHead(401).end();
    });
    const credentials = new Credentials(async () => ({ authorization: `Bearer ${steps.push('signed in')}` }));
    const noLongerSafe = new Error('no longer safe');
    function beforeSend() {
      if (steps.includes('sent')) throw noLongerSafe;
      steps.push('checked');
    }
    const client = new Client({ url, headers: {}, credentials }, PACE);
    await expect(client.json({ action: 'evict', path: '/', signal, beforeSend })).rejects.toBe(noLongerSafe);
    expect(steps).toEqual(['signed in', 'checked', 'sent', 'signed in']);
  });

  test('may have a silence timeout of its own', async () => {
    const client = new Client({ url: await serve(() => {}), headers: {} }, PACE);
    await expect(client.json({ action: 'watch', path: '/', signal, silenceMs: 50 })).rejects.toThrow(
      'silent for 0.05s',
    );
  });

  test("that Prometheus refuses gives Prometheus' reason", async () => {
    const body = JSON.stringify({ status: 'error', errorType: 'bad_data', error: '1:5: parse error' });
    const client = new Client(
      { url: await serve((_, response) => response.writeHead(400).end(body)), headers: {} },
      PACE,
    );
    await expect(client.json({ action: 'query', path: '/', signal })).rejects.toThrow('400: 1:5: parse error');
  });
});
