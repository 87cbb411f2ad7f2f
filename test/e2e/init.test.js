// From no policy to a real run, in two commands.
import { expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import { nodes } from '../support/objects.js';
import { deschedule, tempFile } from '../support/processes.js';
import { FaultProxy } from '../support/proxy.js';
import { times } from '../support/random.js';
import { deployment } from '../support/workloads.js';

const withoutSource = (text) => text.slice(text.indexOf('\n#\n'));

describeOnCluster('init', (plane) => {
  test('only reads, says the same of a snapshot, and gives a policy that fills a new node', async () => {
    await plane.load(
      nodes(3),
      times(6, (i) => deployment(`app${i}`, [['n1', 'n2']], { cpu: 1 })),
    );
    const proxy = await FaultProxy.start(plane);
    const live = await deschedule(['init', '--kubeconfig', proxy.kubeconfig]);
    expect([live.code, live.stderr, new Set(proxy.calls.map(({ incoming }) => incoming.method))]).toEqual([
      0,
      '',
      new Set(['GET']),
    ]);

    const snapshot = await deschedule(['snapshot', '--kubeconfig', plane.kubeconfig]);
    const saved = await deschedule(['init', '--snapshot', tempFile(snapshot.stdout)]);
    expect(withoutSource(saved.stdout)).toBe(withoutSource(live.stdout));

    const { code, report } = await plane.deschedule(live.stdout);
    expect(live.stdout).toContain(`The first run evicts ${report.summary.evicted} pods`);
    expect([code, report.summary.outages, report.totals.nodes.under]).toEqual([0, 0, { before: 1, after: 0 }]);
  });
});

test('init prints no policy if it cannot read the cluster', async () =>
  expect(await deschedule(['init', '--snapshot', 'no-such.json'])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('no-such.json: cannot be read'),
  }));
