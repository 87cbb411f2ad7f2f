import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { EMPTY_RECORD, formatRecord, parseRecord } from '../../src/model/record.ts';
import { Workloads } from '../../src/model/workloads.ts';
import { backOffIn } from '../../src/plan/back-off.ts';
import { cluster, DAY, failed, HOUR, nodes, object, pod, TAINTS, workload } from '../support/objects.js';
import { inventoryOf } from '../support/planning.js';
import { times } from '../support/random.js';

const STORED = fs.readFileSync(new URL('../fixtures/record-v1.json', import.meta.url), 'utf8');
const WRITTEN_AT = 1_800_000_000;
const { awaited, departures } = JSON.parse(STORED);
const stored = (sections) => JSON.stringify({ version: 1, ...sections });

const db = (count) =>
  workload(
    'db',
    times(count, () => 'n1'),
    { kind: 'Cluster' },
  );
const report = (nodeName, metadata) => pod('report-0', nodeName, { kind: 'Job', metadata });
const web = workload('web', ['n1', 'n2']);

/** Each case gives the rule for every pod that the record keeps from the proposal. */
describe('the back-off', () => {
  test.each(
    Object.entries({
      'a workload that is still short loses no other pod': {
        given: db(2),
        stays: { 'db-0': 'not-replaced', 'db-1': 'not-replaced' },
      },
      'for a day': { given: db(2), after: DAY },
      'one that is whole again is free': { given: db(3) },
      'and so are its finished pods': { given: workload('db', ['n1'], { kind: 'Cluster', ...failed() }) },
      'a ReplicaSet that cannot make its pod is short': {
        given: workload('web', ['n2'], { replicas: 3 }),
        record: stored({ awaited: [{ ...awaited[0], workload: 'apps/ReplicaSet/web' }] }),
        stays: { 'web-0': 'not-replaced' },
      },
      'one that was scaled down is not': {
        given: web,
        record: stored({ awaited: [{ ...awaited[0], workload: 'apps/ReplicaSet/web' }] }),
      },
      'a move that came back holds every move off that node': {
        given: web,
        proposal: ['move', 'LowNodeUtilization'],
        stays: { 'web-0': 'back-off' },
      },
      'for an hour': { given: web, proposal: ['move', 'LowNodeUtilization'], after: HOUR },
      'but no removal': { given: web },
      'a new pod on the node that one was removed from came back': {
        given: report('n1'),
        stays: { 'report-0': 'back-off' },
      },
      'even if a sibling has finished meanwhile': {
        given: report('n1'),
        record: stored({ departures: [{ ...departures[0], size: 2 }] }),
        stays: { 'report-0': 'back-off' },
      },
      'another strategy may still remove it': { given: report('n1'), proposal: ['removal', 'PodLifeTime'] },
      'a victim that never left did not come back': { given: report('n1', { uid: departures[0].victims[0] }) },
      'nor did a pod of a workload that has grown': { given: [report('n1'), pod('report-1', 'n2', { kind: 'Job' })] },
      'a strategy that the scheduler defied moves nothing': {
        given: db(3),
        proposal: ['move', 'HighNodeUtilization'],
        stays: { 'db-0': 'back-off', 'db-1': 'back-off', 'db-2': 'back-off' },
      },
      'until its predictions rest on something else': {
        given: db(3),
        proposal: ['move', 'HighNodeUtilization'],
        basis: 'MostAllocated',
      },
    }),
  )(
    '%s',
    (
      _,
      { given, record = STORED, after = 0, proposal = ['removal', TAINTS], basis = 'assumed', stays = {}, ...unknown },
    ) => {
      const metadata = { annotations: { 'deschedule/record': record } };
      const inventory = inventoryOf(
        cluster(nodes(2), given, object('coordination.k8s.io/v1', 'Lease', 'descheduler', 'apps', { metadata })),
      );
      const backOff = backOffIn(inventory.record, new Workloads(inventory), WRITTEN_AT + after, basis);
      const rules = inventory.pods.map((it) => [it.name, backOff.objection(it, ...proposal)?.rule]);
      expect([Object.fromEntries(rules), unknown]).toEqual([stays, {}]);
    },
  );
});

describe('the record', () => {
  test('version 1 is read whole, and written as it was', () => {
    expect(JSON.parse(formatRecord(parseRecord(STORED)))).toEqual(JSON.parse(STORED));
  });

  test.each([
    ['{', 'is not JSON'],
    ['[]', 'has no version'],
    ['{"version":2}', 'was written by a newer deschedule'],
    [stored({ awaited: [{ workload: 1 }] }), 'has a damaged list of awaited'],
  ])('%s is empty, and says that it %s', (text, problem) => {
    expect(parseRecord(text)).toEqual({ ...EMPTY_RECORD, problem });
  });

  test('it fits in an annotation, and keeps what matters most', () => {
    const text = formatRecord({ ...parseRecord(STORED), departures: times(5000, () => departures[0]) });
    expect(text.length).toBeLessThan(256 * 1024);
    expect(parseRecord(text).awaited).toEqual(awaited);
  });
});
