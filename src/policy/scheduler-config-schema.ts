// The parts of a KubeSchedulerConfiguration that decide placement.
import type { Infer, Schema } from '../schema/infer.ts';
import { closed } from './evictor.ts';

const text = { type: 'string' } as const;
const between = (minimum: number, maximum: number) => ({ type: 'integer', minimum, maximum }) as const;
const listOf = <const Item>(items: Item) => ({ type: 'array', items }) as const;
const weighted = { ...closed({ name: text, weight: between(0, 2 ** 31) }), required: ['name'] } as const;
const pluginSet = closed({ enabled: listOf(weighted), disabled: listOf(weighted) });
const typed = { apiVersion: text, kind: text } as const;
const anything = {} as const;
const requirements = listOf({
  ...closed({ key: text, operator: text, values: listOf(text) }),
  required: ['key', 'operator'],
});
const nodeTerm = closed({ matchExpressions: requirements, matchFields: requirements });

export const PLUGIN_ARGS = {
  NodeResourcesFit: closed({
    ...typed,
    ignoredResources: listOf(text),
    ignoredResourceGroups: listOf(text),
    scoringStrategy: closed({
      type: { type: 'string', enum: ['LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio'] },
      resources: listOf(weighted),
      requestedToCapacityRatio: closed({
        shape: listOf(
          closed({ utilization: { ...between(0, 100), default: 0 }, score: { ...between(0, 10), default: 0 } }),
        ),
      }),
    }),
  }),
  NodeResourcesBalancedAllocation: closed({ ...typed, resources: listOf(weighted) }),
  PodTopologySpread: closed({
    ...typed,
    defaultingType: { type: 'string', enum: ['System', 'List'] },
    defaultConstraints: listOf({
      required: ['maxSkew', 'topologyKey', 'whenUnsatisfiable'],
      ...closed({
        maxSkew: between(1, 2 ** 31),
        topologyKey: text,
        whenUnsatisfiable: { type: 'string', enum: ['DoNotSchedule', 'ScheduleAnyway'] },
        minDomains: between(1, 2 ** 31),
        nodeAffinityPolicy: text,
        nodeTaintsPolicy: text,
        matchLabelKeys: listOf(text),
      }),
    }),
  }),
  InterPodAffinity: closed({
    ...typed,
    hardPodAffinityWeight: between(0, 100),
    ignorePreferredTermsOfExistingPods: { type: 'boolean' },
  }),
  NodeAffinity: closed({
    ...typed,
    addedAffinity: closed({
      requiredDuringSchedulingIgnoredDuringExecution: closed({ nodeSelectorTerms: listOf(nodeTerm) }),
      preferredDuringSchedulingIgnoredDuringExecution: listOf(
        closed({ weight: between(0, 100), preference: nodeTerm }),
      ),
    }),
  }),
} as const;

const profile = closed({
  schedulerName: text,
  percentageOfNodesToScore: between(0, 100),
  plugins: { type: 'object', additionalProperties: pluginSet },
  pluginConfig: listOf({
    ...closed({ name: text, args: { type: 'object' } }),
    required: ['name'],
    allOf: Object.entries(PLUGIN_ARGS).map(([name, args]) => ({
      if: { type: 'object', properties: { name: { const: name } }, required: ['name'] },
      then: { type: 'object', properties: { args } },
    })),
  }),
});

// The top level is open: it has many settings, old and new, that have no bearing on placement.
const config = {
  type: 'object',
  properties: { percentageOfNodesToScore: between(0, 100), profiles: listOf(profile), extenders: listOf(anything) },
} as const;

export const schedulerConfigSchema: Schema = config;
export type SchedulerConfigDocument = Infer<typeof config>;
export type SchedulerProfileDocument = Infer<typeof profile>;
