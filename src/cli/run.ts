import { InputError } from '../errors.ts';
import { asHappened } from '../report/happened.ts';
import type { Report } from '../report/report.ts';
import { countOutcomes, headline } from '../report/summary.ts';
import { EXIT, type Context } from './context.ts';
import { dryRun } from './dry-run.ts';
import { readInputs } from './inputs.ts';
import { Job } from './job.ts';
import type { RunFlags } from './options.ts';
import { checkWritable, REPORTERS, writeOutputs } from './outputs.ts';

interface Finish {
  readonly report: Report;
  readonly failed: boolean;
}

async function realRun(job: Job): Promise<Finish> {
  const { result, failed, cluster } = await (await import('./real-run.ts')).realRun(job);
  return { report: { ...asHappened(result), about: { policy: job.flags.policy, cluster } }, failed };
}

function logEnd({ report, failed }: Finish, { log }: Context): void {
  const trouble = report.stopped ?? report.evictions.find(({ outcome }) => outcome === 'failed')?.detail;
  if (trouble && failed) log.error(report.stopped ? `stopped early: ${trouble}` : `an eviction failed: ${trouble}`);
  else if (trouble) log.warn(trouble);
  log.info(1, headline(report), countOutcomes(report));
}

export async function run(flags: RunFlags, context: Context): Promise<number> {
  const isDry = flags['dry-run'] || flags.snapshot !== undefined;
  if (flags.baseline !== undefined && !isDry)
    throw new InputError('--baseline works only with --dry-run or --snapshot');
  const job = new Job(flags, await readInputs(flags, context), context);
  checkWritable(flags.output);
  let finish: Finish | undefined;
  try {
    finish = isDry ? { report: await dryRun(job), failed: false } : await realRun(job);
    const { report, failed } = finish;
    for (const warning of report.warnings) context.log.warn(warning);
    const written = await writeOutputs(
      flags.output,
      (format, style) => REPORTERS[format](report, { ...style, all: flags.all }),
      context,
    );
    logEnd(finish, context);
    if (failed || !written) return EXIT.failed;
    return flags['fail-on-evictions'] && report.evictions.length > 0 ? EXIT.evictions : EXIT.ok;
  } finally {
    if (flags['metrics-file'] || flags.pushgateway) {
      const { publishMetrics } = await import('./publish-metrics.ts');
      const record = { result: finish?.report, succeeded: finish?.failed === false, seconds: performance.now() / 1000 };
      await publishMetrics({ ...record, strategySeconds: job.strategySeconds }, flags, context.log);
    }
  }
}
