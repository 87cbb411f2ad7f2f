// A partial list is never planned on: here a missing budget would let guarded-0 go.
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import { budget, DAY, nodes, pod, liftedPolicy, workload } from '../support/objects.js';
import { waitFor } from '../support/processes.js';
import { atFirst, FaultProxy } from '../support/proxy.js';
import { times } from '../support/random.js';
import { holds, victims } from '../support/reports.js';

const OLD = liftedPolicy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } });
const BUDGETS = 'list poddisruptionbudgets';
const AS_JSON = { accept: 'application/json' };
const UNCOMPRESSED = { 'accept-encoding': 'identity' };
const isCached = (call) => call.query.get('resourceVersion') === '0';
const cachedOnly = (fault) => (call) => (isCached(call) ? fault(call) : call.forward());

describeOnCluster('faults while listing', (plane) => {
  beforeAll(async () => {
    const filler = workload(
      'filler',
      times(1200, (i) => `n${(i % 20) + 1}`),
      { cpu: 0 },
    );
    await plane.load(
      nodes(20),
      filler,
      ['guarded', 'zebra'].map((app) => pod(`${app}-0`, 'n1', { age: 2 * DAY })),
      budget('guarded', 0),
    );
    await waitFor(
      'the cache',
      async () => (await plane.api('GET', '/api/v1/pods?resourceVersion=0')).items.length === 1202,
    );
  });

  async function expectWholePlan(faults, flags = []) {
    const proxy = await FaultProxy.start(plane, faults);
    const { code, stderr, report } = await proxy.deschedule(OLD, ['--dry-run', ...flags]);
    expect(code, stderr).toBe(0);
    expect([victims(report), holds(report), report.summary.pods]).toEqual([
      ['zebra-0'],
      { 'guarded-0': 'disruption-budget' },
      1202,
    ]);
    return proxy;
  }

  async function expectRefusal(faults, message, timeout = '3s') {
    const proxy = await FaultProxy.start(plane, faults);
    const { code, stdout, stderr } = await proxy.deschedule(OLD, ['--timeout', timeout]);
    expect([code, stdout, proxy.matching('create pods/eviction')]).toEqual([1, '', []]);
    expect(stderr).toMatch(message);
    return proxy;
  }

  const corrupt = async (call) => {
    const reply = await call.upstream();
    call.reply({ ...reply, body: reply.body.fill(0xff, 40, 80) });
  };
  const FAULTS = {
    'cut off cleanly': (call) => call.cut(0.5, 'cleanly'),
    'cut off before its first byte': (call) => call.cut(0, 'cleanly'),
    'cut off as JSON': (call) => call.cut(0.9, 'cleanly', AS_JSON),
    'broken off': (call) => call.cut(0.5, 'break'),
    reset: (call) => call.reset(),
    corrupt,
    'garbled below TLS': (call) => call.garble(),
    'a login page': (call) => call.reply({ headers: { 'content-type': 'text/html' }, body: '<html>Sign in</html>' }),
    'an empty object': (call) => call.reply({ body: {} }),
    throttled: (call) => call.throttle(),
    'from a server that is starting': (call) => call.refuse(503, 'the server is not ready'),
  };

  test.each(Object.entries(FAULTS))('a list that is %s once is read again', (_, fault) =>
    expectWholePlan({ [BUDGETS]: atFirst(fault), 'list pods': cachedOnly(fault) }),
  );

  test.each(Object.entries(FAULTS))('a list that is %s every time ends the run', (_, fault) =>
    expectRefusal({ [BUDGETS]: fault }, 'cannot list poddisruptionbudgets.policy', '2s'),
  );

  test('retries are bounded', async () => {
    const proxy = await expectRefusal(
      { [BUDGETS]: (call) => call.refuse(500, 'broken') },
      'the server answered 500: broken',
      '5m',
    );
    expect(proxy.matching(BUDGETS)).toHaveLength(6);
  });

  test('a server that answers in JSON gives the same plan', () =>
    expectWholePlan({ '*': (call) => call.forward(AS_JSON) }));

  test('a reply that ends by closing the connection is read to its last byte', async () => {
    const proxy = await expectWholePlan({
      async '*'(call) {
        const { headers, body } = await call.upstream(UNCOMPRESSED);
        const head = `HTTP/1.1 200 OK\r\ncontent-type: ${headers['content-type']}\r\n\r\n`;
        call.incoming.socket.end(Buffer.concat([Buffer.from(head), body]));
      },
    });
    expect([proxy.matching(BUDGETS).length, proxy.matching('list pods').length]).toEqual([1, 2]);
  });

  test('a compressed list that comes faster than it is unpacked is read at the first try', async () => {
    const proxy = await expectWholePlan({
      'list pods': cachedOnly(async (call) => {
        const { headers, body } = await call.upstream(UNCOMPRESSED);
        call.reply({ headers: { ...headers, 'content-encoding': 'gzip' }, body: gzipSync(body, { level: 0 }) });
      }),
    });
    expect(proxy.matching('list pods')).toHaveLength(2);
  });

  test('a server that stalls, before or during a reply, is asked again', () =>
    expectWholePlan({ [BUDGETS]: atFirst(() => {}), 'list pods': cachedOnly((call) => call.cut(0.5, 'stall')) }, [
      '--timeout',
      '12s',
    ]));

  test('--timeout ends a run whose server never answers', () =>
    expectRefusal({ '*': () => {} }, /silent for|--timeout of 3s/));

  test('a link too slow for a whole list gets there in compressed pages', async () => {
    const proxy = await expectWholePlan({
      async 'list pods'(call) {
        const reply = await call.upstream();
        return isCached(call) || Number(call.query.get('limit')) > 500 ? call.cut(0.3, 'break') : call.reply(reply);
      },
    });
    const pages = proxy.matching('list pods').filter(({ query }) => query.get('limit') === '500');
    expect(pages.map(({ incoming }) => incoming.headers['accept-encoding'])).toEqual(['gzip', 'gzip', 'gzip']);
  });

  const expiring = (times) => (call) => {
    if (isCached(call)) return call.reset();
    return call.query.has('continue') && times-- > 0
      ? call.refuse(410, 'too old', { reason: 'Expired' })
      : call.forward();
  };
  test('a 410 between pages starts the list again', () => expectWholePlan({ 'list pods': expiring(1) }));
  test('but not for ever', () => expectRefusal({ 'list pods': expiring(Infinity) }, 'the server answered 410', '1m'));

  test('a cache that is behind the first page is not used', () => {
    const stale = { kind: 'PodList', apiVersion: 'v1', metadata: { resourceVersion: '1' }, items: [] };
    return expectWholePlan({ 'list pods': cachedOnly((call) => call.reply({ body: stale })) });
  });
});
