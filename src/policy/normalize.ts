// The ways of writing a policy that mean the same thing become one.
import { isMapping, type Mapping } from '../mapping.ts';
import { STRATEGIES } from '../strategies/index.ts';
import { PHASES } from '../strategy-kit/strategy.ts';
import { EVICTOR } from './evictor.ts';
import { isWithin, type Path } from './problems.ts';
import { valueAt } from './schema-errors.ts';
import { KIND, V1ALPHA2 } from './schema.ts';
import { V1ALPHA1 } from './v1alpha1-keys.ts';

/** What the Go descheduler reads for an entry with no value. Dropping one from matchLabels would widen the selector. */
const BLANKS: Readonly<Mapping> = { matchLabels: '', thresholds: 0, targetThresholds: 0 };

export function withoutNulls(value: unknown, blanks: Mapping = {}, parent = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, blanks));
  if (!isMapping(value)) return value;
  const blank = Object.hasOwn(blanks, parent) ? blanks[parent] : undefined;
  // A plugin's args may say what type they are.
  const namesType = (key: string) => parent === 'args' && (key === 'apiVersion' || key === 'kind');
  const entries = Object.entries(value)
    .filter(([key]) => !namesType(key))
    .map(([key, item]) => [key, item === null ? blank : withoutNulls(item, blanks, key)]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** `helmValues` is the mapping around a policy that was found under Helm's key, where null removes a chart default. */
export function normalize(given: Mapping, helmValues?: Mapping): Mapping {
  const cleaned = withoutNulls(given, helmValues ? { matchLabels: '' } : BLANKS) as Mapping;
  const inStandardCase = (key: string) =>
    ['apiVersion', 'kind'].find((name) => name.toLowerCase() === key.toLowerCase()) ?? key;
  const policy = Object.fromEntries(Object.entries(cleaned).map(([key, value]) => [inStandardCase(key), value]));
  const apiVersion =
    helmValues && (helmValues.deschedulerPolicyAPIVersion ?? (policy.strategies ? V1ALPHA1 : V1ALPHA2));
  return { apiVersion, kind: KIND, ...policy };
}

const listAt = (root: unknown, ...path: Path): unknown[] => [valueAt(root, path)].filter(Array.isArray).flat();

/**
 * Gives every plugin in use an entry with args, for the schema to fill with defaults.
 * Returns a function that leads from an added entry to the place where the plugin was enabled.
 */
export function supplyConfigs(document: Mapping): (path: Path) => Path {
  const added: { entry: Path; origin: Path }[] = [];
  for (const [p, profile] of listAt(document, 'profiles').entries()) {
    const configs = isMapping(profile) && (profile.pluginConfig ??= []);
    if (!Array.isArray(configs)) continue;
    const supply = (name: string, ...origin: Path) => {
      if (configs.some((config) => valueAt(config, ['name']) === name)) return;
      added.push({ entry: ['profiles', p, 'pluginConfig', configs.length], origin: ['profiles', p, ...origin] });
      configs.push({ name });
    };
    supply(EVICTOR);
    for (const phase of PHASES) {
      const disabled = listAt(profile, 'plugins', phase, 'disabled');
      for (const [i, name] of listAt(profile, 'plugins', phase, 'enabled').entries())
        if (STRATEGIES.has(name as string) && !disabled.includes(name))
          supply(name as string, 'plugins', phase, 'enabled', i);
    }
    for (const config of configs) if (isMapping(config)) config.args ??= {};
  }
  return (path) => added.find(({ entry }) => isWithin(path, entry))?.origin ?? path;
}
