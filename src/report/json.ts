// The shape of this report is published in schemas/report.schema.json.
import { isMapping } from '../mapping.ts';
import { count } from '../model/collections.ts';
import type { Eviction } from '../plan/outcome.ts';
import type { Held, NodeExplanation, PlannedEviction, PodExplanation } from '../plan/result.ts';
import { toJson } from './escape.ts';
import type { Comparison, Outlook, Report } from './report.ts';
import { countOutcomes, isFixture } from './summary.ts';
import { isTaken, totalOf, totalsOf, workloadOf } from './totals.ts';
import { countStandings } from './verdicts.ts';

const subject = (decision: Held | PlannedEviction) => ({
  namespace: decision.pod.namespace,
  name: decision.pod.name,
  workload: workloadOf(decision),
  node: decision.pod.nodeName,
  profile: decision.profile,
  strategy: decision.strategy,
});

export function evictionRecord(eviction: PlannedEviction & Partial<Eviction>) {
  const { kind, reason, landsOn, outage, surge, whyNoSurge, probe, wave } = eviction;
  const { outcome = 'planned', cause, detail, landedOn } = eviction;
  const planned = { kind, reason, landsOn, outage, surge, whyNoSurge, trial: probe, wave };
  return Object.assign(subject(eviction), planned, { outcome, cause, detail, landedOn });
}

export function heldRecord(held: Held) {
  const { rule, reason, wanted, setting = null } = held;
  return Object.assign(subject(held), { rule, reason, wanted, setting });
}

const baselineRecord = ({ policy, added, removed, changed, unchanged }: Comparison) => ({
  policy,
  added: added.map(evictionRecord),
  removed: removed.map(({ was, held }) => ({ ...evictionRecord(was), heldBy: held?.rule })),
  changed: changed.map(({ was, is }) => ({ ...evictionRecord(is), was: evictionRecord(was) })),
  unchanged,
});

const forecastRecord = ({ unit, rounds, evictions, outages, comesToRest, ...end }: Outlook) => ({
  moreWaves: unit === 'wave' ? rounds : 0,
  moreRuns: unit === 'run' ? rounds : 0,
  moreEvictions: evictions,
  moreOutages: outages,
  comesToRest,
  nodes: countStandings(end.nodes),
  emptiedNodes: end.emptiedNodes,
  stillHeld: end.stillHeld.filter(({ until }) => until === undefined).map(heldRecord),
});

const ENTRIES_PER_PIECE = 100;

/**
 * One entry of each list to a line, so that the report suits grep and diff as well as jq.
 * It comes in pieces, as the whole text of a large report would set the run's peak of memory.
 */
function* layOut(value: unknown, indent: string): Generator<string> {
  const inner = `${indent}  `;
  if (Array.isArray(value) && value.length > 0) {
    for (let i = 0; i < value.length; i += ENTRIES_PER_PIECE) {
      const entries = value.slice(i, i + ENTRIES_PER_PIECE).map(toJson);
      yield `${i === 0 ? '[' : ','}\n${inner}${entries.join(`,\n${inner}`)}`;
    }
    yield `\n${indent}]`;
  } else if (isMapping(value) && Object.values(value).some(Array.isArray)) {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    for (const [i, [key, field]] of fields.entries()) {
      yield `${i === 0 ? '{' : ','}\n${inner}"${key}": `;
      yield* layOut(field, inner);
    }
    yield `\n${indent}}`;
  } else yield toJson(value);
}

function* document(fields: object): Generator<string> {
  yield* layOut(fields, '');
  yield '\n';
}

export function renderJson(report: Report): Iterable<string> {
  const { evictions, held, nodes, baseline, outlook } = report;
  const { strategies, namespaces, workloads } = totalsOf(report);
  return document({
    dryRun: report.dryRun,
    time: new Date(report.now).toISOString(),
    about: report.about,
    baseline: baseline && baselineRecord(baseline),
    stopped: report.stopped,
    leaseHeld: report.leaseHeld ?? false,
    summary: {
      outages: totalOf(evictions).outages,
      forceDeletions: count(evictions, (eviction) => eviction.kind === 'force-delete' && isTaken(eviction)),
      nodes: nodes.length,
      pods: report.podCount,
      held: held.length,
      heldDaemonSetOrStatic: count(held, isFixture),
      ...countOutcomes(report),
    },
    strategies,
    totals: { namespaces, workloads, nodes: countStandings(nodes) },
    assumptions: report.assumptions,
    emptiedNodes: report.emptiedNodes,
    steering: report.steering,
    stalled: report.stalled ?? [],
    leftovers: report.leftovers ?? [],
    warnings: report.warnings,
    evictions: evictions.map(evictionRecord),
    held: held.map(heldRecord),
    forecast: outlook && forecastRecord(outlook),
    nodes,
  });
}

export function renderExplanationJson(explanation: PodExplanation | NodeExplanation): Iterable<string> {
  if (explanation.kind === 'pod') return document(explanation);
  const { leaving, arriving, held } = explanation;
  return document({
    ...explanation,
    leaving: leaving.map(evictionRecord),
    arriving: arriving.map(evictionRecord),
    held: held.map(heldRecord),
  });
}
