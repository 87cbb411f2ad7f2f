import { describe, expect, test } from 'vitest';
import { addJson } from '../../src/wire/prune.ts';
import { KINDS } from '../../src/wire/resources.ts';
import { InventoryBuilder } from '../../src/model/inventory-builder.ts';
import { forecast } from '../../src/plan/forecast.ts';
import { plan } from '../../src/plan/plan.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { loadSchedulerConfig } from '../../src/policy/scheduler-config.ts';
import { evictionRecord, heldRecord } from '../../src/report/json.ts';
import { clock, cluster, LIFTED, policy, shortName } from './objects.js';
import { dice } from './random.js';
import * as owners from './workloads.js';

export function inventoryOf(objects, listing) {
  const builder = new InventoryBuilder();
  for (const object of JSON.parse(JSON.stringify(objects))) addJson(builder, object.kind, object);
  return builder.build({ kinds: KINDS, ...listing });
}

export const parsePolicy = (document) => loadPolicy(JSON.stringify(document), 'policy.json').policy;
export const parseScheduler = (config) => loadSchedulerConfig(JSON.stringify(config), 'scheduler.json').profiles;

export const planFor = (document, objects, { options, listing } = {}) =>
  plan(parsePolicy(document), inventoryOf(objects, listing), clock.now, options);

/** `plans` has the first plan and then those of the later waves or runs. */
export function forecastFor(document, objects, { options = {}, listing } = {}) {
  const input = [parsePolicy(document), inventoryOf(objects, listing), clock.now, options];
  const first = plan(...input);
  const ahead = forecast(...input, first);
  return { ...ahead, plans: [first, ...ahead.later] };
}

/** A plan without its object identities, to compare two. */
export const essence = ({ evictions, held, warnings, nodes }) => ({
  evictions: evictions.map(evictionRecord),
  held: held.map(heldRecord),
  warnings,
  nodes,
});

export const namesOf = (decisions) => decisions.map(({ pod }) => shortName(pod)).sort();
const byName = (decisions, valueOf) => Object.fromEntries(decisions.map((one) => [shortName(one.pod), valueOf(one)]));
const heldIn = ({ held }) => held.filter(({ pod }) => pod.namespace !== 'ballast');
const marked = ({ evictions }, mark) => namesOf(evictions.filter((eviction) => eviction[mark]));

const proseOf = (result) =>
  [
    ...result.warnings,
    ...result.assumptions,
    ...result.strategies.map(({ note }) => note),
    ...[...result.evictions, ...heldIn(result)].flatMap(({ reason, whyNoSurge }) => [reason, whyNoSurge]),
  ]
    .filter(Boolean)
    .join('\n');

const accountOf = (result) =>
  [
    ...result.evictions.map(
      ({ pod, landsOn, outage, surge, probe, premises }) =>
        `${shortName(pod)} goes to [${landsOn}] ${JSON.stringify({ outage, surge, probe, ...premises })}`,
    ),
    ...heldIn(result).map(
      ({ pod, rule, reason, setting }) => `${shortName(pod)} stays, ${rule}: ${reason} (${setting})`,
    ),
    ...result.steering.map(({ node, purpose }) => `${node} is steered, to ${purpose} it`),
    ...result.warnings,
    ...result.strategies.flatMap(({ note }) => note ?? []),
  ].join('\n');

/** What a case may expect of the first plan. */
const CHECKS = {
  /** The evicted pods: a list, or a map to where each may land. */
  goes(result, wanted) {
    if (Array.isArray(wanted)) expect(namesOf(result.evictions)).toEqual(wanted.toSorted());
    else expect(byName(result.evictions, ({ landsOn }) => landsOn.join())).toEqual(wanted);
  },
  /** Every held pod, with its rule. */
  stays: (result, wanted) => expect(byName(heldIn(result), ({ rule }) => rule)).toEqual(wanted),
  outages: (result, wanted) => expect(marked(result, 'outage')).toEqual(wanted.toSorted()),
  surges: (result, wanted) => expect(marked(result, 'surge')).toEqual(wanted.toSorted()),
  probes: (result, wanted) => expect(marked(result, 'probe')).toEqual(wanted.toSorted()),
  /** Every steered node, with the purpose. */
  steers: ({ steering }, wanted) =>
    expect(Object.fromEntries(steering.map(({ node, purpose }) => [node, purpose]))).toEqual(wanted),
  empties: ({ emptiedNodes }, wanted) => expect(emptiedNodes).toEqual(wanted),
  /** For some held pods, a part of the change that would release them, or null if none would. */
  settings(result, wanted) {
    const settings = byName(result.held, ({ setting }) => setting ?? null);
    for (const [name, part] of Object.entries(wanted))
      expect(settings[name], name).toEqual(part && expect.stringMatching(part));
  },
  /** For some evicted pods, some premises, with pods given by name. */
  premises(result, wanted, objects) {
    const named = (uids) => uids.map((uid) => shortName(objects.find(({ metadata }) => metadata.uid === uid).metadata));
    const readable = ({ premises }) => ({
      ...premises,
      dependsOn: named(premises.dependsOn),
      predecessors: named(premises.predecessors),
    });
    expect(byName(result.evictions, readable)).toMatchObject(wanted);
  },
  says: (result, wanted) => expect(proseOf(result)).toMatch(wanted),
  neverSays: (result, unwanted) => expect(proseOf(result)).not.toMatch(unwanted),
};

