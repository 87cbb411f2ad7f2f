// The shape of this report is published in schemas/report.schema.json.
import type { Eviction, RunResult } from '../plan/outcome.ts';
import type { Held, NodeExplanation, PlannedEviction, PodExplanation } from '../plan/result.ts';
import { toJson } from './escape.ts';
import { countOutcomes } from './summary.ts';

const subject = ({ pod, profile, strategy }: Held | PlannedEviction) => ({
  namespace: pod.namespace,
  name: pod.name,
  node: pod.nodeName,
  profile,
  strategy,
});

export function evictionRecord(eviction: PlannedEviction & Partial<Eviction>) {
  const { kind, reason, landsOn, outcome = 'planned', cause, detail } = eviction;
  return { ...subject(eviction), kind, reason, landsOn, outcome, cause, detail };
}

export const heldRecord = (held: Held) => ({
  ...subject(held),
  rule: held.rule,
  reason: held.reason,
  wanted: held.wanted,
});

/** One entry of each list to a line, so that the report suits grep and diff as well as jq. */
function lay(fields: object): string {
  const lines = Object.entries(fields).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const isList = Array.isArray(value) && value.length > 0;
    return `  "${key}": ${isList ? `[\n    ${value.map(toJson).join(',\n    ')}\n  ]` : toJson(value)}`;
  });
  return `{\n${lines.join(',\n')}\n}\n`;
}

export const renderJson = (result: RunResult): string =>
  lay({
    dryRun: result.dryRun,
    time: new Date(result.now).toISOString(),
    stopped: result.stopped,
    summary: { nodes: result.nodes.length, pods: result.podCount, held: result.held.length, ...countOutcomes(result) },
    evictions: result.evictions.map(evictionRecord),
    held: result.held.map(heldRecord),
    warnings: result.warnings,
    strategies: result.strategies,
    nodes: result.nodes,
  });

export function renderExplanationJson(explanation: PodExplanation | NodeExplanation): string {
  if (explanation.kind === 'pod') return lay(explanation);
  const { leaving, arriving, held } = explanation;
  return lay({
    ...explanation,
    leaving: leaving.map(evictionRecord),
    arriving: arriving.map(evictionRecord),
    held: held.map(heldRecord),
  });
}
