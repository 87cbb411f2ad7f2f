import type { Tally } from '../model/tally.ts';
import { range, scoresOf, type Filter, type Scorer } from './plugin.ts';

const occupied = (tally: Tally) => tally.counts.size > 0;

export const podAffinityFilter: Filter = ({ pod, view, lookups: { podTerms } }) => {
  const { affinity, antiAffinity } = pod.spec;
  const attracting = affinity.map(({ topologyKey }) => podTerms.matchingPods(affinity, topologyKey, view));
  const repelling = antiAffinity.map((term) => podTerms.matchingPods([term], term.topologyKey, view)).filter(occupied);
  const objecting = podTerms
    .aimedAt(pod)
    .filter(({ effect }) => effect === 'repels')
    .map((carried) => podTerms.carriersOf(carried, view))
    .filter(occupied);
  if (attracting.length + repelling.length + objecting.length === 0) return undefined;

  // The first pod of a group that attracts itself may go anywhere.
  const isFirst = !attracting.some(occupied) && affinity.every((term) => podTerms.matches(term, pod));
  return (node) => {
    for (const tally of attracting)
      if (isFirst ? !tally.covers(node) : tally.at(node) === 0) return "node(s) didn't match pod affinity rules";
    for (const tally of repelling) if (tally.at(node)) return "node(s) didn't match pod anti-affinity rules";
    for (const tally of objecting)
      if (tally.at(node)) return "node(s) didn't satisfy existing pods anti-affinity rules";
    return undefined;
  };
};

export const podAffinityScore: Scorer = ({ pod, view, profile, lookups: { podTerms } }, nodes) => {
  const { weightedTerms } = pod.spec;
  if (profile.ignorePreferredTermsOfExistingPods && weightedTerms.length === 0) return undefined;
  const own = weightedTerms.map(({ weight, term }) => ({
    weight,
    tally: podTerms.matchingPods([term], term.topologyKey, view),
  }));
  const others = podTerms.aimedAt(pod).flatMap((carried) => {
    const { effect } = carried;
    const weight = effect === 'repels' ? 0 : effect === 'attracts' ? profile.hardPodAffinityWeight : effect;
    return weight ? [{ weight, tally: podTerms.carriersOf(carried, view) }] : [];
  });
  const pulls = [...own, ...others].filter(({ tally }) => occupied(tally));
  if (pulls.length === 0) return undefined;

  const raw = scoresOf(nodes, (node) => pulls.reduce((sum, { weight, tally }) => sum + weight * tally.at(node), 0));
  const { min, max } = range(raw);
  return max > min ? raw.map((value) => Math.trunc(100 * ((value - min) / (max - min)))) : undefined;
};
