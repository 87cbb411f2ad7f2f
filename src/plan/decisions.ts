// Records what became of each proposal, and sums it up.
import { increment } from '../model/collections.ts';
import { byName, fullName, type Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import type { Proposal } from '../strategy-kit/strategy.ts';
import type { Budgets } from './budgets.ts';
import type { Acceptance } from './judge.ts';
import type { ProbeTest } from './probes.ts';
import type { Held, PlannedEviction, StrategySummary } from './result.ts';
import type { Stage } from './stage.ts';
import type { Turn } from './turn.ts';

export class Decisions {
  readonly #stage: Stage;
  readonly #budgets: Budgets;
  readonly #wave: number;
  readonly #evictions = new Map<Pod, PlannedEviction>();
  /** A pod that several strategies want is held under the first. */
  readonly #held = new Map<Pod, Held>();
  readonly #heldUnder = new Map<Pod, Turn>();
  readonly #heldCounts = new Map<Turn, number>();
  readonly #evictionCounts = new Map<Turn, number>();
  readonly #notes = new Map<Turn, string>();

  constructor(stage: Stage, budgets: Budgets) {
    this.#stage = stage;
    this.#budgets = budgets;
    this.#wave = (stage.spent.evictions.at(-1)?.wave ?? 0) + 1;
  }

  get evictions(): PlannedEviction[] {
    return [...this.#evictions.values()];
  }

  get held(): Held[] {
    return [...this.#held.values()].sort((a, b) => byName(a.pod, b.pod));
  }

  isTaken(pod: Pod): boolean {
    return this.#evictions.has(pod);
  }

  note(turn: Turn, message: string): void {
    this.#notes.set(turn, message);
  }

  hold(turn: Turn, { pod, reason: wanted }: Proposal, { rule, reason, setting, until }: Objection): void {
    if (this.#held.has(pod)) return this.note(turn, 'the pods that it wants are listed under an earlier strategy');
    this.note(turn, 'the pods that it wants are taken by a later strategy');
    const workload = this.#stage.cluster.workloads.nameOf(pod);
    const { profile, strategy } = turn;
    this.#held.set(pod, {
      pod,
      workload,
      profile: profile.name,
      strategy: strategy.name,
      wanted,
      rule,
      reason,
      setting,
      until,
    });
    this.#heldUnder.set(pod, turn);
    increment(this.#heldCounts, turn);
  }

  evict(turn: Turn, proposal: Proposal, { terms, landing, premises }: Acceptance): void {
    const { pod, kind, reason } = proposal;
    const { workloads, inventory } = this.#stage.cluster;
    const [budget] = inventory.kinds.has('PodDisruptionBudget') ? this.#budgets.covering(pod) : [];
    if (this.#held.delete(pod)) increment(this.#heldCounts, this.#heldUnder.get(pod)!, -1);
    increment(this.#evictionCounts, turn);
    this.#evictions.set(pod, {
      pod,
      workload: workloads.nameOf(pod),
      profile: turn.profile.name,
      strategy: turn.strategy.name,
      kind,
      reason,
      landsOn: landing.possible.map(({ name }) => name),
      budget: budget && fullName(budget),
      mustLeaveNode: kind === 'move' || (kind === 'removal' && !!proposal.isAboutNode),
      wave: this.#wave,
      outage: terms.cost.isOutage && !terms.isSurge,
      surge: terms.isSurge,
      whyNoSurge: terms.whyNoSurge,
      probe: false,
      premises,
    });
  }

  markProbe(pod: Pod, isGainOn: ProbeTest): void {
    const eviction = this.#evictions.get(pod)!;
    this.#evictions.set(pod, { ...eviction, probe: true, premises: { ...eviction.premises, isGainOn } });
  }

  summarize(turn: Turn): StrategySummary {
    const [evictions, held] = [this.#evictionCounts.get(turn) ?? 0, this.#heldCounts.get(turn) ?? 0];
    const note =
      evictions + held > 0 ? undefined : (this.#notes.get(turn) ?? 'no pod in scope is left that it would take');
    const { profile, strategy, pass } = turn;
    return {
      profile: profile.name,
      strategy: strategy.name,
      evictions,
      held,
      note,
      thresholds: pass.gauge?.thresholds,
    };
  }
}
