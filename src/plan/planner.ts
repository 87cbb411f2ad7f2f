import { InputError } from '../errors.ts';
import { Cluster } from '../model/cluster.ts';
import { count, memo, plural, someOf } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import { byName, fullName, type Pod } from '../model/pod.ts';
import { matches } from '../model/selector.ts';
import { scoringBy, type ScoringType } from '../scheduler/config.ts';
import { createLookups } from '../scheduler/lookups.ts';
import { Scheduler } from '../scheduler/scheduler.ts';
import { PHASES, type Proposal, type Run, type Strategy } from '../strategy-kit/strategy.ts';
import { backOffIn } from './back-off.ts';
import { Judge, type Turn } from './judge.ts';
import { isRefused, Landings, type Landing } from './landing.ts';
import { needsOf } from './needs.ts';
import { summarizeNodes } from './node-summary.ts';
import type { PlanOptions, Policy, Profile } from './policy.ts';
import { SYSTEM_CRITICAL_PRIORITY, type Facts } from './protections.ts';
import {
  NOTHING_SPENT,
  type Held,
  type Plan,
  type PlannedEviction,
  type Spent,
  type StrategySummary,
} from './result.ts';
import { outOfReach, scopeOf, unmatchedInEvictor, unmatchedInScope, unmatchedNodeSelector } from './scope.ts';

/** Watches a run, to explain it or to time it. */
export interface Observer {
  beforeTurn(turn: Turn): void;
  onVerdict?(turn: Turn, proposal: Proposal, landing: Landing): void;
}

function priorityThresholdOf({ evictor: { priorityThreshold: threshold } }: Profile, inventory: Inventory) {
  if (!threshold || 'value' in threshold) return threshold?.value;
  const value = inventory.priorityClasses.get(threshold.name);
  const named = `priorityThreshold.name: the PriorityClass ${threshold.name}`;
  if (value === undefined) throw new InputError(`${named} does not exist`);
  if (value > SYSTEM_CRITICAL_PRIORITY) throw new InputError(`${named} has a value above ${SYSTEM_CRITICAL_PRIORITY}`);
  return value;
}

function doubtfulPods(cluster: Cluster): string[] {
  const mention = (what: string, detailOf: (pod: Pod) => string | false | undefined) => {
    const named = cluster.inventory.pods.filter(detailOf).map((pod) => `${fullName(pod)} (${detailOf(pod)})`);
    return named.length > 0 ? [`${plural(named.length, 'pod')} ${what} and will be kept: ${someOf(named)}`] : [];
  };
  return [
    ...mention('could not be read', (pod) => pod.problem),
    ...mention('named a node that is not in the cluster', (pod) => !cluster.nodeOf(pod) && pod.nodeName),
  ];
}

/** Gives each strategy its turn, and records what becomes of its proposals. */
export class Planner {
  readonly cluster: Cluster;
  readonly judge: Judge;
  /** For strategies with no scoring of their own in mind. */
  readonly scheduler: Scheduler;
  readonly #now: number;
  readonly #spent: Spent;
  readonly #selected: readonly boolean[];
  readonly #schedulerFor: (scoring: ScoringType) => Scheduler;
  readonly #turns: Turn[] = [];
  readonly #evictions = new Map<Pod, PlannedEviction>();
  readonly #held = new Map<Pod, Held>();
  readonly #notes = new Map<Turn, string>();
  readonly #warnings: Set<string>;

  /** `nowMs` is in milliseconds since the epoch. */
  constructor(policy: Policy, inventory: Inventory, nowMs: number, options: PlanOptions = {}) {
    const now = (this.#now = Math.floor(nowMs / 1000));
    const cluster = (this.cluster = new Cluster(inventory, now));
    this.#spent = options.spent ?? NOTHING_SPENT;
    const lookups = createLookups(cluster);
    this.#selected = cluster.nodes.map((node) => matches(policy.nodeSelector, node.labels));
    this.#schedulerFor = memo(
      (type) => new Scheduler(cluster, options.schedulerProfiles ?? [scoringBy(type)], lookups),
    );
    const packs = policy.profiles.some(({ strategies }) =>
      strategies.some(({ strategy }) => strategy.assumes === 'MostAllocated'),
    );
    this.scheduler = this.#schedulerFor(packs ? 'MostAllocated' : 'LeastAllocated');

    const backOff = backOffIn(inventory, now);
    const { predictsLandings } = needsOf(policy, options);
    const { evictionsInBackground = false } = options;
    this.judge = new Judge(policy, cluster, { predictsLandings, evictionsInBackground, backOff, turns: this.#turns });

    this.#warnings = new Set([
      ...inventory.warnings,
      ...doubtfulPods(cluster),
      ...unmatchedNodeSelector(cluster, policy.nodeSelector),
    ]);
    for (const warning of backOff.warnings) this.#warnings.add(warning);
    for (const profile of policy.profiles.filter(({ strategies }) => strategies.length > 0))
      for (const message of unmatchedInEvictor(cluster, profile.evictor))
        this.#warn(profile, 'DefaultEvictor', message);

    for (const phase of PHASES)
      for (const profile of policy.profiles)
        for (const { strategy, args } of profile.strategies)
          if (strategy.phase === phase) this.#turns.push(this.#startTurn(profile, strategy, args));
    if (predictsLandings) new Landings(cluster, this.scheduler).seatPending();
  }

