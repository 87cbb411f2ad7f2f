// Takes every proposal through the same steps, so that no strategy can forget one.
import { append, NONE } from '../model/collections.ts';
import { isBroken } from '../model/health.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { isObjection, type Objection } from '../model/rules.ts';
import { Presence, View } from '../model/view.ts';
import { isSteerable } from '../scheduler/node-rules.ts';
import type { Horizon, Move, Obstacle, Proposal, Rehearsal, Removal } from '../strategy-kit/strategy.ts';
import { Admission, isSurgeHint, withoutSurge, type Terms } from './admission.ts';
import { NO_LANDING, type Landing } from './landing.ts';
import type { Premises } from './result.ts';
import { takesSteering, type Stage } from './stage.ts';
import type { Turn } from './turn.ts';

export interface Acceptance {
  readonly terms: Terms;
  readonly landing: Landing;
  readonly premises: Premises;
}

type Way = Omit<Acceptance, 'premises'>;

export const COMES_BACK = 'might land on its own node again';
const DESCRIBE_SCHEDULER = 'describe its scheduler with --scheduler-config';

export class Judge {
  readonly admission: Admission;
  readonly #stage: Stage;
  readonly #turns: readonly Turn[];
  readonly #victimsOn = new Map<Node, Pod[]>();

  /** `turns` may still grow. */
  constructor(stage: Stage, turns: readonly Turn[]) {
    this.admission = new Admission(stage);
    this.#stage = stage;
    this.#turns = turns;
  }

  /** An accepted proposal changes the cluster and spends its allowances. A refused one changes nothing. */
  settle(turn: Turn, proposal: Proposal): Acceptance | Objection {
    const { pod } = proposal;
    const way = this.#findWay(turn, proposal, 'now');
    if (isObjection(way)) return isSurgeHint(way) && !this.#wouldSurge(turn, proposal) ? way.withoutHint : way;
    const premises = this.#premisesOf(turn, proposal, way);
    turn.landings.reserve(pod, way.landing);
    this.admission.spend(pod, way.terms);
    if (!pod.state.finished) append(this.#victimsOn, this.#stage.cluster.nodeOf(pod)!, pod);
    return { premises, ...way };
  }

  objectionTo(turn: Turn, move: Move, horizon: Horizon): Objection | undefined {
    const terms = this.admission.termsFor(turn, move, horizon);
    return isObjection(terms) ? terms : undefined;
  }

  affordable<Group extends readonly Move[]>(turn: Turn, groups: readonly Group[], horizon: Horizon): Group[] {
    const { placement } = this.#stage;
    const spendOn = (move: Move) => {
      const terms = this.admission.termsFor(turn, move, horizon);
      if (!isObjection(terms)) this.admission.spend(move.pod, terms);
      return !isObjection(terms);
    };
    return placement.attempt(() => groups.filter((group) => placement.attempt(() => group.every(spendOn), Boolean)));
  }

  rehearse(turn: Turn, moves: readonly Move[], { stopsAtFirstObstacle, followedBy }: Rehearsal = {}): Obstacle[] {
    const { placement, cluster } = this.#stage;
    const obstacles: Obstacle[] = [];
    const tryMove = (move: Move) => {
      if (stopsAtFirstObstacle && obstacles.length > 0) return;
      const way = this.#findWay(turn, move, 'ever');
      if (isObjection(way)) obstacles.push({ pod: move.pod, objection: way });
      else turn.landings.reserve(move.pod, way.landing);
    };
    placement.attempt(() => {
      moves.forEach(tryMove);
      if (!followedBy) return;
      for (const pod of cluster.podsOn(followedBy.into, View.draining))
        if (!cluster.sees(View.settled, pod)) placement.setPresence(pod, Presence.absent);
      placement.unsteer(followedBy.into);
      tryMove(followedBy.move);
    });
    return obstacles;
  }

  supposeSteered<Answer>(nodes: Iterable<Node>, ask: () => Answer): Answer {
    const { placement, canSteer } = this.#stage;
    return placement.attempt(() => {
      for (const node of nodes) if (canSteer(node)) placement.steer(node);
      return ask();
    });
  }

  /** If there is a way, the pod is left as leaving, with its replacement not yet seated. */
  #findWay(turn: Turn, proposal: Proposal, horizon: Horizon): Way | Objection {
    const terms = this.admission.termsFor(turn, proposal, horizon);
    if (isObjection(terms)) return terms;
    const way = this.#tryTerms(turn, proposal, terms);
    if (!isObjection(way) || !terms.isSurge) return way;

    const isAboutGain = way.rule === 'no-gain' || way.rule === 'other-strategy';
    const plain = withoutSurge(terms, isAboutGain ? way.reason : `has no place beside itself: it ${way.reason}`);
    if (isObjection(plain)) return isAboutGain ? way : plain;
    return this.#tryTerms(turn, proposal, plain);
  }

  #wouldSurge(turn: Turn, proposal: Proposal): boolean {
    return !isObjection(this.#stage.placement.attempt(() => this.#land(turn, proposal, true)));
  }

