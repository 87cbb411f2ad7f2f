// Converts v1alpha1 to v1alpha2. Values pass through unchecked, to be validated as v1alpha2.
import { isMapping, type Mapping } from '../mapping.ts';
import { STRATEGIES } from '../strategies/index.ts';
import { EVICTOR, OLDER_SWITCHES } from './evictor.ts';
import { isWithin, type Path, type Problem } from './problems.ts';
import { unknownKey, valueAt } from './schema-errors.ts';
import { KIND, V1ALPHA2 } from './schema.ts';
import { NEEDS_V1ALPHA2, v1alpha1HomeOf } from './v1alpha1-hints.ts';
import { EVICTOR_PARAMS, GROUP_OF, SHARED_TOP_LEVEL, V1ALPHA1_KEYS } from './v1alpha1-keys.ts';

const UNUSED_BY_HIGH = ['targetThresholds', 'useDeviationThresholds'];

const isFilledList = (value: unknown) => Array.isArray(value) && value.length > 0;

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
      problems.push({ path: [...path, key], message: unknownKey(key, known, v1alpha1HomeOf(key, path)) });
      return false;
    });
  }

  function switchAt(path: Path): boolean {
    const value = valueAt(old, path) ?? false;
    if (typeof value !== 'boolean')
      problems.push({
        path,
        message: `${path.at(-1)} must be true or false${typeof value === 'string' ? ', without quotes' : ''}`,
      });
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

    const refuse = (path: Path, message: string) => problems.push({ path, message });

    function convertGroup(group: Path): void {
      const accepted = Object.keys(schema.properties ?? {}).filter((arg) => arg !== NEEDS_V1ALPHA2);
      const unused = name === 'HighNodeUtilization' ? UNUSED_BY_HIGH : [];
      const renamed = takes('states') ? ['podStatusPhases'] : [];
      for (const [key, value] of entriesAt(group, [...accepted, ...unused, ...renamed])) {
        const arg = renamed.includes(key) ? 'states' : key;
        const earlier = valueAt(document, [...args, arg]);
        if (unused.includes(key)) ignore([...group, key]);
        else put([...args, arg], [...group, key], Array.isArray(earlier) ? earlier.concat(value) : value);
      }
    }

    const given = Object.fromEntries(entriesAt(params, V1ALPHA1_KEYS.params));
    for (const key of Object.keys(given)) {
      const from = [...params, key];
      if (key === 'thresholdPriority' && given.thresholdPriorityClassName)
        refuse(from, 'both thresholdPriority and thresholdPriorityClassName are set; keep one');
      else if (EVICTOR_PARAMS[key]) put([...evictor, ...EVICTOR_PARAMS[key]], from);
      else if (takes(key)) put([...args, key], from);
      // The strategy has a profile to itself, so its evictor can keep a selector that the strategy has no arg for.
      else if (key === 'labelSelector') put([...evictor, key], from);
      else if (key === 'namespaces' && isFilledList(valueAt(old, [...from, 'include'])))
        refuse([...from, 'include'], `the namespaces of ${name} take only exclude, not include`);
      else if (key === 'namespaces') put([...args, 'evictableNamespaces'], from);
      else if (key === 'includeSoftConstraints' && takes('constraints'))
        put([...args, 'constraints'], from, switchAt(from) ? ['DoNotSchedule', 'ScheduleAnyway'] : ['DoNotSchedule']);
      else if (key === GROUP_OF[name]) convertGroup(from);
      else ignore(from);
    }
    if (name === 'PodLifeTime' && valueAt(document, [...args, 'maxPodLifeTimeSeconds']) === undefined)
      refuse(params, 'PodLifeTime needs maxPodLifeTimeSeconds under params.podLifeTime');
  }

  for (const [key] of entriesAt([], V1ALPHA1_KEYS.topLevel)) if (SHARED_TOP_LEVEL.includes(key)) put([key], [key]);
  if (old.maxNoOfPodsToEvictPerNode === 0) {
    const message =
      'a limit of 0 allows no eviction, though it meant no limit up to v0.22 of the Go descheduler; remove the key for no limit';
    problems.push({ path: ['maxNoOfPodsToEvictPerNode'], warning: true, message });
  }
  document.profiles = profiles;
  for (const [name] of entriesAt(['strategies'], [...STRATEGIES.keys()])) {
    entriesAt(['strategies', name], V1ALPHA1_KEYS.strategy);
    if (switchAt(['strategies', name, 'enabled'])) convertStrategy(name);
  }

  function originOf(path: Path): Path {
    const origin = origins.findLast(({ to }) => isWithin(path, to));
    return origin ? [...origin.from, ...path.slice(origin.to.length)] : path;
  }
  return { document, problems, originOf };
}
