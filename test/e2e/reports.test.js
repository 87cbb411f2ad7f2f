// What the reports say about a dry run, through the command.
import fs from 'node:fs';
import { Ajv } from 'ajv';
import markdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { asList, DAY, node, nodes, pod, policy, STUCK, TAINTS, workload } from '../support/objects.js';
import { deschedule, tempFile } from '../support/processes.js';
import { cloudName, fleet, hostile, NASTY, render } from '../support/report-inputs.js';
import { victims } from '../support/reports.js';

const FOR_PEOPLE = ['text', 'markdown', 'html'];
const CONTROLS = /(?!\n)[\p{Cc}\u202e]/u;
const matchesSchema = new Ajv().compile(JSON.parse(fs.readFileSync('schemas/report.schema.json')));
const schemaErrors = (report) => (matchesSchema(report) ? [] : matchesSchema.errors);
const sum = (entries, key) => entries.reduce((total, entry) => total + entry[key], 0);
const inOrder = (...parts) => new RegExp(parts.join('[^]*'));

describe('text from the cluster', () => {
  test.each([...FOR_PEOPLE, 'json'])('%s lets no control character through, nor do the logs', async (format) => {
    const { code, stdout, stderr } = await render(hostile, format, ['-v', '4', '--baseline', tempFile(policy({}))]);
    expect([code, stdout.includes('u001b'), stderr.includes('u001b')]).toEqual([0, true, true]);
    expect(stdout + stderr).not.toMatch(CONTROLS);
  });

  test('JSON keeps the true name, and matches its schema', async () => {
    const { report } = await render(hostile, 'json');
    expect([report.evictions[0].name, schemaErrors(report)]).toEqual([NASTY, []]);
  });

  test('Markdown makes no markup, link or cell out of a name', async () => {
    const { stdout } = await render(hostile, 'markdown', ['--baseline', tempFile(policy({}))]);
    const html = markdownIt({ html: true, linkify: true }).render(stdout);
    expect(html.replace(/<code>.*?<\/code>/g, '')).not.toMatch(/<img|<a |@team|onerror/);
    expect(html).toMatch(/<td>planned/);
  });
});

describe('what comes first', () => {
  test.each(FOR_PEOPLE)(
    '%s has the subject, outages, force deletions, totals and nodes before any pod',
    async (format) =>
      expect((await render(fleet(6), format)).stdout).toMatch(
        inOrder(
          'Policy.*file.json',
          'snapshot',
          'Outages.* 1 workload would be down',
          'ReplicaSet/billing in team-0',
          'Force deletions.* None',
          'PodLifeTime',
          'team-0',
          'ReplicaSet/web0 in team-0',
          '2 overused and 2 underused before; 0 overused and \\d underused after',
          'web1-0',
        ),
      ),
  );

  test.each(FOR_PEOPLE)('%s names each force deletion', async (format) => {
    const list = asList(nodes(2), node('dead', { down: DAY }), pod('web-0', 'dead', { terminating: DAY }));
    expect((await render([policy({ [STUCK]: {} }), list], format)).stdout).toMatch(
      inOrder('Force deletions.* 1 pod would be deleted', 'apps/web-0 on dead'),
    );
  });

  test('JSON names workloads, outages and settings, and its totals add up', async () => {
    const { report } = await render(fleet(6), 'json');
    expect(report.evictions.map(({ workload: name, outage }) => [name, outage])).toEqual([
      ['ReplicaSet/billing', true],
      ['ReplicaSet/web0', false],
      ['ReplicaSet/web1', false],
    ]);
    expect(report.held.find(({ name }) => name === 'cache0-0')).toMatchObject({
      workload: 'ReplicaSet/cache0',
      setting: expect.stringContaining('PodsWithLocalStorage'),
    });
    const { summary, strategies, totals } = report;
    expect(summary).toMatchObject({ outages: 1, planned: 3, held: 8, heldDaemonSetOrStatic: 6 });
    expect([strategies, totals.namespaces, totals.workloads].map((it) => sum(it, 'evictions'))).toEqual([3, 3, 3]);
    expect([sum(strategies, 'held'), report.held.length, schemaErrors(report)]).toEqual([8, 8, []]);
  });

  test.each(FOR_PEOPLE)("%s counts a DaemonSet's pods, and does not list them", async (format) => {
    const { stdout } = await render(fleet(6), format, ['--all']);
    expect(stdout).toMatch(/daemon-set.*\b6\b.*not listed/);
    expect(stdout).not.toContain('logs-0');
  });
});

describe('size', () => {
  const large = fleet(900, cloudName);

  test('Markdown fits a comment, and says what it cut', async () => {
    const { stdout } = await render(large, 'markdown', ['--baseline', tempFile(policy({}))]);
    expect(Buffer.byteLength(stdout)).toBeLessThan(65_000);
    expect(stdout).toMatch(/\d+ more evictions cut to fit[^]*\d+ more held pods cut to fit/);
  });

  test('text lists 25 evictions, the outage first, unless asked for all', async () => {
    const listed = async (...flags) => (await render(large, 'text', flags)).stdout.match(/^ {2}team-\d+\/.*/gm);
    const some = await listed();
    expect([some.length, some[0]]).toEqual([25, expect.stringMatching(/billing-0 +OUTAGE/)]);
    expect(await listed('--all')).toHaveLength(301);
  });

  const EXAMPLE = ['--policy', 'examples/policy.yaml', '--snapshot', 'examples/cluster.json'];
  test.each([
    [60, []],
    [80, []],
    [80, ['explain', 'pod', 'shop/web-0']],
    [undefined, []],
  ])('text fits %s columns, or else 100: %j', async (columns, command) => {
    const { stdout } = await deschedule([...command, ...EXAMPLE], { env: { COLUMNS: columns } });
    expect(stdout).toContain('shop/web-0');
    expect(stdout.split('\n').filter((line) => line.length > (columns ?? 100))).toEqual([]);
  });
});

