// A wave lists the cluster, plans and applies. A plain run is one wave; with `execution.waves`, more follow.
import { ExpectedError } from '../errors.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Plan, PlannedEviction, Spent } from '../plan/result.ts';
import { Application, type ApplySettings } from './apply.ts';
import { Landings } from './landings.ts';
import { Pacing, type Wave } from './pacing.ts';
import { awaitRecovery } from './recovery.ts';
import type { RightsCheck } from './rights.ts';
import type { Listing, Run } from './run.ts';
import { Steering } from './steering.ts';

export interface WaveSettings extends ApplySettings {
  /** From `basisOf`. */
  readonly basis: string;
  readonly list: Listing;
  plan(inventory: Inventory, now: number, spent?: Spent): Promise<Plan>;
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
    const landings = new Landings(run, plan, this.#settings.basis, [...this.#landings]);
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
    const pacing = new Pacing(this.#run);
    for (let wave = first; await pacing.awaitNews(wave);) {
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

  #judgeLandings(): void {
    for (const landings of this.#landings) landings.judge();
  }
}
