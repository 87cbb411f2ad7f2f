import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import { amountOf, type Pod } from '../model/pod.ts';
import { byImportance, byQos, cheapestFirst } from './cost.ts';
import type { Line, Usage } from './usage.ts';

interface Victim {
  readonly pod: Pod;
  /** Equally important pods share a tier. */
  readonly tier: number;
  /** For each resource of the line. */
  readonly frees: readonly number[];
}

/**
 * The fewest and least important victims that free `excess`, or as much of it as they can.
 * Among equals it takes the one that frees most of what is missing, and of those that free it all, the smallest.
 */
function fewest(victims: readonly Victim[], excess: readonly number[]): Victim[] {
  const missing = [...excess];
  /** What a victim frees of `most`, as shares of the excess. */
  const share = ({ frees }: Victim, most?: readonly number[]) => {
    let sum = 0;
    for (let i = 0; i < frees.length; i++)
      if (excess[i]! > 0) sum += Math.max(0, Math.min(frees[i]!, most?.[i] ?? Infinity)) / excess[i]!;
    return sum;
  };
  const shift = ({ frees }: Victim, sign: number) => frees.forEach((amount, i) => (missing[i]! += sign * amount));

  const left = [...victims];
  const chosen: Victim[] = [];
  while (missing.some((amount) => amount > 0)) {
    let best: Victim | undefined;
    let mostRelief = 0;
    for (const victim of left) {
      if (best && victim.tier > best.tier) break;
      const relief = share(victim, missing);
      const winsTie = relief === mostRelief && best && (byQos(victim.pod, best.pod) || share(victim) - share(best)) < 0;
      if (relief > mostRelief || winsTie) [best, mostRelief] = [victim, relief];
    }
    if (!best) break;
    left.splice(left.indexOf(best), 1);
    chosen.push(best);
    shift(best, -1);
  }

  // A large pod that had to be taken late can make small ones taken earlier needless.
  const needed = chosen.reverse().filter((victim) => {
    const isNeeded = victim.frees.some((amount, i) => amount > 0 && excess[i]! > 0 && missing[i]! + amount > 0);
    if (!isNeeded) shift(victim, 1);
    return isNeeded;
  });
  return needed.reverse();
}

/** The pods to try, one by one, until the node is under the line. Each choice follows what became of the last. */
export function* victimsOn(
  cluster: Cluster,
  usage: Usage,
  line: Line,
  node: Node,
  pods: readonly Pod[],
): Generator<Pod> {
  const sorted = pods.toSorted(cheapestFirst(cluster));
  if (usage.basis === 'Prometheus') return yield* sorted;

  const importance = byImportance(cluster);
  let tier = 0;
  const untried = sorted.map((pod, i): Victim => ({
    pod,
    tier: i > 0 && importance(sorted[i - 1]!, pod) ? ++tier : tier,
    frees: line.resources.map((resource) => usage.ofPod(pod, resource) ?? amountOf(pod.spec.requests, resource)),
  }));
  for (;;) {
    const [next] = fewest(
      untried,
      line.resources.map((resource) => line.excess(node, resource)),
    );
    if (!next) return;
    untried.splice(untried.indexOf(next), 1);
    yield next.pod;
  }
}
