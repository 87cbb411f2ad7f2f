// Decides when the next wave begins, and whether there is one.
import type { Pod } from '../model/pod.ts';
import { matches } from '../model/selector.ts';
import type { Plan, Rule } from '../plan/result.ts';
import { awaitBudget } from './recovery.ts';
import type { Run } from './run.ts';
import { until } from './waiting.ts';

const SHORTEST_PAUSE_MS = 200;
const RETRY_PAUSE_MS = 1000;
const MOST_RETRIES = 2;
/** How long past its grace period a pod may take to go. */
const SHUTDOWN_SLACK_MS = 10_000;
/** A pod that is shutting down still holds its room, and can be the cause of these. */
const RULES_ABOUT_ROOM: readonly Rule[] = ['would-preempt', 'no-gain', 'no-fit', 'node-not-emptied'];
/** The disruption controller forgets after two minutes an eviction that did not delete its pod. */
const LONGEST_DISRUPTION_MS = 130_000;

export interface Wave {
  readonly plan: Plan;
  /** How long it took to list and plan. */
  readonly costMs: number;
  readonly appliedAt: number;
  /** How many of the ledger's waits were over before it listed. */
  readonly waitsOver: number;
  readonly tookAny: boolean;
}

export class Pacing {
  readonly #run: Run;
  #retries = 0;
  #hasAwaitedBudgets = false;

  constructor(run: Run) {
    this.#run = run;
  }

  /** Waits until another wave could find more to do, or the run is stopped. Returns false if none could. */
  async awaitNews(wave: Wave): Promise<boolean> {
    const { ledger } = this.#run;
    if (wave.tookAny) this.#retries = 0;
    if (ledger.waitingCount > 0) return this.#awaitReplacements(wave);
    if (wave.tookAny || ledger.waitsOver > wave.waitsOver) return true;
    return (await this.#awaitShutdowns(wave)) || (await this.#awaitBudgets(wave)) || this.#retry(wave);
  }

  #until(isTrue: () => boolean, forMs: number): Promise<boolean> {
    return until(isTrue, { forMs, signal: this.#run.stop, everyMs: 20 });
  }

  /** A slow workload holds up no other. But a list is costly, so those that are nearly done get a moment more. */
  async #awaitReplacements({ plan, costMs, appliedAt, waitsOver }: Wave): Promise<true> {
    const { ledger } = this.#run;
    await this.#until(() => ledger.waitsOver > waitsOver, Infinity);
    const hasWorkLeft = plan.held.length > 0 || !plan.evictions.every(({ pod }) => ledger.isLeaving(pod));
    const pauseMs = Math.max(SHORTEST_PAUSE_MS, 3 * costMs, (performance.now() - appliedAt) / 10);
    await this.#until(() => ledger.waitingCount === 0, hasWorkLeft ? pauseMs : Infinity);
    return true;
  }

  async #awaitShutdowns({ plan }: Wave): Promise<boolean> {
    const { ledger, live, stock, client, policy } = this.#run;
    if (!plan.held.some(({ rule }) => RULES_ABOUT_ROOM.includes(rule))) return false;
    const victims = stock.inventory.pods.filter((pod) => pod.deletion && ledger.isLeaving(pod));
    const deadline = victims.reduce((latest, { deletion }) => Math.max(latest, deletion!.deadline * 1000), 0);
    const forMs = Math.min(policy.execution.readyTimeoutMs, deadline - client.now() + SHUTDOWN_SLACK_MS);
    const isGone = (pod: Pod) => !live.pod(pod);
    await this.#until(() => victims.every(isGone), forMs);
    return victims.some(isGone);
  }

  /** An eviction that was cut off, as by a kill, leaves its budget spent for a while. */
  async #awaitBudgets({ plan }: Wave): Promise<boolean> {
    const { stock, policy } = this.#run;
    const held = plan.held.filter(({ rule }) => rule === 'disruption-budget').map(({ pod }) => pod);
    const spent = stock.inventory.budgets.filter(
      ({ disruptedPods, namespace, selector }) =>
        disruptedPods > 0 && held.some((pod) => pod.namespace === namespace && matches(selector, pod.labels)),
    );
    if (spent.length === 0 || this.#hasAwaitedBudgets) return false;
    this.#hasAwaitedBudgets = true;
    const end = performance.now() + Math.min(policy.execution.readyTimeoutMs, LONGEST_DISRUPTION_MS);
    for (const budget of spent)
      await awaitBudget(this.#run, budget, (status) => Object.keys(status.disruptedPods ?? {}).length === 0, end);
    return true;
  }

  /** What stood in the way may pass in a moment, as when a budget's status has yet to catch up. */
  async #retry({ plan }: Wave): Promise<boolean> {
    const mayPass = plan.evictions.length > 0 || plan.held.some((held) => held.until === 'next-wave');
    if (!mayPass || this.#retries >= MOST_RETRIES) return false;
    await this.#until(() => false, ++this.#retries * RETRY_PAUSE_MS);
    return true;
  }
}