  isSelected(nodeIndex: number): boolean {
    return this.#selected[nodeIndex]!;
  }

  factsFor(profile: Profile): Facts {
    const { inventory } = this.cluster;
    const priorityThreshold = priorityThresholdOf(profile, inventory);
    return { inventory, allowances: this.judge.allowances, now: this.#now, priorityThreshold };
  }

  run(observer?: Observer): Plan {
    const thresholded = this.#turns.flatMap(({ pass }) => pass.resources ?? []);
    const summarize = summarizeNodes(this.cluster, thresholded);
    const ends: { evictions: number; held: Held[] }[] = [];
    for (const turn of this.#turns) {
      observer?.beforeTurn(turn);
      const taken = this.#evictions.size;
      const held: Held[] = [];
      const proposals = turn.pass.propose();
      for (let next = proposals.next(); !next.done;) {
        const proposal = next.value;
        const landing = this.#evictions.has(proposal.pod) ? undefined : this.judge.settle(turn, proposal);
        if (landing) {
          this.#record(turn, proposal, landing, held);
          observer?.onVerdict?.(turn, proposal, landing);
        }
        next = proposals.next(landing && !isRefused(landing) ? landing : undefined);
      }
      ends.push({ evictions: this.#evictions.size - taken, held });
    }
    return {
      evictions: [...this.#evictions.values()],
      held: [...this.#held.values()].sort((a, b) => byName(a.pod, b.pod)),
      steering: [],
      emptiedNodes: [],
      assumptions: [],
      spent: { ...this.#spent, evictions: [...this.#spent.evictions, ...this.#evictions.values()] },
      warnings: [...this.#warnings],
      strategies: this.#turns.map((turn, i) => this.#summarize(turn, ends[i]!.evictions, ends[i]!.held)),
      nodes: summarize(),
      podCount: this.cluster.inventory.pods.length,
    };
  }

  #warn(profile: Profile, plugin: string, message: string): void {
    this.#warnings.add(`profile ${profile.name}: ${plugin} ${message}`);
  }

  #startTurn(profile: Profile, strategy: Strategy, args: object): Turn {
    const { cluster } = this;
    const scheduler = strategy.assumes ? this.#schedulerFor(strategy.assumes) : this.scheduler;
    const outOfScope = scopeOf(cluster, this.#selected, args);
    const warn = (message: string) => this.#warn(profile, strategy.name, message);
    for (const message of unmatchedInScope(cluster, args)) warn(message);

    const run: Run = {
      cluster,
      scheduler,
      now: this.#now,
      nodes: cluster.nodes.filter((node) => node.ready && this.#selected[node.index]),
      inScope: (pod) => !outOfScope(pod),
      candidates: () =>
        cluster.inventory.pods.filter(
          (pod) => !outOfScope(pod) && !outOfReach(cluster, strategy, pod) && !this.#evictions.has(pod),
        ),
      rehearse: (moves, when) => this.judge.rehearse(turn, moves, when),
      warn,
      note: (message) => void this.#notes.set(turn, message),
    };
    const turn: Turn = {
      profile: profile.name,
      strategy,
      evictor: profile.evictor,
      facts: this.factsFor(profile),
      landings: new Landings(cluster, scheduler),
      pass: strategy.start(run, args),
      outOfScope,
    };
    return turn;
  }

  #record({ profile, strategy }: Turn, { pod, kind, reason }: Proposal, landing: Landing, heldInTurn: Held[]): void {
    if (isRefused(landing)) {
      const held = {
        pod,
        profile,
        strategy: strategy.name,
        wanted: reason,
        rule: landing.rule,
        reason: landing.reason,
      };
      heldInTurn.push(held);
      if (!this.#held.has(pod)) this.#held.set(pod, held);
      return;
    }
    const [budget] = this.judge.allowances.budgetsOf(pod);
    const landsOn = landing.map(({ name }) => name);
    this.#held.delete(pod);
    this.#evictions.set(pod, {
      pod,
      profile,
      strategy: strategy.name,
      kind,
      reason,
      landsOn,
      budget: budget && fullName(budget),
      wave: (this.#spent.evictions.at(-1)?.wave ?? 0) + 1,
      outage: false,
      surge: false,
      probe: false,
      premises: { needsPlace: landsOn.length > 0, dependsOn: [], servingSiblings: 0, predecessors: [] },
    });
  }

  #summarize(turn: Turn, evictions: number, wanted: readonly Held[]): StrategySummary {
    const held = count(wanted, ({ pod }) => !this.#evictions.has(pod));
    const note =
      evictions + held > 0 ? undefined : (this.#notes.get(turn) ?? 'no pod in scope is left that it would take');
    return {
      profile: turn.profile,
      strategy: turn.strategy.name,
      evictions,
      held,
      note,
      thresholds: turn.pass.thresholds?.(),
    };
  }
}

/** Pure and synchronous: the same input gives the same plan. `now` is in milliseconds since the epoch. */
export const plan = (
  policy: Policy,
  inventory: Inventory,
  now: number,
  options?: PlanOptions,
  observer?: Observer,
): Plan => new Planner(policy, inventory, now, options).run(observer);
