// The parts of a report that appear only when they apply, in every format.
import fs from 'node:fs';
import { Ajv } from 'ajv';
import { Chalk } from 'chalk';
import { describe, expect, test } from 'vitest';
import { REPORTERS } from '../../src/cli/outputs.ts';
import { asHappened } from '../../src/report/happened.ts';
import { clock, cluster, node, nodes, policy, TAINTS } from '../support/objects.js';
import { planFor } from '../support/planning.js';
import { deployment } from '../support/workloads.js';

const matchesSchema = new Ajv().compile(JSON.parse(fs.readFileSync('schemas/report.schema.json')));
const STYLE = { chalk: new Chalk({ level: 0 }), columns: 1000, isTerminal: false };

const given = cluster(
  nodes(1),
  node('old', { taints: ['retiring'] }),
  ['web', 'api'].map((app) => deployment(app, [['old', 'n1']], { cpu: 1 })),
);
const plan = planFor(policy({ [TAINTS]: {} }), given);

/** A real run that evicted one pod of api and one of web, but for what the arguments change. */
function run(changes, api, web) {
  const own = { 'Deployment/api': api, 'Deployment/web': web };
  const evictions = plan.evictions.map((it) => ({ ...it, outcome: 'evicted', ...own[it.workload.name] }));
  const result = asHappened({ ...plan, dryRun: false, now: clock.now, evictions, ...changes });
  return { ...result, about: { policy: 'policy.yaml', cluster: 'test' } };
}

const PLANNED = { outcome: 'planned' };
const stalled = [{ namespace: 'apps', workload: 'Deployment/web', cause: 'pending', detail: 'no node has room' }];

const CASES = {
  'an outage, and why no surge avoided it': [
    run({}, { outage: true, whyNoSurge: 'is replaced by Recreate' }),
    /1 workload went down[^]*Deployment\/api in apps.*no surge, as it is replaced by Recreate/,
    { summary: { outages: 1 } },
  ],
  'an outage that a failure spared': [
    run({}, { outage: true, outcome: 'failed', cause: 'webhook', detail: 'the guard said no' }),
    /Outages.* None[^]*1 eviction failed[^]*the guard said no/,
    { summary: { outages: 0, failed: 1 } },
  ],
  'a surge': [
    run({}, { surge: true }),
    /Surges.*For 1 pod[^]*Deployment\/api in apps/,
    { evictions: [{ surge: true }, {}] },
  ],
  'skipped evictions': [
    run({}, { outcome: 'not-attempted', cause: 'workload-degraded', detail: 'a sibling failed' }),
    /Skipped.*1 pod[^]*workload-degraded \(apps\/api-\w+-0\): a sibling failed/,
    { summary: { 'not-attempted': 1 } },
  ],
  'the waves of a dry run': [
    run({ dryRun: true }, PLANNED, { ...PLANNED, wave: 2 }),
    /Waves.* 2. Evictions in each: 1, 1. The first wave is exact[^]*2 \(forecast\)/,
    { evictions: [{ wave: 1 }, { wave: 2 }] },
  ],
  'a stalled workload': [
    run({ stalled }),
    /Stalled[^]*Deployment\/web in apps \(pending\): no node has room/,
    { stalled },
  ],
  'steered and emptied nodes': [
    run({ steering: [{ node: 'old', purpose: 'empty' }], emptiedNodes: ['old'] }),
    /Empty nodes.*1 node left[^]*old[^]*Steering[^]*old \(to empty it\)/,
    { emptiedNodes: ['old'], steering: [{ node: 'old' }] },
  ],
  'an assumption': [
    run({ assumptions: ['The scheduler packs.'] }),
    /Assumptions[^]*The scheduler packs/,
    { assumptions: ['The scheduler packs.'] },
  ],
  leftovers: [
    run({ leftovers: [{ kind: 'steering-taint', name: 'n1', outcome: 'failed', detail: 'forbidden' }] }),
    /Leftovers.*deschedule cleanup[^]*steering taint n1: failed; forbidden/,
    { leftovers: [{ name: 'n1', outcome: 'failed' }] },
  ],
  'a lease that another run holds': [
    run({ leaseHeld: true, stopped: 'pod-7 holds it' }, { outcome: 'not-attempted' }, { outcome: 'not-attempted' }),
    /Skipped, as another run holds the lease: 0 pods evicted[^]*pod-7 holds it/,
    { leaseHeld: true },
  ],
};

describe.each(Object.entries(CASES))('%s', (_, [report, words, fields]) => {
  test.each(['text', 'markdown', 'html'])('in %s', async (format) =>
    expect(await REPORTERS[format](report, STYLE)).toMatch(words),
  );

  test('in JSON', () => {
    const json = JSON.parse([...REPORTERS.json(report)].join(''));
    expect([json, matchesSchema(json)]).toMatchObject([fields, true]);
  });
});

describe('the nodes after a real run', () => {
  const cpuAfter = (report) => Object.fromEntries(report.nodes.map(({ name, after }) => [name, after.cpu]));

  test.each([
    ['are as planned if all went well', run({}), { n1: 50, old: 0 }],
    ['keep a pod whose eviction failed', run({}, { outcome: 'failed' }), { n1: 37.5, old: 12.5 }],
    ['have a replacement where it was seen to land', run({}, { landedOn: 'old' }), { n1: 37.5, old: 12.5 }],
    ['lack a replacement that never landed', run({ stalled }), { n1: 37.5, old: 0 }],
  ])('%s', (_, report, expected) => expect(cpuAfter(report)).toEqual(expected));

  test('do not count as underused if no pod could move there', () => {
    const balance = { LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 70 } } };
    const { nodes: judged, strategies } = planFor(policy({ [TAINTS]: {}, ...balance }), given);
    const report = run({ nodes: judged, strategies }, { outcome: 'failed' });
    expect(report.nodes.find(({ name }) => name === 'old').verdicts).toMatchObject([
      { after: 'between', usable: false },
    ]);
  });

  test('are not called empty if a pod stayed', () =>
    expect(run({ emptiedNodes: ['old'] }, { outcome: 'refused' }).emptiedNodes).toEqual([]));
});

test('off a terminal, a real run lists every eviction', () => {
  const [first] = run({}).evictions;
  const evictions = Array.from({ length: 40 }, (_, i) => ({ ...first, pod: { ...first.pod, name: `pod-${i}` } }));
  const listed = (style) => REPORTERS.text(run({ evictions }), style).match(/apps\/pod-\d+/g).length;
  expect([listed(STYLE), listed({ ...STYLE, isTerminal: true })]).toEqual([40, 25]);
});
