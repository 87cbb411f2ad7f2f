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
  return { ...subject(eviction), ...planned, outcome, cause, detail, landedOn };
}

export const heldRecord = (held: Held) => ({
  ...subject(held),
  rule: held.rule,
  reason: held.reason,
  wanted: held.wanted,
  setting: held.setting ?? null,
});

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

/** One entry of each list to a line, so that the report suits grep and diff as well as jq. */
function layOut(value: unknown, indent: string): string {
  const inner = `${indent}  `;
  const lines = (entries: readonly string[]) => `\n${inner}${entries.join(`,\n${inner}`)}\n${indent}`;
  if (Array.isArray(value)) return value.length > 0 ? `[${lines(value.map(toJson))}]` : '[]';
  if (!isMapping(value) || !Object.values(value).some(Array.isArray)) return toJson(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${lines(fields.map(([key, field]) => `"${key}": ${layOut(field, inner)}`))}}`;
}

const document = (fields: object) => `${layOut(fields, '')}\n`;

export function renderJson(report: Report): string {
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

export function renderExplanationJson(explanation: PodExplanation | NodeExplanation): string {
  if (explanation.kind === 'pod') return document(explanation);
  const { leaving, arriving, held } = explanation;
  return document({
    ...explanation,
    leaving: leaving.map(evictionRecord),
    arriving: arriving.map(evictionRecord),
    held: held.map(heldRecord),
  });
}
