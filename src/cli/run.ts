import { needsOf } from '../plan/needs.ts';
import type { Eviction } from '../plan/outcome.ts';
import { countOutcomes, headline } from '../report/summary.ts';
import { EXIT, type Context } from './context.ts';
import { observe, readInputs } from './inputs.ts';
import { Job, type Ending } from './job.ts';
import type { RunFlags } from './options.ts';
import { checkWritable, REPORTERS, writeOutputs } from './outputs.ts';

async function dryRun(job: Job): Promise<Ending> {
  const { policy, options } = job.inputs;
  const { inventory, now } = await observe(job.flags, policy, needsOf(policy, options), job.context);
  const plan = job.plan(inventory, now);
  const evictions = plan.evictions.map((eviction): Eviction => ({ ...eviction, outcome: 'planned' }));
  for (const eviction of evictions) job.logOutcome(eviction);
  return { result: { ...plan, dryRun: true, now, evictions }, failed: false };
}

const realRun = async (job: Job) => (await import('./real-run.ts')).realRun(job);

export async function run(flags: RunFlags, context: Context): Promise<number> {
  const { log } = context;
  const job = new Job(flags, await readInputs(flags, context), context);
  checkWritable(flags.output);
  let ending: Ending | undefined;
  try {
    ending = await (flags['dry-run'] || flags.snapshot !== undefined ? dryRun(job) : realRun(job));
    const { result } = ending;
    for (const warning of result.warnings) log.warn(warning);
    const written = await writeOutputs(
      flags.output,
      (format, style) => REPORTERS[format](result, { ...style, all: flags.all }),
      context,
    );
    const trouble = result.stopped ?? result.evictions.find(({ outcome }) => outcome === 'failed')?.detail;
    if (trouble && ending.failed)
      log.error(result.stopped ? `stopped early: ${trouble}` : `an eviction failed: ${trouble}`);
    else if (trouble) log.warn(trouble);
    log.info(1, headline(result), countOutcomes(result));
    if (ending.failed || !written) return EXIT.failed;
    return flags['fail-on-evictions'] && result.evictions.length > 0 ? EXIT.evictions : EXIT.ok;
  } finally {
    if (flags['metrics-file'] || flags.pushgateway) {
      const { publishMetrics } = await import('./publish-metrics.ts');
      const record = { result: ending?.result, succeeded: ending?.failed === false, seconds: performance.now() / 1000 };
      await publishMetrics({ ...record, strategySeconds: job.strategySeconds }, flags, log);
    }
  }
}
