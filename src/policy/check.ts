// The rules of a policy that its schema cannot express.
import { parseDuration } from '../model/time.ts';
import { checkScope, problemIf, warningIf, type ScopeArgs } from '../schema/args.ts';
import { STRATEGIES } from '../strategies/index.ts';
import { PHASES } from '../strategy-kit/strategy.ts';
import { checkEvictor, checkSelectorString, EVICTOR, type EvictorArgs } from './evictor.ts';
import { isWithin, quote, under, type Path, type Problem } from './problems.ts';
import type { PolicyDocument, ProfileDocument } from './schema.ts';

/** The strategies that a profile runs, in order. */
export function enabledIn({ plugins }: ProfileDocument): string[] {
  const disabled = Object.values(plugins ?? {}).flatMap((point) => point.disabled);
  const enabled = PHASES.flatMap((phase) => plugins?.[phase]?.enabled ?? []);
  return [...new Set(enabled)].filter((name) => !disabled.includes(name));
}

export const argsIn = (profile: ProfileDocument, plugin: string) =>
  profile.pluginConfig.find(({ name }) => name === plugin)?.args as object;

function checkArgs(name: string, args: unknown): Problem[] {
  if (name === EVICTOR) return checkEvictor(args as EvictorArgs);
  const strategy = STRATEGIES.get(name);
  return strategy ? [...checkScope(args as ScopeArgs), ...(strategy.check?.(args as object) ?? [])] : [];
}

function checkProfile(profile: ProfileDocument): Problem[] {
  const listed = PHASES.flatMap((phase) => profile.plugins?.[phase]?.enabled ?? []);
  return [
    ...checkSelectorString(profile.nodeSelector),
    ...warningIf(
      STRATEGIES.has(profile.name ?? '') && !profile.plugins && profile.pluginConfig.length === 1,
      ['name'],
      `${profile.name} is only this profile's name; to run it, add it to the profile's plugins.${STRATEGIES.get(profile.name ?? '')?.phase}.enabled`,
    ),
    ...profile.pluginConfig.flatMap(({ name }, i) => {
      const path = ['pluginConfig', i, 'name'];
      const phase = STRATEGIES.get(name)?.phase;
      return [
        ...problemIf(
          profile.pluginConfig.findIndex((other) => other.name === name) < i,
          path,
          `${name} is configured twice; merge the entries, or use two profiles`,
        ),
        ...warningIf(
          phase && !listed.includes(name),
          path,
          `${name} is configured but never enabled; add it to plugins.${phase}.enabled`,
        ),
      ];
    }),
    ...Object.entries(profile.plugins ?? {}).flatMap(([point, { disabled }]) =>
      warningIf(
        disabled.includes(EVICTOR),
        ['plugins', point, 'disabled'],
        `${EVICTOR} cannot be disabled, and stays on`,
      ),
    ),
  ];
}

function checkProviders(policy: PolicyDocument, uses: readonly { path: Path; source: string }[]): Problem[] {
  const providers = policy.metricsProviders.map((provider, i) => ({
    ...provider,
    path: ['metricsProviders', i] as Path,
  }));
  if (policy.metricsCollector?.enabled) providers.push({ source: 'KubernetesMetrics', path: ['metricsCollector'] });
  return [
    ...providers.flatMap(({ source, prometheus, path }, i) => {
      const url = prometheus && URL.canParse(prometheus.url) ? new URL(prometheus.url) : undefined;
      return [
        ...problemIf(
          providers.findIndex((other) => other.source === source) < i,
          path,
          `the provider ${source} is given twice; keep one`,
        ),
        ...problemIf(
          source === 'Prometheus' && !/^https?:$/.test(url?.protocol ?? ''),
          [...path, 'prometheus', 'url'],
          'the provider Prometheus needs a prometheus.url that starts with https:// or http://',
        ),
        ...warningIf(
          !uses.some((use) => use.source === source),
          path,
          `nothing uses the provider ${source}; name it in LowNodeUtilization's metricsUtilization.source`,
        ),
      ];
    }),
    ...uses.flatMap(({ source, path }) =>
      problemIf(
        !providers.some((provider) => provider.source === source),
        path,
        `${source} is not in metricsProviders; add it there`,
      ),
    ),
  ];
}

function usageSourceOf({ prometheusQuery, kinds }: { prometheusQuery?: string; kinds?: readonly string[] }) {
  if (prometheusQuery) return 'Prometheus';
  return kinds?.includes('NodeMetrics') ? 'KubernetesMetrics' : undefined;
}

const LONGEST_READY_TIMEOUT_MS = 24 * 3_600_000;

function checkReadyTimeout(text: string | undefined): Problem[] {
  if (text === undefined) return [];
  const path = ['execution', 'readyTimeout'];
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined)
    return [
      { path, message: `readyTimeout ${quote(text)} is not a duration; use the units s, m and h, as in 90s or 5m` },
    ];
  return problemIf(
    milliseconds <= 0 || milliseconds > LONGEST_READY_TIMEOUT_MS,
    path,
    `readyTimeout must be above 0 and at most 24h, not ${quote(text)}`,
  );
}

/** `malformed` are the places where the schema found no value or one of another type. What depends on them is skipped. */
export function checkPolicy(policy: PolicyDocument, malformed: readonly Path[]): Problem[] {
  const isInArgs = (path: Path) => path[2] === 'pluginConfig' && path[4] === 'args';
  const isWellFormed = (prefix: Path) => !malformed.some((path) => isWithin(path, prefix));
  if (malformed.some((path) => path[0] === 'profiles' && !isInArgs(path))) return [];

  const configs = policy.profiles.flatMap((profile, p) =>
    profile.pluginConfig.map(({ name, args }, c) => ({
      name,
      args,
      path: ['profiles', p, 'pluginConfig', c, 'args'],
      isEnabled: enabledIn(profile).includes(name),
    })),
  );
  const wellFormed = configs.filter(({ path }) => isWellFormed(path));
  const running = (plugin: string) => configs.find(({ name, isEnabled }) => isEnabled && name === plugin);
  const uses = wellFormed.flatMap(({ name, args, path, isEnabled }) => {
    const needs = isEnabled ? STRATEGIES.get(name)?.needs(args as object) : undefined;
    const source = needs && usageSourceOf(needs);
    return source ? [{ source, path: [...path, 'metricsUtilization'] }] : [];
  });

  return [
    ...(isWellFormed(['nodeSelector']) ? checkSelectorString(policy.nodeSelector) : []),
    ...(isWellFormed(['execution']) ? checkReadyTimeout(policy.execution?.readyTimeout) : []),
    ...(isWellFormed(['metricsProviders']) && isWellFormed(['metricsCollector']) ? checkProviders(policy, uses) : []),
    ...policy.profiles.flatMap((profile, p) => under(['profiles', p], checkProfile(profile))),
    ...wellFormed.flatMap(({ name, args, path }) => under(path, checkArgs(name, args))),
    ...warningIf(
      !configs.some(({ isEnabled }) => isEnabled),
      ['profiles'],
      'no strategy is enabled, so this policy does nothing',
    ),
    ...warningIf(
      running('LowNodeUtilization') && running('HighNodeUtilization'),
      running('HighNodeUtilization')?.path ?? [],
      'LowNodeUtilization spreads pods and HighNodeUtilization packs them, and a scheduler serves only one; keep that one',
    ),
    ...warningIf(
      policy.gracePeriodSeconds !== undefined && policy.gracePeriodSeconds <= 0,
      ['gracePeriodSeconds'],
      'pods get no time to shut down; remove gracePeriodSeconds to give each its own grace period',
    ),
  ];
}
