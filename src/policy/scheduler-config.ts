import { isMapping } from '../mapping.ts';
import { DEFAULT_PROFILE, DEFAULT_WEIGHTS, FILTER_PLUGINS, type SchedulerProfile } from '../scheduler/config.ts';
import { problemIf, warningIf } from '../schema/args.ts';
import type { Infer } from '../schema/infer.ts';
import { parseDocuments } from './documents.ts';
import { findOne, type Sought } from './find.ts';
import { raiseErrors } from './findings.ts';
import { withoutNulls } from './normalize.ts';
import { likelyMeant, under, type Problem } from './problems.ts';
import {
  schedulerConfigSchema,
  type PLUGIN_ARGS,
  type SchedulerConfigDocument,
  type SchedulerProfileDocument,
} from './scheduler-config-schema.ts';
import { schemaProblems } from './schema-errors.ts';
import { validateSchedulerConfig } from './validators.ts';

const CONFIG: Sought = {
  what: 'scheduler configuration',
  marker: /kind"?\s*:\s*["']?KubeSchedulerConfiguration/,
  hint: 'expected kind: KubeSchedulerConfiguration, bare or in a ConfigMap',
  recognizes: (value) => isMapping(value) && value.kind === 'KubeSchedulerConfiguration',
};

const KNOWN_PLUGINS = [
  ...FILTER_PLUGINS,
  ...Object.keys(DEFAULT_WEIGHTS),
  ...['NodeName', 'SchedulingGates', 'PrioritySort', 'DefaultPreemption', 'DefaultBinder', 'DynamicResources'],
];

const argsOf = <Name extends keyof typeof PLUGIN_ARGS>(profile: SchedulerProfileDocument, plugin: Name) =>
  (profile.pluginConfig?.find(({ name }) => name === plugin)?.args ?? {}) as Infer<(typeof PLUGIN_ARGS)[Name]>;

/** A plugin's weight at one extension point, or 0 if it is off. The point itself overrides multiPoint. */
function weightAt({ plugins = {} }: SchedulerProfileDocument, point: string, plugin: string, standard: number): number {
  for (const { enabled, disabled } of [plugins[point] ?? {}, plugins.multiPoint ?? {}]) {
    const listed = enabled?.find(({ name }) => name === plugin);
    // Listing a default plugin without a weight gives it 1, not its default.
    if (listed) return listed.weight || 1;
    if (disabled?.some(({ name }) => name === plugin || name === '*')) return 0;
  }
  return standard;
}

function toProfile(profile: SchedulerProfileDocument, percentage = 0): SchedulerProfile {
  const {
    scoringStrategy: scoring,
    ignoredResources = [],
    ignoredResourceGroups = [],
  } = argsOf(profile, 'NodeResourcesFit');
  const balanced = argsOf(profile, 'NodeResourcesBalancedAllocation').resources;
  const spread = argsOf(profile, 'PodTopologySpread');
  const affinity = argsOf(profile, 'InterPodAffinity');
  const weights = Object.entries(DEFAULT_WEIGHTS).map(([name, weight]) => [
    name,
    weightAt(profile, 'score', name, weight),
  ]);
  return {
    schedulerName: profile.schedulerName || DEFAULT_PROFILE.schedulerName,
    percentageOfNodesToScore: profile.percentageOfNodesToScore ?? percentage,
    filters: FILTER_PLUGINS.filter((name) => weightAt(profile, 'filter', name, 1) > 0),
    weights: Object.fromEntries(weights),
    scoring: {
      type: scoring?.type ?? DEFAULT_PROFILE.scoring.type,
      resources: scoring?.resources?.length
        ? scoring.resources.map(({ name, weight }) => ({ name, weight: weight || 1 }))
        : DEFAULT_PROFILE.scoring.resources,
      shape: scoring?.requestedToCapacityRatio?.shape ?? [],
    },
    ignoredResources,
    ignoredResourceGroups,
    balancedResources: balanced?.length ? balanced.map(({ name }) => name) : DEFAULT_PROFILE.balancedResources,
    defaultConstraints: spread.defaultingType === 'List' ? (spread.defaultConstraints ?? []) : 'System',
    hardPodAffinityWeight: affinity.hardPodAffinityWeight ?? DEFAULT_PROFILE.hardPodAffinityWeight,
    ignorePreferredTermsOfExistingPods: affinity.ignorePreferredTermsOfExistingPods ?? false,
    addedAffinity: argsOf(profile, 'NodeAffinity').addedAffinity,
  };
}

function checkProfile(profile: SchedulerProfileDocument): Problem[] {
  const { type, shape } = toProfile(profile).scoring;
  const ascends =
    shape.length > 0 && shape.every((point, i) => i === 0 || point.utilization > shape[i - 1]!.utilization);
  const named = [
    ...(profile.pluginConfig ?? []).map(({ name }, i) => ({ name, path: ['pluginConfig', i] })),
    ...Object.entries(profile.plugins ?? {}).flatMap(([point, { enabled = [] }]) =>
      enabled.map(({ name }, i) => ({ name, path: ['plugins', point, 'enabled', i] })),
    ),
  ];
  return [
    ...problemIf(
      type === 'RequestedToCapacityRatio' && !ascends,
      ['pluginConfig'],
      `${type} needs a shape whose utilization ascends`,
    ),
    ...named.flatMap(({ name, path }) => {
      if (KNOWN_PLUGINS.includes(name)) return [];
      const meant = likelyMeant(name, KNOWN_PLUGINS);
      return [
        {
          path,
          warning: !meant,
          message: `the plugin ${name} is not modelled${meant ? `; did you mean ${meant}?` : ', so landings may differ'}`,
        },
      ];
    }),
  ];
}

export function loadSchedulerConfig(text: string, file: string): { profiles: SchedulerProfile[]; warnings: string[] } {
  const found = findOne(parseDocuments(text, file), file, CONFIG);
  const config = withoutNulls(found.value) as SchedulerConfigDocument;
  raiseErrors(schemaProblems(validateSchedulerConfig, schedulerConfigSchema, config), found.placeOf);
  const profiles = config.profiles?.length ? config.profiles : [{}];
  const problems = [
    ...profiles.flatMap((profile, i) => under(['profiles', i], checkProfile(profile))),
    ...warningIf(config.extenders?.length, ['extenders'], 'extenders are not modelled, so landings may differ'),
  ];
  return {
    warnings: raiseErrors(problems, found.placeOf),
    profiles: profiles.map((profile) => toProfile(profile, config.percentageOfNodesToScore)),
  };
}
