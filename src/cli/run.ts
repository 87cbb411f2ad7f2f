import type { Inventory } from '../model/inventory.ts';
import { fullName } from '../model/pod.ts';
import { needsOf } from '../plan/needs.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import { plan as makePlan } from '../plan/planner.ts';
import type { Plan } from '../plan/result.ts';
import { evictionRecord, heldRecord } from '../report/json.ts';
import { countOutcomes, headline, whyEvicted, whyHeld } from '../report/summary.ts';
import { EXIT, type Context } from './context.ts';
import { observe, openSession, readInputs, type Inputs } from './inputs.ts';
import type { RunFlags } from './options.ts';
import { checkWritable, REPORTERS, writeOutputs } from './outputs.ts';

interface Ending {
  readonly result: RunResult;
  readonly failed: boolean;
}

/** One invocation of the main job. A dry run and a real run share everything up to the plan. */
class Job {
  readonly strategySeconds: number[] = [];
  readonly #flags: RunFlags;
  readonly #inputs: Inputs;
  readonly #context: Context;

  constructor(flags: RunFlags, inputs: Inputs, context: Context) {
    this.#flags = flags;
    this.#inputs = inputs;
    this.#context = context;
  }

  async dryRun(): Promise<Ending> {
    const { policy, options } = this.#inputs;
    const { inventory, now } = await observe(this.#flags, policy, needsOf(policy, options), this.#context);
    const plan = this.#plan(inventory, now);
    const evictions = plan.evictions.map((eviction): Eviction => ({ ...eviction, outcome: 'planned' }));
    for (const eviction of evictions) this.#logOutcome(eviction);
    return { result: { ...plan, dryRun: true, now, evictions }, failed: false };
  }

  async realRun(): Promise<Ending> {
    const flags = this.#flags;
    const { policy, options } = this.#inputs;
    const [{ applyPlan }, { Lease }] = await Promise.all([import('../kube/apply.ts'), import('../kube/lease.ts')]);
    const session = await openSession(flags, this.#context);
    const { client, deadline } = session;
    const namespace = flags['leader-elect-resource-namespace'];
    const name = flags['leader-elect-resource-name'];
    const lease = new Lease(
      client,
      { namespace, name, durationMs: flags['leader-elect-lease-duration'] },
      deadline.abort,
    );
    try {
      // The lease comes before the list, or the plan could rest on pods that its last holder has since evicted.
      const rival = await lease.acquire(deadline.stop);
      const listedAt = performance.now();
      const { inventory, now, podLag } = await session.takeInventory(needsOf(policy, options), policy);
      const plan = this.#plan(inventory, now, lease.warning);
      if (rival) {
        const stopped = `another run is evicting: ${rival} holds the lease ${namespace}/${name}`;
        const evictions = plan.evictions.map((eviction): Eviction => ({
          ...eviction,
          outcome: 'not-attempted',
          cause: 'lease-held',
        }));
        return { result: { ...plan, dryRun: false, now, evictions, stopped }, failed: false };
      }

      let done = 0;
      const applied = await applyPlan(plan, {
        ...deadline,
        client,
        policy,
        lease,
        podLag,
        listedAt,
        maxPlanAgeMs: flags['max-plan-age'],
        evictionsInBackground: options.evictionsInBackground ?? false,
        onOutcome: (eviction) => {
          done++;
          this.#logOutcome(eviction);
          this.#context.log.progress(() => `Evicting: ${done} of ${plan.evictions.length}`);
        },
      });
      const result = { ...plan, ...applied, dryRun: false, now, warnings: [...plan.warnings, ...applied.warnings] };
      return { result, failed: applied.stopped !== undefined || countOutcomes(result).failed > 0 };
    } finally {
      await lease.release();
    }
  }

  #plan(inventory: Inventory, now: number, warning?: string): Plan {
    const { policy, options } = this.#inputs;
    const { log } = this.#context;
    const starts: number[] = [];
    log.progress(() => 'Planning');
    const plan = makePlan(policy, inventory, now, options, { beforeTurn: () => starts.push(performance.now()) });
    starts.forEach((start, i) => this.strategySeconds.push(((starts[i + 1] ?? performance.now()) - start) / 1000));

    const warnings = [...this.#inputs.warnings, ...plan.warnings, ...(warning ? [warning] : [])];
    for (const message of warnings) log.warn(message);
    if (log.shows(4))
      for (const held of plan.held) log.info(4, `held: ${fullName(held.pod)} ${whyHeld(held)}`, heldRecord(held));
    return { ...plan, warnings };
  }

  #logOutcome(eviction: Eviction): void {
    const { log } = this.#context;
    if (log.shows(1))
      log.info(1, `${eviction.outcome}: ${fullName(eviction.pod)} ${whyEvicted(eviction)}`, evictionRecord(eviction));
  }
}

export async function run(flags: RunFlags, context: Context): Promise<number> {
  const { log } = context;
  const job = new Job(flags, await readInputs(flags, context), context);
  checkWritable(flags.output);
  let ending: Ending | undefined;
  try {
    ending = await (flags['dry-run'] || flags.snapshot !== undefined ? job.dryRun() : job.realRun());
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
