// The schema of the chart's values, with the policy's inside it. It catches typos and wrong types.
// A value that is well formed but cannot be honoured is left to templates/refusals.yaml, which can say what to do.
import { GO_FLAGS } from '../src/cli/go-flags.ts';
import { LOG_OPTIONS, RUN_OPTIONS } from '../src/cli/options.ts';
import { policySchema, V1ALPHA2 } from '../src/policy/schema.ts';
import { V1ALPHA1, V1ALPHA1_KEYS } from '../src/policy/v1alpha1-keys.ts';
import { STRATEGIES } from '../src/strategies/index.ts';

/** In Helm, null takes a value back to being unset. */
const optional = (...types) => ({ type: [...types, 'null'] });
const each = (names, schema) => Object.fromEntries(names.map((name) => [name, schema]));
const closed = (properties) => ({ ...optional('object'), additionalProperties: false, properties });

const anything = {};
const text = optional('string');
const flag = optional('boolean');
const count = { ...optional('integer'), minimum: 0 };
const mapping = optional('object');
const mappings = { ...optional('array'), items: { type: 'object' } };
const scalar = optional('string', 'number', 'boolean');
const labels = { ...mapping, additionalProperties: scalar };
const duration = { ...text, pattern: '^([0-9]*\\.?[0-9]+(ms|s|m|h))+$' };

/** Values may hold more than the published schema says: a template, args that name their type, and null in a map. */
function loosen(key, schema) {
  if (key === 'pattern' && typeof schema === 'string') return `${schema}|[{][{]`;
  if (key === 'args' && schema.additionalProperties === false)
    return { ...schema, properties: { ...schema.properties, apiVersion: text, kind: text } };
  if (key === 'additionalProperties' && schema.type) return { ...schema, ...optional(...[schema.type].flat()) };
  return schema;
}

const { properties: currentKeys } = JSON.parse(JSON.stringify(policySchema), loosen);
const apiVersion = { enum: [V1ALPHA1, V1ALPHA2, '', null] };

const olderStrategy = closed({ enabled: flag, weight: anything, params: closed(each(V1ALPHA1_KEYS.params, anything)) });
const olderPolicy = closed({
  ...each([...V1ALPHA1_KEYS.topLevel, 'profiles'], anything),
  strategies: closed(each([...STRATEGIES.keys()], olderStrategy)),
});

/** The chart adds apiVersion and kind, so neither is required. */
const deschedulerPolicy = {
  if: { type: 'object', required: ['strategies'], properties: { strategies: { type: 'object', minProperties: 1 } } },
  then: olderPolicy,
  else: closed({ ...currentKeys, apiVersion, strategies: mapping }),
};

const flags = [...Object.keys({ ...RUN_OPTIONS, ...LOG_OPTIONS }), ...GO_FLAGS].sort();
const flagValue = { ...optional('string', 'number', 'boolean', 'array'), items: scalar };

const RUN_VALUES = {
  deschedulerPolicy,
  deschedulerPolicyAPIVersion: apiVersion,
  dryRun: flag,
  cmdOptions: closed({ ...each(flags, flagValue), 'dry-run': scalar, timeout: duration }),
  schedulerConfig: mapping,
  leaderElection: closed({
    enabled: flag,
    // The Go descheduler's chart also takes its own old misspelling.
    ...each(['resourceName', 'resourceNamespace', 'resourceNamescape', 'resourceLock'], text),
    ...each(['leaseDuration', 'renewDeadline', 'retryPeriod'], duration),
  }),
};

const JOB_VALUES = {
  kind: { enum: ['CronJob', 'Job', 'Deployment'] },
  schedule: { type: 'string', minLength: 1 },
  deschedulingInterval: duration,
  timeZone: text,
  suspend: flag,
  ...each(['startingDeadlineSeconds', 'activeDeadlineSeconds', 'ttlSecondsAfterFinished'], count),
  ...each(['successfulJobsHistoryLimit', 'failedJobsHistoryLimit', 'replicas'], count),
};

const OBJECT_VALUES = {
  ...each(['nameOverride', 'fullnameOverride', 'namespaceOverride'], text),
  ...each(['commonLabels', 'cronJobLabels', 'jobLabels', 'podLabels'], labels),
  ...each(['cronJobAnnotations', 'deploymentAnnotations', 'jobAnnotations', 'podAnnotations'], labels),
  rbac: closed({ create: flag }),
  admissionPolicy: closed({ create: flag }),
  serviceAccount: closed({ create: flag, name: text, annotations: labels, automountServiceAccountToken: flag }),
};

const POD_VALUES = {
  image: closed({
    repository: { type: 'string', minLength: 1 },
    tag: optional('string', 'number'),
    pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never', null] },
  }),
  resources: closed({ requests: mapping, limits: mapping, claims: mappings }),
  ...each(['automountServiceAccountToken', 'hostUsers'], flag),
  ...each(['dnsPolicy', 'priorityClassName', 'runtimeClassName', 'schedulerName'], text),
  ...each(['affinity', 'dnsConfig', 'nodeSelector', 'podSecurityContext', 'securityContext'], mapping),
  ...each(['imagePullSecrets', 'initContainers', 'tolerations', 'topologySpreadConstraints'], mappings),
  ...each(['env', 'envFrom', 'extraVolumes', 'extraVolumeMounts'], mappings),
  ...each(['extraServiceAccountVolumes', 'extraServiceAccountVolumeMounts'], mappings),
};

/** The Go descheduler's chart has these for a server that stays running. They pass when off or at their default. */
const SERVER_VALUES = {
  command: { ...optional('array'), items: text },
  cronJobApiVersion: text,
  ports: mappings,
  revisionHistoryLimit: count,
  ...each(['livenessProbe', 'service', 'serviceMonitor', 'podDisruptionBudget', 'podSecurityPolicy'], mapping),
};

/** A parent chart passes these down. */
const PARENT_VALUES = { global: mapping, enabled: flag };

export const valuesSchema = {
  $schema: policySchema.$schema,
  ...closed({ ...RUN_VALUES, ...JOB_VALUES, ...OBJECT_VALUES, ...POD_VALUES, ...SERVER_VALUES, ...PARENT_VALUES }),
  required: ['kind', 'image'],
};
