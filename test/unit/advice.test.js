// Following the advice of an error gives a valid policy.
import { load as parse } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { toCurrentYaml } from '../../src/policy/convert.ts';
import { loadPolicy } from '../../src/policy/load.ts';

const load = (document) => loadPolicy(JSON.stringify(document, null, 1), 'p.yaml');

function errorsOf(document) {
  try {
    load(document);
    return [];
  } catch (error) {
    if (!error.lines) throw error;
    return error.lines.map((line) => line.replace(/^p\.yaml:\d+:\d+: /, ''));
  }
}

const AFFINITY = 'RemovePodsViolatingNodeAffinity';
const RESTARTS = 'RemovePodsHavingTooManyRestarts';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const LOW = { thresholds: { cpu: 20 }, targetThresholds: { cpu: 50 } };
const AGE = { maxPodLifeTimeSeconds: 600 };

const current = (top) => ({ apiVersion: 'descheduler/v1alpha2', ...top });
const pointOf = (name) => (/Utilization|Duplicates|Spread/.test(name) ? 'balance' : 'deschedule');
const profile = (name, entry) => ({
  name: 'default',
  pluginConfig: [{ name, ...entry }],
  plugins: name === 'DefaultEvictor' ? {} : { [pointOf(name)]: { enabled: [name] } },
});
const withEntry = (name, entry, top) => current({ ...top, profiles: [profile(name, entry)] });
const withArgs = (name, args, top) => withEntry(name, { args }, top);
const withTop = (top) => withArgs('PodLifeTime', AGE, top);
const older = (name, params, top) => ({
  apiVersion: 'descheduler/v1alpha1',
  ...top,
  strategies: { [name]: { enabled: true, params } },
});

