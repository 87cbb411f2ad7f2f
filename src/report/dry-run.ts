// Turns a plan, and the forecast of what follows it, into the result of a dry run.
import { count } from '../model/collections.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import type { Forecast, NodeSummary, Plan, PlannedEviction } from '../plan/result.ts';
import type { Outlook } from './report.ts';

export type DryRunResult = RunResult & { readonly outlook?: Outlook };

export const asPlanned = (eviction: PlannedEviction): Eviction => ({ outcome: 'planned', ...eviction });

/** Each node from the start of the first plan to the end of the last. */
function spanning(first: Plan, last: Plan): NodeSummary[] {
  return first.nodes.map((node, index) => {
    const end = last.nodes[index]!;
    const verdicts = node.verdicts.map((verdict) => {
      const same = end.verdicts.find((it) => it.profile === verdict.profile && it.strategy === verdict.strategy);
      return { ...verdict, after: same?.after ?? verdict.after };
    });
    return { ...node, after: end.after, verdicts };
  });
}

/** With waves the run is all of the plans. Without them it is the first, and the others are later runs. */
export function dryRunResult(first: Plan, forecast: Forecast, now: number, hasWaves: boolean): DryRunResult {
  const { later, atRest, comesToRest } = forecast;
  const plans = [first, ...later];
  const laterEvictions = later.flatMap(({ evictions }) => evictions);
  const outlook: Outlook = {
    unit: hasWaves ? 'wave' : 'run',
    rounds: later.length,
    evictions: laterEvictions.length,
    outages: count(laterEvictions, ({ outage }) => outage),
    comesToRest,
    stillHeld: atRest.held,
    nodes: spanning(first, atRest),
    emptiedNodes: [...new Set(plans.flatMap(({ emptiedNodes }) => emptiedNodes))],
  };
  const planned = hasWaves ? [...first.evictions, ...laterEvictions] : first.evictions;
  const evictions = planned.map(asPlanned);
  const result = { ...first, dryRun: true, now, evictions, outlook };
  if (!hasWaves) return result;

  const steering = new Map(plans.flatMap((plan) => plan.steering).map((steered) => [steered.node, steered]));
  return {
    ...result,
    held: atRest.held,
    nodes: outlook.nodes,
    emptiedNodes: outlook.emptiedNodes,
    steering: [...steering.values()],
    assumptions: [...new Set(plans.flatMap(({ assumptions }) => assumptions))],
  };
}
