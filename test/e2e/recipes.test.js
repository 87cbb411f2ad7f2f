// Each recipe of docs/recipes.md is run on the cluster that its text describes. `vitest -u` rewrites the reports there.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as k8s from '../support/objects.js';
import { deschedule, tempFolder } from '../support/processes.js';
import { times } from '../support/random.js';
import { deployment, job } from '../support/workloads.js';

const { DAY, node, pod } = k8s;
const PAGE = 'docs/recipes.md';
const NOW = '2027-01-01T12:00:00Z';
const REPORT = /(?<=```text\n)[^`]*(?=```)/;
k8s.clock.now = Date.parse(NOW);

const shop = { namespace: 'shop', cpu: 1 };
const plainNodes = (...names) => names.map((name) => node(name, { zone: null }));
const labelled = (name, labels, options) => node(name, { zone: null, labels, ...options });
const oldRun = { kind: 'Job', namespace: 'shop', age: 2 * DAY };

/** `goes` and `stays` are workloads, the latter with the rule that holds their pod. */
const RECIPES = {
  'Rebalance after a scale-up': {
    given: [
      plainNodes('node-1', 'node-2', 'node-3'),
      deployment('web', [times(8, (i) => `node-${1 + (i % 2)}`)], { ...shop, cpu: 1.5 }),
    ],
    goes: ['Deployment/web', 'Deployment/web'],
    stays: {},
  },
  'Rotate a node pool with no downtime': {
    given: [
      ['old-1', 'old-2'].map((name) => labelled(name, { pool: 'old' }, { taints: ['retiring'] })),
      ['new-1', 'new-2'].map((name) => labelled(name, { pool: 'new' })),
      deployment('web', [['old-1', 'old-2', 'old-1']], shop),
      deployment('billing', [['old-2']], shop),
      job('import', ['old-2'], shop),
    ],
    goes: ['Deployment/billing', 'Deployment/web', 'Deployment/web', 'Deployment/web'],
    stays: { 'Job/import': 'running-job' },
  },
  Consolidate: {
    given: [
      plainNodes('node-1', 'node-2', 'node-3', 'node-4'),
      deployment('web', [['node-1', 'node-2', 'node-3', 'node-4']], shop),
      deployment('api', [['node-1', 'node-2', 'node-3']], shop),
      deployment('search', [['node-1', 'node-2']], { ...shop, cpu: 2 }),
    ],
    goes: ['Deployment/api', 'Deployment/web', 'Deployment/web'],
    stays: {},
    emptied: ['node-3', 'node-4'],
  },
  'Return to spot': {
    given: [
      labelled('on-demand-1', { 'capacity-type': 'on-demand' }),
      labelled('spot-1', { 'capacity-type': 'spot' }, { cpu: 4.5, memory: '18Gi' }),
      deployment('worker', [['on-demand-1', 'on-demand-1', 'on-demand-1']], {
        ...shop,
        cpu: 2,
        spec: k8s.prefers(k8s.onLabel('capacity-type', 'spot')),
      }),
    ],
    goes: ['Deployment/worker', 'Deployment/worker'],
    stays: { 'Deployment/worker': 'no-gain' },
  },
  'Clean up': {
    given: [
      plainNodes('node-1', 'node-2'),
      pod('export-0', 'node-1', { ...oldRun, ...k8s.failed() }),
      pod('backup-0', 'node-1', { ...oldRun, ...k8s.failed('Completed', 0), phase: 'Succeeded' }),
      pod('import-0', 'node-2', { ...oldRun, ...k8s.failed(), age: 600 }),
      deployment('web', [['node-1', ['node-2', { ...k8s.crashing, restarts: 212 }]]], shop),
    ],
    goes: ['Deployment/web', 'Job/backup', 'Job/export'],
    stays: {},
  },
};

async function withReport(section) {
  const title = /^## (.*)/.exec(section)[1];
  const { given, goes, stays, emptied } = RECIPES[title];
  const cwd = tempFolder();
  fs.writeFileSync(`${cwd}/policy.yaml`, /```yaml\n(apiVersion[^`]*)```/.exec(section)[1]);
  fs.writeFileSync(`${cwd}/cluster.json`, JSON.stringify(k8s.asList(given)));
  const args = ['--policy', 'policy.yaml', '--snapshot', 'cluster.json', '--now', NOW, '--output', 'json=plan.json'];
  const { stdout } = await deschedule(args, { cwd, env: { COLUMNS: '100' } });

  const { evictions, held, summary, emptiedNodes } = JSON.parse(fs.readFileSync(`${cwd}/plan.json`));
  expect.soft(evictions.map(({ workload }) => workload).sort(), title).toEqual(goes);
  expect.soft(Object.fromEntries(held.map(({ workload, rule }) => [workload, rule])), title).toEqual(stays);
  expect.soft(summary.outages, title).toBe(0);
  if (emptied) expect.soft(emptiedNodes.toSorted(), title).toEqual(emptied);
  // The report's last line repeats its first.
  return section.replace(REPORT, () => stdout.replace(/\n.*\n$/, ''));
}

test('each recipe does what its text says, and gives the report that is shown', async () => {
  const [introduction, ...sections] = fs.readFileSync(PAGE, 'utf8').split(/^(?=## )/m);
  expect(sections).toHaveLength(Object.keys(RECIPES).length);
  const page = [introduction, ...(await Promise.all(sections.map(withReport)))].join('');
  await expect(page).toMatchFileSnapshot(`../../${PAGE}`);
});
