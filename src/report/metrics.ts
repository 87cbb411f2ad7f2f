import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Outcome, RunResult } from '../plan/outcome.ts';
import { VERSION } from '../version.ts';

/** The Go descheduler has two results; outcomes that it cannot tell apart keep their own names. */
const RESULTS: Partial<Record<Outcome, string>> = { evicted: 'success', failed: 'error', refused: 'error' };
const BUCKETS = [0.01, 0.1, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500];

export interface RunRecord {
  /** Absent if the run failed before it had a plan. */
  readonly result?: RunResult;
  readonly succeeded: boolean;
  readonly seconds: number;
  /** In the order of `result.strategies`. */
  readonly strategySeconds: readonly number[];
}

/** Prometheus' text format, under the Go descheduler's names where it has them. */
export function renderMetrics({ result, succeeded, seconds, strategySeconds }: RunRecord): Promise<string> {
  const registry = new Registry();
  const about = (name: string, help: string, ...labelNames: string[]) => ({
    name: `descheduler_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  const evicted = new Counter(
    about('pods_evicted_total', 'Evictions by result.', 'result', 'strategy', 'profile', 'namespace', 'node'),
  );
  for (const { outcome, strategy, profile, pod } of result?.evictions ?? [])
    evicted.inc({
      result: RESULTS[outcome] ?? outcome,
      strategy,
      profile,
      namespace: pod.namespace,
      node: pod.nodeName ?? '',
    });
  const held = new Gauge(
    about('pods_held', 'Pods that a strategy wanted and a rule kept.', 'rule', 'strategy', 'profile'),
  );
  for (const { rule, strategy, profile } of result?.held ?? []) held.inc({ rule, strategy, profile });

  const planning = new Histogram({
    ...about('strategy_duration_seconds', 'Time spent planning each strategy.', 'strategy', 'profile'),
    buckets: BUCKETS,
  });
  result?.strategies.forEach(({ strategy, profile }, i) =>
    planning.observe({ strategy, profile }, strategySeconds[i] ?? 0),
  );
  new Histogram({ ...about('loop_duration_seconds', 'Time of the whole run.'), buckets: BUCKETS }).observe(seconds);
  new Gauge(about('last_run_success', '1 if the run finished without a failure.')).set(+succeeded);
  new Gauge(about('last_run_timestamp_seconds', 'When the run ended.')).setToCurrentTime();
  new Gauge(about('build_info', 'The version that ran.', 'DeschedulerVersion')).set({ DeschedulerVersion: VERSION }, 1);
  return registry.metrics();
}
