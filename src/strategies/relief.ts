import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import { amountOf, type Pod } from '../model/pod.ts';
import { byImportance, byQos, cheapestFirst, unreadyFirst } from './cost.ts';
import type { Line, Usage } from './usage.ts';

/**
 * The fewest and least important pods whose leaving brings a node under a line, or as near as they can.
 * Among equals it takes the one that frees most of what is missing, and of those that free it all, the smallest.
 */
export function fewestVictims(cluster: Cluster, usage: Usage, line: Line, node: Node, pods: readonly Pod[]): Pod[] {
  if (usage.basis === 'Prometheus') return pods.toSorted(cheapestFirst(cluster));

  const over = line.resources.filter((resource) => line.excess(node, resource) > 0);
  const excess = over.map((resource) => line.excess(node, resource));
  const missing = [...excess];
  const importance = byImportance(cluster);
  const left = pods.map((pod) => {
    const frees = over.map((resource) => usage.ofPod(pod, resource) ?? amountOf(pod.spec.requests, resource));
    return { pod, frees, size: frees.reduce((sum, amount, i) => sum + amount / excess[i]!, 0) };
  });
  type Victim = (typeof left)[number];
  const relief = ({ frees }: Victim) =>
    frees.reduce((sum, amount, i) => sum + Math.min(amount, Math.max(0, missing[i]!)) / excess[i]!, 0);
  const shift = ({ frees }: Victim, sign: number) => frees.forEach((amount, i) => (missing[i]! += sign * amount));
  const isBetter = (a: Victim, b: Victim) =>
    (importance(a.pod, b.pod) ||
      relief(b) - relief(a) ||
      byQos(a.pod, b.pod) ||
      a.size - b.size ||
      unreadyFirst(a.pod, b.pod)) < 0;

  const chosen: Victim[] = [];
  while (missing.some((amount) => amount > 0)) {
    let best: Victim | undefined;
    for (const victim of left) if (relief(victim) > 0 && (!best || isBetter(victim, best))) best = victim;
    if (!best) break;
    left.splice(left.indexOf(best), 1);
    chosen.push(best);
    shift(best, -1);
  }

  // A large pod that had to be taken late can make small ones taken earlier needless.
  const needed = chosen.reverse().filter((victim) => {
    const isNeeded = victim.frees.some((amount, i) => amount > 0 && missing[i]! + amount > 0);
    if (!isNeeded) shift(victim, 1);
    return isNeeded;
  });
  return needed.reverse().map(({ pod }) => pod);
}
