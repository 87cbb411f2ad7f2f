import { View, type Cluster } from '../model/cluster.ts';
import { getOrMake, NONE } from '../model/collections.ts';
import { toSpreadConstraint } from '../model/constraints.ts';
import { blockingTaint, HOSTNAME, selects, ZONE, type Node } from '../model/node.ts';
import type { Pod, SpreadConstraint } from '../model/pod.ts';
import { fromLabels, matches, type Selector } from '../model/selector.ts';
import type { Tally } from '../model/tally.ts';
import { range, scoresOf, type Cycle, type Filter, type Scorer } from './plugin.ts';

const SYSTEM_DEFAULTS = [
  { topologyKey: HOSTNAME, maxSkew: 3, whenUnsatisfiable: 'ScheduleAnyway' },
  { topologyKey: ZONE, maxSkew: 5, whenUnsatisfiable: 'ScheduleAnyway' },
];
const SPREAD_OWNERS = ['ReplicaSet', 'StatefulSet', 'ReplicationController'];
const PER_POD_LABELS = [
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
  'controller-revision-hash',
];

/** A snapshot may lack the owner. Its selector is then taken to be the labels that replicas share. */
function ownerSelector(cluster: Cluster, pod: Pod): Selector {
  if (!SPREAD_OWNERS.includes(pod.owners[0]?.kind ?? '')) return NONE;
  const known = cluster.workloads.controllerOf(pod)?.selector;
  return known ?? fromLabels(pod.labels).filter(({ key }) => !PER_POD_LABELS.includes(key));
}

/** A pod with no constraints of its own is spread among the pods of its Services and its owner. */
function constraintsOf({ pod, profile, cluster, lookups }: Cycle, hard: boolean): readonly SpreadConstraint[] {
  if (pod.spec.spread.length > 0) return pod.spec.spread.filter((constraint) => constraint.hard === hard);
  const defaults = (profile.defaultConstraints === 'System' ? SYSTEM_DEFAULTS : profile.defaultConstraints)
    .map((constraint) => toSpreadConstraint(constraint, pod.labels))
    .filter((constraint) => constraint.hard === hard);
  if (defaults.length === 0) return NONE;
  const selector = [
    ...lookups
      .services()(pod)
      .flatMap((service) => service.selector),
    ...ownerSelector(cluster, pod),
  ];
  return selector.length > 0 ? defaults.map((constraint) => ({ ...constraint, selector })) : NONE;
}

/**
 * Counts the pods of a constraint as the scheduler does, over the nodes that have all of `keys` and pass its policies.
 * `domainsName` is the same for all constraints whose domains are the same.
 */
export function spreadTally(
  { pod, cluster, lookups }: Pick<Cycle, 'pod' | 'cluster' | 'lookups'>,
  { selector, topologyKey, honorsAffinity, honorsTaints }: SpreadConstraint,
  keys: readonly string[],
): { tally: Tally; domainsName: string } {
  const { selection, tolerations } = pod.spec;
  const policies = `${honorsAffinity && lookups.idOf(selection)} ${honorsTaints && lookups.idOf(tolerations)}`;
  const domainsName = `${topologyKey} ${keys.join()} ${policies}`;
  const tally = cluster.tally(`spread ${domainsName} ${pod.namespace} ${JSON.stringify(selector)}`, View.live, () => {
    const topologies = keys.map(cluster.topology);
    return {
      topologyKey,
      // Unlike everywhere else, an empty selector counts no pods.
      cohorts: selector.length > 0 ? cluster.matching(selector, pod.namespace) : NONE,
      takesPart: (node) =>
        topologies.every((topology) => topology.domainOf(node) >= 0) &&
        (!honorsAffinity || selects(selection, node)) &&
        (!honorsTaints || !blockingTaint(tolerations, node)),
    };
  });
  return { tally, domainsName };
}

function countDomains(tally: Tally, nodes: readonly Node[]): number {
  const seen = new Uint8Array(tally.topology.values.length + 1);
  let domains = 0;
  for (const node of nodes) {
    const slot = tally.topology.domainOf(node) + 1;
    if (!seen[slot]) domains++;
    seen[slot] = 1;
  }
  return domains;
}

export const spreadFilter: Filter = (cycle) => {
  const { pod, cluster, lookups } = cycle;
  const constraints = constraintsOf(cycle, true);
  if (constraints.length === 0) return undefined;
  const keys = constraints.map(({ topologyKey }) => topologyKey);
  const limits = constraints.map((constraint) => {
    const { tally, domainsName } = spreadTally(cycle, constraint, keys);
    const domains = getOrMake(lookups.domainCounts, domainsName, () =>
      countDomains(
        tally,
        cluster.nodes.filter((node) => tally.covers(node)),
      ),
    );
    const anyEmpty = tally.counts.size < domains || domains < constraint.minDomains;
    const fewest = anyEmpty ? 0 : range(Float64Array.from(tally.counts.values())).min;
    return { tally, most: fewest + constraint.maxSkew - +matches(constraint.selector, pod.labels) };
  });
  return (node) => {
    for (const { tally, most } of limits) {
      if (tally.topology.domainOf(node) < 0)
        return "node(s) didn't match pod topology spread constraints (missing required label)";
      if (tally.at(node) > most) return "node(s) didn't match pod topology spread constraints";
    }
    return undefined;
  };
};

function addCrowding(raw: Float64Array, nodes: readonly Node[], tally: Tally, weight: number, slack: number): void {
  for (let i = 0; i < raw.length; i++) {
    const node = nodes[i]!;
    if (tally.topology.domainOf(node) >= 0) raw[i]! += tally.at(node) * weight + slack;
  }
}

export const spreadScore: Scorer = (cycle, nodes) => {
  const { pod, profile, cluster } = cycle;
  const constraints = constraintsOf(cycle, false);
  if (constraints.length === 0) return undefined;
  // Under the system's defaults, a node that lacks a label only skips that constraint.
  const lenient = pod.spec.spread.length === 0 && profile.defaultConstraints === 'System';
  const keys = lenient ? NONE : constraints.map(({ topologyKey }) => topologyKey);
  const topologies = keys.map(cluster.topology);
  const hasKeys = (node: Node) => topologies.every((topology) => topology.domainOf(node) >= 0);
  const scored = lenient ? nodes : nodes.filter(hasKeys);

  const raw = new Float64Array(scored.length);
  for (const constraint of constraints) {
    const { tally } = spreadTally(cycle, constraint, keys);
    const size = constraint.topologyKey === HOSTNAME ? scored.length : countDomains(tally, scored);
    addCrowding(raw, scored, tally, Math.log(size + 2), constraint.maxSkew - 1);
  }
  const extremes = range(raw);
  const min = Math.round(extremes.min);
  const max = Math.round(extremes.max);
  let next = 0;
  return scoresOf(nodes, (node) => {
    if (node !== scored[next]) return 0;
    const value = Math.round(raw[next++]!);
    return max === 0 ? 100 : Math.floor((100 * (max + min - value)) / max);
  });
};
