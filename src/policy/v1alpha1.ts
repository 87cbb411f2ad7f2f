// Converts the format that the Go descheduler dropped in v0.31. Values pass through unchecked, to be validated as v1alpha2.
import { isMapping, type Mapping } from '../mapping.ts';
import { STRATEGIES } from '../strategies/index.ts';
import { EVICTOR, OLDER_SWITCHES } from './evictor.ts';
import { isWithin, suggest, type Path, type Problem } from './problems.ts';
import { valueAt } from './schema-errors.ts';
import { KIND, V1ALPHA2 } from './schema.ts';

export const V1ALPHA1 = 'descheduler/v1alpha1';

const TOP_LEVEL = [
  'nodeSelector',
  'maxNoOfPodsToEvictPerNode',
  'maxNoOfPodsToEvictPerNamespace',
  'maxNoOfPodsToEvictTotal',
  'maxUnavailablePerWorkload',
  'allowOutage',
  'execution',
];
const EVICTOR_PARAMS: Readonly<Record<string, Path>> = {
  thresholdPriority: ['priorityThreshold', 'value'],
  thresholdPriorityClassName: ['priorityThreshold', 'name'],
  nodeFit: ['nodeFit'],
};
/** The params that hold a strategy's args one level down, and the strategies that read each. */
const GROUPS: Readonly<Record<string, RegExp>> = {
  removeDuplicates: /^RemoveDuplicates$/,
  nodeResourceUtilizationThresholds: /Utilization$/,
  podsHavingTooManyRestarts: /Restarts$/,
  podLifeTime: /^PodLifeTime$/,
  failedPods: /^RemoveFailedPods$/,
};
const FLAT_PARAMS = [
  'namespaces',
  'labelSelector',
  'nodeAffinityType',
  'includePreferNoSchedule',
  'excludedTaints',
  'includedTaints',
  'includeSoftConstraints',
];
const PARAMS = [...Object.keys(EVICTOR_PARAMS), ...Object.keys(GROUPS), ...FLAT_PARAMS];
const UNUSED_BY_HIGH = ['targetThresholds', 'useDeviationThresholds'];

/** The chart's schema is made from these too. */
export const V1ALPHA1_KEYS = {
  topLevel: ['apiVersion', 'kind', 'strategies', ...TOP_LEVEL, ...Object.keys(OLDER_SWITCHES)],
  params: PARAMS,
};

export interface Conversion {
  readonly document: Mapping;
  readonly problems: readonly Problem[];
  /** Where a part of the new document came from. */
  originOf(path: Path): Path;
}

export function fromV1alpha1(old: Mapping): Conversion {
  const document: Mapping = { apiVersion: V1ALPHA2, kind: old.kind ?? KIND };
  const profiles: Mapping[] = [];
  const problems: Problem[] = [];
  const origins: { to: Path; from: Path }[] = [];

  function entriesAt(path: Path, known?: readonly string[]): [string, unknown][] {
    const value = valueAt(old, path) ?? {};
    if (!isMapping(value)) problems.push({ path, message: `${path.at(-1)} must be a mapping of keys to values` });
    return Object.entries(isMapping(value) ? value : {}).filter(([key]) => {
      if (!known || known.includes(key)) return true;
      problems.push({ path: [...path, key], message: `unknown key ${key}; ${suggest(key, known)}` });
      return false;
    });
  }

  function switchAt(path: Path): boolean {
    const value = valueAt(old, path) ?? false;
    if (typeof value !== 'boolean')
      problems.push({ path, message: `${path.at(-1)} must be true or false, without quotes` });
    return value === true;
  }

  function put(to: Path, from: Path, value = valueAt(old, from)): void {
    let parent = document;
    for (const step of to.slice(0, -1)) parent = (parent[step] ??= {}) as Mapping;
    Object.defineProperty(parent, to.at(-1)!, { value, enumerable: true, writable: true, configurable: true });
    origins.push({ to, from });
  }

  function convertStrategy(name: string): void {
    const { phase, schema } = STRATEGIES.get(name)!;
    const profile = ['profiles', profiles.length];
    const evictor = [...profile, 'pluginConfig', 0, 'args'];
    const args = [...profile, 'pluginConfig', 1, 'args'];
    const params = ['strategies', name, 'params'];
    const takes = (key: string) => Object.hasOwn(schema.properties ?? {}, key);
    const ignore = (path: Path) =>
      problems.push({ path, warning: true, message: `${name} does not use ${path.at(-1)}` });
    profiles.push({
      name: `strategy-${name}-profile`,
      pluginConfig: [{ name: EVICTOR }, { name }],
      plugins: { [phase]: { enabled: [name] } },
    });
    origins.push({ to: profile, from: ['strategies', name] });
    for (const key of Object.keys(OLDER_SWITCHES)) if (key in old) put([...evictor, key], [key]);

    for (const [key] of entriesAt(params, PARAMS)) {
      const from = [...params, key];
      if (EVICTOR_PARAMS[key]) put([...evictor, ...EVICTOR_PARAMS[key]], from);
      else if (takes(key)) put([...args, key], from);
      // The strategy has a profile to itself, so its evictor can keep a selector that the strategy has no arg for.
      else if (key === 'labelSelector') put([...evictor, key], from);
      else if (key === 'namespaces') put([...args, 'evictableNamespaces'], from);
      else if (key === 'includeSoftConstraints' && takes('constraints'))
        put([...args, 'constraints'], from, switchAt(from) ? ['DoNotSchedule', 'ScheduleAnyway'] : ['DoNotSchedule']);
      else if (!GROUPS[key]?.test(name)) ignore(from);
      else
        for (const [inner, value] of entriesAt(from)) {
          const arg = inner === 'podStatusPhases' ? 'states' : inner;
          const earlier = valueAt(document, [...args, arg]);
          if (UNUSED_BY_HIGH.includes(arg) && !takes(arg)) ignore([...from, inner]);
          else put([...args, arg], [...from, inner], Array.isArray(earlier) ? earlier.concat(value) : value);
        }
    }
    if (name === 'PodLifeTime' && valueAt(document, [...args, 'maxPodLifeTimeSeconds']) === undefined)
      problems.push({ path: params, message: 'params.podLifeTime.maxPodLifeTimeSeconds is required' });
  }

  for (const [key] of entriesAt([], V1ALPHA1_KEYS.topLevel)) if (TOP_LEVEL.includes(key)) put([key], [key]);
  if (old.maxNoOfPodsToEvictPerNode === 0) {
    const message =
      'a limit of 0 allows no eviction, though it meant no limit up to v0.22 of the Go descheduler; remove the key for no limit';
    problems.push({ path: ['maxNoOfPodsToEvictPerNode'], warning: true, message });
  }
  document.profiles = profiles;
  for (const [name] of entriesAt(['strategies'], [...STRATEGIES.keys()])) {
    entriesAt(['strategies', name], ['enabled', 'weight', 'params']);
    if (switchAt(['strategies', name, 'enabled'])) convertStrategy(name);
  }

  function originOf(path: Path): Path {
    const origin = origins.findLast(({ to }) => isWithin(path, to));
    return origin ? [...origin.from, ...path.slice(origin.to.length)] : path;
  }
  return { document, problems, originOf };
}
