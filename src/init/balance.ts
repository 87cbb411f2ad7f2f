// The utilization strategy for each group of pools, and what is wrong with their load.
import { count, plural, someOf } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Pod } from '../model/pod.ts';
import type { PlanOptions } from '../plan/policy.ts';
import type { NodeSummary } from '../plan/result.ts';
import { DEFAULT_PROFILE, type Part, type ProfileName } from './draft.ts';
import { groupPools, poolsOf, type Pool, type PoolGroup } from './pools.ts';
import { fullnessOf, levelsFor, loadOf, packingFor, type Load } from './thresholds.ts';

export interface Balance {
  readonly part: Part;
  readonly nodeCount: number;
  readonly problems: readonly string[];
  /** About how many nodes consolidation could free, where the part does not already do that. */
  readonly spareNodes: number;
}

/** A pool's name as a sentence starts with it, and its open nodes. */
type NamedPool = readonly [name: string, nodes: readonly NodeSummary[]];

const GKE_PACKING_SCHEDULER = 'gke.io/optimize-utilization-scheduler';

/** Under a scheduler that packs, a pod that leaves a full node goes to another full one. */
function schedulerPacks({ pods }: Inventory, { schedulerProfiles = [] }: PlanOptions): boolean {
  const packing = schedulerProfiles.filter(({ scoring }) => scoring.type === 'MostAllocated');
  const names = [GKE_PACKING_SCHEDULER, ...packing.map(({ schedulerName }) => schedulerName)];
  return 2 * count(pods, ({ spec }) => names.includes(spec.schedulerName)) > pods.length;
}

const atLevel = ({ resources }: Load, level: number) => Object.fromEntries(resources.map((name) => [name, level]));

const describeMean = ({ nodes, mean, scarcest, arriving }: Load) =>
  `On ${plural(nodes.length, 'node')}, pods ${arriving > 0 ? 'will take' : 'take'} ${Math.round(mean)}% of the ` +
  `${scarcest === 'pods' ? 'pod slots' : scarcest}${arriving > 0 ? ' once the tainted nodes are drained' : ''}.`;

/** A sentence for each pool that has nodes outside the levels, with the furthest ones by name. */
function describeOutliers(pools: readonly NamedPool[], { resources }: Load, low: number, high = Infinity): string[] {
  const percentOf = (node: NodeSummary) => fullnessOf(node, resources);
  const phrase = (nodes: readonly NodeSummary[], verdict: string) => {
    const named = nodes.map((node) => `${node.name} at ${Math.round(percentOf(node))}%`);
    return nodes.length > 0 ? [`${nodes.length} ${verdict} (${someOf(named, 2)})`] : [];
  };
  return pools.flatMap(([name, nodes]) => {
    const ranked = nodes.toSorted((a, b) => percentOf(b) - percentOf(a));
    const hot = ranked.filter((node) => percentOf(node) > high);
    const idle = ranked.filter((node) => percentOf(node) <= low).reverse();
    const phrases = [...phrase(hot, 'overused'), ...phrase(idle, 'underused')];
    return phrases.length > 0 ? `${name}: of ${plural(nodes.length, 'node')}, ${phrases.join(' and ')}.` : [];
  });
}

function spreading(profile: ProfileName, pools: readonly NamedPool[], load: Load): Balance {
  const { low, high, isUneven } = levelsFor(load);
  const args = { thresholds: atLevel(load, low), targetThresholds: atLevel(load, high) };
  const purpose = `Moves pods off nodes above ${high}% while some node is at ${low}% or less. ${describeMean(load)}`;
  return {
    part: { profile, strategy: 'LowNodeUtilization', args, purpose },
    nodeCount: load.nodes.length,
    problems: isUneven ? describeOutliers(pools, load, low, high) : [],
    spareNodes: packingFor(load).spareNodes,
  };
}

function packing(profile: ProfileName, pools: readonly NamedPool[], load: Load): Balance {
  const { low, spareNodes } = packingFor(load);
  const purpose = `The scheduler packs, so this empties nodes at ${low}% or less for an autoscaler to remove. ${describeMean(load)}`;
  return {
    part: { profile, strategy: 'HighNodeUtilization', args: { thresholds: atLevel(load, low) }, purpose },
    nodeCount: load.nodes.length,
    problems: spareNodes > 0 ? describeOutliers(pools, load, low) : [],
    spareNodes: 0,
  };
}

function profileFor({ pools, nodeSelector }: PoolGroup, taken: Set<string>): ProfileName {
  if (!nodeSelector) return DEFAULT_PROFILE;
  const stem = pools.length === 1 && pools[0]!.label ? `pool-${pools[0]!.label.value}` : 'pools';
  let name = stem;
  for (let i = 2; taken.has(name); i++) name = `${stem}-${i}`;
  taken.add(name);
  return { name, nodeSelector };
}

/** `summaries` are in the order of the inventory's nodes. `displaced` are the pods that a taint will drive off theirs. */
export function balancesOf(
  inventory: Inventory,
  options: PlanOptions,
  summaries: readonly NodeSummary[],
  displaced: ReadonlySet<Pod>,
): Balance[] {
  const allPools = poolsOf(inventory);
  const nameOf = ({ label }: Pool) =>
    label ? `Pool ${label.value}` : allPools.length > 1 ? 'Nodes in no pool' : 'Node load';
  const propose = schedulerPacks(inventory, options) ? packing : spreading;
  const profileNames = new Set<string>();

  return groupPools(allPools, ({ index }) => fullnessOf(summaries[index]!)).flatMap((group) => {
    const pools = group.pools.map((pool): NamedPool => [nameOf(pool), pool.open.map(({ index }) => summaries[index]!)]);
    const nodes = pools.flatMap(([, own]) => own);
    const arrivals = group.pools.flatMap(({ pods }) => pods.filter((pod) => displaced.has(pod)));
    return nodes.length > 1 ? propose(profileFor(group, profileNames), pools, loadOf(nodes, arrivals)) : [];
  });
}
