import type { Kind } from '../model/api.ts';
import type { ScopeArgs } from '../schema/args.ts';
import type { PlanOptions, Policy } from './policy.ts';

/** What a run must read before it can plan. */
export interface Needs {
  readonly kinds: readonly Kind[];
  /** If set, objects of other namespaces cannot affect the plan. */
  readonly namespaces?: readonly string[];
  readonly prometheusQueries: readonly string[];
  readonly predictsLandings: boolean;
}

const CONTROLLERS: Kind[] = ['ReplicaSet', 'StatefulSet', 'ReplicationController'];
const FOR_FILTERS: Kind[] = [
  ...CONTROLLERS,
  'Namespace',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'CSINode',
  'VolumeAttachment',
];
const FOR_MOVES: Kind[] = ['Service'];

/** Past this, one list of the whole cluster is cheaper than a list of each. */
const MOST_NAMESPACES = 10;

export const liftsWorkloadRule = ({ maxUnavailablePerWorkload: most }: Policy): boolean =>
  'percent' in most && most.percent >= 100;

export function needsOf(policy: Policy, options: PlanOptions = {}): Needs {
  const kinds = new Set<Kind>(['Pod', 'Node']);
  const need = (when: unknown, ...more: readonly Kind[]) => when && more.forEach((kind) => kinds.add(kind));
  const namespaces = new Set<string>();
  const prometheusQueries = new Set<string>();
  let predictsLandings = false;
  // Evictions under way anywhere count against the limits.
  let everywhere = options.evictionsInBackground ?? false;

  for (const { evictor, strategies } of policy.profiles)
    for (const { strategy, args } of strategies) {
      const { landing, otherNamespaces, prometheusQuery, kinds: own = [] } = strategy.needs(args);
      const predicts = landing === 'fit' ? evictor.nodeFit !== false : landing !== 'none';
      need(true, ...own);
      need(landing !== 'none' || evictor.protections.has('PodsWithoutPDB'), 'PodDisruptionBudget');
      need(landing !== 'none' && !liftsWorkloadRule(policy), ...CONTROLLERS);
      need(predicts, ...FOR_FILTERS);
      need(predicts && options.schedulerProfiles, 'Service');
      need(landing === 'move', ...FOR_MOVES);
      need(evictor.namespaceLabelSelector.length, 'Namespace');
      need(evictor.priorityThreshold && 'name' in evictor.priorityThreshold, 'PriorityClass');
      need(evictor.protections.has('PodsWithPVC') && evictor.protectedStorageClasses.length, 'PersistentVolumeClaim');

      const included = (args as ScopeArgs).namespaces?.include ?? [];
      for (const namespace of included) namespaces.add(namespace);
      if (prometheusQuery) prometheusQueries.add(prometheusQuery);
      predictsLandings ||= predicts;
      everywhere ||= predicts || otherNamespaces || included.length === 0;
    }

  const confined = !everywhere && namespaces.size > 0 && namespaces.size <= MOST_NAMESPACES;
  return {
    kinds: [...kinds],
    namespaces: confined ? [...namespaces] : undefined,
    prometheusQueries: [...prometheusQueries],
    predictsLandings,
  };
}

/** An explanation also says where a pod would land, whatever the policy asks. */
export const needsToExplain = (needs: Needs): Needs => ({
  ...needs,
  kinds: [...new Set<Kind>([...needs.kinds, ...FOR_FILTERS, 'PodDisruptionBudget'])],
  namespaces: undefined,
});
