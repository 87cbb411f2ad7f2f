// The fixtures are never regenerated: what users stored with a release must open in every later one.
// These two are of one cluster, each as its release wrote it.
import { expect, test } from 'vitest';
import { needsOf } from '../../src/plan/needs.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { readSnapshot } from '../../src/snapshot/reader.ts';
import { KINDS } from '../../src/wire/resources.ts';
import { DAY, policy } from '../support/objects.js';
import { deschedule, tempFile } from '../support/processes.js';
import { holds, victims } from '../support/reports.js';

const FORMAT_1 = 'test/fixtures/snapshot-v1-events.json';
const FORMAT_2 = 'test/fixtures/snapshot-v2.json';

const needs = { kinds: KINDS.filter((kind) => !kind.endsWith('Metrics') && kind !== 'Lease'), prometheusQueries: [] };
const open = async (file) => (await readSnapshot(file, needs)).inventory;

test('format 2 opens whole', async () => {
  const { pods, deployments, quotas, storageClasses, budgets, record, warnings } = await open(FORMAT_2);
  expect(warnings).toEqual([]);
  expect(pods.filter(({ spec }) => spec.runsToCompletion).map(({ name }) => name)).toEqual(['driver']);
  expect([pods.length, [...deployments.keys()], [...storageClasses.keys()]]).toEqual([12, ['apps/web'], ['net']]);
  expect([quotas, budgets]).toMatchObject([[{ hard: { cpu: 10_000, pods: 50 } }], [{ opensWithExtraPod: true }]]);
  expect(record.awaited).toMatchObject([{ workload: 'apps/ReplicaSet/queue', size: 3 }]);
});

test("a plan from format 2 heeds what only it holds: restartPolicy, a StatefulSet's order and the record", async () => {
  const old = tempFile(policy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } }));
  const { report } = await deschedule(['--policy', old, '--snapshot', FORMAT_2, '-o', 'json']);
  expect([victims(report), report.warnings]).toEqual([['api-0', 'db-0', 'web-new-0'], []]);
  expect(holds(report)).toMatchObject({
    driver: 'running-job',
    'db-1': 'workload-availability',
    'queue-0': 'not-replaced',
  });
});

test('format 1 opens whole, though it holds Events', async () => {
  const namesIn = ({ nodes, pods, budgets, controllers, claims, volumes }) => [
    [...nodes, ...pods, ...budgets].map(({ name }) => name),
    [...controllers.keys(), ...claims.keys(), ...volumes.keys()],
  ];
  expect(namesIn(await open(FORMAT_1))).toEqual(namesIn(await open(FORMAT_2)));
});

test('what format 1 lacks is unknown, and is named where this cluster needs it', async () => {
  const { kinds, warnings } = await open(FORMAT_1);
  expect(needs.kinds.filter((kind) => !kinds.has(kind))).toEqual(['Deployment', 'ResourceQuota', 'StorageClass']);
  expect(warnings).toEqual([
    'the snapshot has no Deployment, which this policy reads; format 1 did not store any, so take it again',
    expect.stringContaining('the snapshot has no ResourceQuota'),
    expect.stringMatching(/has no restartPolicy, so the pods of apps\/driver are taken to run for ever/),
    expect.stringMatching(/has no podManagementPolicy, so the pods of apps\/db are taken to start in order/),
  ]);
});

test('a kind that a plan can do without is missed only if the policy needs it', async () => {
  async function missesDeployments(execution) {
    const text = JSON.stringify(policy({ PodLifeTime: { maxPodLifeTimeSeconds: DAY } }, { execution }));
    const { inventory } = await readSnapshot(FORMAT_1, needsOf(loadPolicy(text, 'p.json').policy));
    return inventory.warnings.some((warning) => warning.includes('has no Deployment'));
  }
  expect([await missesDeployments({}), await missesDeployments({ surge: true })]).toEqual([false, true]);
});
