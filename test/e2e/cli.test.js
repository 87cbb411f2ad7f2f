// The command on files alone.
import fs from 'node:fs';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { asList, clock, DAY, nodes, pod, liftedPolicy, workload } from '../support/objects.js';
import { BIN, deschedule, execute, tempFile, tempFolder } from '../support/processes.js';
import { times } from '../support/random.js';
import { holds, victims } from '../support/reports.js';

const OLD = liftedPolicy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } });
const LIST = JSON.parse(JSON.stringify(asList(nodes(2), workload('web', [['n1', { age: 2 * DAY }], 'n2']))));
const EXAMPLE = ['--policy', 'examples/policy.yaml', '--snapshot', 'examples/cluster.json'];
const CAPPED = { env: { NODE_OPTIONS: '--max-old-space-size=128' } };
const plan = (snapshot, document = OLD, flags = [], options) =>
  deschedule(['--policy', tempFile(document), '--snapshot', tempFile(snapshot), '-o', 'json', ...flags], options);
const asPowerShell = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
const refusal = (message) => ({ code: 2, stdout: '', stderr: expect.stringMatching(message) });

describe('arguments', () => {
  test.each([
    [[], 'Missing required argument: policy'],
    [[...EXAMPLE, '--dryrun'], 'Unknown argument: dryrun'],
    [[...EXAMPLE, '--dry-run=client'], 'takes true or false'],
    [[...EXAMPLE, '--dry-run', 'false'], 'Unknown argument: false'],
    [[...EXAMPLE, '--descheduling-interval=5m'], 'use the CronJob'],
    [[...EXAMPLE, '--feature-gates=Nope=true'], 'unknown gate'],
    [[...EXAMPLE, '--now', '01/02/2027'], 'a time with its zone'],
    [[...EXAMPLE, '--timeout', '15'], 'a duration such as'],
    [[...EXAMPLE, '-o', 'json', '-o', 'html'], 'only one --output'],
    [[...EXAMPLE, '-o', 'json=no/such/folder.json'], 'cannot be written'],
    [['--policy', 'examples/policy.yaml', '--now', '2027-01-01T00:00:00Z'], 'only with --snapshot'],
    [['--policy', 'nope.yaml'], 'nope.yaml: cannot be read: no such file'],
    [['--policy', '-', '--snapshot', '-'], 'only one file'],
    [[...EXAMPLE, '--policy', 'other.yaml'], '--policy is given more than once'],
    [[...EXAMPLE, '--policy-config-file=other.yaml'], '--policy is given more than once'],
    [['--policy', 'examples/policy.yaml', '--baseline', 'examples/policy.yaml'], 'only with --dry-run or --snapshot'],
    [[...EXAMPLE, '--baseline', 'nope.yaml'], 'nope.yaml: cannot be read'],
    [['--policy', '-', '--baseline', '-', '--dry-run'], 'only one file'],
    [['explain', 'pod', 'shop/nope', ...EXAMPLE], 'there is no pod shop/nope'],
  ])('%j exits 2', async (args, message) => expect(await deschedule(args)).toMatchObject(refusal(message)));

  test('help, version and completion print and exit 0', async () => {
    const { version } = JSON.parse(fs.readFileSync('package.json'));
    expect(await deschedule(['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Examples:') });
    expect(await deschedule(['version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
    expect((await deschedule(['completion'])).stdout).toContain('--get-yargs-completions');
    expect((await deschedule(['--get-yargs-completions', 'deschedule', 'val'])).stdout).toContain('validate');
    expect((await deschedule(['--get-yargs-completions', 'deschedule', '--po'])).stdout).toContain('--policy\n');
  });

  test('--fail-on-evictions exits 3 only if the plan is not empty', async () => {
    expect((await plan(LIST, OLD, ['--fail-on-evictions'])).code).toBe(3);
    expect((await plan(LIST, liftedPolicy({ RemoveFailedPods: {} }), ['--fail-on-evictions'])).code).toBe(0);
  });

  test('--timeout ends a run whose standard input never does', async () => {
    const script = `sleep 3 | "${process.execPath}" "${BIN}" --policy examples/policy.yaml --snapshot - --timeout 1s`;
    expect(await execute('sh', ['-c', script])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--timeout of 1s'),
    });
  });

  test('one run writes several formats', async () => {
    const folder = tempFolder();
    const { stdout } = await deschedule([
      ...EXAMPLE,
      ...['json', 'markdown', 'html', 'text'].map((format) => `--output=${format}=${folder}/${format}`),
    ]);
    for (const format of fs.readdirSync(folder))
      expect(fs.readFileSync(`${folder}/${format}`, 'utf8')).toContain('cart-3');
    expect([fs.readdirSync(folder).length, stdout]).toEqual([4, fs.readFileSync(`${folder}/text`, 'utf8')]);
  });

  test('colour is for terminals, and NO_COLOR always wins', async () => {
    const isColoured = async (env) => (await deschedule(EXAMPLE, { env })).stdout.includes('\x1b[');
    expect(await Promise.all([{}, { FORCE_COLOR: '1' }, { FORCE_COLOR: '1', NO_COLOR: '1' }].map(isColoured))).toEqual([
      false,
      true,
      false,
    ]);
  });
});

describe('validate and convert', () => {
  test('validate goes through every file', async () => {
    const bad = tempFile('apiVersion: descheduler/v1alpha2\nprofile: []\n');
    const { code, stdout, stderr } = await deschedule(['validate', bad, 'examples/policy.yaml', '-'], {
      input: dump(OLD),
    });
    expect([code, stdout, stderr]).toEqual([
      2,
      'examples/policy.yaml: valid\n<stdin>: valid\n',
      `error: ${bad}:2:1: unknown key profile; did you mean profiles?\n`,
    ]);
  });

  test('convert reads wrapped v1alpha1 on standard input, and its output plans the same', async () => {
    const input =
      'deschedulerPolicy:\n  strategies:\n    PodLifeTime: { enabled: yes, params: { podLifeTime: { maxPodLifeTimeSeconds: 86400 } } }\n';
    const { stdout } = await deschedule(['convert', '-'], { input });
    expect(stdout).toMatch(/^apiVersion: descheduler\/v1alpha2\nkind: DeschedulerPolicy\n/);
    expect(victims((await plan(LIST, stdout)).report)).toEqual(['web-0']);
  });

  test.each([
    ['a byte order mark', `\ufeff${dump(OLD)}`],
    ['UTF-16', asPowerShell(dump(OLD))],
  ])('a policy with %s is the same policy', async (_, text) =>
    expect(victims((await plan(LIST, text)).report)).toEqual(['web-0']),
  );
});

const BOMB = `a0: &a0 [x, x]\n${times(40, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join('\n')}\n`;

describe('bad files are refused in little memory', () => {
  test.each([
    ['an alias bomb', BOMB, 'too many values'],
    ['an alias of itself', 'a: &a [*a]', 'nested deeper|alias'],
    ['deep nesting', '['.repeat(1e6), 'nest|depth'],
    ['a huge file', `# ${'x'.repeat(5e6)}`, 'larger than the limit of 1 MiB'],
    ['half a million values', `[${'1,'.repeat(5e5)}]`, 'too many values'],
    ['binary', Buffer.from(times(999, (i) => i % 256)), 'not a text file'],
  ])('a policy: %s', async (_, text, message) =>
    expect(await plan(LIST, text, [], CAPPED)).toMatchObject(refusal(message)),
  );

  const json = JSON.stringify(LIST);
  const asKubectl = dump({ apiVersion: 'v1', items: LIST.items, kind: 'List' }, { seqNoIndent: true });
  test.each([
    ['cut off', json.slice(0, -2), 'is cut off'],
    ['cut off between YAML items', asKubectl.slice(0, asKubectl.lastIndexOf('\n- ')), 'is cut off'],
    ['not JSON', json.replace('"Pod"', "'Pod'"), 'not valid JSON near byte \\d+'],
    ['with a misspelt kind', json.replace('"Pod"', '"pod"'), 'misspelt kind in item 5'],
    ['empty', '', 'holds no nodes'],
    ['without nodes', asList(pod('web-0', 'n1')), 'holds no nodes'],
    ['one page of several', { ...LIST, metadata: { continue: 'x' } }, 'only one page'],
    ["kubectl's table", 'NAME   STATUS\nn1     Ready\n', 'not the output of kubectl get -o json'],
    [
      'with a misshapen budget',
      asList(nodes(1), { kind: 'PodDisruptionBudget', metadata: { name: 'b' }, spec: { selector: 'web' } }),
      'PodDisruptionBudget b: spec.selector is not a mapping',
    ],
    [
      'of two clusters',
      asList(nodes(1), pod('web-0', 'n1'), pod('web-0', 'n1', { metadata: { uid: 'other' } })),
      'both the Pod apps/web-0',
    ],
    [
      'from a later release',
      { ...LIST, metadata: { annotations: { 'deschedule/snapshot-version': '3' } } },
      'newer deschedule',
    ],
    ['an alias bomb', BOMB, 'too many values'],
    ['deeply nested', '['.repeat(1e6), 'nested deeper than 128'],
    ['one endless string', `{"items":["${'x'.repeat(4e7)}`, 'larger than 16 MiB'],
  ])('a snapshot: %s', async (_, snapshot, message) =>
    expect(await plan(snapshot, OLD, [], CAPPED)).toMatchObject(refusal(message)),
  );
});

describe('snapshots', () => {
  const ofKind = (kind) => ({
    kind: `${kind}List`,
    items: LIST.items.filter((item) => item.kind === kind).map((item) => ({ ...item, kind: undefined })),
  });
  test.each(
    Object.entries({
      'as YAML': dump(LIST),
      'from PowerShell': asPowerShell(JSON.stringify(LIST, null, 4)),
      'as YAML documents': LIST.items.map((item) => dump(item)).join('---\n'),
      'as typed lists, appended': ['Node', 'Pod'].map((kind) => JSON.stringify(ofKind(kind))).join('\n'),
      'as a bare array, with repeats': [...LIST.items, ...LIST.items],
    }),
  )('%s', async (_, snapshot) => expect(victims((await plan(snapshot)).report)).toEqual(['web-0']));

  test.each([
    ["kubectl's", (items) => dump({ apiVersion: 'v1', items, kind: 'List' }, { seqNoIndent: true })],
    ['indented', (items) => dump({ kind: 'List', items })],
    ['many-document', (items) => items.map((item) => dump(item)).join('---\n')],
  ])('large YAML in %s style is read in batches, whole', async (_, write) => {
    const filler = times(7000, (i) => pod(`filler-${i}`, undefined, { phase: 'Failed' }));
    const text = write(JSON.parse(JSON.stringify([...filler, ...LIST.items])));
    const { report } = await plan(text, OLD, [], CAPPED);
    expect([text.length > 2 ** 22, victims(report), report.summary.pods]).toEqual([true, ['web-0'], 7002]);
  });

  test('one that lacks a kind says so', async () =>
    expect((await plan(LIST)).report.warnings).toEqual([
      expect.stringContaining('the snapshot has no PodDisruptionBudget'),
    ]));

  test('--now moves the clock', async () =>
    expect(victims((await plan(LIST, OLD, ['--now', new Date(clock.now + DAY * 1000).toISOString()])).report)).toEqual([
      'web-0',
      'web-1',
    ]));

  // The fixture is never regenerated: what users stored with a release must open in every later one.
  test('format version 1 opens whole, at its own time', async () => {
    const { report } = await deschedule([
      '--policy',
      'test/fixtures/snapshot-v1-policy.yaml',
      '--snapshot',
      'test/fixtures/snapshot-v1.json',
      '-o',
      'json',
    ]);
    expect(report).toMatchObject({ time: '2027-01-01T12:00:00.000Z', summary: { nodes: 6, pods: 29 }, warnings: [] });
    expect(victims(report)).toEqual([
      'data/export-0',
      'shop/cart-3',
      'shop/mailer-0',
      'shop/search-2',
      'shop/web-0',
      'shop/web-4',
    ]);
    expect(holds(report)).toMatchObject({
      'data/db-0': 'no-gain',
      'shop/cache-0': 'local-storage',
      'shop/web-1': 'disruption-budget',
    });
  });
});

describe('explain', () => {
  const explain = async (...args) =>
    (await deschedule(['explain', ...args, ...EXAMPLE], { env: { COLUMNS: '300' } })).stdout;

  test("a pod gets every strategy's verdict, its protections and its budget", async () => {
    const text = await explain('pod', 'shop/cache-0');
    expect(text).toMatch(/RemoveFailedPods +leaves +it is Running, not Failed/);
    expect(text).toMatch(/PodLifeTime +held \(local-storage\) +it is 30d old/);
    expect(text).toContain('add PodsWithLocalStorage to podProtections.defaultDisabled');
    expect(await explain('pod', 'shop/web-0')).toMatch(
      /evicts .*\n.*is already taken by.*[^]*covered by shop\/web, which allows 2 disruptions/,
    );
  });

  test('needs no policy', async () => {
    const ask = (...args) => deschedule(['explain', ...args, '--snapshot', 'examples/cluster.json']);
    expect((await ask('pod', 'shop/cache-0')).stdout).toMatch(/local-storage[^]*Budget[^]*nodes are available/);
    expect((await ask('node', 'node-b1')).stdout).toMatch(/cpu +83.8%[^]*Add --policy/);
  });

  test('refusals are counted as the scheduler counts them', async () =>
    expect(JSON.parse(await explain('pod', 'data/db-0', '-o', 'json')).landing).toEqual({
      landsOn: ['node-a1'],
      message:
        "1/6 nodes are available: 1 Insufficient cpu, 1 Insufficient memory, 4 node(s) didn't match PersistentVolume's node affinity.",
    }));

  test('a node gets its usage against each threshold, and the resource that decides', async () =>
    expect(await explain('node', 'node-b1')).toMatch(
      /It is overused[^]*cpu +77.5% +25% +65% +decides[^]*Leaving\n {2}shop\/web-4/,
    ));
});
