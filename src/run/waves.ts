// A wave lists the cluster, plans and applies. A plain run is one wave; with `execution.waves`, more follow.
import { ExpectedError } from '../errors.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Plan, PlannedEviction, Spent } from '../plan/result.ts';
import { Application, type ApplySettings } from './apply.ts';
import { Landings } from './landings.ts';
import { awaitRecovery } from './recovery.ts';
import type { RightsCheck } from './rights.ts';
import type { Listing, Run } from './run.ts';
import { Steering } from './steering.ts';
import { until } from './waiting.ts';

const SHORTEST_PAUSE_MS = 200;
const RETRY_PAUSE_MS = 1000;
const MOST_RETRIES = 2;

export interface WaveSettings extends ApplySettings {
  /** From `basisOf`. */
  readonly basis: string;
  readonly list: Listing;
  plan(inventory: Inventory, now: number, spent?: Spent): Promise<Plan>;
}

interface Wave {
  readonly plan: Plan;
  /** How long it took to list and plan. */
  readonly costMs: number;
  readonly appliedAt: number;
  /** How many of the ledger's waits were over before it listed. */
  readonly waitsOver: number;
  readonly tookAny: boolean;
}

export class Waves {
  /** The first plan, the last one, and those between that had evictions. */
  readonly plans: Plan[] = [];
  /** The run ended before it could know that nothing is left. */
  wasCutShort = false;
  /** The evictions of the latest plan that had any. */
  latest?: readonly PlannedEviction[];
  readonly #run: Run;
  readonly #settings: WaveSettings;
  readonly #rights: RightsCheck;
  readonly #steering: Steering;
  readonly #landings: Landings[] = [];
  readonly #releases: Promise<void>[] = [];
  #retries = 0;

  constructor(run: Run, rights: RightsCheck, settings: WaveSettings) {
    this.#run = run;
    this.#rights = rights;
    this.#settings = settings;
    this.#steering = new Steering(run);
  }

  /** However it ends, no surge is under way by then and no needless taint is left. */
  async run(): Promise<void> {
    const { ledger, policy } = this.#run;
    try {
      const wave = await this.#wave(0);
      if (policy.execution.waves) await this.#goOn(wave);
      else await this.#landings[0]?.glance();
    } catch (error) {
      this.#run.halt((error as Error).message);
      // Once pods have gone, the report matters more than the error.
      if (!(error instanceof ExpectedError) || ledger.evictions.length === 0) throw error;
      this.wasCutShort = true;
    } finally {
      await ledger.allWaitsOver();
      await Promise.all(this.#releases);
      await this.#steering.finish();
      this.#judgeLandings();
    }
  }

  async #wave(waitsOver: number, spent?: Spent): Promise<Wave> {
    const { ledger, record, stock } = this.#run;
    const plan = await this.#settings.plan({ ...stock.inventory, record: record.review() }, stock.now, spent);
    if (this.plans.length > 1 && this.plans.at(-1)!.evictions.length === 0) this.plans.pop();
    this.plans.push(plan);
    const costMs = performance.now() - stock.listedAt;
    if (plan.evictions.length > 0) await this.#apply(plan);
    const tookAny = plan.evictions.some(({ pod }) => ledger.isLeaving(pod));
    return { plan, costMs, appliedAt: performance.now(), waitsOver, tookAny };
  }

  async #apply(plan: Plan): Promise<void> {
    const run = this.#run;
    await this.#rights.require(plan);
    this.latest = plan.evictions;
    if (!run.stop.aborted) await run.record.intend(plan.evictions);
    await this.#steering.claim(plan.steering);
    const landings = new Landings(run, plan.evictions, this.#settings.basis, [...this.#landings]);
    this.#landings.push(landings);
    try {
      await new Application(run, landings, this.#settings).apply(plan.evictions);
    } finally {
      if (plan.steering.length > 0)
        this.#releases.push(landings.awaitAll().then(() => this.#steering.release(plan.steering)));
    }
    if (run.policy.execution.waves) awaitRecovery(run, plan);
  }

  async #goOn(first: Wave): Promise<void> {
    const { ledger, stop } = this.#run;
    const originals = this.#run.stock.inventory.pods.map(({ uid }) => uid);
    for (let wave = first; await this.#awaitNews(wave);) {
      if (stop.aborted) {
        this.wasCutShort = true;
        return;
      }
      this.#judgeLandings();
      // What was waited for before the list is in it. Whatever ends during the list still counts as under way.
      const [waitsOver, spent] = [ledger.waitsOver, ledger.spent(originals)];
      await this.#run.relist(this.#settings.list);
      wave = await this.#wave(waitsOver, spent);
    }
  }

  /** Waits until another wave could find more to do. Returns false if none could. */
  async #awaitNews({ plan, costMs, appliedAt, waitsOver, tookAny }: Wave): Promise<boolean> {
    const { ledger, live, stop, policy } = this.#run;
    const isAtRest = () => ledger.waitingCount === 0;
    const hasNews = () => ledger.waitsOver > waitsOver;
    const patience = { forMs: Infinity, signal: stop, everyMs: 20 };
    if (!isAtRest()) {
      await until(hasNews, patience);
      // A slow workload holds up no other. But a list is costly, so those that are nearly done get a moment more.
      const hasWorkLeft = plan.held.length > 0 || !plan.evictions.every(({ pod }) => ledger.isLeaving(pod));
      const pauseMs = Math.max(SHORTEST_PAUSE_MS, 3 * costMs, (performance.now() - appliedAt) / 10);
      await until(isAtRest, { ...patience, forMs: hasWorkLeft ? pauseMs : Infinity });
      return true;
    }
    if (tookAny) this.#retries = 0;
    if (tookAny || hasNews()) return true;

    // What stood in the way may pass in a moment, as when a budget's status has yet to catch up.
    const mayPass = plan.evictions.length > 0 || plan.held.some((held) => held.until === 'next-wave');
    if (mayPass && this.#retries < MOST_RETRIES) {
      await until(() => false, { ...patience, forMs: ++this.#retries * RETRY_PAUSE_MS });
      return true;
    }

    // Our own victims hold their room until they have shut down.
    const shuttingDown = ledger.evictions.filter(({ pod }) => ledger.isLeaving(pod) && live.pod(pod));
    if (shuttingDown.length === 0 || !plan.held.some(({ rule }) => rule === 'would-preempt')) return false;
    const areGone = () => shuttingDown.every(({ pod }) => !live.pod(pod));
    return until(areGone, { ...patience, forMs: policy.execution.readyTimeoutMs });
  }

  #judgeLandings(): void {
    for (const landings of this.#landings) landings.judge();
  }
}
