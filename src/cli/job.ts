import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { ClusterError } from '../errors.ts';
import type { Inventory } from '../model/inventory.ts';
import { fullName } from '../model/pod.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import { plan as makePlan } from '../plan/plan.ts';
import type { Plan, Spent } from '../plan/result.ts';
import { evictionRecord, heldRecord } from '../report/json.ts';
import { whyEvicted, whyHeld } from '../report/summary.ts';
import type { Context } from './context.ts';
import type { Inputs } from './inputs.ts';
import type { RunFlags } from './options.ts';

export interface Ending {
  readonly result: RunResult;
  readonly failed: boolean;
}

/** One invocation of the main job. A dry run and a real run share everything up to the plan. */
export class Job {
  readonly strategySeconds: number[] = [];
  readonly flags: RunFlags;
  readonly inputs: Inputs;
  readonly context: Context;

  constructor(flags: RunFlags, inputs: Inputs, context: Context) {
    this.flags = flags;
    this.inputs = inputs;
    this.context = context;
  }

  plan(inventory: Inventory, now: number, spent?: Spent): Plan {
    const { policy, options } = this.inputs;
    const { log } = this.context;
    const starts: number[] = [];
    log.progress(() => 'Planning');
    const plan = makePlan(
      policy,
      inventory,
      now,
      { ...options, spent },
      { beforeTurn: () => starts.push(performance.now()) },
    );
    starts.forEach((start, i) => this.strategySeconds.push(((starts[i + 1] ?? performance.now()) - start) / 1000));

    const warnings = [...this.inputs.warnings, ...plan.warnings];
    for (const message of warnings) log.warn(message);
    if (log.shows(4))
      for (const held of plan.held) log.info(4, `held: ${fullName(held.pod)} ${whyHeld(held)}`, heldRecord(held));
    return { ...plan, warnings };
  }

  async planInSteps(inventory: Inventory, now: number, stop: AbortSignal, spent?: Spent): Promise<Plan> {
    const plan = this.plan(inventory, now, spent);
    await yieldToEvents();
    if (stop.aborted) throw new ClusterError(`${stop.reason.message} while planning`);
    return plan;
  }

  logOutcome(eviction: Eviction): void {
    const { log } = this.context;
    if (log.shows(1))
      log.info(1, `${eviction.outcome}: ${fullName(eviction.pod)} ${whyEvicted(eviction)}`, evictionRecord(eviction));
  }
}
