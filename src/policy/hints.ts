// Advice for a v1alpha2 policy that takes more than the schema at the place of the mistake.
import { STRATEGIES } from '../strategies/index.ts';
import { EVICTOR } from './evictor.ts';
import { describeHome, homesOf } from './homes.ts';
import type { Path } from './problems.ts';
import { valueAt, type Hints } from './schema-errors.ts';
import { PLUGIN_SCHEMAS } from './schema.ts';
import { GROUP_OF } from './v1alpha1-keys.ts';

/** Keys of v1alpha1 and of the Go descheduler's README that people carry over. */
const FORMER_KEYS = new Map([
  ...Object.values(GROUP_OF).map((group) => [group, 'put its keys directly under args'] as const),
  ['params', 'it is called args in v1alpha2'],
  ['weight', 'remove it: strategies run in the order in which they are enabled'],
  ['podStatusPhases', 'it is called states in v1alpha2'],
  ['includeSoftConstraints', 'write constraints: [DoNotSchedule, ScheduleAnyway] in its place'],
  ['thresholdPriority', "use DefaultEvictor's priorityThreshold.value"],
  ['thresholdPriorityClassName', "use DefaultEvictor's priorityThreshold.name"],
]);

const pointOf = (plugin: unknown) => (plugin === EVICTOR ? 'filter' : STRATEGIES.get(plugin as string)?.phase);

/** `plugin` is the one in whose entry of pluginConfig the key was found, if any. */
function homeOf(key: string, plugin: string | undefined): string | undefined {
  if (FORMER_KEYS.has(key)) return FORMER_KEYS.get(key);
  if (PLUGIN_SCHEMAS.has(key)) return `a plugin is an entry of pluginConfig, with name: ${key} and its args`;
  if (plugin && key === 'enabled')
    return `remove it: a plugin runs if the profile lists it in plugins.${pointOf(plugin)}.enabled`;
  if (key === 'namespaces' && PLUGIN_SCHEMAS.get(plugin ?? '')?.properties?.evictableNamespaces)
    return 'use evictableNamespaces under args, which takes only exclude';

  const homes = homesOf(key);
  const own = homes.find((home) => plugin && home.plugin === plugin);
  if (own) return `it belongs ${describeHome(own, 'args')}`;
  const outer = homes.find((home) => !home.plugin);
  if (outer) return `it belongs ${describeHome(outer)}`;
  const evictor = homes.find((home) => home.plugin === EVICTOR);
  if (evictor) return `it belongs ${describeHome(evictor, 'args')} of ${EVICTOR}`;

  const [first] = homes;
  if (!first) return undefined;
  const owner = homes.length === 1 ? first.plugin : `a strategy such as ${first.plugin}`;
  return STRATEGIES.has(plugin ?? '')
    ? `${plugin} has no such arg, only ${owner} has; remove it`
    : `it belongs ${describeHome(first, 'args')} of ${owner}`;
}

export function hintsFor(document: unknown): Hints {
  function pluginAt(path: Path): string | undefined {
    const name = path[2] === 'pluginConfig' && valueAt(document, [...path.slice(0, 4), 'name']);
    return PLUGIN_SCHEMAS.has(name as string) ? (name as string) : undefined;
  }
  return {
    homeOf: (key, path) => homeOf(key, pluginAt(path)),
    missing(key, path) {
      const plugin = pluginAt(path);
      return plugin && `${plugin} needs ${key} under ${path.slice(4).join('.').replace(/\.\d+/g, '')} in pluginConfig`;
    },
    misplaced(value, path) {
      const point = pointOf(value);
      return path[2] === 'plugins' && point
        ? `${value} cannot be enabled under ${path[3]}; it belongs under ${point}`
        : undefined;
    },
  };
}
