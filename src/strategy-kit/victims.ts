// Chooses the pods that bring one node under its target.
import type { Cluster } from '../model/cluster.ts';
import { count, sum } from '../model/collections.ts';
import { amountOf, type Pod } from '../model/pod.ts';
import { byImportance, byQos, cheapestFirst } from './cost.ts';
import type { Usage } from './usage.ts';

export interface Victim {
  readonly pod: Pod;
  /** Equally important pods share a tier. */
  readonly tier: number;
  /** For each thresholded resource. */
  readonly frees: readonly number[];
}

/**
 * The fewest and least important victims that free `excess`, or as much of it as they can.
 * Among equals it takes the one that frees most of what is missing, and of those that free it all, the smallest.
 */
export function fewestVictims(victims: readonly Victim[], excess: readonly number[]): Victim[] {
  const missing = [...excess];
  /** What a victim frees of `most`, as shares of the excess. */
  const share = ({ frees }: Victim, most?: readonly number[]) => {
    let total = 0;
    for (let i = 0; i < frees.length; i++)
      if (excess[i]! > 0) total += Math.max(0, Math.min(frees[i]!, most?.[i] ?? Infinity)) / excess[i]!;
    return total;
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

/**
 * Victims that do what `usual` does with the help of pods that would go anyway, which come first.
 * Returns nothing unless fewer of the others go. No victim is more important than one of `usual`.
 */
export function sharedVictims(
  victims: readonly Victim[],
  excess: readonly number[],
  usual: readonly Victim[],
  goingAnyway: ReadonlySet<Victim>,
): Victim[] | undefined {
  const topTier = Math.max(...usual.map(({ tier }) => tier));
  const allowed = victims.filter(({ tier }) => tier <= topTier);
  const isFree = (victim: Victim) => goingAnyway.has(victim);
  const isCostly = (victim: Victim) => !goingAnyway.has(victim);
  const leftAfter = (chosen: readonly Victim[]) =>
    excess.map((amount, i) => amount - sum(chosen, ({ frees }) => frees[i]!));

  const free = allowed.filter(isFree);
  const costly = fewestVictims(allowed.filter(isCostly), leftAfter(free));
  const shared = [...fewestVictims(free, leftAfter(costly)), ...costly];
  const isEnough = leftAfter(shared).every((amount) => amount <= 0);
  return isEnough && costly.length < count(usual, isCostly) ? shared : undefined;
}

/** The cheapest first. */
export function toVictims(
  cluster: Cluster,
  usage: Usage,
  resources: readonly string[],
  pods: readonly Pod[],
): Victim[] {
  const sorted = pods.toSorted(cheapestFirst(cluster));
  const importance = byImportance(cluster);
  let tier = 0;
  return sorted.map((pod, i) => {
    if (i > 0 && importance(sorted[i - 1]!, pod) !== 0) tier++;
    return { pod, tier, frees: resources.map((name) => usage.ofPod(pod, name) ?? amountOf(pod.spec.requests, name)) };
  });
}
