import { describe, expect, test } from 'vitest';
import { toCurrentYaml } from '../../src/policy/convert.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { loadSchedulerConfig } from '../../src/policy/scheduler-config.ts';
import { liftedPolicy, RESTARTS, SPREAD, STUCK, TAINTS } from '../support/objects.js';

// Each load makes its own matchers of names.
expect.addEqualityTesters([
  (a, b) => (typeof a === 'function' && typeof b === 'function' ? `${a}` === `${b}` : undefined),
]);

const HEAD = 'apiVersion: descheduler/v1alpha2\nkind: DeschedulerPolicy\n';
const BODY = `maxNoOfPodsToEvictTotal: 20
profiles:
  - name: tidy
    pluginConfig:
      - name: PodLifeTime
        args:
          maxPodLifeTimeSeconds: 7200
          namespaces:
            exclude: [billing]
    plugins:
      deschedule:
        enabled: [PodLifeTime]
`;
const BARE = HEAD + BODY;
const indent = (text, spaces) => text.replace(/^(?=.)/gm, ' '.repeat(spaces));
const inConfigMap = (text) => `apiVersion: v1\nkind: ConfigMap\ndata:\n  policy.yaml: |\n${indent(text, 4)}`;
const inArgo = (text) =>
  `kind: Application\nspec:\n  source:\n    helm:\n      values: |\n        deschedulerPolicy:\n${indent(text, 10)}`;

const load = (given) => loadPolicy(typeof given === 'string' ? given : JSON.stringify(given, null, 1), 'p.yaml');
function errorsOf(given) {
  try {
    load(given);
  } catch (error) {
    if (!error.lines) throw error;
    return error.lines;
  }
  return [];
}

describe('the same policy', () => {
  test.each(
    Object.entries({
      'as JSON': JSON.stringify(load(BARE).document),
      'with Windows line ends': BARE.replaceAll('\n', '\r\n'),
      'without kind, and with APIVersion': `APIVersion: descheduler/v1alpha2\n${BODY}`,
      'in a ConfigMap among documents': `kind: ServiceAccount\n---\n${inConfigMap(BARE)}---\n`,
      'in an applied ConfigMap': JSON.stringify({
        kind: 'ConfigMap',
        metadata: { annotations: { last: JSON.stringify({ data: { p: BARE } }) } },
        data: { p: BARE },
      }),
      'in Helm values': `descheduler:\n  schedule: '* * * * *'\n  deschedulerPolicy:\n${indent(BODY, 4)}`,
      'in a Flux release': `kind: HelmRelease\nspec:\n  values:\n    deschedulerPolicyAPIVersion: descheduler/v1alpha2\n    deschedulerPolicy:\n${indent(BODY, 6)}`,
      'in an Argo CD application': inArgo(BODY),
      'with anchors and a merge key': BARE.replace(
        'maxPodLifeTimeSeconds: 7200',
        '<<: &age { maxPodLifeTimeSeconds: 7_200 }',
      ),
      'with YAML 1.1 booleans and empty keys': `${BARE}evictionFailureEventNotification: no\nnodeSelector:\ntracing: { serviceName: x }\n`,
    }),
  )('%s', (_, text) => expect(load(text)).toMatchObject({ policy: load(BARE).policy, warnings: [] }));
});

test('absent, null and empty args all mean the defaults', () => {
  const bare = liftedPolicy({ RemoveFailedPods: {} });
  const unconfigured = { ...bare, profiles: [{ ...bare.profiles[0], pluginConfig: undefined }] };
  for (const document of [
    bare,
    unconfigured,
    liftedPolicy({ RemoveFailedPods: null }),
    liftedPolicy({ RemoveFailedPods: undefined }),
  ])
    expect(load(document).policy.profiles[0].strategies[0].args).toMatchObject({ minPodLifetimeSeconds: 3600 });
});

test('disabled wins over enabled', () =>
  expect(load(`${BARE}        disabled: [PodLifeTime]\n`).policy.profiles[0].strategies).toEqual([]));

test('a label with no value narrows the selector, and is not dropped', () =>
  expect(
    load(liftedPolicy({ DefaultEvictor: { labelSelector: { matchLabels: { tier: null } } } })).policy.profiles[0]
      .evictor.labelSelector,
  ).toEqual([{ key: 'tier', operator: 'In', values: [''] }]));

