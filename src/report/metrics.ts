// Every metric is a gauge of the last run. A process that runs once cannot make a counter or a histogram climb.
import { Gauge, Registry } from 'prom-client';
import type { Outcome, RunResult } from '../plan/outcome.ts';
import { VERSION } from '../version.ts';
import { totalOf } from './totals.ts';
import { countStandings } from './verdicts.ts';

/** The Go descheduler has two results; outcomes that it cannot tell apart keep their own names. */
const RESULTS: Partial<Record<Outcome, string>> = { evicted: 'success', failed: 'error' };

export interface RunRecord {
  /** Absent if the run failed before it had a plan. */
  readonly result?: RunResult;
  readonly succeeded: boolean;
  readonly seconds: number;
  /** In the order of `result.strategies`, once for each wave. */
  readonly strategySeconds: readonly number[];
}

type MakeGauge = (name: string, help: string, ...labelNames: string[]) => Gauge;

function measureResult(gauge: MakeGauge, result: RunResult, strategySeconds: readonly number[]): void {
  const labels = ['result', 'strategy', 'profile', 'namespace', 'node'];
  const evictions = gauge('last_run_evictions', 'Evictions by result.', ...labels);
  for (const { outcome, strategy, profile, pod } of result.evictions) {
    const place = { namespace: pod.namespace, node: pod.nodeName ?? '' };
    evictions.inc({ result: RESULTS[outcome] ?? outcome, strategy, profile, ...place });
  }

  const held = gauge('pods_held', 'Pods that a strategy wanted and a rule kept.', 'rule', 'strategy', 'profile');
  for (const { rule, strategy, profile } of result.held) held.inc({ rule, strategy, profile });

  const leftovers = gauge('last_run_leftovers', 'Changes that an earlier run left unfinished.', 'kind', 'outcome');
  for (const { kind, outcome } of result.leftovers ?? []) leftovers.inc({ kind, outcome });

  const stalled = gauge('last_run_stalled_workloads', 'Workloads whose replacement did not get Ready.', 'cause');
  for (const { cause } of result.stalled ?? []) stalled.inc({ cause });

  const nodes = gauge('last_run_nodes', 'Overused and underused nodes, before and after.', 'verdict', 'when');
  for (const [verdict, counts] of Object.entries(countStandings(result.nodes) ?? {}))
    for (const [when, amount] of Object.entries(counts)) nodes.set({ verdict, when }, amount);

  const planning = gauge('last_run_strategy_duration_seconds', 'Time spent on planning.', 'strategy', 'profile');
  strategySeconds.forEach((seconds, i) => {
    const { strategy, profile } = result.strategies[i % result.strategies.length]!;
    planning.inc({ strategy, profile }, seconds);
  });

  gauge('last_run_outages', 'Workloads whose last serving pod was taken.').set(totalOf(result.evictions).outages);
  gauge('last_run_dry_run', '1 if the run only planned.').set(result.dryRun ? 1 : 0);
}

/** Prometheus' text format. */
export function renderMetrics({ result, succeeded, seconds, strategySeconds }: RunRecord): Promise<string> {
  const registry = new Registry();
  const gauge: MakeGauge = (name, help, ...labelNames) =>
    new Gauge({ name: `descheduler_${name}`, help, labelNames, registers: [registry] });
  const leaseHeld = result?.leaseHeld ?? false;

  if (result) measureResult(gauge, result, strategySeconds);
  gauge('last_run_success', '1 if the run did its work without a failure.').set(succeeded && !leaseHeld ? 1 : 0);
  gauge('last_run_lease_held', '1 if the run was skipped because another held the lease.').set(leaseHeld ? 1 : 0);
  gauge('last_run_duration_seconds', 'Time of the whole run.').set(seconds);
  gauge('last_run_timestamp_seconds', 'When the run ended.').setToCurrentTime();
  gauge('build_info', 'The version that ran.', 'DeschedulerVersion').set({ DeschedulerVersion: VERSION }, 1);
  return registry.metrics();
}
