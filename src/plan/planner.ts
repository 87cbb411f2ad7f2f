// Gives each strategy its turn, and has the judge settle its proposals.
import { increment, sum } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Node } from '../model/node.ts';
import { isTenant, type Pod } from '../model/pod.ts';
import { isObjection, type Objection } from '../model/rules.ts';
import {
  PAUSE,
  PHASES,
  type Proposal,
  type Run,
  type Steering,
  type Strategy,
  type Work,
} from '../strategy-kit/strategy.ts';
import { Decisions } from './decisions.ts';
import { Judge, type Acceptance } from './judge.ts';
import { Landings } from './landing.ts';
import { needsOf, type Needs } from './needs.ts';
import { NodeSummaries } from './node-summary.ts';
import type { PlanOptions, Policy, Profile } from './policy.ts';
import { Probes } from './probes.ts';
import { priorityThresholdOf, type Facts } from './protections.ts';
import type { Plan } from './result.ts';
import { scopeOf, whoLeavesOut, reachesIn } from './scope.ts';
import { Scoring } from './scoring.ts';
import { setStage, type Stage } from './stage.ts';
import type { Turn } from './turn.ts';
import { doubtfulPods, unmatchedInEvictor, unmatchedInScope, unmatchedNodeSelector } from './warnings.ts';

/** Watches a plan being made, to explain it or to time it. It must change nothing. */
export interface Observer {
  beforeTurn(turn: Turn): void;
  onVerdict?(turn: Turn, proposal: Proposal, verdict: Acceptance | Objection): void;
}

/** How to depart from the steering that the strategies ask for. */
export interface SteeringChoice {
  /** The names of more nodes to steer. */
  readonly alsoSteered: readonly string[];
  readonly mayEmptyNodes: boolean;
}

export class Planner {
  readonly stage: Stage;
  readonly judge: Judge;
  readonly scoring: Scoring;
  readonly #turns: Turn[] = [];
  readonly #decisions: Decisions;
  readonly #nodes: NodeSummaries;
  readonly #steering = new Map<Node, Steering['purpose']>();
  readonly #warnings: Set<string>;
  readonly #reaches: ReturnType<typeof reachesIn>;

  /** `nowMs` is in milliseconds since the epoch. */
  constructor(
    policy: Policy,
    inventory: Inventory,
    nowMs: number,
    options: PlanOptions,
    needs: Needs = needsOf(policy, options),
  ) {
    const stage = setStage(policy, inventory, nowMs, options, needs);
    const { cluster, placement, backOff } = stage;
    this.stage = stage;
    this.#reaches = reachesIn(stage);
    this.scoring = new Scoring(stage);
    this.judge = new Judge(stage, this.#turns);
    this.#decisions = new Decisions(stage, this.judge.admission.budgets);
    this.#warnings = new Set([
      ...inventory.warnings,
      ...doubtfulPods(cluster),
      ...unmatchedNodeSelector(cluster, policy.nodeSelector),
      ...backOff.warnings,
    ]);
    for (const profile of policy.profiles.filter(({ strategies }) => strategies.length > 0)) {
      for (const message of unmatchedNodeSelector(cluster, profile.nodeSelector)) this.#warn(profile, message);
      for (const message of unmatchedInEvictor(cluster, profile.evictor))
        this.#warn(profile, `DefaultEvictor ${message}`);
    }

