import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { ClusterError } from '../errors.ts';
import { increment } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import { fullName } from '../model/pod.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import { finish, planInSteps } from '../plan/plan.ts';
import type { Observer } from '../plan/planner.ts';
import type { Plan, Spent } from '../plan/result.ts';
import { evictionRecord, heldRecord } from '../report/json.ts';
import { whyEvicted, whyHeld } from '../report/summary.ts';
import type { Work } from '../strategy-kit/strategy.ts';
import type { Context } from './context.ts';
import type { Inputs } from './inputs.ts';
import type { RunFlags } from './options.ts';

const LONGEST_STRETCH_MS = 20;

export interface Ending {
  readonly result: RunResult;
  readonly failed: boolean;
}

/** One invocation of the main job. A dry run and a real run share everything up to the plan. */
export class Job {
  readonly flags: RunFlags;
  readonly inputs: Inputs;
  readonly context: Context;
  /** By profile and strategy, in the order of their turns. */
  readonly #planningMs = new Map<string, number>();

  constructor(flags: RunFlags, inputs: Inputs, context: Context) {
    this.flags = flags;
    this.inputs = inputs;
    this.context = context;
  }

  get strategySeconds(): number[] {
    return [...this.#planningMs.values()].map((ms) => ms / 1000);
  }

  plan(inventory: Inventory, now: number): Plan {
    return finish(this.#planning(inventory, now));
  }

  /** The same plan, with pauses in which signals, the lease and the watches are served. */
  async planInSteps(inventory: Inventory, now: number, stop: AbortSignal, spent?: Spent): Promise<Plan> {
    const planning = this.#planning(inventory, now, spent);
    for (;;) {
      const end = performance.now() + LONGEST_STRETCH_MS;
      let step = planning.next();
      while (!step.done && performance.now() < end) step = planning.next();
      await yieldToEvents();
      if (stop.aborted) throw new ClusterError(`${stop.reason.message} while planning`);
      if (step.done) return step.value;
    }
  }

  *#planning(inventory: Inventory, now: number, spent?: Spent): Work<Plan> {
    const { policy, options } = this.inputs;
    const { log } = this.context;
    let endTurn = () => {};
    const beforeTurn: Observer['beforeTurn'] = ({ profile, strategy }) => {
      endTurn();
      const began = performance.now();
      endTurn = () => increment(this.#planningMs, `${profile.name}/${strategy.name}`, performance.now() - began);
    };
    if (!spent) log.progress(() => 'Planning');
    const plan = yield* planInSteps(policy, inventory, now, { ...options, spent }, { beforeTurn });
    endTurn();

    const warnings = [...this.inputs.warnings, ...plan.warnings];
    for (const message of warnings) log.warn(message);
    if (log.shows(4))
      for (const held of plan.held) log.info(4, `held: ${fullName(held.pod)} ${whyHeld(held)}`, heldRecord(held));
    return { ...plan, warnings };
  }

  logOutcome(eviction: Eviction): void {
    const { log } = this.context;
    if (log.shows(1))
      log.info(1, `${eviction.outcome}: ${fullName(eviction.pod)} ${whyEvicted(eviction)}`, evictionRecord(eviction));
  }
}
