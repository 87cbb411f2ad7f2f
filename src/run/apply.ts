// Carries out one plan. A pod that cannot be evicted is never made up for with another.
import pLimit from 'p-limit';
import { evict } from '../change/evict.ts';
import { STALE_CACHE } from '../change/last-look.ts';
import { DENIALS, EVACUATING, skipped, type Verdict } from '../change/refusals.ts';
import { POD_ANNOTATIONS } from '../model/annotations.ts';
import { formatDuration } from '../model/time.ts';
import type { Eviction } from '../plan/outcome.ts';
import type { PlannedEviction } from '../plan/result.ts';
import { isReplacedAtOnce } from './expectations.ts';
import type { Landings } from './landings.ts';
import { PremiseCheck } from './premises.ts';
import type { Run } from './run.ts';
import { Surge } from './surge.ts';
import { until } from './waiting.ts';

/**
 * Replacements are predicted in the plan's order, and until the first is seen nothing else keeps moves in that order.
 * So a run begins with few evictions at once, and adds one for every four that are over.
 */
const FIRST_CONCURRENCY = 8;
const TURNS_PER_WIDENING = 4;
/** How long a move waits for the replacement of the one before it to be made, once any has been, and until then. */
const LONGEST_TURN_MS = 1000;
const LONGEST_FIRST_TURN_MS = 250;
/** Without waves, a plan that grew too old would end the run, so keeping order gets only this much of its time. */
const SHARE_OF_TIME_IN_ORDER = 1 / 3;
const MOST_FAILURES_IN_A_ROW = 5;
const ROOM_NOT_FREED = skipped('room-not-freed', 'the replacement needs the room of a pod that has not left');

export interface ApplySettings {
  readonly evictionsInBackground: boolean;
  readonly maxPlanAgeMs: number;
  onOutcome(eviction: Eviction): void;
}

/** Brings each strategy's probes ahead of its other moves. */
function withProbesFirst(evictions: readonly PlannedEviction[], landings: Landings): PlannedEviction[] {
  const ordered = new Set<PlannedEviction>();
  for (const eviction of evictions) {
    if (eviction.kind === 'move') for (const probe of landings.probesOf(eviction.strategy)) ordered.add(probe);
    ordered.add(eviction);
  }
  return [...ordered];
}

export class Application {
  readonly #run: Run;
  readonly #landings: Landings;
  readonly #settings: ApplySettings;
  readonly #premises: PremiseCheck;
  /** By the victim's UID. Each resolves once the pod is evicted, detached or kept. */
  readonly #turns = new Map<string, Promise<void>>();
  readonly #surges = new Map<string, Promise<void>>();
  readonly #lastTurnUnderBudget = new Map<string, Promise<void>>();
  #lastMove?: PlannedEviction;
  #hasBegun = false;
  #failures = { cause: '', inARow: 0 };

  constructor(run: Run, landings: Landings, settings: ApplySettings) {
    this.#run = run;
    this.#landings = landings;
    this.#settings = settings;
    this.#premises = new PremiseCheck(run);
  }