/** Each is the policy as written, its one error, and the policy once the advice is followed. */
const CASES = {
  'a misspelt key': [
    withTop({ allowOutages: 'Never' }),
    'did you mean allowOutage?',
    withTop({ allowOutage: 'Never' }),
  ],
  'a misspelt key that is right elsewhere': [
    withArgs('PodLifeTime', { ...AGE, namespace: { include: ['a'] } }),
    'did you mean namespaces?',
    withArgs('PodLifeTime', { ...AGE, namespaces: { include: ['a'] } }),
  ],
  'a missing arg with choices': [
    withArgs(AFFINITY, {}),
    `${AFFINITY} needs nodeAffinityType under args in pluginConfig; give a list of any of ${REQUIRED}, ${PREFERRED}`,
    withArgs(AFFINITY, { nodeAffinityType: [REQUIRED] }),
  ],
  'missing thresholds': [
    withArgs('HighNodeUtilization', {}),
    'HighNodeUtilization needs thresholds under args in pluginConfig; give percentages by resource, such as { cpu: 20, memory: 20 }',
    withArgs('HighNodeUtilization', { thresholds: { cpu: 20, memory: 20 } }),
  ],
  'plugins written as profiles': [
    current({
      profiles: [
        { name: 'DefaultEvictor', nodeFit: true },
        { name: 'PodLifeTime', args: AGE },
      ],
      plugins: { deschedule: { enabled: ['PodLifeTime'] } },
    }),
    "DefaultEvictor, PodLifeTime are plugins, not profiles; they belong under a profile's pluginConfig",
    withArgs('PodLifeTime', AGE),
  ],
  'profiles as a mapping of plugins': [
    current({ profiles: { PodLifeTime: AGE } }),
    'PodLifeTime is a plugin, not a profile',
    withArgs('PodLifeTime', AGE),
  ],
  'strategies under the newer apiVersion': [
    current({ strategies: older('RemoveDuplicates').strategies }),
    'strategies needs apiVersion: descheduler/v1alpha1',
    older('RemoveDuplicates'),
  ],
  'enabled in an entry of pluginConfig': [
    withEntry('RemoveDuplicates', { enabled: true }),
    'remove it: a plugin runs if the profile lists it in plugins.balance.enabled',
    withEntry('RemoveDuplicates'),
  ],
  'params in v1alpha2': [
    withEntry('RemoveFailedPods', { params: {} }),
    'it is called args',
    withEntry('RemoveFailedPods', { args: {} }),
  ],
  'a group of params in v1alpha2': [
    withArgs('RemoveDuplicates', { removeDuplicates: { excludeOwnerKinds: ['Job'] } }),
    'put its keys directly under args',
    withArgs('RemoveDuplicates', { excludeOwnerKinds: ['Job'] }),
  ],
  "another strategy's arg": [
    withArgs('PodLifeTime', { ...AGE, podRestartThreshold: 5 }),
    `PodLifeTime has no such arg, only ${RESTARTS} has; remove it`,
    withArgs('PodLifeTime', AGE),
  ],
  'namespaces on a utilization strategy': [
    withArgs('LowNodeUtilization', { ...LOW, namespaces: { exclude: ['a'] } }),
    'use evictableNamespaces under args, which takes only exclude',
    withArgs('LowNodeUtilization', { ...LOW, evictableNamespaces: { exclude: ['a'] } }),
  ],
  'a duration where seconds go': [
    withArgs('PodLifeTime', { maxPodLifeTimeSeconds: '2h' }),
    'write it in seconds, as 7200',
    withArgs('PodLifeTime', { maxPodLifeTimeSeconds: 7200 }),
  ],
  'seconds where a duration goes': [
    withArgs('DefaultEvictor', { minPodAge: 300 }),
    /^minPodAge must be a duration such as 90s, 5m or 1h30m, not 300$/,
    withArgs('DefaultEvictor', { minPodAge: '5m' }),
  ],
  'a count in quotes': [
    withTop({ maxUnavailablePerWorkload: '2' }),
    'remove the quotes',
    withTop({ maxUnavailablePerWorkload: 2 }),
  ],
  'a percentage where only a count goes': [
    withTop({ maxNoOfPodsToEvictTotal: '10%' }),
    /must be a whole number, not "10%"$/,
    withTop({ maxNoOfPodsToEvictTotal: 10 }),
  ],
  'a label value without quotes': [
    withArgs('DefaultEvictor', { labelSelector: { matchLabels: { spot: true } } }),
    'put it in quotes',
    withArgs('DefaultEvictor', { labelSelector: { matchLabels: { spot: 'true' } } }),
  ],
  "a nodeSelector written as a pod's": [
    withTop({ nodeSelector: { pool: 'general' } }),
    'nodeSelector must be a selector such as pool=general,zone in (a,b)',
    withTop({ nodeSelector: 'pool=general,zone in (a,b)' }),
  ],
  ...Object.fromEntries(
    [
      [{ pool: 'general' }, 'nodeSelector must be a selector such as pool=general'],
      ['pool: general', 'nodeSelector "pool: general" is not a selector; write it like pool=general'],
    ].map(([written, advice]) => {
      const selecting = (nodeSelector) => current({ profiles: [{ ...profile('RemoveDuplicates'), nodeSelector }] });
      return [
        `a profile's nodeSelector of ${JSON.stringify(written)}`,
        [selecting(written), advice, selecting('pool=general')],
      ];
    }),
  ),
  'allowOutage as a switch': [
    withTop({ allowOutage: false }),
    /^allowOutage must be one of Never, Removals, Always, not false$/,
    withTop({ allowOutage: 'Never' }),
  ],
  'allowOutage in lower case': [
    withTop({ allowOutage: 'never' }),
    'did you mean Never?',
    withTop({ allowOutage: 'Never' }),
  ],
  ...Object.fromEntries(
    [
      [300, /^readyTimeout must be a duration such as 90s, 5m or 1h30m, not 300$/],
      ['5 minutes', 'readyTimeout "5 minutes" is not a duration'],
      ['', 'readyTimeout "" is not a duration'],
      ['0s', 'readyTimeout must be above 0 and at most 24h'],
      ['-5m', 'readyTimeout must be above 0 and at most 24h'],
      ['1000h', 'readyTimeout must be above 0 and at most 24h'],
    ].map(([readyTimeout, advice]) => [
      `a readyTimeout of ${readyTimeout}`,
      [withTop({ execution: { readyTimeout } }), advice, withTop({ execution: { readyTimeout: '5m' } })],
    ]),
  ),

  'v1alpha1: a missing param': [
    older(AFFINITY),
    `${AFFINITY} needs nodeAffinityType under params; give a list of any of ${REQUIRED}`,
    older(AFFINITY, { nodeAffinityType: [REQUIRED] }),
  ],
  'v1alpha1: a missing param of a group': [
    older(RESTARTS),
    `${RESTARTS} needs podRestartThreshold under params.podsHavingTooManyRestarts; give a whole number`,
    older(RESTARTS, { podsHavingTooManyRestarts: { podRestartThreshold: 5 } }),
  ],
  'v1alpha1: a value is called by the name that it has there': [
    older('RemoveDuplicates', { thresholdPriority: '5' }),
    'thresholdPriority must be a whole number, not "5"; remove the quotes',
    older('RemoveDuplicates', { thresholdPriority: 5 }),
  ],
  'v1alpha1: both priority thresholds': [
    older('RemoveDuplicates', { thresholdPriority: 5, thresholdPriorityClassName: 'high' }),
    'both thresholdPriority and thresholdPriorityClassName are set; keep one',
    older('RemoveDuplicates', { thresholdPriority: 5 }),
  ],
  'v1alpha1: included namespaces on a utilization strategy': [
    older('LowNodeUtilization', { nodeResourceUtilizationThresholds: LOW, namespaces: { include: ['a'] } }),
    'the namespaces of LowNodeUtilization take only exclude',
    older('LowNodeUtilization', { nodeResourceUtilizationThresholds: LOW, namespaces: { exclude: ['b'] } }),
  ],
  "v1alpha1: another strategy's param": [
    older('RemoveDuplicates', AGE),
    'RemoveDuplicates has no such param; remove it',
    older('RemoveDuplicates'),
  ],
  'v1alpha1: real usage': [
    older('LowNodeUtilization', { nodeResourceUtilizationThresholds: { ...LOW, metricsUtilization: {} } }),
    'v1alpha1 has no such key; remove it, run deschedule convert',
    older('LowNodeUtilization', { nodeResourceUtilizationThresholds: LOW }),
  ],
};

