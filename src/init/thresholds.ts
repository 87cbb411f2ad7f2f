// Thresholds for a group of nodes, from how full they are. Every figure is requests in percent of allocatable.
import { amountOf, type Pod } from '../model/pod.ts';
import type { NodeSummary } from '../plan/result.ts';

export interface Load {
  readonly nodes: readonly NodeSummary[];
  /** The resource that the group has least of to spare. One level, taken from it, serves for all of `resources`. */
  readonly scarcest: string;
  readonly resources: readonly string[];
  /** Of the scarcest resource, once the arriving pods are there. */
  readonly mean: number;
  /** How much of the scarcest resource the arriving pods ask for. */
  readonly arriving: number;
}

export interface Levels {
  readonly low: number;
  readonly high: number;
  /** Some node is far enough from the mean to call for moves. */
  readonly isUneven: boolean;
}

/** In points from the mean: where the thresholds go, and how far off a node must be to count as a problem. */
const NEAR = 10;
const FAR = 20;
/** No node is overused below the first, and without an idle node none is a problem below the second. */
const LOWEST_TARGET = 30;
const HOT = 80;
/** Consolidation empties no node that is fuller than the first, and is expected to fill the others to the second. */
const MOST_TO_EMPTY = 50;
const PACKED = 80;

const sum = <T>(items: readonly T[], valueOf: (item: T) => number) =>
  items.reduce((total, item) => total + valueOf(item), 0);
const upToFive = (percent: number) => 5 * Math.ceil(percent / 5);
const percentOf = ({ before }: NodeSummary, resource: string) => before[resource] ?? 0;
const amountAt = (node: NodeSummary, resource: string, percent: number) =>
  (amountOf(node.allocatable, resource) * Math.max(0, percent)) / 100;

export const fullnessOf = (node: NodeSummary, resources: readonly string[] = ['cpu', 'memory']): number =>
  Math.max(...resources.map((resource) => percentOf(node, resource)));

/** `arrivals` are pods that will have to leave other nodes for these. */
export function loadOf(nodes: readonly NodeSummary[], arrivals: readonly Pod[]): Load {
  const measure = (scarcest: string) => {
    const arriving = sum(arrivals, ({ spec }) => amountOf(spec.requests, scarcest));
    const used = sum(nodes, (node) => amountAt(node, scarcest, percentOf(node, scarcest)));
    const capacity = sum(nodes, (node) => amountAt(node, scarcest, 100));
    return { scarcest, arriving, mean: capacity && Math.min(100, (100 * (used + arriving)) / capacity) };
  };
  const fullest = ['cpu', 'memory', 'pods'].map(measure).reduce((a, b) => (b.mean > a.mean ? b : a));
  return { ...fullest, nodes, resources: [...new Set(['cpu', 'memory', fullest.scarcest])] };
}

/** The highest target, up to `highest`, above which the nodes hold enough to fill the idle ones up to `idleLevel`. */
function targetThatFills({ nodes, scarcest, mean, arriving }: Load, idleLevel: number, highest: number): number {
  const room = sum(nodes, (node) => amountAt(node, scarcest, idleLevel - percentOf(node, scarcest))) - arriving;
  const heldAbove = (level: number) =>
    sum(nodes, (node) => amountAt(node, scarcest, percentOf(node, scarcest) - level));
  let target = highest;
  while (target - 1 > mean && target > LOWEST_TARGET && heldAbove(target) < room) target--;
  return target;
}

export function levelsFor(load: Load): Levels {
  const { nodes, resources, mean } = load;
  const fullness = nodes.map((node) => fullnessOf(node, resources));
  const belowMean = (points: number) => Math.round(Math.max(mean - points, mean / 2));
  const idleLevel = belowMean(FAR);
  const high = Math.max(LOWEST_TARGET, Math.round(Math.min(mean + NEAR, (mean + 100) / 2)));

  if (fullness.some((percent) => percent <= idleLevel)) {
    const target = targetThatFills(load, idleLevel, high);
    if (fullness.some((percent) => percent > target)) return { low: belowMean(NEAR), high: target, isUneven: true };
  }
  // The strategy starts only if a node is underused, so hot nodes need a threshold that the emptier half is under.
  if (fullness.some((percent) => percent > Math.max(HOT, mean + FAR)))
    return { low: Math.floor(mean), high, isUneven: true };
  return { low: idleLevel, high, isUneven: false };
}

/** The threshold under which to empty nodes, and about how many could go. */
export const packingFor = ({ nodes, mean }: Load) => ({
  low: Math.min(MOST_TO_EMPTY, Math.max(NEAR, upToFive(mean))),
  spareNodes: Math.max(0, nodes.length - Math.max(1, Math.ceil((nodes.length * mean) / PACKED))),
});