/** Merges a case with what its table shares, and parts its input from what it expects. */
export function readCase(common, own, known = Object.keys(CHECKS)) {
  const { plugins, profiles, top, given, options, listing, ...expected } = {
    ...common,
    ...own,
    plugins: { ...common.plugins, ...own.plugins },
    top: { ...common.top, ...own.top },
  };
  const unknown = Object.keys(expected).filter((key) => !known.includes(key));
  if (unknown.length > 0) throw new Error(`a case has the unknown key ${unknown.join(', ')}`);
  return { document: policy(profiles ?? plugins, top), objects: cluster(given), more: { options, listing }, expected };
}

/** Runs the real planner on a case, with the objects in order and shuffled. */
function checkPlan(common, own) {
  const { document, objects, more, expected } = readCase(common, own);
  const result = planFor(document, objects, more);
  const isLifted = common.top?.maxUnavailablePerWorkload === LIFTED.maxUnavailablePerWorkload;
  const nothing = { goes: [], stays: {}, surges: [], steers: {}, ...(!isLifted && { outages: [] }) };
  for (const [key, wanted] of Object.entries({ ...nothing, ...expected }))
    try {
      CHECKS[key](result, wanted, objects);
    } catch (error) {
      throw new Error(`"${key}" is not as expected. The plan:\n${accountOf(result)}`, { cause: error });
    }
  expect(essence(planFor(document, dice(1).shuffled(objects), more))).toEqual(essence(result));
}

function checkForecast(common, own) {
  const { document, objects, more, expected } = readCase(common, own, ['waves', 'stays', 'ends']);
  const { plans, atRest, comesToRest, endsAs } = forecastFor(document, objects, more);
  const account = [...plans, atRest].map(accountOf).join('\n---\n');
  const { nodes, pods } = endsAs();
  const podsOn = ({ name }) => [name, pods.filter(({ nodeName }) => nodeName === name).length];
  expect(
    {
      waves: plans.map(({ evictions }) => namesOf(evictions)),
      stays: byName(heldIn(atRest), ({ rule }) => rule),
      ends: expected.ends && Object.fromEntries(nodes.map(podsOn)),
      outages: plans.flatMap((one) => marked(one, 'outage')),
      comesToRest,
    },
    account,
  ).toEqual({ stays: {}, outages: [], comesToRest: true, ...expected });
}

const tableOf = (check) => (title, common, cases) =>
  describe(title, () => {
    test.each(Object.entries(cases))('%s', (_, own) => check(common, own));
  });

/**
 * A case has `given` objects, a policy (`plugins` or `profiles`, and `top`), and any of CHECKS. `common` holds what
 * the cases share. The policy is otherwise as shipped, and what a case does not name must not happen: no eviction,
 * hold, surge or steering, and no outage unless the whole table is LIFTED.
 */
export const testPlans = tableOf(checkPlan);

/** As `testPlans`, with the victims of all `waves`, what `stays` for good, and how many pods each node `ends` with. */
export const testForecasts = tableOf(checkForecast);

/** { 'web-1': rule, 'web-2': rule } */
export const each = (rule, app, ...indexes) => Object.fromEntries(indexes.map((i) => [`${app}-${i}`, rule]));

/** A Deployment with a list of places for each revision, whose pods are named APP-0 and so on throughout. */
export function deployment(app, revisions, options) {
  const objects = owners.deployment(app, revisions, options);
  const pods = objects.filter(({ kind }) => kind === 'Pod');
  for (const [i, { metadata }] of pods.entries())
    Object.assign(metadata, { name: `${app}-${i}`, annotations: { ...metadata.annotations, ...options?.annotations } });
  return objects;
}
