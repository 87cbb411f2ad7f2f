import { invitesEviction, POD_ANNOTATIONS } from '../model/annotations.ts';
import { Presence, type Cluster } from '../model/cluster.ts';
import { lazy, NONE } from '../model/collections.ts';
import { selectorsByNamespace } from '../model/label-index.ts';
import type { Node } from '../model/node.ts';
import { isOwnedBy, type Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import type { Move, Obstacle, Pass, Proposal, Run, Strategy } from '../strategy-kit/strategy.ts';
import { Allowances } from './allowances.ts';
import type { BackOff } from './back-off.ts';
import { isRefused, type Landing, type Landings } from './landing.ts';
import type { Evictor, Policy } from './policy.ts';
import { objectionsTo, type Facts } from './protections.ts';

/** One enabled strategy of one profile. */
export interface Turn {
  readonly profile: string;
  readonly strategy: Strategy;
  readonly evictor: Evictor;
  readonly facts: Facts;
  readonly landings: Landings;
  readonly pass: Pass;
  readonly outOfScope: (pod: Pod) => string | undefined;
}

interface Settings {
  readonly predictsLandings: boolean;
  readonly evictionsInBackground: boolean;
  readonly backOff: BackOff;
  readonly turns: readonly Turn[];
}

const RUNNING_JOB: Objection = {
  rule: 'running-job',
  reason: 'belongs to a Job, and a move would count against its backoffLimit',
};
const IN_PROGRESS: Objection = { rule: 'eviction-in-progress', reason: 'is already being evicted in the background' };
const COMES_BACK: Objection = { rule: 'no-gain', reason: 'might land on its own node again' };

const isBeingEvicted = ({ annotations, state }: Pod) =>
  !state.finished &&
  POD_ANNOTATIONS.requestEvictOnly in annotations &&
  POD_ANNOTATIONS.evictionInProgress in annotations;

/** Takes every proposal through the same steps: protections, limits, availability and the landing. */
export class Judge {
  readonly allowances: Allowances;
  /** As they stood before the run took anything. */
  readonly untouched: Allowances;
  readonly #cluster: Cluster;
  readonly #settings: Settings;

  constructor(policy: Policy, cluster: Cluster, settings: Settings) {
    const budgets = lazy(() => selectorsByNamespace(cluster.inventory.budgets));
    const budgetsOf = (pod: Pod) => budgets()(pod);
    this.allowances = new Allowances(policy, cluster, budgetsOf);
    this.untouched = new Allowances(policy, cluster, budgetsOf);
    this.#cluster = cluster;
    this.#settings = settings;
    if (settings.evictionsInBackground)
      for (const pod of cluster.inventory.pods) if (isBeingEvicted(pod)) this.allowances.count(pod);
  }

  /** An accepted proposal changes the cluster and spends its allowances. A refused one changes nothing. */
  settle(turn: Turn, proposal: Proposal): Landing {
    return (
      this.#objection(turn, proposal, this.allowances) ??
      this.#cluster.attempt(
        () => this.#accept(turn, proposal),
        (landing) => !isRefused(landing),
      )
    );
  }

  rehearse(turn: Turn, moves: readonly Move[], when: Parameters<Run['rehearse']>[1]): Obstacle | undefined {
    const allowances = when === 'in this run' ? this.allowances : this.untouched;
    const firstObstacle = (judge: (move: Move) => Landing): Obstacle | undefined => {
      for (const move of moves) {
        const verdict = judge(move);
        if (isRefused(verdict)) return { pod: move.pod, objection: verdict };
      }
      return undefined;
    };
    // The steps before the landing are far cheaper, so they are asked of all the pods first.
    return (
      this.#cluster.attempt(() =>
        firstObstacle((move) => {
          const objection = this.#objection(turn, move, allowances);
          if (!objection && allowances === this.allowances) allowances.spend(move.pod);
          return objection ?? NONE;
        }),
      ) ?? this.#cluster.attempt(() => firstObstacle((move) => this.#land(turn, move)))
    );
  }

  #objection(
    { evictor, facts }: Turn,
    { pod, kind, objection }: Proposal,
    allowances: Allowances,
  ): Objection | undefined {
    const protection = objectionsTo(pod, evictor, facts, kind === 'force-delete').next().value;
    if (protection) return { rule: protection.rule, reason: protection.reason };
    if (this.#settings.evictionsInBackground && isBeingEvicted(pod)) return IN_PROGRESS;
    if (kind === 'move' && isOwnedBy(pod, ['Job']) && !invitesEviction(pod.annotations)) return RUNNING_JOB;
    return objection ?? this.#settings.backOff.objection(pod, kind, '') ?? allowances.objection(pod);
  }

  #accept(turn: Turn, proposal: Proposal): Landing {
    const landing = this.#land(turn, proposal);
    if (!isRefused(landing)) this.allowances.spend(proposal.pod);
    return landing;
  }

  #land(turn: Turn, proposal: Proposal): Landing {
    const { pod } = proposal;
    if (proposal.kind === 'move') return turn.landings.move(pod, (to) => this.#objectionToLanding(turn, proposal, to));
    if (pod.state.finished) return NONE;
    if (proposal.kind === 'removal' && this.#settings.predictsLandings)
      return turn.landings.removal(pod, turn.evictor, proposal.mustFit);
    this.#cluster.setPresence(pod, proposal.kind === 'removal' ? Presence.leaving : Presence.absent);
    return NONE;
  }

  #objectionToLanding(turn: Turn, { pod, faultOf }: Move, to: Node): Objection | undefined {
    const from = this.#cluster.nodeOf(pod)!;
    if (to === from) return COMES_BACK;
    const fault = faultOf(to);
    if (fault) return { rule: 'no-gain', reason: `might land on ${to.name}, which ${fault}` };
    for (const other of this.#settings.turns) {
      const harm = other === turn ? undefined : other.pass.guard?.(pod, from, to, turn.strategy);
      if (harm)
        return { rule: 'other-strategy', reason: `might land on ${to.name}, which ${harm} (${other.strategy.name})` };
    }
    return undefined;
  }
}