describe('an error gives its place and its fix', () => {
  const misspelt = BODY.replace('maxNoOfPodsToEvictTotal', 'maxNoOfPodsToEvictPernode');
  const LIKELY = 'unknown key maxNoOfPodsToEvictPernode; did you mean maxNoOfPodsToEvictPerNode?';
  test.each([
    [HEAD + misspelt, `3:1: ${LIKELY}`],
    [inConfigMap(HEAD + misspelt), `7:5: ${LIKELY}`],
    [inConfigMap(HEAD + misspelt).replaceAll('\n', '\r\n'), `7:5: ${LIKELY}`],
    [inArgo(misspelt), `7:11: ${LIKELY}`],
    [BARE.replace('  namespaces:\n  ', 'namespaces:\n'), '10:9: namespaces is not a key here; it belongs under args'],
    [
      `${BARE}    maxNoOfPodsToEvictPerNode: 1`,
      '15:5: maxNoOfPodsToEvictPerNode is not a key here; it belongs at the top level',
    ],
    [`${BARE}ignorePvcPods: true`, '15:1: ignorePvcPods is not a key here; it belongs under args of DefaultEvictor'],
    [
      BARE.replace('[billing]', '[billing]\n            include: [web]'),
      '10:11: namespaces has both include and exclude; keep one',
    ],
    [BARE.replace('[billing]', '[kube-.*]'), /^p.yaml:11:23: "kube-\.\*" is not .*namespace/],
    [BARE.replace('name: tidy', 'nodeSelector: pool in a'), /^p.yaml:5:5: nodeSelector "pool in a" is not a selector/],
    [`${BARE}execution:\n  readyTimeout: 1d`, /^p.yaml:16:3: readyTimeout "1d" is not a duration/],
    [`${BARE}allowOutage: no`, '15:1: allowOutage must be one of Never, Removals, Always, not false'],
    [BARE.replace('[billing]', '[*-dev]'), /^p.yaml:11:\d+: .*if it is a pattern, put it in quotes$/],
    [BARE.replace('[billing]', '[*]'), /^p.yaml:11:\d+: .*if it is a pattern, put it in quotes$/],
    [BARE.replace('[billing]', 'billing'), '11:13: exclude must be a list, not "billing"; write it as [a, b]'],
    [
      BARE.replace('[PodLifeTime]', '[PodLifeTime, RemoveDuplicates]'),
      '14:32: RemoveDuplicates cannot be enabled under deschedule; it belongs under balance',
    ],
    [
      BARE.replace('[PodLifeTime]', '[PodLifetime]'),
      '14:19: "PodLifetime" is not valid as an entry of enabled; did you mean PodLifeTime?',
    ],
    [
      BARE.replace('[PodLifeTime]', `[PodLifeTime, ${RESTARTS}]`),
      `14:32: ${RESTARTS} needs podRestartThreshold under args in pluginConfig; give a whole number`,
    ],
    [
      BARE.replace('7200', '"7200"'),
      '9:11: maxPodLifeTimeSeconds must be a whole number, not "7200"; remove the quotes',
    ],
    [BARE.replace('20', '-1'), '3:1: maxNoOfPodsToEvictTotal must be at least 0, not -1'],
    [`${BARE}maxNoOfPodsToEvictTotal: 5`, '15:1: maxNoOfPodsToEvictTotal is given twice; keep one'],
    [`${BARE}strategies: {}`, '15:1: both strategies (v1alpha1) and profiles (v1alpha2) are set; remove one of them'],
    [
      BARE.replace(' [billing]', '\n              - {{ .Values.namespace }}'),
      '12:17: this is an unrendered template; render it first, with helm template for example',
    ],
    [BARE.replace('  - name: tidy', '\t- name: tidy'), /^p.yaml:5:\d+: this line is indented with a tab/],
    [`\`\`\`yaml\n${BARE}\`\`\``, '1:1: this is a Markdown code fence; remove it'],
    [
      `// mine\n${JSON.stringify(load(BARE).document, null, 2)}`,
      '1:1: comments start with #, not //, and JSON has none',
    ],
    [BARE.replace('kind: ', 'kind:\u00a0'), '2:6: this is a no-break space; use a plain one'],
    [BODY, '1:1: apiVersion is missing; add apiVersion: descheduler/v1alpha2'],
    ['', /no policy found/],
    [`${BARE}---\n${BARE}`, '16:1: more than one policy found, at lines 1, 16; keep one in the file'],
  ])('%#', (text, message) =>
    expect(errorsOf(text)).toEqual([
      typeof message === 'string' ? `p.yaml:${message}` : expect.stringMatching(message),
    ]),
  );
});

const low = (more) => ({ LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 50 }, ...more } });
const evictor = (args) => ({ DefaultEvictor: args, RemoveDuplicates: {} });
const provider = (source, more) => ({ metricsProviders: [{ source, ...more }] });

