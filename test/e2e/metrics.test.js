// Real usage coming in, and the run's own metrics going out.
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import { ballast, nodes, liftedPolicy, workload } from '../support/objects.js';
import { deschedule, freePort, listen, serve, tempFile, tempFolder, waitFor } from '../support/processes.js';
import { program } from '../support/programs.js';
import { FaultProxy } from '../support/proxy.js';
import { outcomes, victims } from '../support/reports.js';

const TOKEN = 'prometheus-secret';
const LOAD = 'load{instance="n1"} 0.9\nload{instance="n2"} 0.1\nload{instance="n3"} NaN\n';

const byQuery = (prometheus, query) =>
  liftedPolicy(
    {
      LowNodeUtilization: {
        thresholds: { MetricResource: 30 },
        targetThresholds: { MetricResource: 70 },
        metricsUtilization: { source: 'Prometheus', prometheus: { query } },
      },
    },
    { metricsProviders: [{ source: 'Prometheus', prometheus }] },
  );

describeOnCluster(
  'metrics',
  (plane) => {
    let url;
    const load = () => plane.load(nodes(3), ballast('n1', 3), ballast('n3', 7), workload('web', ['n1', 'n1']));

    beforeAll(async () => {
      const exporter = await listen(
        http.createServer((_, response) =>
          response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(LOAD),
        ),
      );
      const scrape = {
        job_name: 'load',
        honor_labels: true,
        scrape_interval: '1s',
        static_configs: [{ targets: [`127.0.0.1:${exporter}`] }],
      };
      const address = `127.0.0.1:${await freePort()}`;
      serve(program('prometheus'), [
        `--config.file=${tempFile({ scrape_configs: [scrape] })}`,
        `--storage.tsdb.path=${tempFolder()}`,
        `--web.listen-address=${address}`,
      ]);
      url = `http://${address}`;
      await waitFor(
        'a scrape',
        async () => (await (await fetch(`${url}/api/v1/query?query=load`)).json()).data.result.length,
      );
    });

    test('a real Prometheus says which node is hot, live or through a snapshot', async () => {
      await load();
      const document = byQuery({ url }, 'load{instance=~"n.+"} + 0');
      const snapshot = await deschedule(['snapshot', '--kubeconfig', plane.kubeconfig, '--policy', tempFile(document)]);
      const offline = await deschedule([
        '--policy',
        tempFile(document),
        '--snapshot',
        tempFile(snapshot.stdout),
        '-o',
        'json',
      ]);
      expect(victims(offline.report)).toEqual(['web-0']);
      const { report } = await plane.deschedule(document);
      expect(outcomes(report)).toEqual({ 'web-0': 'evicted' });
      expect(report.warnings.join()).toMatch(
        /NaN or several values for n3.*leaves out the nodes with no usage sample: n3/,
      );
    });

    test.each([
      ['load * 100', 'values must be from 0 to 1'],
      ['sum(load)', 'the label instance'],
      ['load[1m]', 'instant vector'],
      ['load(', 'parse error'],
    ])('the query %s evicts nothing', async (query, message) => {
      await load();
      const { code, stderr } = await plane.deschedule(byQuery({ url }, query));
      expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
      expect(await plane.survivors()).toHaveLength(4);
    });

    test('the token comes from a Secret, and reaches no output', async () => {
      await load();
      await plane.api('POST', '/api/v1/namespaces/apps/secrets', {
        metadata: { name: 'prom' },
        stringData: { prometheusAuthToken: TOKEN },
      });
      const gate = http.createServer(async (request, response) =>
        request.headers.authorization === `Bearer ${TOKEN}`
          ? response.end(await (await fetch(url + request.url)).text())
          : response.writeHead(401).end(),
      );
      const provider = {
        url: `http://127.0.0.1:${await listen(gate)}`,
        authToken: { secretReference: { namespace: 'apps', name: 'prom' } },
      };
      const { report, stdout, stderr } = await plane.deschedule(byQuery(provider, 'load'), ['--dry-run', '-v', '9']);
      expect([victims(report), stderr]).toEqual([['web-0'], expect.stringContaining('over plain http')]);
      expect(stdout + stderr).not.toContain(TOKEN);
    });

    test('KubernetesMetrics takes one list of nodes and one of pods', async () => {
      await load();
      const usage = (cpu) => ({ cpu, memory: '1Gi' });
      const served = {
        nodes: {
          kind: 'NodeMetricsList',
          items: Object.entries({ n1: '6', n2: '123456789n' }).map(([name, cpu]) => ({
            metadata: { name },
            usage: usage(cpu),
          })),
        },
        pods: {
          kind: 'PodMetricsList',
          items: ['10m', '2'].map((cpu, i) => ({
            metadata: { namespace: 'apps', name: `web-${i}` },
            containers: [{ usage: usage(cpu) }],
          })),
        },
      };
      const proxy = await FaultProxy.start(plane, {
        '*': (call) => (call.group === 'metrics.k8s.io' ? call.reply({ body: served[call.resource] }) : call.forward()),
      });
      const args = {
        thresholds: { cpu: 20 },
        targetThresholds: { cpu: 60 },
        metricsUtilization: { source: 'KubernetesMetrics' },
      };
      const document = liftedPolicy(
        { LowNodeUtilization: args },
        { metricsProviders: [{ source: 'KubernetesMetrics' }] },
      );
      const { report } = await proxy.deschedule(document);
      expect([outcomes(report), report.warnings]).toEqual([
        { 'web-1': 'evicted' },
        [expect.stringContaining('no usage sample: n3')],
      ]);
      expect(proxy.calls.filter(({ group }) => group === 'metrics.k8s.io')).toHaveLength(2);
      expect((await plane.deschedule(document)).stderr).toMatch(
        /cannot list \w+.metrics.k8s.io: the server answered 404/,
      );
    });

    test("a run's metrics go to a file and to a Pushgateway", async () => {
      await load();
      const pushes = [];
      const gateway = http.createServer(async (request, response) => {
        pushes.push([request.method, request.url, await text(request)]);
        response.end();
      });
      const file = tempFile('');
      await plane.deschedule(liftedPolicy({ RemoveDuplicates: {} }), [
        '--metrics-file',
        file,
        '--pushgateway',
        `http://127.0.0.1:${await listen(gateway)}`,
      ]);
      const metrics = fs.readFileSync(file, 'utf8');
      expect(metrics).toContain(
        'descheduler_last_run_evictions{result="success",strategy="RemoveDuplicates",profile="p1",namespace="apps",node="n1"} 1',
      );
      expect(metrics).toContain('descheduler_last_run_success 1');
      expect(pushes).toEqual([['PUT', '/metrics/job/deschedule', metrics]]);
    });
  },
  ['prometheus'],
);