  /** Resolves once every pod has had its turn. Surges go on after that, and the ledger waits for them. */
  async apply(evictions: readonly PlannedEviction[]): Promise<void> {
    this.#run.ledger.plan(evictions);
    const limit = pLimit(FIRST_CONCURRENCY);
    let turnsOver = 0;
    await limit.map(withProbesFirst(evictions, this.#landings), async (eviction) => {
      const turn = this.#takeTurn(eviction);
      this.#turns.set(eviction.pod.uid, turn);
      if (eviction.budget) this.#lastTurnUnderBudget.set(eviction.budget, turn);
      if (eviction.kind === 'move') this.#lastMove = eviction;
      await turn;
      const widened = FIRST_CONCURRENCY + Math.floor(++turnsOver / TURNS_PER_WIDENING);
      limit.concurrency = Math.min(widened, this.#run.client.usefulConcurrency);
    });
  }

  async #takeTurn(eviction: PlannedEviction): Promise<void> {
    // Evictions under one budget contend on its status, at half a second for each collision, so they go one by one.
    await Promise.all([this.#lastTurnUnderBudget.get(eviction.budget ?? ''), this.#awaitPreviousMove(eviction)]);
    const objection = (await this.#awaitProbes(eviction)) ?? (await this.#awaitRoom(eviction));
    if (this.#run.stop.aborted) return this.#end(eviction, this.#run.stoppedVerdict());
    if (objection) return this.#end(eviction, objection);
    if (eviction.surge) return this.#surge(eviction);
    this.#end(eviction, await this.#evict(eviction));
  }

  /** Lets the scheduler see the replacements in the plan's order. A plain run waits only once controllers have answered. */
  async #awaitPreviousMove({ kind }: PlannedEviction): Promise<void> {
    const { policy, ledger, replacements, stop } = this.#run;
    const previous = this.#lastMove;
    const hasTime = performance.now() - this.#run.stock.listedAt < this.#settings.maxPlanAgeMs * SHARE_OF_TIME_IN_ORDER;
    const mayWait =
      policy.execution.waves || (hasTime && (policy.execution.steer || replacements.lastSeenAt !== undefined));
    if (kind !== 'move' || !previous || !mayWait) return;
    await this.#turns.get(previous.pod.uid);
    const forMs = replacements.lastSeenAt === undefined ? LONGEST_FIRST_TURN_MS : LONGEST_TURN_MS;
    if (isReplacedAtOnce(previous) && ledger.isLeaving(previous.pod))
      await until(() => replacements.existsFor(previous.pod), { forMs, signal: stop, everyMs: 2 });
  }

  async #awaitProbes({ kind, probe, strategy }: PlannedEviction): Promise<Verdict | undefined> {
    if (kind !== 'move' || probe) return undefined;
    await Promise.all(this.#landings.probesOf(strategy).map(({ pod }) => this.#turns.get(pod.uid)));
    return this.#landings.objectionOfProbes(strategy);
  }

  async #awaitRoom({ premises }: PlannedEviction): Promise<Verdict | undefined> {
    const { ledger, policy } = this.#run;
    for (const uid of premises.dependsOn) {
      await this.#turns.get(uid);
      // With waves, a later one can take the pod, and this one need not wait for a surge.
      if (!policy.execution.waves) await this.#surges.get(uid);
      const outcome = ledger.outcomeOf(uid);
      if (outcome !== 'evicted' && outcome !== 'gone') return ROOM_NOT_FREED;
    }
    return undefined;
  }

  /** From the check of the premises to the request, nothing else can run. */
  async #veto(eviction: PlannedEviction): Promise<Verdict | undefined> {
    const { ledger, replacements, stop, policy } = this.#run;
    const { maxPlanAgeMs } = this.#settings;
    await this.#run.confirmMandate();
    if (performance.now() - this.#run.stock.listedAt > maxPlanAgeMs) {
      const why = `the plan is older than ${formatDuration(maxPlanAgeMs)}, and the cluster may have changed`;
      // The next wave makes a new plan, which is of use only if this one had time for something.
      if (policy.execution.waves && this.#hasBegun) return skipped('plan-too-old', why);
      this.#run.halt(why);
    }
    if (stop.aborted) return this.#run.stoppedVerdict();
    const objection = this.#premises.objection(eviction);
    if (objection || ledger.isLeaving(eviction.pod)) return objection;
    this.#hasBegun = true;
    ledger.begin(eviction);
    replacements.expect(eviction.pod);
    this.#premises.reserveRoom(eviction);
    return undefined;
  }

  async #evict(eviction: PlannedEviction): Promise<Verdict> {
    const { pod, kind, budget, profile, strategy } = eviction;
    // The server spends a budget before it checks preconditions, so they must be known to hold.
    const needsLook = !!budget && !this.#run.follower.showsUnchanged(pod);
    const verdict = await evict(
      {
        podLag: this.#run.stock.lists.get('Pod')?.lag,
        veto: () => this.#veto(eviction),
        ...this.#run.evictionSettings,
      },
      { pod, isForced: kind === 'force-delete', needsLook, triggeredBy: `${profile}/${strategy}` },
    );
    const goesOnInBackground =
      verdict?.cause === EVACUATING &&
      this.#settings.evictionsInBackground &&
      POD_ANNOTATIONS.requestEvictOnly in pod.annotations;
    if (goesOnInBackground)
      return { outcome: 'evicted', cause: EVACUATING, detail: 'the eviction goes on in the background' };
    return verdict ?? this.#run.stoppedVerdict();
  }

  async #surge(eviction: PlannedEviction): Promise<void> {
    const listed = this.#run.stock.inventory.controllers.get(eviction.pod.controller!.uid)!;
    const surge = new Surge(this.#run, eviction, listed);
    const objection = await surge.detach(() => this.#veto(eviction));
    if (objection) return this.#end(eviction, objection);
    const finished = surge.finish().then((verdict) => this.#end(eviction, verdict));
    this.#surges.set(eviction.pod.uid, finished);
    this.#run.ledger.waitFor(eviction, finished);
  }

  #end(eviction: PlannedEviction, verdict: Verdict): void {
    const { ledger, replacements, follower, events, policy } = this.#run;
    const { pod } = eviction;
    const { outcome, cause, detail } = verdict;
    const ended = ledger.end(eviction, verdict);
    if (!ledger.isLeaving(pod)) replacements.forget(pod);
    if (outcome === 'evicted' && cause !== EVACUATING) {
      follower.expectToLeave(pod);
      events.evicted(eviction);
    }
    if (policy.evictionFailureEventNotification && (outcome === 'refused' || outcome === 'failed'))
      events.failed(pod, detail!);
    this.#watchForTrouble(verdict);
    this.#settings.onOutcome(ended);
  }

  #watchForTrouble({ outcome, cause = '', detail }: Verdict): void {
    if (cause === STALE_CACHE) this.#run.halt(detail!);
    if (outcome === 'evicted') this.#failures.inARow = 0;
    if (outcome !== 'failed' || cause === EVACUATING || DENIALS.includes(cause)) return;
    const inARow = cause === this.#failures.cause ? this.#failures.inARow + 1 : 1;
    this.#failures = { cause, inARow };
    if (inARow >= MOST_FAILURES_IN_A_ROW) this.#run.halt(`${inARow} evictions in a row failed: ${detail}`);
  }
}
