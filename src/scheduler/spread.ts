import { HOSTNAME, type NodeIndexes } from '../model/node.ts';
import type { Tally } from '../model/tally.ts';
import type { Filter, Scorer } from './plugin.ts';
import { range } from './scores.ts';
import { isLenient, type CountedSpread } from './spread-counts.ts';

function fewestIn({ tally, domains, constraint }: CountedSpread): number {
  if (tally.counts.size < domains.size() || domains.size() < constraint.minDomains) return 0;
  let fewest = Infinity;
  for (const pods of tally.counts.values()) fewest = Math.min(fewest, pods);
  return fewest;
}

export const spreadFilter: Filter = ({ pod, view, profile, lookups }) => {
  const spreads = lookups.spreads.of(pod, 'hard', profile, view);
  if (spreads.length === 0) return undefined;
  const limits = spreads.map((spread) => ({
    tally: spread.tally,
    most: fewestIn(spread) + spread.constraint.maxSkew - (spread.selectsItself ? 1 : 0),
  }));
  return (node) => {
    for (const { tally, most } of limits) {
      if (tally.topology.domainOf(node) < 0)
        return "node(s) didn't match pod topology spread constraints (missing required label)";
      if (tally.at(node) > most) return "node(s) didn't match pod topology spread constraints";
    }
    return undefined;
  };
};

function addCrowding(raw: Float64Array, nodes: NodeIndexes, tally: Tally, weight: number, slack: number): void {
  const counts = tally.atEach(nodes);
  for (let i = 0; i < raw.length; i++)
    if (tally.topology.domainAt(nodes[i]!) >= 0) raw[i]! += counts[i]! * weight + slack;
}

export const spreadScore: Scorer = ({ pod, profile, lookups }, nodes) => {
  const spreads = lookups.spreads.of(pod, 'soft', profile);
  if (spreads.length === 0) return undefined;
  const hasKeys = (index: number) => spreads.every(({ tally }) => tally.topology.domainAt(index) >= 0);
  const scored = isLenient(pod, profile) ? nodes : nodes.filter(hasKeys);

  const raw = new Float64Array(scored.length);
  for (const { constraint, tally } of spreads) {
    const size = constraint.topologyKey === HOSTNAME ? scored.length : tally.topology.countDomains(scored);
    addCrowding(raw, scored, tally, Math.log(size + 2), constraint.maxSkew - 1);
  }
  const extremes = range(raw);
  const min = Math.round(extremes.min);
  const max = Math.round(extremes.max);
  // A node that lacks a key scores nothing.
  const scores = new Float64Array(nodes.length);
  for (let i = 0, next = 0; next < scored.length; i++) {
    if (nodes[i] !== scored[next]) continue;
    const value = Math.round(raw[next++]!);
    scores[i] = max === 0 ? 100 : Math.floor((100 * (max + min - value)) / max);
  }
  return scores;
};
