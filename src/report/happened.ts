// A plan says how the nodes would end up. After a real run, the report says how they did.
import { append } from '../model/collections.ts';
import { amountOf, type Pod } from '../model/pod.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import type { NodeStanding, NodeSummary, Standing, Thresholds } from '../plan/result.ts';
import { groupName, workloadIn } from './totals.ts';
import { thresholdsOf } from './verdicts.ts';

type Percents = NodeSummary['after'];

interface Change {
  readonly pod: Pod;
  readonly sign: 1 | -1;
}

type Destination = (eviction: Eviction) => string | undefined;

/** Where the run did not see the replacement land, the predicted node stands in, unless its workload has stalled. */
function destinationsIn({ stalled = [] }: RunResult): Destination {
  const stalledNames = new Set(stalled.map(groupName));
  return (eviction) =>
    eviction.landedOn ?? (stalledNames.has(workloadIn(eviction)) ? undefined : eviction.premises.seatedOn);
}

function changesByNode(evictions: readonly Eviction[], destinationOf: Destination): Map<string | undefined, Change[]> {
  const changes = new Map<string | undefined, Change[]>();
  for (const eviction of evictions) {
    const { pod, outcome } = eviction;
    // A finished or terminating pod was no part of its node's requests.
    if (outcome !== 'evicted' || pod.state.finished || pod.deletion) continue;
    append(changes, pod.nodeName, { pod, sign: -1 });
    append(changes, destinationOf(eviction), { pod, sign: 1 });
  }
  return changes;
}

function percentsAfter({ before, allocatable }: NodeSummary, changes: readonly Change[]): Percents {
  const entries = Object.entries(before).map(([resource, percent]) => {
    const amount = changes.reduce((sum, { pod, sign }) => sum + sign * amountOf(pod.spec.requests, resource), 0);
    const after = percent + (100 * amount) / amountOf(allocatable, resource);
    return [resource, Math.max(0, Math.round(10 * after) / 10)];
  });
  return Object.fromEntries(entries);
}

function standingAt(percents: Percents, { low, high }: Thresholds, { usable }: NodeStanding): Standing {
  const crosses = (line: Percents) => Object.entries(line).some(([name, limit]) => (percents[name] ?? 0) > limit);
  if (!high) return crosses(low) ? 'between' : 'under';
  if (crosses(high)) return 'over';
  return crosses(low) || usable === false ? 'between' : 'under';
}

export function asHappened(result: RunResult): RunResult {
  const destinationOf = destinationsIn(result);
  const wentAsPlanned = (eviction: Eviction) =>
    eviction.outcome === 'evicted' && eviction.wave === 1 && destinationOf(eviction) === eviction.premises.seatedOn;
  const changes = changesByNode(result.evictions, destinationOf);
  const offPlan = new Set(
    result.evictions
      .filter((eviction) => !wentAsPlanned(eviction))
      .flatMap(({ pod, landedOn, premises }) => [pod.nodeName, landedOn, premises.seatedOn]),
  );

  const nodes = result.nodes.map((node) => {
    if (!offPlan.has(node.name)) return node;
    const own = changes.get(node.name) ?? [];
    const after = percentsAfter(node, own);
    const standingAfter = (verdict: NodeStanding): Standing => {
      const thresholds = thresholdsOf(result, verdict);
      if (own.length === 0 || !thresholds || verdict.before === 'unmeasured') return verdict.before;
      // Real usage is read once, before the run.
      return thresholds.basis === 'requests' ? standingAt(after, thresholds, verdict) : 'unmeasured';
    };
    return { ...node, after, verdicts: node.verdicts.map((it) => ({ ...it, after: standingAfter(it) })) };
  });

  const occupied = new Set(
    result.evictions.map(({ outcome, pod, landedOn }) =>
      outcome === 'evicted' || outcome === 'gone' ? landedOn : pod.nodeName,
    ),
  );
  return { ...result, nodes, emptiedNodes: result.emptiedNodes.filter((name) => !occupied.has(name)) };
}
