import { append, lazy } from '../model/collections.ts';
import { STRATEGIES } from '../strategies/index.ts';
import type { Schema } from '../schema/infer.ts';
import { EVICTOR } from './evictor.ts';
import type { Path } from './problems.ts';
import { valueAt, type Hints } from './schema-errors.ts';
import { PLUGIN_SCHEMAS, policySchema } from './schema.ts';

interface Home {
  readonly plugin?: string;
  readonly parents: readonly string[];
}

/** Every place where each key is allowed. */
const homes = lazy(() => {
  const found = new Map<string, Home[]>();
  const visit = (schema: Schema, home: Home) => {
    for (const [key, value] of Object.entries((schema.items ?? schema).properties ?? {})) {
      append(found, key, home);
      visit(value, { ...home, parents: [...home.parents, key] });
    }
  };
  visit(policySchema, { parents: [] });
  for (const [plugin, schema] of PLUGIN_SCHEMAS) visit(schema, { plugin, parents: ['args'] });
  return found;
});

/** Keys of v1alpha1 and of the Go descheduler's README that people carry over. */
const FORMER_KEYS: Readonly<Record<string, string>> = {
  strategies: 'it belongs to descheduler/v1alpha1; set that apiVersion, then run deschedule convert',
  params: 'it is called args in v1alpha2',
  nodeResourceUtilizationThresholds: 'put its keys directly under args',
  podsHavingTooManyRestarts: 'put its keys directly under args',
  podLifeTime: 'put its keys directly under args',
  failedPods: 'put its keys directly under args',
  podStatusPhases: 'it is called states in v1alpha2',
  includeSoftConstraints: 'list ScheduleAnyway under constraints',
  thresholdPriority: "use DefaultEvictor's priorityThreshold.value",
  thresholdPriorityClassName: "use DefaultEvictor's priorityThreshold.name",
};

export function hintsFor(document: unknown): Hints {
  const pluginAt = (path: Path) =>
    path[2] === 'pluginConfig' ? valueAt(document, [...path.slice(0, 4), 'name']) : undefined;
  return {
    homeOf(key, path) {
      if (Object.hasOwn(FORMER_KEYS, key)) return FORMER_KEYS[key];
      const plugin = pluginAt(path);
      if (key === 'namespaces' && PLUGIN_SCHEMAS.get(plugin as string)?.properties?.evictableNamespaces)
        return 'use evictableNamespaces under args';
      const places = homes().get(key) ?? [];
      const own = places.find((home) => home.plugin !== undefined && home.plugin === plugin);
      if (own) return `it belongs under ${own.parents.join('.')}`;
      const [first] = places;
      if (!first) return undefined;
      if (!first.plugin)
        return `it belongs ${first.parents.length ? `under ${first.parents.join('.')}` : 'at the top level'}`;
      const owners =
        first.plugin === EVICTOR || places.length === 1 ? first.plugin : `a strategy such as ${first.plugin}`;
      return `it belongs under ${first.parents.join('.')} of ${owners}`;
    },
    misplaced(value, path) {
      const point = value === EVICTOR ? 'filter' : STRATEGIES.get(`${value}`)?.phase;
      return path[2] === 'plugins' && point
        ? `${value} cannot be enabled under ${path[3]}; it belongs under ${point}`
        : undefined;
    },
  };
}
