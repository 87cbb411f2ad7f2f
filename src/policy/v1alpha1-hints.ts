// Advice for a v1alpha1 policy, in the terms of v1alpha1.
import { STRATEGIES } from '../strategies/index.ts';
import { describeHome, homesOf, type Home } from './homes.ts';
import type { Path } from './problems.ts';
import type { Hints } from './schema-errors.ts';
import { GROUP_OF, SHARED_TOP_LEVEL, V1ALPHA1_KEYS } from './v1alpha1-keys.ts';

const ONLY_IN_V1ALPHA2 = 'v1alpha1 has no such key; remove it, run deschedule convert, and add it to the result';

/** Args of v1alpha2 that cannot be given in a strategy's group of params. */
export const NEEDS_V1ALPHA2 = 'metricsUtilization';

/** Keys of v1alpha2 that people carry back. */
const LATER_KEYS = new Map([
  ['args', 'it is called params in v1alpha1'],
  ['priorityThreshold', 'use thresholdPriority or thresholdPriorityClassName under params'],
  ['evictableNamespaces', 'use namespaces under params'],
]);

const strategyAt = (path: Path) => (path[0] === 'strategies' ? path[1] : undefined);

/** The keys above a strategy's arg in v1alpha1, from `params` on, if it has a place there. */
function paramsAbove(key: string, { plugin = '', parents }: Home): string[] | undefined {
  const arg = parents[0] ?? key;
  if (V1ALPHA1_KEYS.params.includes(arg)) return ['params'];
  return GROUP_OF[plugin] && arg !== NEEDS_V1ALPHA2 ? ['params', GROUP_OF[plugin]] : undefined;
}

/** Where a key that was found at `path` of a v1alpha1 policy belongs. */
export function v1alpha1HomeOf(key: string, path: Path): string | undefined {
  const strategy = strategyAt(path);
  if (LATER_KEYS.has(key)) return LATER_KEYS.get(key);
  if (V1ALPHA1_KEYS.topLevel.includes(key)) return 'it belongs at the top level';
  if (STRATEGIES.has(key)) return 'it belongs under strategies';
  if (V1ALPHA1_KEYS.strategy.includes(key)) return `it belongs under ${strategy ?? "a strategy's name"}`;
  if (V1ALPHA1_KEYS.params.includes(key)) return `it belongs under ${strategy ? 'params' : "a strategy's params"}`;

  const homes = homesOf(key === 'podStatusPhases' ? 'states' : key);
  const shared = homes.find(({ plugin, parents }) => !plugin && SHARED_TOP_LEVEL.includes(parents[0] ?? ''));
  if (shared) return `it belongs ${describeHome(shared)}`;

  const ofStrategies = homes.filter(({ plugin }) => STRATEGIES.has(plugin ?? ''));
  const own = ofStrategies.find(({ plugin }) => plugin === strategy);
  const home = own ?? ofStrategies[0];
  const above = home && paramsAbove(key, home);
  if (!above) return homes.length > 0 ? ONLY_IN_V1ALPHA2 : undefined;
  if (own) return `it belongs ${describeHome(own, ...above)}`;
  return strategy
    ? `${strategy} has no such param; remove it`
    : `it belongs ${describeHome(home, ...above)} of ${home.plugin}`;
}

/** For what is found once the policy is converted. `originOf` leads back to the v1alpha1 policy. */
export function v1alpha1Hints(originOf: (path: Path) => Path): Hints {
  return {
    homeOf: (key, path) => v1alpha1HomeOf(key, originOf(path)),
    writtenPath: originOf,
    missing(key, path) {
      const strategy = strategyAt(originOf(path));
      const home = homesOf(key).find(({ plugin }) => plugin === strategy);
      const above = strategy && home && paramsAbove(key, home);
      return above ? `${strategy} needs ${key} ${describeHome(home, ...above)}` : undefined;
    },
  };
}
