import type { InferredOptionTypes, Options } from 'yargs';
import { InputError } from '../errors.ts';
import { parseDuration } from '../model/time.ts';
import { parseFeatureGates } from './go-flags.ts';

export const FORMATS = ['text', 'json', 'markdown', 'html'] as const;
export type Format = (typeof FORMATS)[number];

export interface Output {
  readonly format: Format;
  /** Standard output if absent. */
  readonly file?: string;
}

type Given = string | string[];
const all = (given: Given) => [given].flat().map(String);
const MAX_TIMER_MS = 2 ** 31 - 1;

/** An option with one value. If it is repeated, the last wins. */
const single = <T>(group: string, describe: string, read: (text: string) => T) =>
  ({ type: 'string', requiresArg: true, group, describe, coerce: (given: Given) => read(all(given).at(-1)!) }) as const;

function reject(flag: string, expected: string, text: string): never {
  throw new InputError(`--${flag} takes ${expected}, not "${text}"`);
}

const text = (group: string, describe: string) => single(group, describe, (value) => value);

/** A file that the plan rests on. To let the last of two win would hide a mistake. */
const inputFile = (flag: string, describe: string) => ({
  ...text('Plan:', describe),
  coerce(given: Given): string {
    if (Array.isArray(given)) throw new InputError(`--${flag} is given more than once (${given.join(', ')}); keep one`);
    return given;
  },
});

const duration = (flag: string, group: string, describe: string, fallback: string) => ({
  ...single(group, describe, (value) => {
    const ms = parseDuration(value) ?? 0;
    return ms > 0 ? Math.min(ms, MAX_TIMER_MS) : reject(flag, 'a duration such as 15s or 5m', value);
  }),
  default: fallback,
});

/** As in the Go descheduler, 0 means the default. */
const rate = (flag: string, describe: string, fallback: number) => ({
  ...single('Cluster:', describe, (value) =>
    Number(value) >= 0 ? Number(value) || fallback : reject(flag, 'a number', value),
  ),
  default: `${fallback}`,
});

function parseOutputs(given: Given): Output[] {
  const outputs = all(given).map((entry) => {
    const [, name, file] = /^([^=]*)(?:=(.+))?$/s.exec(entry) ?? [];
    const format =
      FORMATS.find((known) => known === name) ??
      reject('output', `one of ${FORMATS.join(', ')}, or FORMAT=FILE`, entry);
    return { format, file };
  });
  const toStdout = outputs.filter(({ file }) => !file);
  const [shown = { format: 'text' as const }] = toStdout;
  if (toStdout.some(({ format }) => format !== shown.format))
    throw new InputError('only one --output can go to standard output; write the others as FORMAT=FILE');
  return [shown, ...outputs.filter(({ file }) => file)];
}

function parseTime(value: string): number {
  const isRfc3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(value);
  return (isRfc3339 && Date.parse(value)) || reject('now', 'a time with its zone, such as 2027-01-01T12:00:00Z', value);
}

function parseInterval(value: string): void {
  if (parseDuration(value) !== 0)
    throw new InputError(
      '--descheduling-interval must be 0: deschedule runs once and exits. To repeat it, use the CronJob in kubernetes/',
    );
}

export const LOG_OPTIONS = {
  v: single('Output:', 'Log each eviction from 1, and each held pod from 4', (value) =>
    /^\d+$/.test(value) ? Number(value) : reject('v', 'a whole number', value),
  ),
  'logging-format': single('Output:', 'text or json, on stderr', (value) =>
    value === 'text' || value === 'json' ? value : reject('logging-format', 'text or json', value),
  ),
} satisfies Record<string, Options>;

export const CLUSTER_OPTIONS = {
  kubeconfig: text('Cluster:', "Default: KUBECONFIG, ~/.kube/config, then the pod's own account"),
  context: text('Cluster:', "The kubeconfig's context to use"),
  timeout: duration('timeout', 'Cluster:', 'The longest that the whole run may take', '10m'),
  'client-connection-qps': rate('client-connection-qps', 'Requests a second', 50),
  'client-connection-burst': rate('client-connection-burst', 'Requests at once', 100),
  'leader-elect-resource-name': {
    ...text('Cluster:', 'The Lease that lets one run at a time evict, and that records what runs saw'),
    default: 'descheduler',
  },
  'leader-elect-resource-namespace': { ...text('Cluster:', "The Lease's namespace"), default: 'kube-system' },
} satisfies Record<string, Options>;

