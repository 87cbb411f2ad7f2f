import type { Kind } from '../model/api.ts';
import { isPattern } from '../model/name-pattern.ts';
import type { ScopeArgs } from '../schema/args.ts';
import type { PlanOptions, Policy } from './policy.ts';
import { kindsNeededBy } from './protections.ts';

/** What a run must read before it can plan. */
export interface Needs {
  readonly kinds: readonly Kind[];
  /** Those of `kinds` without which a plan is still safe: it only holds more pods, or says less about them. */
  readonly optionalKinds?: readonly Kind[];
  /** If set, objects of other namespaces cannot affect the plan. */
  readonly namespaces?: readonly string[];
  readonly prometheusQueries: readonly string[];
  readonly predictsLandings: boolean;
}

const FOR_AVAILABILITY: Kind[] = ['PodDisruptionBudget', 'ReplicaSet', 'StatefulSet', 'ReplicationController'];
const FOR_LANDINGS: Kind[] = [
  'Namespace',
  'Service',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'StorageClass',
  'CSINode',
  'VolumeAttachment',
];
const FOR_SURGES: Kind[] = ['Deployment', 'ResourceQuota'];

/** Past this, one list of the whole cluster is cheaper than a list of each. */
const MOST_NAMESPACES = 10;

export const liftsWorkloadRule = ({ maxUnavailablePerWorkload: most }: Policy): boolean =>
  'percent' in most && most.percent >= 100;

export function needsOf(policy: Policy, options: PlanOptions = {}): Needs {
  const { surge } = policy.execution;
  const uses = policy.profiles.flatMap(({ evictor, strategies }) =>
    strategies.map(({ strategy, args }) => {
      const needs = strategy.needs(args);
      const predicts = needs.landing === 'fit' ? evictor.nodeFit !== false || surge : needs.landing !== 'none';
      return { ...needs, evictor, predicts, included: (args as ScopeArgs).namespaces?.include ?? [] };
    }),
  );
  const takesRunningPods = uses.some(({ landing }) => landing !== 'none');
  const predictsLandings = uses.some(({ predicts }) => predicts);
  const own = uses.flatMap(({ kinds = [], evictor }) => [...kinds, ...kindsNeededBy(evictor)]);
  const kinds = new Set<Kind>([
    'Pod',
    'Node',
    ...own,
    ...(takesRunningPods ? FOR_AVAILABILITY : []),
    ...(predictsLandings ? FOR_LANDINGS : []),
    // Without surge, Deployments only tell a hold whether to suggest it.
    ...(takesRunningPods ? (surge ? FOR_SURGES : (['Deployment'] as const)) : []),
  ]);
  const optional: Kind[] = surge ? ['StorageClass'] : ['StorageClass', 'Deployment'];

  const namespaces = [...new Set(uses.flatMap(({ included }) => included))];
  const isConfined =
    // Evictions under way anywhere count against the limits.
    !options.evictionsInBackground &&
    !predictsLandings &&
    uses.every(({ otherNamespaces, included }) => !otherNamespaces && included.length > 0 && !included.some(isPattern));
  return {
    kinds: [...kinds],
    optionalKinds: optional.filter((kind) => kinds.has(kind) && !own.includes(kind)),
    namespaces: isConfined && namespaces.length > 0 && namespaces.length <= MOST_NAMESPACES ? namespaces : undefined,
    prometheusQueries: [...new Set(uses.flatMap(({ prometheusQuery }) => prometheusQuery ?? []))],
    predictsLandings,
  };
}

/** An explanation also says where a pod would land and what protects it, whatever the policy asks. */
export function needsToExplain(policy: Policy, options: PlanOptions): Needs {
  const needs = needsOf(policy, options);
  const forProtections = policy.profiles.flatMap(({ evictor }) => kindsNeededBy(evictor));
  return {
    ...needs,
    kinds: [...new Set([...needs.kinds, ...FOR_AVAILABILITY, ...FOR_LANDINGS, ...forProtections])],
    optionalKinds: [...new Set<Kind>([...(needs.optionalKinds ?? []), 'StorageClass'])],
    namespaces: undefined,
  };
}