test.each([
  [evictor({ minPodAge: '2d' }), 'is not a duration'],
  [evictor({ nodeFit: true, nodeSelector: 'a: b' }), 'is not a selector'],
  [evictor({ noEvictionPolicy: 'mandatory' }), 'did you mean Mandatory?'],
  [evictor({ priorityThreshold: { value: 2000000001 } }), 'at most 2000000000'],
  [evictor({ podProtections: { extraEnabled: ['PodsWithPVC', 'PodsWithPVC'] } }), 'lists "PodsWithPVC" twice'],
  [evictor({ podProtections: { defaultDisabled: ['PodsWithPVC'] } }), 'is not valid as an entry of defaultDisabled'],
  [evictor({ labelSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }), 'In needs at least one of values'],
  [evictor({ labelSelector: { matchLabels: { 'a b': 'c' } } }), '"a b" is not a label key'],
  [{ PodLifeTime: {} }, 'needs at least one of'],
  [{ PodLifeTime: { conditions: [{ status: true }] } }, 'put it in quotes'],
  [{ PodLifeTime: { conditions: [{}] } }, 'a condition needs'],
  [{ [TAINTS]: { includedTaints: ['a'], excludedTaints: ['b'] } }, 'both includedTaints and excludedTaints'],
  [{ [STUCK]: { safeToForceDelete: {} } }, 'must name a label'],
  [low({ thresholds: { cpu: 60 } }), 'must not exceed'],
  [low({ thresholds: { cpu: 20, pods: 5 } }), 'add it to targetThresholds too'],
  [low({ thresholds: { cpu: '20%' } }), 'remove the percent sign'],
  [low({ namespaces: { exclude: ['a'] } }), 'use evictableNamespaces'],
  [low({ evictableNamespaces: { include: ['a'] } }), 'takes only exclude'],
  [low({ metricsUtilization: { source: 'KubernetesMetrics' } }), 'is not in metricsProviders'],
  [low(), 'needs a prometheus.url', provider('Prometheus')],
  [low(), 'is given twice', { ...provider('KubernetesMetrics'), metricsCollector: { enabled: true } }],
  [low(), 'a whole number or a percentage', { maxUnavailablePerWorkload: '120%' }],
])('%j is refused with "%s"', (plugins, message, top) =>
  expect(errorsOf(liftedPolicy(plugins, top))).toEqual([expect.stringContaining(message)]),
);

test('all errors come at once', () => {
  const podProtections = {
    extraEnabled: ['PodsWithPVC'],
    config: { PodsWithPVC: { protectedStorageClasses: [{ name: '' }] } },
  };
  const errors = errorsOf(
    liftedPolicy(
      [
        evictor({ evictLocalStoragePods: true, priorityThreshold: { name: 'a', value: 1 }, podProtections }),
        { PodLifeTime: { states: 3 } },
      ],
      { typo: 1 },
    ),
  );
  expect(errors.join('\n')).toMatch(
    /unknown key typo.*\n.*cannot be used with podProtections.*\n.*both name and value.*\n.*a storage class name\n.*states must be a list/,
  );
});

test.each([
  [BARE.replace('[PodLifeTime]', '[RemoveFailedPods]'), '7:9: PodLifeTime is configured but never enabled'],
  [liftedPolicy(low(), provider('KubernetesMetrics')), 'nothing uses the provider KubernetesMetrics'],
  [liftedPolicy({ ...low(), HighNodeUtilization: { thresholds: { cpu: 10 } } }), 'a scheduler serves only one'],
  [liftedPolicy({ [TAINTS]: { includedTaints: [] } }), 'includes no taint'],
  [
    liftedPolicy(low({ thresholds: { mem: 1 }, targetThresholds: { mem: 2 } })),
    'no node will have a resource named mem',
  ],
  [liftedPolicy(evictor({ nodeSelector: 'a=b' })), 'only narrows nodeFit'],
  [HEAD, 'no strategy is enabled'],
])('warning %#', (given, message) => expect(load(given).warnings).toEqual([expect.stringContaining(message)]));

