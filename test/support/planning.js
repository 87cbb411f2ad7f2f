import { describe, expect, test } from 'vitest';
import { addJson } from '../../src/wire/prune.ts';
import { KINDS } from '../../src/wire/resources.ts';
import { InventoryBuilder } from '../../src/model/inventory-builder.ts';
import { plan } from '../../src/plan/plan.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { loadSchedulerConfig } from '../../src/policy/scheduler-config.ts';
import { evictionRecord, heldRecord } from '../../src/report/json.ts';
import { clock, cluster, liftedPolicy, shortName } from './objects.js';
import { dice } from './random.js';

export function inventoryOf(objects, listing) {
  const builder = new InventoryBuilder();
  for (const object of JSON.parse(JSON.stringify(objects))) addJson(builder, object.kind, object);
  return builder.build({ kinds: KINDS, ...listing });
}

export const parsePolicy = (document) => loadPolicy(JSON.stringify(document), 'policy.json').policy;
export const parseScheduler = (config) => loadSchedulerConfig(JSON.stringify(config), 'scheduler.json').profiles;

export const planFor = (document, objects, { options, listing } = {}) =>
  plan(parsePolicy(document), inventoryOf(objects, listing), clock.now, options);

/** A plan without its object identities, to compare two. */
export const essence = ({ evictions, held, warnings, nodes }) => ({
  evictions: evictions.map(evictionRecord),
  held: held.map(heldRecord),
  warnings,
  nodes,
});

/**
 * Runs the real planner on each case, in order and shuffled.
 * `goes` lists the evicted pods, or maps them to where they may land. `stays` maps every held pod to its rule.
 */
export function testPlans(title, common, cases) {
  describe(title, () => {
    test.each(Object.entries(cases))(
      '%s',
      (_, { plugins, profiles, top, given, goes = [], stays = {}, says, ...more }) => {
        const document = liftedPolicy(profiles ?? { ...common, ...plugins }, top);
        const objects = cluster(given);
        const result = planFor(document, objects, more);

        const landings = Object.fromEntries(
          result.evictions.map(({ pod, landsOn }) => [shortName(pod), landsOn.join()]),
        );
        if (Array.isArray(goes)) expect(Object.keys(landings).sort()).toEqual(goes.toSorted());
        else expect(landings).toEqual(goes);
        const held = result.held.filter(({ pod }) => pod.namespace !== 'ballast');
        expect(Object.fromEntries(held.map(({ pod, rule }) => [shortName(pod), rule]))).toEqual(stays);
        const prose = [
          ...result.warnings,
          ...result.strategies.map(({ note }) => note),
          ...[...result.evictions, ...held].map(({ reason }) => reason),
        ];
        if (says) expect(prose.join('\n')).toMatch(says);
        expect(essence(planFor(document, dice(1).shuffled(objects), more))).toEqual(essence(result));
      },
    );
  });
}

/** { 'web-1': rule, 'web-2': rule } */
export const each = (rule, app, ...indexes) => Object.fromEntries(indexes.map((i) => [`${app}-${i}`, rule]));