    // Every baseline is taken here, from the cluster as it was listed.
    for (const phase of PHASES)
      for (const profile of policy.profiles)
        for (const { strategy, args } of profile.strategies)
          if (strategy.phase === phase) this.#turns.push(this.#startTurn(profile, strategy, args));
    this.#nodes = new NodeSummaries(cluster, this.#turns);
    if (stage.predictsLandings) new Landings(cluster, placement, this.scoring.schedulerFor()).seatPending();
    this.#nodes.ignoreChangesSoFar();
  }

  factsFor(profile: Profile): Facts {
    const { cluster, now } = this.stage;
    const { budgets, availability } = this.judge.admission;
    const { inventory } = cluster;
    return {
      inventory,
      budgets,
      availability,
      now,
      priorityThreshold: priorityThresholdOf(profile.evictor, inventory),
    };
  }

  *run({ alsoSteered, mayEmptyNodes }: SteeringChoice, observer?: Observer): Work<Plan> {
    const { cluster, spent, policy } = this.stage;
    this.#steer({ purpose: 'relieve', nodes: alsoSteered.map((name) => cluster.node(name)!) });
    for (const { pass, strategy } of policy.execution.steer ? this.#turns : [])
      if (pass.steer && (mayEmptyNodes || strategy.utilizationGoal !== 'packed')) this.#steer(yield* pass.steer());
    for (const turn of this.#turns) {
      observer?.beforeTurn(turn);
      yield* this.#play(turn, observer);
    }

    const { evictions, held } = this.#decisions;
    const steering = evictions.length > 0 ? [...this.#steering].sort(([a], [b]) => a.index - b.index) : [];
    return {
      evictions,
      held,
      steering: steering.map(([{ name }, purpose]) => ({ node: name, purpose })),
      emptiedNodes: this.#emptiedBy(evictions.map(({ pod }) => pod)),
      assumptions: this.scoring.assumptions,
      spent: { ...spent, evictions: [...spent.evictions, ...evictions] },
      warnings: [...this.#warnings],
      strategies: this.#turns.map((turn) => this.#decisions.summarize(turn)),
      nodes: this.#nodes.summarize(),
      predictions: sum(this.#turns, ({ landings }) => landings.predictions),
      podCount: cluster.inventory.pods.length,
    };
  }

  #steer({ purpose, nodes }: Steering): void {
    for (const node of nodes.filter(this.stage.canSteer)) {
      this.stage.placement.steer(node);
      if (this.#steering.get(node) !== 'empty') this.#steering.set(node, purpose);
    }
  }

  *#play(turn: Turn, observer?: Observer): Work<void> {
    const rival = this.scoring.rivalOf(turn.strategy);
    const hasBeenProbed = this.stage.spent.evictions.some(
      ({ probe, strategy }) => probe && strategy === turn.strategy.name,
    );
    const probes = rival && !hasBeenProbed ? new Probes(this.stage, turn.landings.scheduler, rival) : undefined;
    const proposals = turn.pass.propose();
    for (let next = proposals.next(); !next.done; yield PAUSE)
      next = proposals.next(next.value && this.#settle(turn, next.value, probes, observer));
    for (const [pod, test] of probes?.chosen ?? []) this.#decisions.markProbe(pod, test);
  }

  /** Returns the possible landings, or undefined if the pod stays. */
  #settle(turn: Turn, proposal: Proposal, probes?: Probes, observer?: Observer): readonly Node[] | undefined {
    const { pod } = proposal;
    // These have no place in a report: one is in it already, and the other does not exist.
    if (this.#decisions.isTaken(pod) || this.stage.cluster.isPredicted(pod)) return undefined;
    const mayGo = probes && proposal.kind === 'move' && !this.judge.objectionTo(turn, proposal, 'now');
    const probeTest = mayGo ? probes.testFor(pod) : undefined;
    const verdict = this.judge.settle(turn, proposal);
    observer?.onVerdict?.(turn, proposal, verdict);
    if (isObjection(verdict)) {
      this.#decisions.hold(turn, proposal, verdict);
      return undefined;
    }
    this.#decisions.evict(turn, proposal, verdict);
    if (probeTest) probes?.offer(pod, probeTest, verdict);
    return verdict.landing.possible;
  }

  #emptiedBy(victims: readonly Pod[]): string[] {
    const { cluster, predictsLandings } = this.stage;
    if (!predictsLandings) return [];
    const sources = new Set(
      victims.filter((pod) => isTenant(pod) && !pod.state.finished).map((pod) => cluster.nodeOf(pod)),
    );
    return cluster.nodes
      .filter((node) => sources.has(node) && !cluster.podsOn(node).some(isTenant))
      .map(({ name }) => name);
  }

  #warn(profile: Profile, message: string): void {
    this.#warnings.add(`profile ${profile.name}: ${message}`);
  }

  #earlierMovesOf(profile: Profile, strategy: Strategy): Run['earlier'] {
    const { cluster, spent } = this.stage;
    const [sources, landings] = [new Map<Node, number>(), new Set<Node>()];
    for (const eviction of spent.evictions) {
      if (eviction.profile !== profile.name || eviction.strategy !== strategy.name) continue;
      const [from, to] = [eviction.pod.nodeName, eviction.premises.seatedOn].map((name) => cluster.node(name ?? ''));
      if (from) increment(sources, from);
      if (to) landings.add(to);
    }
    return { sources, landings };
  }

  #isWantedAfter(turn: Turn, pod: Pod): boolean {
    return this.#turns.slice(this.#turns.indexOf(turn) + 1).some((later) => {
      const move = later.whyNoCandidate(pod) ? undefined : later.pass.sureMoveOf?.(pod);
      return move !== undefined && !this.judge.objectionTo(later, move, 'now');
    });
  }

  #startTurn(profile: Profile, strategy: Strategy, args: object): Turn {
    const { stage, judge } = this;
    const { cluster, placement, policy, now } = stage;
    const scheduler = this.scoring.schedulerFor(strategy);
    const covers = (node: Node) => !whoLeavesOut(node, policy, profile);
    const whyOutOfScope = scopeOf(cluster, policy, profile, args);
    const whyOutOfReach = this.#reaches({ reaches: strategy.reaches, phase: strategy.phase });
    const whyNoCandidate = (pod: Pod) => whyOutOfScope(pod) ?? whyOutOfReach(pod);
    const isCandidate = (pod: Pod) => !whyNoCandidate(pod) && !this.#decisions.isTaken(pod);
    const warn = (message: string) => this.#warn(profile, `${strategy.name} ${message}`);
    for (const message of unmatchedInScope(cluster, args)) warn(message);

    const run: Run = {
      cluster,
      scheduler,
      now,
      nodes: cluster.nodes.filter((node) => node.ready && covers(node)),
      hasWaves: policy.execution.waves,
      earlier: this.#earlierMovesOf(profile, strategy),
      inScope: (pod) => !whyOutOfScope(pod),
      isCandidate,
      candidates: () => cluster.inventory.pods.filter(isCandidate),
      isWantedLater: (pod) => this.#isWantedAfter(turn, pod),
      objectionTo: (move, horizon) => judge.objectionTo(turn, move, horizon),
      affordable: (groups, horizon) => judge.affordable(turn, groups, horizon),
      rehearse: (moves, how) => judge.rehearse(turn, moves, how),
      supposeSteered: (nodes, ask) => judge.supposeSteered(nodes, ask),
      warn,
      note: (message) => this.#decisions.note(turn, message),
    };
    const facts = this.factsFor(profile);
    const landings = new Landings(cluster, placement, scheduler);
    const turn: Turn = { profile, strategy, facts, landings, covers, whyNoCandidate, pass: strategy.start(run, args) };
    return turn;
  }
}
