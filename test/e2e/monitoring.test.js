// The alert rules, the dashboard and the documented query, on a real Prometheus.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import { renderMetrics } from '../../src/report/metrics.ts';
import { describeWith } from '../support/needs.js';
import { ballast, cluster, DAY, nodes, policy, scratch, workload } from '../support/objects.js';
import { planFor } from '../support/planning.js';
import { freePort, listen, serve, tempFile, tempFolder, waitFor } from '../support/processes.js';
import { program } from '../support/programs.js';

const MINUTE = 60_000;
const DASHBOARD = JSON.parse(fs.readFileSync('monitoring/dashboard.json'));
const GUIDE = fs.readFileSync('docs/monitoring.md', 'utf8');

const old = ['n1', { age: 2 * DAY }];
const plan = planFor(
  policy({
    PodLifeTime: { maxPodLifeTimeSeconds: DAY },
    LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 70 } },
  }),
  cluster(
    nodes(3),
    ballast('n3', 7),
    ['web', 'api'].map((app) => workload(app, [old, 'n2'])),
    workload('cache', [old, 'n2'], { spec: scratch }),
  ),
);
const ending = (outcome, more) => ({
  ...plan,
  dryRun: false,
  evictions: plan.evictions.map((eviction) => ({ ...eviction, outcome })),
  ...more,
});

/** Each is a job that has run three times, to the same end. */
const JOBS = {
  healthy: { result: ending('evicted') },
  refused: { result: ending('refused') },
  tidied: { result: ending('evicted', { leftovers: [{ kind: 'steering-taint', outcome: 'undone' }] }) },
  silent: { result: ending('evicted'), minutesAgo: 180 },
  unreachable: { succeeded: false },
  skipped: { result: ending('not-attempted', { leaseHeld: true }) },
  failing: { result: ending('failed'), succeeded: false },
  wary: { result: ending('evicted', { held: [{ ...plan.held[0], rule: 'back-off' }] }) },
  littered: { result: ending('evicted', { leftovers: [{ kind: 'detached-pod', outcome: 'failed' }] }) },
  stalled: { result: ending('evicted', { stalled: [{ cause: 'crash' }] }) },
};

async function samplesOf({ minutesAgo = 0, ...record }, endedAt) {
  vi.setSystemTime(endedAt - minutesAgo * MINUTE);
  const text = await renderMetrics({ succeeded: true, seconds: 2, strategySeconds: [], ...record });
  vi.useRealTimers();
  return text.split('\n').filter((line) => line.startsWith('descheduler_'));
}

