import type { NodeIndexes } from '../model/node.ts';
import { amountOf } from '../model/pod.ts';
import type { SchedulerProfile } from './config.ts';
import type { Cycle, Filter, Scorer } from './plugin.ts';

const ALWAYS_SCORED = ['cpu', 'memory', 'ephemeral-storage'];

const isIgnored = ({ ignoredResources, ignoredResourceGroups }: SchedulerProfile, name: string) =>
  name.includes('/') && (ignoredResources.includes(name) || ignoredResourceGroups.includes(name.split('/')[0]!));

export const resourceFilter: Filter = ({ pod, view, profile, cluster }) => {
  const needs = Object.entries(pod.spec.requests)
    .filter(([name, amount]) => amount > 0 && !isIgnored(profile, name))
    .map(([name, amount]) => ({
      amount,
      room: cluster.allocatable(name),
      used: cluster.requested(name, view),
      refusal: name === 'pods' ? 'Too many pods' : `Insufficient ${name}`,
    }));
  return ({ index }) => {
    let refusals: string | undefined;
    for (const { amount, room, used, refusal } of needs)
      if (used[index]! + amount > room[index]!) refusals = refusals ? `${refusals}\n${refusal}` : refusal;
    return refusals;
  };
};

/** The numbers behind one scored resource. An extended resource that the pod does not request is left out. */
function gauge({ pod, view, cluster, lookups }: Cycle, name: string, withStandIns: boolean) {
  const standsIn = withStandIns && (name === 'cpu' || name === 'memory');
  // NodeResourcesFit scores the incoming pod by its containers alone, though it counts pod-level requests once seated.
  const { requests, scoringRequests, containerScoringRequests } = pod.spec;
  const amount = amountOf(standsIn ? (containerScoringRequests ?? scoringRequests) : requests, name);
  if (name === 'pods' || (amount === 0 && !ALWAYS_SCORED.includes(name))) return [];
  const used = standsIn ? cluster.total(lookups.scoringRequest(name), view) : cluster.requested(name, view);
  return [{ amount, used, room: cluster.allocatable(name) }];
}

function alongShape(shape: SchedulerProfile['scoring']['shape'], utilization: number): number {
  const next = shape.findIndex((point) => utilization <= point.utilization);
  if (next <= 0) return 10 * (shape.at(next)?.score ?? 0);
  const from = shape[next - 1]!;
  const to = shape[next]!;
  const rise = 10 * (to.score - from.score) * (utilization - from.utilization);
  return 10 * from.score + Math.trunc(rise / (to.utilization - from.utilization));
}

export const fitScore: Scorer = (cycle, nodes) => {
  const { type, resources, shape } = cycle.profile.scoring;
  const least = type === 'LeastAllocated';
  const shaped = type === 'RequestedToCapacityRatio';
  const sums = new Float64Array(nodes.length);
  const weights = new Float64Array(nodes.length);
  for (const { name, weight } of resources)
    for (const { amount, used, room } of gauge(cycle, name, true))
      for (let i = 0; i < nodes.length; i++) {
        const capacity = room[nodes[i]!]!;
        if (capacity === 0) continue;
        const requested = Math.min(capacity, used[nodes[i]!]! + amount);
        const percent = Math.floor(((least ? capacity - requested : requested) * 100) / capacity);
        const score = shaped ? alongShape(shape, percent) : percent;
        if (shaped && score === 0) continue;
        sums[i]! += score * weight;
        weights[i]! += weight;
      }
  for (let i = 0; i < sums.length; i++)
    if (weights[i]) sums[i] = shaped ? Math.round(sums[i]! / weights[i]!) : Math.floor(sums[i]! / weights[i]!);
  return sums;
};

function deviationOf(fractions: Float64Array): number {
  const mean = fractions.reduce((sum, fraction) => sum + fraction, 0) / fractions.length;
  return Math.sqrt(fractions.reduce((sum, fraction) => sum + (fraction - mean) ** 2, 0) / fractions.length);
}

function balanceOf(nodes: NodeIndexes, gauges: ReturnType<typeof gauge>, pods: 0 | 1): Float64Array {
  const scores = new Float64Array(nodes.length);
  const fractions = new Float64Array(gauges.length);
  for (let i = 0; i < nodes.length; i++) {
    const index = nodes[i]!;
    let size = 0;
    for (const { amount, used, room } of gauges)
      if (room[index]) fractions[size++] = Math.min(1, (used[index]! + pods * amount) / room[index]);
    let deviation = 0;
    if (size === 2) deviation = Math.abs((fractions[0]! - fractions[1]!) / 2);
    else if (size > 2) deviation = deviationOf(fractions.subarray(0, size));
    scores[i] = Math.trunc((1 - deviation) * 100);
  }
  return scores;
}

/** The version that the model is tested against, assumed when the cluster does not say. */
const DEFAULT_MINOR_VERSION = 34;

export const balanceScore: Scorer = (cycle, nodes) => {
  const version = cycle.cluster.inventory.minorVersion ?? DEFAULT_MINOR_VERSION;
  const gauges = cycle.profile.balancedResources.flatMap((name) => gauge(cycle, name, false));
  if (version >= 33 && gauges.every(({ amount }) => amount === 0)) return undefined;
  const scores = balanceOf(nodes, gauges, 1);
  if (version < 36) return scores;
  // From 1.36 the score rewards the change in balance, not the balance itself.
  const before = balanceOf(nodes, gauges, 0);
  for (let i = 0; i < scores.length; i++) scores[i] = 50 + Math.trunc((50 + scores[i]! - before[i]!) / 2);
  return scores;
};