test.each(Object.entries(CASES))('%s', (_, [written, advice, fixed]) => {
  const matching = typeof advice === 'string' ? expect.stringContaining(advice) : expect.stringMatching(advice);
  expect([errorsOf(written), errorsOf(fixed)]).toEqual([[matching], []]);
});

test('a key that v1alpha1 lacks can be added once the policy is converted', () => {
  expect(errorsOf(older('RemoveDuplicates', { minPodAge: '1h' }))).toEqual([
    'minPodAge is not a key here; v1alpha1 has no such key; remove it, run deschedule convert, and add it to the result',
  ]);
  const converted = parse(toCurrentYaml(load(older('RemoveDuplicates')).document));
  converted.profiles[0].pluginConfig[0].args = { minPodAge: '1h' };
  expect(load(converted).policy.profiles[0].evictor.minPodAgeMs).toBe(3_600_000);
});

test("a profile may have its plugin's name, but the name alone runs nothing", () => {
  expect(load(current({ profiles: [{ ...profile('RemoveDuplicates'), name: 'RemoveDuplicates' }] })).warnings).toEqual(
    [],
  );
  expect(load(current({ profiles: [{ name: 'RemoveDuplicates' }] })).warnings.join()).toContain(
    "RemoveDuplicates is only this profile's name; to run it, add it to the profile's plugins.balance.enabled",
  );
});

describe('a key that is moved to any other level is sent home', () => {
  const at = (document, path) => path.reduce((value, step) => value[step], document);
  const ENTRY = ['profiles', 0, 'pluginConfig', 1];
  const STRATEGY = ['strategies', 'PodLifeTime'];
  const namespaces = { exclude: ['billing'] };
  const top = { maxNoOfPodsToEvictTotal: 5, execution: { waves: true } };

  /** `levels` gives each place by the words with which advice may name it. */
  const VERSIONS = {
    v1alpha2: {
      keys: ['maxNoOfPodsToEvictTotal', 'waves', 'plugins', 'deschedule', 'nodeFit', 'states', 'namespaces', 'exclude'],
      valid: current({
        ...top,
        profiles: [
          {
            pluginConfig: [
              { name: 'DefaultEvictor', args: { nodeFit: true } },
              { name: 'PodLifeTime', args: { ...AGE, states: ['Pending'], namespaces } },
            ],
            plugins: { deschedule: { enabled: ['PodLifeTime'] } },
          },
        ],
      }),
      levels: [
        [[], /^at the top level$/],
        [['execution'], /^under execution$/],
        [['profiles', 0], /^in an entry of profiles$/],
        [['profiles', 0, 'plugins'], /^under profiles.plugins$/],
        [['profiles', 0, 'pluginConfig', 0, 'args'], /^under args of DefaultEvictor$/],
        [ENTRY, /^in an entry of profiles.pluginConfig$/],
        [[...ENTRY, 'args'], /^under args( of a strategy such as PodLifeTime)?$/],
        [[...ENTRY, 'args', 'namespaces'], /^under args.namespaces( of a strategy such as PodLifeTime)?$/],
      ],
    },
    v1alpha1: {
      keys: ['maxNoOfPodsToEvictTotal', 'waves', 'ignorePvcPods', 'weight', 'nodeFit', 'podStatusPhases', 'exclude'],
      valid: {
        apiVersion: 'descheduler/v1alpha1',
        ...top,
        ignorePvcPods: true,
        strategies: {
          PodLifeTime: {
            enabled: true,
            weight: 1,
            params: { nodeFit: true, namespaces, podLifeTime: { ...AGE, podStatusPhases: ['Pending'] } },
          },
        },
      },
      levels: [
        [[], /^at the top level$/],
        [['execution'], /^under execution$/],
        [['strategies'], /^under strategies$/],
        [STRATEGY, /^under (PodLifeTime|a strategy's name)$/],
        [[...STRATEGY, 'params'], /^under (a strategy's )?params$/],
        [[...STRATEGY, 'params', 'podLifeTime'], /^under params.podLifeTime( of PodLifeTime)?$/],
        [[...STRATEGY, 'params', 'namespaces'], /^under params.namespaces( of PodLifeTime)?$/],
      ],
    },
  };

  describe.each(Object.entries(VERSIONS))('%s', (_, { keys, valid, levels }) => {
    test.each(keys)('%s', (key) => {
      const [home, words] = levels.find(([path]) => key in at(valid, path));
      const isOutside = (path) => path.join() !== home.join() && !`${path},`.startsWith(`${[...home, key]},`);
      for (const [wrong] of levels.filter(([path]) => isOutside(path))) {
        const moved = JSON.parse(JSON.stringify(valid));
        at(moved, wrong)[key] = at(moved, home)[key];
        delete at(moved, home)[key];
        const advice = errorsOf(moved).map((error) => error.replace(`${key} is not a key here; it belongs `, ''));
        expect(advice, `under ${wrong.join('.')}`).toEqual([expect.stringMatching(words)]);
      }
    });
  });
});
