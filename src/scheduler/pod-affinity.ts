import type { Count } from '../model/tally.ts';
import type { Filter, Scorer } from './plugin.ts';
import { addWeighted, range } from './scores.ts';

const occupied = (count: Count) => count.total > 0;

export const podAffinityFilter: Filter = ({ pod, view, lookups: { podTerms } }) => {
  const affinity = pod.spec.affinity.map(podTerms.asIncoming);
  const antiAffinity = pod.spec.antiAffinity.map(podTerms.asIncoming);
  const attracting = podTerms.attracting(affinity, view);
  const repelling = antiAffinity.map((term) => podTerms.matching(term, view)).filter(occupied);
  const objecting = podTerms
    .aimedAt(pod, view)
    .filter(({ effect }) => effect === 'repels')
    .map(({ count }) => count)
    .filter(occupied);
  if (attracting.length + repelling.length + objecting.length === 0) return undefined;

  // The first pod of a group that attracts itself may go anywhere.
  const isFirst = !attracting.some(occupied) && affinity.every((term) => podTerms.matches(term, pod));
  return (node) => {
    for (const count of attracting)
      if (isFirst ? !count.covers(node) : count.at(node) === 0) return "node(s) didn't match pod affinity rules";
    for (const count of repelling) if (count.at(node) > 0) return "node(s) didn't match pod anti-affinity rules";
    for (const count of objecting)
      if (count.at(node) > 0) return "node(s) didn't satisfy existing pods anti-affinity rules";
    return undefined;
  };
};

export const podAffinityScore: Scorer = ({ pod, view, profile, lookups: { podTerms } }, nodes) => {
  const { weightedTerms } = pod.spec;
  if (profile.ignorePreferredTermsOfExistingPods && weightedTerms.length === 0) return undefined;
  const own = weightedTerms.map(({ weight, term }) => ({
    weight,
    count: podTerms.matching(podTerms.asIncoming(term), view),
  }));
  const others = podTerms.aimedAt(pod, view).map(({ effect, count }) => ({
    weight: effect === 'repels' ? 0 : effect === 'attracts' ? profile.hardPodAffinityWeight : effect,
    count,
  }));
  const pulls = [...own, ...others].filter(({ weight, count }) => weight !== 0 && occupied(count));
  if (pulls.length === 0) return undefined;

  const scores = new Float64Array(nodes.length);
  for (const { weight, count } of pulls) addWeighted(scores, count.atEach(nodes), weight);
  const { min, max } = range(scores);
  if (max === min) return undefined;
  for (let i = 0; i < scores.length; i++) scores[i] = Math.trunc(100 * ((scores[i]! - min) / (max - min)));
  return scores;
};