  #tryTerms(turn: Turn, proposal: Proposal, terms: Terms): Way | Objection {
    const land = () => this.#land(turn, proposal, terms.isSurge);
    const landing = this.#stage.placement.attempt(land, (result) => !isObjection(result));
    return isObjection(landing) ? landing : { terms, landing };
  }

  #land(turn: Turn, proposal: Proposal, isSurge: boolean): Landing | Objection {
    const { placement, predictsLandings } = this.#stage;
    const { pod } = proposal;
    const { nodeFit, nodeSelector } = turn.profile.evictor;
    if (pod.state.finished) return NO_LANDING;
    if (proposal.kind === 'force-delete' || !predictsLandings) {
      placement.setPresence(pod, proposal.kind === 'force-delete' ? Presence.absent : Presence.leaving);
      return NO_LANDING;
    }
    if (proposal.kind === 'removal') {
      const landing = turn.landings.predict(pod, { isSurge, otherNodeAmong: nodeFit ? nodeSelector : undefined });
      return isObjection(landing) && !isSurge && !this.#needsPlace(turn, proposal) ? NO_LANDING : landing;
    }
    const landing = turn.landings.predict(pod, {
      isSurge,
      objectionTo: (to) => this.#objectionToLanding(turn, proposal, to, isSurge),
    });
    const asksForNode = proposal.mayStayPending && nodeFit === false && !isSurge;
    const fitsNowhere = isObjection(landing) && landing.rule === 'no-fit';
    return asksForNode && fitsNowhere && turn.landings.wouldFitNewNode(pod, proposal.whyNoGain) ? NO_LANDING : landing;
  }

  #needsPlace({ profile }: Turn, { pod, mustFit }: Removal): boolean {
    return mustFit || (profile.evictor.nodeFit ?? !isBroken(pod, this.#stage.now));
  }

  #objectionToLanding(turn: Turn, { pod, whyNoGain }: Move, to: Node, isSurge: boolean): Objection | undefined {
    const from = this.#stage.cluster.nodeOf(pod)!;
    const flaw = to === from ? undefined : to.isBeingRemoved ? 'is being removed' : whyNoGain(to);
    if (to === from || flaw)
      return this.#noGain(turn, pod, flaw ? `might land on ${to.name}, which ${flaw}` : COMES_BACK);
    const move = {
      pod,
      from,
      to,
      mover: turn.strategy,
      isPushedAway: isSurge || this.#stage.cluster.steered.has(from),
    };
    for (const other of this.#turns) {
      const harm = other === turn ? undefined : other.pass.guard?.(move);
      if (harm)
        return { rule: 'other-strategy', reason: `might land on ${to.name}, which ${harm} (${other.strategy.name})` };
    }
    return undefined;
  }

  #noGain({ landings }: Turn, pod: Pod, reason: string): Objection {
    if (!landings.scheduler.knowsScoringOf(pod)) {
      const unknown = `has the unknown scheduler ${pod.spec.schedulerName}, which might pick any node that fits`;
      return { rule: 'no-gain', reason: `${unknown}: it ${reason}`, setting: DESCRIBE_SCHEDULER };
    }
    const { policy, cluster } = this.#stage;
    const steeringWouldHelp =
      reason === COMES_BACK && !policy.execution.steer && isSteerable(pod) && takesSteering(cluster.nodeOf(pod)!);
    return { rule: 'no-gain', reason, setting: steeringWouldHelp ? 'set execution.steer to true' : undefined };
  }

  #premisesOf(turn: Turn, proposal: Proposal, { terms, landing }: Way): Premises {
    const { availability } = this.admission;
    const { pod, kind } = proposal;
    const { seat, waitsForRoom } = landing;
    const makingRoom = waitsForRoom ? (this.#victimsOn.get(seat!) ?? NONE) : NONE;
    return {
      seatedOn: seat?.name,
      needsPlace: seat !== undefined && (kind !== 'removal' || terms.isSurge || this.#needsPlace(turn, proposal)),
      dependsOn: makingRoom.map(({ uid }) => uid),
      servingSiblings: availability.siblingsNeeded(pod, terms.cost, terms.isSurge),
      predecessors: availability.predecessorsOf(pod).map(({ uid }) => uid),
      isGainOn: terms.isSurge && kind === 'move' ? this.#gainsOf(turn, proposal) : undefined,
    };
  }

  /** Answered for every node now, since the run asks once the plan has moved on. */
  #gainsOf(turn: Turn, move: Move): (nodeName: string) => boolean {
    const { cluster, placement } = this.#stage;
    const usable = turn.landings.scheduler.lookups.usableBy(move.pod.spec);
    const isGain = (node: Node) => usable.has(node) && !this.#objectionToLanding(turn, move, node, true);
    return lookUpIn(
      placement.nodesByName,
      Uint8Array.from(cluster.nodes, (node) => (isGain(node) ? 1 : 0)),
    );
  }
}

/** Made out here, so that it does not keep the planner alive. */
const lookUpIn = (nodesByName: ReadonlyMap<string, Node>, flags: Uint8Array) => (nodeName: string) =>
  flags[nodesByName.get(nodeName)?.index ?? -1] === 1;
