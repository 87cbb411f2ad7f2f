import type { Mapping } from '../mapping.ts';
import { listedIn } from '../model/name-pattern.ts';
import { fromLabelSelector } from '../model/selector.ts';
import { parseDuration } from '../model/time.ts';
import type { Evictor } from '../plan/policy.ts';
import { SWITCHES, SYSTEM_CRITICAL_PRIORITY } from '../plan/protections.ts';
import {
  checkSelector,
  choices,
  flag,
  labelSelector,
  names,
  problemIf,
  warningIf,
  wholeNumber,
} from '../schema/args.ts';
import type { Infer } from '../schema/infer.ts';
import { quote, type Problem } from './problems.ts';
import { parseSelector } from './selector-string.ts';
import { duration, selectorString } from './values.ts';

export const EVICTOR = 'DefaultEvictor';

const ON_BY_DEFAULT = SWITCHES.filter(({ isOnByDefault }) => isOnByDefault).map(({ name }) => name);
const OFF_BY_DEFAULT = SWITCHES.filter(({ isOnByDefault }) => !isOnByDefault).map(({ name }) => name);

/** Each of these args, when true, switches its protection from the default. */
export const OLDER_SWITCHES: Readonly<Record<string, string>> = Object.fromEntries(
  SWITCHES.flatMap(({ name, olderArg }) => (olderArg ? [[olderArg, name]] : [])),
);

export const listFor = (name: string) => (ON_BY_DEFAULT.includes(name) ? 'defaultDisabled' : 'extraEnabled');

const olderFlags: object = Object.fromEntries(
  Object.entries(OLDER_SWITCHES).map(([key, name]) => [
    key,
    flag(`The older way to list ${name} in ${listFor(name)}.`),
  ]),
);

export const closed = <const Properties>(properties: Properties) =>
  ({ type: 'object', additionalProperties: false, properties }) as const;

export const evictorSchema = {
  description: 'Says which pods may be evicted at all. Each profile has its own.',
  ...closed({
    labelSelector,
    namespaceLabelSelector: { ...labelSelector, description: 'Only pods in namespaces with matching labels may go.' },
    priorityThreshold: {
      description: 'Pods at or above this priority stay.',
      ...closed({
        value: { type: 'integer', minimum: -(2 ** 31), maximum: SYSTEM_CRITICAL_PRIORITY, description: 'A priority.' },
        name: { type: 'string', description: 'A PriorityClass.' },
      }),
    },
    nodeFit: {
      type: 'boolean',
      description:
        'For removals. Unset: a pod that is not broken needs some node to fit. true: any pod needs another node. false: no check.',
    },
    nodeSelector: { ...selectorString, default: '', description: 'The nodes that nodeFit: true tries.' },
    minReplicas: { ...wholeNumber('Pods stay once their workload has fewer live pods than this.'), default: 0 },
    minPodAge: {
      ...duration,
      description: 'Pods that started more recently stay. A duration such as 30m or 1h30m.',
    },
    noEvictionPolicy: {
      type: 'string',
      enum: ['', 'Preferred', 'Mandatory'],
      default: 'Preferred',
      description: 'Whether the prefer-no-eviction annotation puts a pod last, or keeps it.',
    },
    podProtections: closed({
      defaultDisabled: { ...choices(ON_BY_DEFAULT, 'Protections to turn off.'), uniqueItems: true },
      extraEnabled: { ...choices(OFF_BY_DEFAULT, 'Protections to turn on.'), uniqueItems: true },
      config: closed({
        PodsWithLocalStorage: closed({
          ignoredVolumes: names('Volumes that do not count as local storage, by name. * stands for any text.'),
        }),
        PodsWithPVC: closed({
          protectedStorageClasses: {
            type: 'array',
            default: [],
            description: 'Protect only claims of these classes, and those whose class is unknown.',
            items: {
              ...closed({ name: { type: 'string', minLength: 1, title: 'a storage class name' } }),
              required: ['name'],
            },
          },
        }),
      }),
    }),
    ...olderFlags,
  }),
} as const;
export type EvictorArgs = Infer<typeof evictorSchema>;

const switchesOn = (args: EvictorArgs) => Object.keys(OLDER_SWITCHES).filter((key) => (args as Mapping)[key]);
const listed = ({ podProtections: lists }: EvictorArgs) => [
  ...(lists?.defaultDisabled ?? []),
  ...(lists?.extraEnabled ?? []),
];
const storageClasses = (args: EvictorArgs) => args.podProtections?.config?.PodsWithPVC?.protectedStorageClasses ?? [];

function protectionsOf(args: EvictorArgs): Set<string> {
  const switched = new Set([...listed(args), ...switchesOn(args).map((key) => OLDER_SWITCHES[key])]);
  return new Set([
    ...ON_BY_DEFAULT.filter((name) => !switched.has(name)),
    ...OFF_BY_DEFAULT.filter((name) => switched.has(name)),
  ]);
}

export const checkSelectorString = (text: string): Problem[] =>
  problemIf(
    !parseSelector(text),
    ['nodeSelector'],
    `nodeSelector ${quote(text)} is not a selector; write it like pool=general,zone in (a,b)`,
  );

export function checkEvictor(args: EvictorArgs): Problem[] {
  const { priorityThreshold: threshold, minPodAge } = args;
  return [
    ...switchesOn(args).flatMap((key) =>
      problemIf(
        listed(args).length,
        [key],
        `${key} cannot be used with podProtections; add ${OLDER_SWITCHES[key]} to podProtections.${listFor(OLDER_SWITCHES[key]!)} instead`,
      ),
    ),
    ...problemIf(
      threshold?.name && threshold.value !== undefined,
      ['priorityThreshold'],
      'priorityThreshold has both name and value; keep one',
    ),
    ...problemIf(
      minPodAge !== undefined && parseDuration(minPodAge) === undefined,
      ['minPodAge'],
      `minPodAge ${quote(minPodAge)} is not a duration; use the units s, m and h, as in 90m or 48h`,
    ),
    ...checkSelector('labelSelector', args.labelSelector),
    ...checkSelector('namespaceLabelSelector', args.namespaceLabelSelector),
    ...checkSelectorString(args.nodeSelector),
    ...warningIf(
      args.nodeSelector && !args.nodeFit,
      ['nodeSelector'],
      'this nodeSelector only narrows nodeFit: true; to pick the nodes of the run, move it to the top level',
    ),
    ...warningIf(
      storageClasses(args).length && !protectionsOf(args).has('PodsWithPVC'),
      ['podProtections', 'config'],
      'protectedStorageClasses protects nothing until PodsWithPVC is in extraEnabled',
    ),
  ];
}

export function toEvictor(args: EvictorArgs): Evictor {
  const { name, value } = args.priorityThreshold ?? {};
  return {
    protections: protectionsOf(args),
    protectedStorageClasses: storageClasses(args).map((storageClass) => storageClass.name),
    isIgnoredVolume: listedIn(args.podProtections?.config?.PodsWithLocalStorage?.ignoredVolumes ?? []),
    labelSelector: fromLabelSelector(args.labelSelector ?? {}),
    namespaceLabelSelector: fromLabelSelector(args.namespaceLabelSelector ?? {}),
    priorityThreshold: name ? { name } : value === undefined ? undefined : { value },
    nodeFit: args.nodeFit,
    nodeSelector: parseSelector(args.nodeSelector)!,
    minReplicas: args.minReplicas,
    minPodAgeMs: args.minPodAge === undefined ? undefined : parseDuration(args.minPodAge),
    noEvictionPolicy: args.noEvictionPolicy || 'Preferred',
  };
}
