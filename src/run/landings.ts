// Watches where the replacements of one plan land, and whether the scheduler does as predicted.
import { skipped, type Verdict } from '../change/refusals.ts';
import { count, groupBy, memo } from '../model/collections.ts';
import type { Defiance } from '../model/record.ts';
import { evidenceOf } from '../plan/back-off.ts';
import type { NodeStanding, Plan, PlannedEviction } from '../plan/result.ts';
import { expectsReplacement, isReplacedAtOnce } from './expectations.ts';
import { DAY_SECONDS, HOUR_SECONDS } from './record-keeper.ts';
import type { Run } from './run.ts';
import { until } from './waiting.ts';

/** A run that has no reason to wait stays only while replacements keep appearing, and not for long. */
const LONGEST_PAUSE_MS = { forMoves: 900, forRemovals: 250 };
const LONGEST_GLANCE_MS = 3000;
const LONGEST_PROBE_MS = 10_000;
const FEWEST_MISSES = 3;

/** For a utilization strategy, the nodes that it does not mean to fill: those that are not underused, or those to empty. */
function wrongNodesFor({ profile, strategy }: PlannedEviction, { strategies, nodes }: Plan): Set<string> {
  const isOwn = (entry: { profile: string; strategy: string }) =>
    entry.profile === profile && entry.strategy === strategy;
  const spreads = strategies.find(isOwn)?.thresholds?.high !== undefined;
  const isWrong = ({ before }: NodeStanding) => (spreads ? before !== 'under' : before === 'under');
  return new Set(nodes.filter(({ verdicts }) => verdicts.filter(isOwn).some(isWrong)).map(({ name }) => name));
}

export class Landings {
  readonly #run: Run;
  readonly #plan: Plan;
  readonly #movesByStrategy: ReadonlyMap<string, readonly PlannedEviction[]>;
  readonly #basis: string;
  readonly #earlier: readonly Landings[];
  readonly #began = performance.now();

  /** `basis` is from `basisOf`, and `earlier` are the landings of the earlier waves. */
  constructor(run: Run, plan: Plan, basis: string, earlier: readonly Landings[]) {
    this.#run = run;
    const { evictions } = plan;
    this.#plan = plan;
    this.#basis = basis;
    this.#earlier = earlier;
    const moves = evictions.filter(({ kind }) => kind === 'move');
    this.#movesByStrategy = groupBy(moves, ({ strategy }) => strategy);
  }

  readonly probesOf = memo(
    (strategy: string) => this.#movesByStrategy.get(strategy)?.filter(({ probe }) => probe) ?? [],
  );

  /** Says why a strategy's other moves must not be made. Ask only once its probes have been sent. */
  readonly objectionOfProbes = memo(async (strategy: string): Promise<Verdict | undefined> => {
    const probing = [...this.#earlier, this].findLast((wave) => wave.probesOf(strategy).length > 0);
    if (!probing) return undefined;
    const probes = probing.probesOf(strategy);
    const { replacements, policy } = this.#run;
    await this.#awaitBound(probes, probes.every(isReplacedAtOnce) ? LONGEST_PROBE_MS : policy.execution.readyTimeoutMs);
    const defiance = probing.#defianceOf(strategy);
    if (defiance) return skipped('scheduler-defied', evidenceOf(defiance));
    if (probes.some(({ pod }) => replacements.landingOf(pod))) return undefined;
    return skipped('scheduler-untested', 'no replacement of the pods that were to test the scheduler got a node');
  });

  /** Until every replacement has a node. */
  awaitAll(): Promise<unknown> {
    return this.#awaitBound(this.#plan.evictions, this.#run.policy.execution.readyTimeoutMs);
  }

  /** Sees the landings that come promptly. The record leaves the others to the next run. */
  async glance(): Promise<void> {
    const { replacements, stop } = this.#run;
    await Promise.all([...this.#movesByStrategy.keys()].map((strategy) => this.objectionOfProbes(strategy)));
    const prompt = this.#plan.evictions.filter(isReplacedAtOnce);
    const pauseMs = this.#movesByStrategy.size > 0 ? LONGEST_PAUSE_MS.forMoves : LONGEST_PAUSE_MS.forRemovals;
    const hasPaused = () => performance.now() - (replacements.lastSeenAt ?? this.#began) > pauseMs;
    await until(() => hasPaused() || this.#areBound(prompt), { forMs: LONGEST_GLANCE_MS, signal: stop });
  }

  /** Records each strategy that the landings so far speak against. */
  judge(): void {
    for (const strategy of this.#movesByStrategy.keys()) {
      const defiance = this.#defianceOf(strategy);
      if (defiance) this.#run.record.noteDefiance(defiance);
    }
  }

  #areBound(evictions: readonly PlannedEviction[]): boolean {
    const { ledger, replacements } = this.#run;
    return evictions.every(({ pod }) => !ledger.isLeaving(pod) || replacements.landingOf(pod));
  }

  #awaitBound(evictions: readonly PlannedEviction[], forMs: number): Promise<boolean> {
    const awaited = evictions.filter((eviction) => expectsReplacement(eviction) && eviction.landsOn.length > 0);
    return until(() => this.#areBound(awaited), { forMs, signal: this.#run.stop });
  }

  #defianceOf(strategy: string): Defiance | undefined {
    const { replacements, client } = this.#run;
    const moves = this.#movesByStrategy.get(strategy)!;
    const predicted = new Set(moves.flatMap(({ landsOn }) => landsOn));
    const wrongNodes = wrongNodesFor(moves[0]!, this.#plan);
    const isMiss = ({ pod, probe, premises }: PlannedEviction) => {
      const node = replacements.landingOf(pod)!;
      // Replacements that are made together may swap places. A probe was chosen so that this cannot confuse it.
      if (!probe && predicted.has(node)) return false;
      return node === pod.nodeName || (premises.isGainOn ? !premises.isGainOn(node) : wrongNodes.has(node));
    };
    const landed = moves.filter(({ pod }) => replacements.landingOf(pod));
    const missed = count(landed, isMiss);
    const wereProbes = landed.every(({ probe }) => probe);
    if (missed < (wereProbes ? 1 : FEWEST_MISSES) || missed * 2 < landed.length) return undefined;
    const expiry = Math.floor(client.now() / 1000) + (wereProbes ? DAY_SECONDS : HOUR_SECONDS);
    return { strategy, basis: this.#basis, missed, landed: landed.length, until: expiry };
  }
}