const LEASE_OPTIONS = {
  'leader-elect-lease-duration': duration(
    'leader-elect-lease-duration',
    'Evicting:',
    "How long a killed run's Lease lasts",
    '30s',
  ),
} satisfies Record<string, Options>;

/** For every command that plans. */
export const SOURCE_OPTIONS = {
  snapshot: inputFile('snapshot', 'Plan from this file and never connect; - for stdin'),
  now: single('Plan:', "With --snapshot, the time to plan for. Default: the snapshot's own", parseTime),
  'scheduler-config': text('Plan:', "The cluster's KubeSchedulerConfiguration"),
  'feature-gates': {
    ...text('Plan:', 'EvictionsInBackground=true'),
    coerce: (given: Given) => parseFeatureGates(all(given)),
  },
  ...CLUSTER_OPTIONS,
} satisfies Record<string, Options>;

export const PLAN_OPTIONS = {
  policy: inputFile('policy', 'The policy, bare or in a ConfigMap or Helm values; - for stdin'),
  ...SOURCE_OPTIONS,
  'dry-run': { type: 'boolean', group: 'Plan:', describe: 'Report what a real run would do, and write nothing' },
  output: {
    ...text('Output:', `${FORMATS.join(', ')}; repeat as FORMAT=FILE to write files`),
    alias: 'o',
    default: 'text',
    coerce: parseOutputs,
  },
} satisfies Record<string, Options>;

export const SNAPSHOT_OPTIONS = {
  ...CLUSTER_OPTIONS,
  policy: inputFile('policy', "Also store this policy's Prometheus samples"),
} satisfies Record<string, Options>;

export const CLEANUP_OPTIONS = {
  ...CLUSTER_OPTIONS,
  ...LEASE_OPTIONS,
  'dry-run': { type: 'boolean', group: 'Plan:', describe: 'List what was left, and change nothing' },
} satisfies Record<string, Options>;

export const RUN_OPTIONS = {
  ...PLAN_OPTIONS,
  policy: { ...PLAN_OPTIONS.policy, demandOption: '(deschedule init writes a first one)' },
  baseline: inputFile('baseline', 'In a dry run, lead the report with what differs from this policy'),
  all: { type: 'boolean', group: 'Output:', describe: 'List every pod in the text report' },
  'fail-on-evictions': { type: 'boolean', group: 'Output:', describe: 'Exit 3 if the plan is not empty' },
  'metrics-file': text('Output:', 'Write Prometheus metrics to this file'),
  pushgateway: single('Output:', 'Push Prometheus metrics to this URL', (value) =>
    /^https?:\/\//.test(value) && URL.canParse(value)
      ? new URL(value)
      : reject('pushgateway', 'an http or https URL', '…'),
  ),
  'max-plan-age': duration('max-plan-age', 'Evicting:', 'Start no eviction this long after listing began', '5m'),
  ...LEASE_OPTIONS,
  'descheduling-interval': { ...single('Evicting:', '', parseInterval), hidden: true },
} satisfies Record<string, Options>;

/** yargs does not see that a default goes through `coerce` too. */
type Flags<O extends Record<string, Options>> = {
  readonly [K in keyof O]: O[K] extends { default: unknown; coerce(given: never): infer T }
    ? T
    : InferredOptionTypes<O>[K];
};
export type ClusterFlags = Flags<typeof CLUSTER_OPTIONS>;
export type CleanupFlags = Flags<typeof CLEANUP_OPTIONS>;
export type SourceFlags = Flags<typeof SOURCE_OPTIONS>;
export type PlanFlags = Flags<typeof PLAN_OPTIONS>;
export type RunFlags = Flags<typeof RUN_OPTIONS>;
