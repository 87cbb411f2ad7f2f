// The HTML report in a real browser.
import fs from 'node:fs';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeOnCluster, describeWith } from '../support/needs.js';
import { asList, nodes, object, policy, workload } from '../support/objects.js';
import { tempFile } from '../support/processes.js';
import { program } from '../support/programs.js';
import { about, FaultProxy } from '../support/proxy.js';
import { cloudName, fleet, hostile, render } from '../support/report-inputs.js';

const PHONE = 390;
const DESKTOP = 1280;
const A4 = 718;

const htmlOf = async (input) => tempFile((await render(input, 'html')).stdout, 'report.html');
const texts = (page, selector) => page.locator(selector).allInnerTexts();
const firstLines = async (page, selector) => (await texts(page, selector)).map((text) => text.split('\n')[0]);
const listed = (page, table) => firstLines(page, `#${table} td:first-child`);
const press = (page, table, name) => page.locator(`#${table}`).getByRole('button', { name }).click();

/** The text of whatever reaches past the window, or past its own cell. */
const overflowing = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('html, td, li, figure, .topic')]
      .filter((it) => it.scrollWidth > it.clientWidth + 1 || it.getBoundingClientRect().right > innerWidth + 1)
      .map((it) => it.textContent.slice(0, 80)),
  );

async function print(page) {
  await page.setViewportSize({ width: A4, height: 1000 });
  await page.emulateMedia({ media: 'print' });
  await page.waitForFunction(() => !document.querySelector('.more'));
}