describe('v1alpha1', () => {
  const older = (strategies, top) => ({ apiVersion: 'descheduler/v1alpha1', ...top, strategies });
  const on = (params) => ({ enabled: true, params });
  const labelSelector = { matchLabels: { a: 'b' } };
  const everything = older(
    {
      PodLifeTime: on({
        nodeFit: true,
        thresholdPriority: 5,
        podLifeTime: { maxPodLifeTimeSeconds: 60, podStatusPhases: ['Pending'], states: ['Error'] },
      }),
      [TAINTS]: on({ includedTaints: ['x'], labelSelector }),
      RemoveDuplicates: on({ labelSelector, removeDuplicates: { excludeOwnerKinds: ['Job'] } }),
      LowNodeUtilization: on({
        labelSelector,
        namespaces: { exclude: ['infra'] },
        nodeResourceUtilizationThresholds: low().LowNodeUtilization,
      }),
      [SPREAD]: on({ includeSoftConstraints: true }),
      RemoveFailedPods: { enabled: false, params: { nonsense: 1 } },
    },
    { ignorePvcPods: true, maxNoOfPodsToEvictPerNode: 3, nodeSelector: 'a=b' },
  );

  test('loses no restriction', () => {
    const { limits, nodeSelector, profiles } = load(everything).policy;
    const selected = { labelSelector: [{ key: 'a' }] };
    expect([
      limits.perNode,
      nodeSelector.length,
      profiles.every(({ evictor }) => evictor.protections.has('PodsWithPVC')),
    ]).toEqual([3, 1, true]);
    expect(profiles).toMatchObject([
      {
        evictor: { nodeFit: true, priorityThreshold: { value: 5 } },
        strategies: [{ args: { maxPodLifeTimeSeconds: 60, states: ['Pending', 'Error'] } }],
      },
      { strategies: [{ args: { includedTaints: ['x'], labelSelector } }] },
      { evictor: selected, strategies: [{ args: { excludeOwnerKinds: ['Job'] } }] },
      {
        evictor: selected,
        strategies: [{ args: { evictableNamespaces: { exclude: ['infra'] }, thresholds: { cpu: 20 } } }],
      },
      { strategies: [{ args: { constraints: ['DoNotSchedule', 'ScheduleAnyway'] } }] },
    ]);
  });

  test('converts to a current policy that means the same', () => {
    const converted = toCurrentYaml(load(everything).document);
    expect(converted).not.toMatch(/v1alpha1|ignorePvcPods/);
    expect(load(converted).policy).toEqual(load(everything).policy);
  });

  test('is recognized in Helm values', () =>
    expect(load({ deschedulerPolicy: { strategies: { RemoveDuplicates: on() } } }).policy.profiles).toHaveLength(1));
  test('warns of a limit of 0', () =>
    expect(load(older({ RemoveDuplicates: on() }, { maxNoOfPodsToEvictPerNode: 0 })).warnings.join()).toContain(
      'meant no limit',
    ));

  test('has its errors at their own lines', () => {
    const text =
      'apiVersion: descheduler/v1alpha1\nstrategies:\n  PodLifeTime:\n    enabled: true\n    params:\n      namespace: {}\n      podLifeTime:\n        maxPodLifeTimeSeconds: soon\n';
    expect(errorsOf(text)).toEqual([
      'p.yaml:6:7: unknown key namespace; did you mean namespaces?',
      'p.yaml:8:9: maxPodLifeTimeSeconds must be a whole number, not "soon"',
    ]);
  });
});

test('a value of any other type, anywhere, gives a message and never a crash', () => {
  const rich = liftedPolicy(
    {
      ...evictor({
        labelSelector: { matchExpressions: [{ key: 'a', operator: 'Exists' }] },
        priorityThreshold: { value: 1 },
        podProtections: { extraEnabled: ['PodsWithPVC'] },
      }),
      ...low({ metricsUtilization: { source: 'KubernetesMetrics' } }),
      PodLifeTime: { conditions: [{ type: 'Ready' }] },
    },
    { ...provider('KubernetesMetrics'), nodeSelector: 'a' },
  );
  const older = {
    apiVersion: 'descheduler/v1alpha1',
    strategies: {
      PodLifeTime: {
        enabled: true,
        params: { namespaces: { include: ['a'] }, podLifeTime: { maxPodLifeTimeSeconds: 1 } },
      },
    },
  };
  function* variants(value) {
    yield* [null, 3, 'text', true, [], [null], {}, JSON.parse('{"__proto__": {}, "constructor": 1, "toString": 1}')];
    if (typeof value !== 'object') return;
    for (const key of Object.keys(value))
      for (const variant of variants(value[key]))
        yield Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: variant });
  }
  for (const variant of [...variants(rich), ...variants(older)])
    expect(() => errorsOf(JSON.stringify(variant)), JSON.stringify(variant)).not.toThrow();
});

describe('a scheduler configuration', () => {
  const config = (profile) => `kind: KubeSchedulerConfiguration\nleaderElection: {}\nprofiles:\n  - ${profile}\n`;
  test('is found in a ConfigMap, and score overrides multiPoint', () => {
    const plugins =
      'plugins: { multiPoint: { disabled: [{ name: NodePorts }], enabled: [{ name: NodeAffinity }] }, score: { enabled: [{ name: ImageLocality, weight: 7 }] } }';
    const [{ weights, filters }] = loadSchedulerConfig(inConfigMap(config(plugins)), 's.yaml').profiles;
    expect([weights, filters.includes('NodePorts')]).toMatchObject([
      { NodeAffinity: 1, ImageLocality: 7, TaintToleration: 3 },
      false,
    ]);
  });
  test('has its mistakes placed', () =>
    expect(() =>
      loadSchedulerConfig(
        config('pluginConfig: [{ name: NodeResourcesFit, args: { scoringStrategy: { type: MostAlocated } } }]'),
        's.yaml',
      ),
    ).toThrow(/s.yaml:4:73: .*did you mean MostAllocated/));
});
