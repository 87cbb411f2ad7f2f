import fs from 'node:fs';
import { Ajv } from 'ajv';
import markdownIt from 'markdown-it';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeWith } from '../support/needs.js';
import { asList, DAY, node, pod, liftedPolicy, scratch, TAINTS } from '../support/objects.js';
import { deschedule, tempFile } from '../support/processes.js';
import { program } from '../support/programs.js';
import { times } from '../support/random.js';

const NASTY = '\x1b[2J\x9b\u202e\n`|</script><img src=x onerror=alert(1)>[a](http://b)@team**';
const hostile = [
  { ...liftedPolicy({ [TAINTS]: {} }), profiles: [{ name: NASTY, plugins: { deschedule: { enabled: [TAINTS] } } }] },
  asList(
    { ...node(NASTY, { zone: NASTY }), spec: { taints: [{ key: NASTY, effect: 'NoSchedule' }] } },
    node('n1', { room: { [NASTY]: '1' } }),
    pod(NASTY, NASTY),
    pod('held', NASTY, { spec: { volumes: [{ name: NASTY, emptyDir: {} }] } }),
    pod('odd', 'n0', { memory: NASTY }),
  ),
];
const large = [
  liftedPolicy({
    PodLifeTime: { maxPodLifeTimeSeconds: DAY },
    LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 70 } },
  }),
  asList(
    times(5000, (i) => [
      node(`n${i}`),
      pod(`app${i}-0`, `n${i}`, { age: i % 3 ? 60 : 2 * DAY, cpu: 1 + (i % 4), spec: i % 2 ? scratch : {} }),
    ]),
  ),
];

const render = ([document, list], format, ...flags) =>
  deschedule(['--policy', tempFile(document), '--snapshot', tempFile(list), '--output', format, ...flags]);
const CONTROLS = /(?!\n)[\p{Cc}\u202e]/u;

test.each(['text', 'json', 'markdown', 'html'])(
  '%s lets no control character through, nor do the logs',
  async (format) => {
    const { code, stdout, stderr } = await render(hostile, format, '-v', '4');
    expect([code, stdout.includes('u001b'), stderr.includes('u001b')]).toEqual([0, true, true]);
    expect(stdout + stderr).not.toMatch(CONTROLS);
  },
);

test('JSON keeps the true name, and matches its schema', async () => {
  const validate = new Ajv().compile(JSON.parse(fs.readFileSync('schemas/report.schema.json')));
  const { report } = await render(hostile, 'json');
  expect([report.evictions[0].name, validate(report), validate.errors]).toEqual([NASTY, true, null]);
});

test('Markdown makes no markup, link or cell out of a name', async () => {
  const html = markdownIt({ html: true, linkify: true }).render((await render(hostile, 'markdown')).stdout);
  expect(html.replace(/<code>.*?<\/code>/g, '')).not.toMatch(/<img|<a |@team|onerror/);
  expect(html).toMatch(/<td>planned<\/td>/);
});

test('Markdown fits a comment, and says what it cut', async () => {
  const { stdout } = await render(large, 'markdown');
  expect(stdout.length).toBeLessThan(65_000);
  expect(stdout).toMatch(/\d+ more evictions cut to fit[^]*\d+ more held pods cut to fit/);
});

test('text stays short unless asked for all', async () => {
  const lines = async (...flags) => (await render(large, 'text', ...flags)).stdout.split('\n').length;
  expect(await lines()).toBeLessThan(50);
  expect(await lines('--all')).toBeGreaterThan(1667);
});

test('the region and zone come from the older labels where the standard ones are absent', async () => {
  const labels = {
    'failure-domain.beta.kubernetes.io/region': 'old-region',
    'failure-domain.beta.kubernetes.io/zone': 'old-zone',
  };
  const { report } = await render(
    [large[0], asList(node('n1', { labels }), node('n2', { zone: null, labels }))],
    'json',
  );
  expect(report.nodes.map(({ region, zone }) => `${region}/${zone}`)).toEqual(['old-region/a', 'old-region/old-zone']);
});

describeWith(['chromium'], 'the HTML report', () => {
  let browser;
  beforeAll(async () => (browser = await chromium.launch({ executablePath: program('chromium') })));
  afterAll(() => browser?.close());

  async function open(input, colorScheme) {
    const page = await browser.newPage({ colorScheme });
    const incidents = [];
    for (const event of ['console', 'pageerror', 'dialog']) page.on(event, () => incidents.push(event));
    page.on('request', (request) => request.isNavigationRequest() || incidents.push(request.url()));
    await page.goto(`file://${tempFile((await render(input, 'html')).stdout, 'report.html')}`);
    return { page, incidents };
  }

  test('draws 5,000 nodes against the thresholds, and filters them all, without the network', async () => {
    const { page, incidents } = await open(large);
    expect(await page.locator('figure').first().locator('text').allTextContents()).toEqual([
      'threshold 20%',
      'target 70%',
    ]);
    expect(await page.locator('section h2').allTextContents()).toEqual(['Evictions 834', 'Held 833', 'Nodes 5000']);
    expect(await page.locator('#nodes tbody tr').count()).toBe(100);
    await page.click('#nodes button');
    expect(await page.locator('#nodes tbody tr').count()).toBe(200);
    await page.fill('input', 'LOCAL-storage app4995');
    expect(await page.locator('tbody td:first-child').allTextContents()).toEqual(['apps/app4995-0']);
    expect(incidents).toEqual([]);
  });

  test('shows hostile names as text, in light and in dark', async () => {
    const backgrounds = [];
    for (const scheme of ['light', 'dark']) {
      const { page, incidents } = await open(hostile, scheme);
      expect(await page.textContent('#evictions td')).toContain('<img src=x');
      expect([await page.locator('img').count(), incidents]).toEqual([0, []]);
      backgrounds.push(await page.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor));
    }
    expect(backgrounds).toEqual(['rgb(255, 255, 255)', 'rgb(15, 20, 26)']);
  });
});