describe('the forecast', () => {
  const list = asList(nodes(2), node('old', { taints: ['retiring'] }), workload('web', ['old', 'old', 'old', 'n1']));
  const [waves, limit] = [{ execution: { waves: true } }, { maxNoOfPodsToEvictTotal: 2 }];

  test.each([
    ['counts later runs', {}, [1, 0, 2], '2 more runs, with 2 more evictions. With execution.waves, one run'],
    ['names a limit in the way', { maxNoOfPodsToEvictTotal: 1 }, [1, 0, 2], 'execution.waves and higher limits'],
    ['lists later waves', waves, [3, 2, 0], 'No further run is needed'],
    ['does not call a job done that a limit ends', { ...waves, ...limit }, [2, 1, 0], 'limits leave work for the next'],
  ])('%s', async (_, top, counts, words) => {
    const file = tempFile('', 'plan.txt');
    const input = [policy({ [TAINTS]: {} }, top), list];
    const { report } = await render(input, 'json', ['--output', `text=${file}`], { env: { COLUMNS: '300' } });
    const { moreWaves, moreRuns, stillHeld } = report.forecast;
    expect(stillHeld).toEqual([]);
    expect([[report.evictions.length, moreWaves, moreRuns], schemaErrors(report)]).toEqual([counts, []]);
    expect(fs.readFileSync(file, 'utf8')).toContain(words);
  });

  test("takes in a baseline's later waves", async () => {
    const baseline = ['--baseline', tempFile(policy({ [TAINTS]: {} }, waves))];
    const { report } = await render([policy({ [TAINTS]: {} }), list], 'json', baseline);
    expect([report.baseline.removed.map(({ wave }) => wave), report.baseline.unchanged]).toEqual([[2, 3], 1]);
  });
});

test('a dry run names the pod that a killed run left detached', async () => {
  const list = asList(nodes(1), pod('web-0', 'n1', { owner: false, labels: { 'pod-template-hash': 'abc-moving' } }));
  const { report } = await render([policy({}), list], 'json');
  expect(report.leftovers).toEqual([{ kind: 'detached-pod', name: 'apps/web-0', outcome: 'found' }]);
});

describe('--baseline', () => {
  const olderThan = (days, namespace, top) =>
    policy(
      { PodLifeTime: { maxPodLifeTimeSeconds: days * DAY, namespaces: namespace && { include: [namespace] } } },
      top,
    );
  const aged = (name, days, options) => workload(name, [['n1', { age: days * DAY }], 'n2'], options);
  const list = asList(
    nodes(2),
    aged('ancient', 30),
    aged('recent', 3),
    aged('other', 30, { namespace: 'shop' }),
    workload('only', ['n1'], { age: 3 * DAY }),
  );
  const against = (baseline, document, format) => render([document, list], format, ['--baseline', tempFile(baseline)]);

  test('JSON has what is added and removed, and the same plan as without it', async () => {
    const { report } = await against(olderThan(7), olderThan(2, 'apps'), 'json');
    const { added, removed, changed, unchanged } = report.baseline;
    expect([victims({ evictions: added }), victims({ evictions: removed }), changed, unchanged]).toEqual([
      ['only-0', 'recent-0'],
      ['shop/other-0'],
      [],
      1,
    ]);
    const alone = await render([olderThan(2, 'apps'), list], 'json');
    expect([report.evictions, schemaErrors(report)]).toEqual([alone.report.evictions, []]);
  });

  test.each(FOR_PEOPLE)('%s leads with the difference', async (format) =>
    expect((await against(olderThan(7), olderThan(2, 'apps'), format)).stdout).toMatch(
      inOrder('2 evictions added, 1 removed', 'adds 1\\s+outage', '\\+ apps/only-0', '- shop/other-0', 'Outages'),
    ),
  );

  test('a pod that now stays is told why', async () => {
    const { report } = await against(olderThan(2), olderThan(2, undefined, { maxNoOfPodsToEvictTotal: 0 }), 'json');
    expect(report.baseline.removed.map(({ heldBy }) => heldBy)).toEqual(Array(4).fill('total-limit'));
  });

  test('a change that changes nothing says so', async () =>
    expect((await against(olderThan(7), olderThan(8), 'text')).stdout).toContain(
      'No change. Both policies evict the same 2 pods',
    ));
});

test('the region and zone come from the older labels where the standard ones are absent', async () => {
  const labels = {
    'failure-domain.beta.kubernetes.io/region': 'old-region',
    'failure-domain.beta.kubernetes.io/zone': 'old-zone',
  };
  const list = asList(node('n1', { labels }), node('n2', { zone: null, labels }));
  const { report } = await render([policy({}), list], 'json');
  expect(report.nodes.map(({ region, zone }) => `${region}/${zone}`)).toEqual(['old-region/a', 'old-region/old-zone']);
});
