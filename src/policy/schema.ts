// The JSON Schema of a policy, assembled from the strategies' own. The build publishes it in schemas/.
import { flag, wholeNumber } from '../schema/args.ts';
import { STRATEGIES } from '../strategies/index.ts';
import type { Infer, Schema } from '../schema/infer.ts';
import { closed, EVICTOR, evictorSchema } from './evictor.ts';
import { duration, selectorString } from './values.ts';

export const V1ALPHA2 = 'descheduler/v1alpha2';
export const KIND = 'DeschedulerPolicy';

export const PLUGIN_SCHEMAS: ReadonlyMap<string, Schema> = new Map([
  [EVICTOR, evictorSchema as Schema],
  ...[...STRATEGIES.values()].map(({ name, schema }) => [name, schema] as const),
]);
const PLUGINS = [...PLUGIN_SCHEMAS.keys()];

const list = (values: readonly string[]) =>
  ({ type: 'array', items: { type: 'string', enum: values }, default: [] }) as const;
const point = (allowed: readonly string[], description: string) =>
  ({ description, ...closed({ enabled: list(allowed), disabled: list([...PLUGINS, '*']) }) }) as const;
const strategiesAt = (phase: string) => PLUGINS.filter((name) => STRATEGIES.get(name)?.phase === phase);
const evictorPoint = point([EVICTOR], 'DefaultEvictor is always on, listed or not.');
const unusedPoint = point(PLUGINS, 'Accepted, with no effect.');
const text = { type: 'string', minLength: 1 } as const;

const pluginConfig = {
  ...closed({ name: { type: 'string', enum: PLUGINS }, args: { type: 'object' } }),
  required: ['name'],
  allOf: [...PLUGIN_SCHEMAS].map(([name, args]) => ({
    if: { type: 'object', properties: { name: { const: name } }, required: ['name'] },
    then: { type: 'object', properties: { args } },
  })),
} as const;

const profile = closed({
  name: { type: 'string', description: 'Labels the report, Events and metrics.' },
  nodeSelector: { ...selectorString, default: '', description: "Narrows the policy's nodeSelector for this profile." },
  pluginConfig: {
    type: 'array',
    items: pluginConfig,
    default: [],
    description: 'The args of each plugin. A plugin with no entry has its defaults.',
  },
  plugins: closed({
    deschedule: point(strategiesAt('deschedule'), 'These run first, in this order. disabled wins over enabled.'),
    balance: point(strategiesAt('balance'), "These run after every profile's deschedule strategies."),
    filter: evictorPoint,
    preevictionfilter: evictorPoint,
    preEvictionFilter: evictorPoint,
    evict: evictorPoint,
    presort: unusedPoint,
    sort: unusedPoint,
  }),
});

const provider = {
  required: ['source'],
  ...closed({
    source: { type: 'string', enum: ['KubernetesMetrics', 'Prometheus'], description: 'Each may be listed once.' },
    prometheus: {
      required: ['url'],
      ...closed({
        url: { ...text, description: 'The base URL of the Prometheus server.' },
        authToken: {
          description:
            "A Secret with the key prometheusAuthToken. Without it, a pod sends its service account's token.",
          required: ['secretReference'],
          ...closed({
            secretReference: { ...closed({ namespace: text, name: text }), required: ['namespace', 'name'] },
          }),
        },
      }),
    },
  }),
} as const;

const policy = {
  title: KIND,
  required: ['apiVersion'],
  ...closed({
    apiVersion: { type: 'string', enum: [V1ALPHA2] },
    kind: { type: 'string', enum: [KIND] },
    nodeSelector: {
      ...selectorString,
      default: '',
      description: 'The nodes whose pods may go, as kubectl writes a selector.',
    },
    maxNoOfPodsToEvictPerNode: wholeNumber('The most evictions from one node in a run.'),
    maxNoOfPodsToEvictPerNamespace: wholeNumber('The most evictions from one namespace in a run.'),
    maxNoOfPodsToEvictTotal: wholeNumber('The most evictions in a run.'),
    maxUnavailablePerWorkload: {
      type: ['integer', 'string'],
      minimum: 0,
      pattern: '^(100|[1-9]?[0-9])%$',
      title: 'a whole number or a percentage such as 25%',
      default: '25%',
      description:
        'How many pods a workload with no PodDisruptionBudget may have down. A percentage rounds down, to at least 1. 100% lifts the rule.',
    },
    allowOutage: {
      type: 'string',
      enum: ['Never', 'Removals', 'Always'],
      description:
        "What may take a workload's last serving pod. Default: Removals, or Always if maxUnavailablePerWorkload is 100%.",
    },
    execution: closed({
      waves: flag('Wait for replacements, plan again, and go on until nothing is left.'),
      surge: flag('Start the replacement first, where an eviction would be an outage. Needs patch on pods.'),
      steer: flag(
        'Taint the nodes being emptied or relieved, so that the scheduler avoids them. Needs patch on nodes.',
      ),
      readyTimeout: { ...duration, description: 'How long one replacement may take to get Ready. Default: 5m.' },
    }),
    gracePeriodSeconds: { type: 'integer', description: "Replaces each evicted pod's own grace period." },
    evictionFailureEventNotification: flag(
      'Write a Warning Event for each eviction that a limit, a budget or an error stops.',
    ),
    metricsProviders: {
      type: 'array',
      items: provider,
      default: [],
      description: 'Sources of real usage for LowNodeUtilization.',
    },
    metricsCollector: closed({ enabled: flag('The older way to list the provider KubernetesMetrics.') }),
    tracing: { type: 'object', description: 'Accepted, with no effect.' },
    profiles: { type: 'array', items: profile, default: [], description: 'Each has its own evictor and strategies.' },
  }),
} as const;

export type PolicyDocument = Infer<typeof policy>;
export type ProfileDocument = Infer<typeof profile>;

/** A key with no value is the same as no key, and editors should know that. */
function allowingNull(schema: Schema): Schema {
  const optional = (name: string, value: Schema): Schema => {
    if (!value.type || schema.required?.includes(name)) return allowingNull(value);
    return {
      ...allowingNull(value),
      type: [value.type, 'null'].flat(),
      ...(value.enum && { enum: [...value.enum, null] }),
    };
  };
  const { properties, items, allOf, then } = schema;
  return {
    ...schema,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, optional(name, value)])),
    }),
    ...(items && { items: allowingNull(items) }),
    ...(Array.isArray(allOf) && { allOf: allOf.map(allowingNull) }),
    ...(then !== undefined && { then: allowingNull(then as Schema) }),
  };
}

export const policySchema: Schema = { $schema: 'http://json-schema.org/draft-07/schema#', ...allowingNull(policy) };
