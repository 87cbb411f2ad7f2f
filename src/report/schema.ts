// The JSON Schema of `--output json`. The build publishes it in schemas/.
import { RULES } from '../model/rules.ts';
import { OUTCOMES } from './summary.ts';

const text = { type: 'string' };
const count = { type: 'integer', minimum: 0 };
const flag = { type: 'boolean' };
const numbers = { type: 'object', additionalProperties: { type: 'number' } };
const listOf = (items: object) => ({ type: 'array', items });
const oneOf = (...examples: string[]) => ({ ...text, examples });
const described = (schema: object, description: string) => ({ ...schema, description });
const defined = (name: string) => ({ $ref: `#/definitions/${name}` });
const record = (required: object, optional: object = {}) => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
});

const subject = {
  namespace: text,
  name: text,
  workload: described(text, 'The top of the owner chain, such as Deployment/web. Pod/NAME if there is no controller.'),
  profile: text,
  strategy: text,
};
const node = described(text, 'Absent if the pod is on no node.');

const eviction = record(
  {
    ...subject,
    kind: { enum: ['removal', 'move', 'force-delete'] },
    reason: text,
    landsOn: described(listOf(text), 'The nodes that the replacement may get; empty if it needs or has no place.'),
    outage: described(flag, 'The pod is the last one of its workload that serves.'),
    surge: described(flag, 'The replacement serves before the pod goes.'),
    trial: described(flag, 'The move tests what is assumed of the scheduler, before the other moves are made.'),
    wave: described(count, 'From 1. In a dry run, the waves after the first are a forecast.'),
    outcome: { enum: OUTCOMES },
  },
  {
    node,
    whyNoSurge: described(text, 'Why a surge could not avoid the outage.'),
    cause: described(text, 'Tells outcomes of one kind apart.'),
    detail: described(text, 'The cause as a sentence.'),
    landedOn: described(text, 'The node that the replacement was seen to get.'),
  },
);

const held = record(
  {
    ...subject,
    rule: oneOf(...Object.keys(RULES)),
    reason: described(text, 'Why the pod stays.'),
    wanted: described(text, 'Why the strategy wanted it.'),
    setting: described({ type: ['string', 'null'] }, 'The change that would release the pod, if there is one.'),
  },
  { node },
);

const total = {
  evictions: described(count, 'Planned, whatever became of them.'),
  evicted: count,
  outages: count,
};
const beforeAndAfter = record({ before: count, after: count });
const nodeCounts = described(
  record({ over: beforeAndAfter, under: beforeAndAfter }),
  'How many nodes are overused and underused. Absent if no strategy has thresholds.',
);
const standing = oneOf('over', 'under', 'between', 'unmeasured');

const nodeSummary = record(
  {
    name: text,
    ready: flag,
    cordoned: flag,
    before: described(numbers, 'Requests in percent of allocatable. Empty if only some namespaces were listed.'),
    after: described(numbers, 'The same after the plan or, in a real run, after the evictions that were made.'),
    allocatable: described(numbers, 'Millicores for cpu, and whole units for every other resource.'),
    verdicts: listOf(
      record(
        {
          profile: text,
          strategy: text,
          before: standing,
          after: standing,
          percents: described(numbers, 'What the strategy measured before the plan, which may be real usage.'),
        },
        { usable: described(flag, 'False if no pod could move to the node, which then is never under.') },
      ),
    ),
  },
  { region: text, zone: text },
);

const baseline = record({
  policy: text,
  added: described(listOf(defined('eviction')), 'Only this policy evicts these pods.'),
  removed: described(
    listOf({ allOf: [defined('eviction'), record({}, { heldBy: described(text, 'The rule that now holds it.') })] }),
    'Only the baseline evicts these pods.',
  ),
  changed: described(
    listOf({ allOf: [defined('eviction'), record({ was: defined('eviction') })] }),
    'Both evict these pods, but strategy, kind, outage or surge differs.',
  ),
  unchanged: count,
});

const forecast = record(
  {
    moreWaves: described(count, 'With execution.waves, those after the first. Their pods are in evictions.'),
    moreRuns: described(count, 'Without it, the runs after this one. Their pods are not in evictions.'),
    moreEvictions: count,
    moreOutages: count,
    comesToRest: described(flag, 'False if the forecast was cut off with work still left.'),
    emptiedNodes: listOf(text),
    stillHeld: described(listOf(defined('held')), 'Held in the end, and not just waiting for another wave or run.'),
  },
  { nodes: nodeCounts },
);

export const reportSchema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'deschedule report',
  description: 'Later releases may add fields, rules and causes.',
  definitions: { eviction, held },
  ...record(
    {
      dryRun: flag,
      time: described(text, 'The time that the plan was made for, in RFC 3339.'),
      about: record({ policy: text, cluster: text }),
      leaseHeld: described(flag, 'Another run held the lease, so this one evicted nothing.'),
      summary: record({
        ...Object.fromEntries(
          ['outages', 'forceDeletions', 'nodes', 'pods', 'held', ...OUTCOMES].map((key) => [key, count]),
        ),
        heldDaemonSetOrStatic: described(count, 'The held pods that the other formats count and do not list.'),
      }),
      strategies: listOf(
        record(
          { profile: text, strategy: text, ...total, held: count },
          {
            note: described(text, 'Why it wanted nothing.'),
            thresholds: record({ basis: text, low: numbers }, { high: numbers }),
          },
        ),
      ),
      totals: record(
        {
          namespaces: listOf(record({ namespace: text, ...total })),
          workloads: listOf(record({ namespace: text, workload: text, ...total })),
        },
        { nodes: nodeCounts },
      ),
      assumptions: described(listOf(text), 'What the plan takes for granted about the scheduler.'),
      emptiedNodes: described(listOf(text), 'The nodes that are left with only DaemonSet and static pods.'),
      steering: listOf(record({ node: text, purpose: oneOf('empty', 'relieve') })),
      stalled: described(
        listOf(record({ namespace: text, workload: text, cause: text, detail: text })),
        'The workloads whose replacement did not get Ready.',
      ),
      leftovers: described(
        listOf(
          record({ kind: text, name: text, outcome: oneOf('found', 'finished', 'undone', 'failed') }, { detail: text }),
        ),
        'The changes that an earlier run left unfinished.',
      ),
      warnings: listOf(text),
      evictions: listOf(defined('eviction')),
      held: listOf(defined('held')),
      nodes: listOf(nodeSummary),
    },
    {
      stopped: described(text, 'Why the run ended before its plan did.'),
      baseline: described(baseline, 'With --baseline, how the evictions differ from those of that policy.'),
      forecast: described(forecast, 'In a dry run, how the job goes on after the first plan, and how it ends.'),
    },
  ),
};