describeWith(['prometheus'], 'monitoring', () => {
  let url;

  async function ask(query) {
    const reply = await (await fetch(`${url}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    expect(reply.error, query).toBeUndefined();
    return reply.data.result;
  }
  const rules = async () => (await (await fetch(`${url}/api/v1/rules`)).json()).data.groups[0].rules;

  beforeAll(async () => {
    // Samples with their own timestamps give Prometheus ten minutes of history in one scrape.
    const ends = [10, 6, 2].map((minutes) => Date.now() - minutes * MINUTE);
    const runs = {};
    for (const [job, record] of Object.entries(JOBS)) {
      runs[job] = [];
      for (const end of ends) runs[job].push(await samplesOf(record, end));
    }
    const exporter = http.createServer((request, response) => {
      const own = runs[request.url.slice(1)];
      const scrapes = [...own.map((samples, i) => [samples, ends[i]]), [own.at(-1), Date.now()]];
      const lines = scrapes.flatMap(([samples, time]) => samples.map((sample) => `${sample} ${time}\n`));
      response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(lines.join(''));
    });
    const targets = [`127.0.0.1:${await listen(exporter)}`];
    const config = {
      global: { scrape_interval: '1s', evaluation_interval: '1s' },
      rule_files: [path.resolve('monitoring/alerts.yaml')],
      scrape_configs: Object.keys(JOBS).map((job) => ({
        job_name: job,
        metrics_path: `/${job}`,
        static_configs: [{ targets }],
      })),
    };
    const address = `127.0.0.1:${await freePort()}`;
    serve(program('prometheus'), [
      `--config.file=${tempFile(config)}`,
      `--storage.tsdb.path=${tempFolder()}`,
      `--web.listen-address=${address}`,
    ]);
    url = `http://${address}`;
    await waitFor('every job', async () => (await ask('descheduler_build_info')).length === Object.keys(JOBS).length);
  });

  test('each alert is raised for the jobs that have its trouble, and for no others', async () => {
    const since = Date.now();
    const isFresh = ({ lastEvaluation }) => Date.parse(lastEvaluation) > since + 1000;
    await waitFor('an evaluation', async () => (await rules()).every(isFresh));
    const all = await rules();
    const jobsOf = ({ alerts }) => alerts.map(({ labels }) => labels.job).sort();
    expect(Object.fromEntries(all.map((rule) => [rule.name, jobsOf(rule)]))).toEqual({
      DeschedulerNoRecentSuccess: ['failing', 'silent', 'skipped', 'unreachable'],
      DeschedulerBackedOff: ['wary'],
      DeschedulerEvictionsFailed: ['failing'],
      DeschedulerLeftovers: ['littered'],
      DeschedulerWorkloadsStalled: ['stalled'],
    });
    expect(all[2].alerts[0].annotations.summary).toBe('2 evictions failed in the namespace apps.');
    expect(all.filter(({ name }) => !GUIDE.includes(name))).toEqual([]);
  });

  async function panel(title, job) {
    const [{ expr, legendFormat }] = DASHBOARD.panels.find((it) => it.title === title).targets;
    const series = await ask(expr.replaceAll('$job', job).replaceAll('$__range', '1h'));
    const legendOf = (labels) => legendFormat.replace(/{{(\w+)}}/g, (_, name) => labels[name]);
    return Object.fromEntries(series.map(({ metric, value }) => [legendOf(metric), Number(value[1])]));
  }

  const PANELS = [
    ['Last run', 'healthy', { '': 1 }],
    ['Last run', 'unreachable', { '': 0 }],
    ['Last run', 'skipped', { '': 2 }],
    ['Time since the last run', 'silent', { '': expect.closeTo(182 * 60, -3) }],
    ['Mode', 'healthy', { '': 0 }],
    ['Outages in the last run', 'healthy', { '': 0 }],
    ['Stalled workloads', 'stalled', { '': 1 }],
    ['Leftovers', 'littered', { '': 1 }],
    ['Leftovers', 'tidied', { '': 0 }],
    ['Pods evicted in this period, by strategy', 'healthy', { PodLifeTime: 6 }],
    ['Pods evicted in this period, by namespace', 'healthy|wary|failing', { apps: 12 }],
    ['Evictions of the latest run, by result', 'healthy|failing|refused', { success: 2, error: 2, refused: 2 }],
    ['Held pods, by rule', 'wary', { 'back-off': 1 }],
    ['Overused and underused nodes', 'healthy', expect.objectContaining({ 'overused, before the run': 1 })],
    ['Duration of the latest run', 'healthy', { healthy: 2 }],
  ];
  test.each(PANELS)('the panel "%s" for %s', async (title, job, shown) =>
    expect(await panel(title, job)).toEqual(shown),
  );

  test('no panel goes untested', () =>
    expect(new Set(PANELS.map(([title]) => title))).toEqual(new Set(DASHBOARD.panels.map(({ title }) => title))));

  test("the dashboard's list of jobs has them all", async () => {
    const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(DASHBOARD.templating.list[1].query);
    expect((await ask(metric)).map((series) => series.metric[label]).sort()).toEqual(Object.keys(JOBS).sort());
  });

  test('the documented query counts three runs of two evictions as six', async () => {
    const [, query] = /```promql\n([^`]+)```/.exec(GUIDE);
    const [{ value }] = await ask(query.replace('result="success"', '$&, job="healthy"'));
    expect(value[1]).toBe('6');
  });

  test('every metric is documented, and none claims to be a counter', async () => {
    const text = await renderMetrics({ ...JOBS.healthy, succeeded: true, seconds: 1, strategySeconds: [] });
    const types = [...text.matchAll(/^# TYPE (\w+) (\w+)$/gm)];
    expect(new Set(types.map(([, , type]) => type))).toEqual(new Set(['gauge']));
    expect(types.filter(([, name]) => !GUIDE.includes(`\`${name}\``))).toEqual([]);
  });
});