describeWith(['chromium'], 'the HTML report', () => {
  let browser;
  const files = {};
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: program('chromium') });
    files.small = await htmlOf(fleet(6, cloudName));
    files.large = await htmlOf(fleet(300, cloudName));
    files.short = await htmlOf(fleet(300));
  });
  afterAll(() => browser?.close());

  /** Fails the test if the page logs an error, opens a dialog or makes a request. */
  async function open({ onTestFinished }, file, { width = DESKTOP, hash = '', colorScheme } = {}) {
    const page = await browser.newPage({ colorScheme, viewport: { width, height: 900 } });
    const incidents = [];
    for (const event of ['console', 'pageerror', 'dialog'])
      page.on(event, (what) => incidents.push(`${event}: ${what}`));
    page.on('request', (request) => request.isNavigationRequest() || incidents.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(incidents).toEqual([]);
    });
    await page.goto(`file://${file}${hash}`);
    return page;
  }

  test.for([PHONE, DESKTOP])('nodes are sorted and filtered by verdict at %i px', async (width, context) => {
    const page = await open(context, files.short, { width });
    const verdicts = async () => new Set(await texts(page, '#nodes td:nth-child(2) .mark'));
    expect(await verdicts()).toEqual(new Set(['overused']));
    await press(page, 'nodes', 'Verdict');
    expect(await verdicts()).toEqual(new Set(['balanced']));
    await press(page, 'nodes', 'underused 100');
    expect([await verdicts(), await texts(page, '#nodes h2')]).toEqual([new Set(['underused']), ['Nodes 100 of 300']]);
    await press(page, 'nodes', 'underused 100');
    await press(page, 'nodes', 'cpu requests');
    expect((await listed(page, 'nodes'))[0]).toBe('node-0');
  });

  test('every bar has a name, and leads to its node', async (context) => {
    const small = await open(context, files.small);
    expect((await texts(small, 'figure:first-child .bar a')).sort()).toEqual([0, 1, 2, 3, 4, 5].map(cloudName));
    const large = await open(context, files.short);
    const titles = await large.locator('figure:first-child title').allTextContents();
    expect([titles.length, titles[0]]).toEqual([300, expect.stringMatching(/^node-0: 77.5% → /)]);
    await large.locator('figure rect').first().click();
    await expect.poll(() => listed(large, 'nodes')).toEqual(['node-0']);
  });

  test('real usage has a chart of its own, and thresholds that are close have labels that are apart', async (context) => {
    const measured = (name, cpu) =>
      object('metrics.k8s.io/v1beta1', 'NodeMetrics', name, undefined, { usage: { cpu, memory: '1Gi' } });
    const args = {
      thresholds: { cpu: 50 },
      targetThresholds: { cpu: 51 },
      metricsUtilization: { source: 'KubernetesMetrics' },
    };
    const document = policy({ LowNodeUtilization: args }, { metricsProviders: [{ source: 'KubernetesMetrics' }] });
    const list = asList(nodes(2), workload('web', ['n1', 'n2'], { cpu: 1 }), measured('n1', '6'), measured('n2', '1'));
    const page = await open(context, await htmlOf([document, list]), { width: PHONE });
    const [usage, requests] = await texts(page, 'figure');
    expect(usage).toMatch(/^cpu real usage\n.*metrics API[^]*n1\s+75%[^]*up to 50%[^]*above 51%/);
    expect(requests).toMatch(/^cpu requests\n.*request[^]*n1\s+12.5%/);
    expect(requests).not.toContain('50%');
    const [low, high] = await Promise.all(
      (await page.locator('figure .legend span').all()).map((it) => it.boundingBox()),
    );
    expect(low.x + low.width <= high.x || low.y + low.height <= high.y).toBe(true);
  });

  describe('a search', () => {
    test('finds exactly node-2, team-1 or web1', async (context) => {
      const page = await open(context, files.short);
      await page.fill('input', 'node-2');
      expect(await listed(page, 'nodes')).toEqual(['node-2']);
      await page.fill('input', 'TEAM-1');
      const namespaces = (await listed(page, 'evictions')).map((name) => name.split('/')[0]);
      expect(namespaces).toEqual(Array(9).fill('team-1'));
      await page.fill('input', 'web1');
      expect([await listed(page, 'evictions'), await listed(page, 'held')]).toEqual([['team-1/web1-0'], []]);
      await page.fill('input', 'volume cache7');
      expect(await listed(page, 'held')).toEqual(['team-7/cache7-0']);
    });

    test('covers every landing, and each can be shown', async (context) => {
      const { report } = await render(fleet(300), 'json');
      const { landsOn, name } = report.evictions.find((eviction) => eviction.landsOn.length > 10);
      const page = await open(context, files.short);
      await page.fill('input', `${name} ${landsOn.at(-1)}`);
      expect(await texts(page, '#evictions td:nth-child(4) small')).toEqual([`such as ${landsOn.at(-1)}`]);
      await page.click('#evictions summary');
      await expect.poll(() => texts(page, '#evictions details a')).toEqual(landsOn.toSorted());
    });

    test('can be linked, and survives Back', async (context) => {
      const page = await open(context, files.short);
      await page.locator('input').pressSequentially('web12');
      await page.click('#evictions td:nth-child(3) a');
      await expect.poll(() => listed(page, 'nodes')).toEqual(['node-36']);
      await page.goBack();
      await expect.poll(() => listed(page, 'evictions')).toEqual(['team-0/web12-0']);
      await page.goto(`file://${files.small}`);
      await page.goBack();
      expect([await page.inputValue('input'), await listed(page, 'evictions')]).toEqual(['web12', ['team-0/web12-0']]);
      const linked = await open(context, files.short, { hash: new URL(page.url()).hash });
      expect(await listed(linked, 'evictions')).toEqual(['team-0/web12-0']);
    });

    test('says why a pod is not listed', async (context) => {
      const page = await open(context, files.small);
      await page.fill('input', 'team-0/web0-1');
      expect(await page.innerText('#answer')).toMatch(
        /no strategy wanted it.*deschedule explain pod team-0\/web0-1 --policy/,
      );
      await page.fill('input', 'logs-3');
      expect(await page.innerText('#answer')).toContain('logs-3 is not listed because it belongs to a DaemonSet');
      await page.fill('input', 'team-0/web0-0');
      expect(await page.innerText('#answer')).toBe('');
    });
  });

  test('one press shows every row', async (context) => {
    const page = await open(context, files.large);
    expect(await page.locator('#nodes tbody tr').count()).toBe(25);
    await press(page, 'nodes', 'Show all 300');
    expect(await page.locator('#nodes tbody tr').count()).toBe(300);
  });

  test.for([
    ['small', PHONE],
    ['small', DESKTOP],
    ['large', PHONE],
    ['large', DESKTOP],
  ])('the %s cluster fits %i px, and its outage is on the first screen', async ([size, width], context) => {
    const page = await open(context, files[size], { width });
    const outage = await page.locator('.alarm li', { hasText: 'billing' }).boundingBox();
    expect([await overflowing(page), outage.y < 500]).toEqual([[], true]);
  });

  test('prints every row, with its reason and its landings', async (context) => {
    const page = await open(context, files.large);
    await print(page);
    const reasons = await texts(page, '#evictions td:last-child');
    expect([reasons.length, reasons.every((text) => text.includes('9d old'))]).toEqual([101, true]);
    expect([(await listed(page, 'nodes')).length, await overflowing(page)]).toEqual([300, []]);
    expect(await page.innerText('#evictions')).toMatch(/any of \d+ nodes \(list 1\)[^]*List 1: \d+, /);
    expect(await page.innerText('.totals')).toContain('ReplicaSet/web99 in team-3');
  });

  test('a print job gets as many pages as the whole report fills', async (context) => {
    const page = await open(context, files.large);
    const countPages = async () => (await page.pdf()).toString('latin1').match(/\/Type \/Page\b/g).length;
    const fromScreen = await countPages();
    expect(await page.locator('#nodes tbody tr').count()).toBe(25);
    await print(page);
    expect(fromScreen).toBe(await countPages());
  });

  test.for([
    ['light', 'rgb(255, 255, 255)'],
    ['dark', 'rgb(15, 20, 26)'],
  ])('shows hostile names as text, in %s', async ([colorScheme, background], context) => {
    const page = await open(context, await htmlOf(hostile), { colorScheme });
    expect(await page.textContent('#evictions td')).toContain('<img src=x');
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe(background);
  });

  describeOnCluster('of a real run', (plane) => {
    const refuse = (call) => call.refuse(403, 'admission webhook "guard.example.com" denied the request');

    test.for([
      ['that went well', undefined, /^3 pods evicted, 8 held/, 0],
      ['that partly failed', about('web1-0', refuse), /^2 pods evicted, 1 failed/, 1],
      ['that wholly failed', refuse, /^0 pods evicted, 3 failed/, 2],
    ])('%s shows what happened', async ([, fault, headline, stillOverused], context) => {
      const [document, { items }] = fleet(6, cloudName);
      await plane.load(items);
      const file = tempFile('', 'report.html');
      const proxy = await FaultProxy.start(plane, { 'create pods/eviction': fault });
      const { report } = await proxy.deschedule(document, ['--output', `html=${file}`]);
      expect(report.totals.nodes.over).toEqual({ before: 2, after: stillOverused });

      for (const view of [PHONE, DESKTOP, 'print']) {
        const page = await open(context, file, { width: view === PHONE ? PHONE : DESKTOP });
        if (view === 'print') await print(page);
        const after = await texts(page, '#nodes td:nth-child(3) .mark');
        expect(await page.innerText('h1')).toMatch(headline);
        expect(after.filter((verdict) => verdict === 'overused')).toHaveLength(stillOverused);
        expect(await page.innerText('#evictions tbody tr')).toContain(fault ? 'guard.example.com' : 'outage');
        expect(await overflowing(page)).toEqual([]);
      }
      expect(fs.readFileSync(file, 'utf8').includes('went down')).toBe(fault !== refuse);
    });
  });
});
