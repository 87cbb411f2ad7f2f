// Looks at a cluster, and proposes a first policy for it. Like the planner, it does no I/O and reads no clock.
import { count, groupBy, plural } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import { isTenant } from '../model/pod.ts';
import { plan } from '../plan/plan.ts';
import type { PlanOptions, Policy } from '../plan/policy.ts';
import type { Plan } from '../plan/result.ts';
import { balancesOf, type Balance } from './balance.ts';
import { CHECKS, TAINTS } from './checks.ts';
import { policyOf, type Draft } from './draft.ts';
import { meshesIn, type Mesh } from './meshes.ts';

export interface Proposal {
  readonly draft: Draft;
  /** What the draft would do now. */
  readonly plan: Plan;
  /** What is wrong with the cluster, a line for each thing. */
  readonly problems: readonly string[];
  /** The checks that found something, by strategy. */
  readonly found: ReadonlySet<string>;
  /** How many pools that need thresholds of their own got none. */
  readonly poolsLeftOut: number;
  readonly meshes: readonly Mesh[];
  /** About how many nodes consolidation could free. */
  readonly spareNodes: number;
}

/** Every profile lengthens the policy and slows each run, so only this many pools are taken up. */
const MOST_POOLS = 10;

/** Those with a problem come first, and then the largest. The result keeps the given order. */
function mostPressing(balances: readonly Balance[]): Balance[] {
  const hasProblem = ({ problems }: Balance) => Number(problems.length > 0);
  const ranked = balances.toSorted((a, b) => hasProblem(b) - hasProblem(a) || b.nodeCount - a.nodeCount);
  const chosen = new Set(ranked.slice(0, MOST_POOLS));
  return balances.filter((balance) => chosen.has(balance));
}

function loadProblemsOf(balances: readonly Balance[]): string[] {
  const lines = balances.flatMap(({ problems }) => problems);
  const rest = lines.length - MOST_POOLS;
  return rest > 0 ? [...lines.slice(0, MOST_POOLS), `Uneven load in ${plural(rest, 'more pool')}.`] : lines;
}

const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, Math.round(value)));

const limitsFor = (pods: number, isHealthy: boolean): Draft['limits'] =>
  isHealthy ? { total: clamp(pods / 50, 5, 50), perNode: 2 } : { total: clamp(pods / 10, 20, 500), perNode: 10 };

/** It may evict nothing, so it sees the cluster as it is, and holds the pods that it wants. */
export const surveyPolicy = (parts = CHECKS): Policy =>
  policyOf({ limits: { total: 0, perNode: 0 }, ignoredVolumes: [], parts });

/** A plan lists a pod once, so each check gets a plan of its own. `wanted` has those that found something. */
function survey(inventory: Inventory, now: number, options: PlanOptions) {
  const plans = CHECKS.map((check) => plan(surveyPolicy([check]), inventory, now, options));
  const held = plans.flatMap((it) => it.held).filter(({ pod }) => isTenant(pod));
  return { nodes: plans[0]!.nodes, wanted: groupBy(held, ({ strategy }) => strategy) };
}

export function propose(inventory: Inventory, now: number, options: PlanOptions): Proposal {
  const { nodes, wanted } = survey(inventory, now, options);
  const displaced = new Set(wanted.get(TAINTS.strategy)?.map(({ pod }) => pod));
  const balances = balancesOf(inventory, options, nodes, displaced);
  const checks = CHECKS.filter(({ strategy, isAlwaysOn }) => isAlwaysOn || wanted.has(strategy));
  const problems = [
    ...loadProblemsOf(balances),
    ...checks.flatMap(({ strategy, describe }) => (wanted.has(strategy) ? describe(wanted.get(strategy)!) : [])),
  ];

  const chosen = mostPressing(balances);
  const meshes = meshesIn(inventory.pods);
  const draft: Draft = {
    limits: limitsFor(count(inventory.pods, isTenant), problems.length === 0),
    ignoredVolumes: meshes.flatMap(({ volumes }) => volumes),
    // Load comes first, or other moves would fill the idle nodes and leave the hot ones as they are.
    parts: [...chosen.map(({ part }) => part), ...checks],
  };
  const spareNodes = balances.reduce((sum, balance) => sum + balance.spareNodes, 0);
  const found = new Set(wanted.keys());
  return {
    draft,
    plan: plan(policyOf(draft), inventory, now, options),
    problems,
    poolsLeftOut: balances.length - chosen.length,
    found,
    meshes,
    spareNodes,
  };
}
