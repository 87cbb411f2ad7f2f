// Predicts where replacements go, and reserves their room.
import type { Cluster } from '../model/cluster.ts';
import { getOrMake, NONE, rememberingLast } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Cohort, Placement } from '../model/placement.ts';
import { fullName, isOwnedBy, isTenant, type Pod } from '../model/pod.ts';
import { isObjection, type Objection } from '../model/rules.ts';
import { matches, type Selector } from '../model/selector.ts';
import { Presence, View } from '../model/view.ts';
import type { NodeTest } from '../scheduler/plugin.ts';
import { hash } from '../scheduler/sampling.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import { isForOneNode } from '../scheduler/storage.ts';
import type { LandingTest } from '../strategy-kit/strategy.ts';

export interface Landing {
  /** The nodes that the replacement may get, by name. Empty if it needs or has no place. */
  readonly possible: readonly Node[];
  /** The one of them on which to reserve room. */
  readonly seat?: Node;
  /** It has a place only once other pods that are leaving have gone. */
  readonly waitsForRoom?: boolean;
  readonly displacesPlaceholders?: boolean;
}

export const NO_LANDING: Landing = { possible: NONE };

/** What a proposal asks of its replacement's place. */
export interface Demands {
  /** The pod stays in place until its replacement serves. */
  readonly isSurge?: boolean;
  /** For a move. Asked, with the pod gone, of every node that the scheduler might pick. */
  readonly objectionTo?: (to: Node) => Objection | undefined;
  /** For `nodeFit: true`: some other node among these must fit. */
  readonly otherNodeAmong?: Selector;
}

/** These owners create the replacement only once the old pod is gone. */
const WAITING_OWNERS = ['StatefulSet', 'DaemonSet'];
const BEING_REMOVED = 'node(s) were being removed';

/**
 * The scheduler breaks ties by chance, so after many replacements the nodes differ a little from the plan's.
 * From then on a move must also gain on the nodes that score a few points less than the best.
 */
const SEATS_BEFORE_DOUBT = 50;
const DOUBT_POINTS = 6;

const MOST_STAND_INS = 12;

const ONLY_ITS_OWN: Objection = {
  rule: 'no-gain',
  reason: 'fits no node but its own',
  setting: 'make room on another node that the pod can use',
};

const staysOnOldNode = (pod: Pod) => isTenant(pod) || pod.spec.isPlaceholder;
const seatAmong = (nodes: readonly Node[], pod: Pod) => nodes[hash(fullName(pod)) % nodes.length];

function firstObjection(nodes: Iterable<Node>, objectionTo: Demands['objectionTo']): Objection | undefined {
  if (objectionTo)
    for (const node of nodes) {
      const objection = objectionTo(node);
      if (objection) return objection;
    }
  return undefined;
}

export class Landings {
  readonly scheduler: Scheduler;
  readonly #cluster: Cluster;
  readonly #placement: Placement;
  /** How many predictions were asked for, which measures the work that a plan took. */
  predictions = 0;

  constructor(cluster: Cluster, placement: Placement, scheduler: Scheduler) {
    this.scheduler = scheduler;
    this.#cluster = cluster;
    this.#placement = placement;
  }

  /** Leaves the pod as leaving, whatever the answer. Callers undo a refusal with `placement.attempt`. */
  predict(pod: Pod, demands: Demands): Landing | Objection {
    this.predictions++;
    const own = this.#cluster.nodeOf(pod)!;
    const noRoom = this.#noRoomOn(pod, demands);
    const known = noRoom?.get(own);
    if (known) {
      this.#placement.setPresence(pod, Presence.leaving);
      return known;
    }
    const landing = this.#predictAnew(pod, demands);
    if (isObjection(landing) && (landing === ONLY_ITS_OWN || landing.rule === 'no-fit')) noRoom?.set(own, landing);
    return landing;
  }

  /**
   * Why the pod's twins could not move off each node, for as long as nothing changes. To find that out takes a look at
   * every node, and twins on one node all get the same answer, unless they have volumes of their own.
   */
  #noRoomOn(pod: Pod, { objectionTo, isSurge }: Demands): Map<Node, Objection> | undefined {
    const { claims, ephemeral, unmodelled } = pod.volumes;
    if (!objectionTo || isSurge || claims.length + ephemeral.length + unmodelled.length > 0) return undefined;
    return getOrMake(this.#noRoomAt(this.#cluster.version), this.#cluster.cohortOf(pod), () => new Map());
  }

  readonly #noRoomAt = rememberingLast((_version: number) => new Map<Cohort, Map<Node, Objection>>());

  #predictAnew(pod: Pod, demands: Demands): Landing | Objection {
    const replacement = this.#cluster.workloads.replacementOf(pod);
    const shortlist = this.scheduler.shortlist(replacement);
    if (!demands.isSurge)
      this.#placement.setPresence(pod, isOwnedBy(pod, WAITING_OWNERS) ? Presence.absent : Presence.leaving);
    const landing = this.#landingOf(replacement, demands, shortlist);
    const objection = isObjection(landing) ? undefined : this.#objectionOfSharedVolume(pod, landing);
    this.#placement.setPresence(pod, Presence.leaving);
    if (isObjection(landing)) return landing;
    return (
      objection ?? (demands.isSurge ? this.#objectionAfterSurge(replacement, landing, demands) : undefined) ?? landing
    );
  }

  /** Whether an autoscaler could help. A present node without its tenants stands in for a new one like it. */
  wouldFitNewNode(pod: Pod, whyNoGain: LandingTest): boolean {
    const replacement = this.#cluster.workloads.replacementOf(pod);
    const wanted = this.scheduler.lookups.usableBy(replacement.spec).nodes.filter((node) => !whyNoGain(node));
    const step = Math.ceil(wanted.length / MOST_STAND_INS);
    const fitsOnceEmpty = (node: Node) =>
      this.#placement.attempt(() => {
        for (const other of this.#cluster.podsOn(node, View.settled).filter(staysOnOldNode))
          this.#placement.setPresence(other, Presence.absent);
        return !this.scheduler.filter(replacement, View.settled)(node);
      });
    return wanted.some((node, i) => i % step === 0 && fitsOnceEmpty(node));
  }

  reserve(pod: Pod, { seat, displacesPlaceholders }: Landing): void {
    if (!seat) return;
    const replacement = this.#cluster.workloads.replacementOf(pod);
    if (displacesPlaceholders)
      for (const other of this.#cluster.podsOn(seat, View.draining))
        if (other.spec.isPlaceholder && this.scheduler.filter(replacement, View.draining)(seat))
          this.#placement.setPresence(other, Presence.absent);
    this.#placement.seat(replacement, seat);
  }

  /** Pods that are waiting for a node are ahead of every replacement in the scheduler's queue. */
  seatPending(): void {
    const waiting = this.#cluster.inventory.pods.filter(
      (pod) => !pod.nodeName && !pod.deletion && !pod.state.finished && !pod.spec.gated && !pod.problem,
    );
    let hopeless: Pod | undefined;
    for (const pod of waiting.sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0))) {
      if (pod.spec.isPlaceholder || (pod.spec === hopeless?.spec && pod.volumes === hopeless.volumes)) continue;
      const nominated = this.#cluster.node(pod.state.nominatedNode ?? '');
      if (!nominated && this.scheduler.unknownOf(pod)) continue;
      const seat = nominated ?? seatAmong(this.scheduler.best(pod, View.settled), pod);
      if (seat) this.#placement.seat(pod, seat);
      else hopeless = pod;
    }
  }

  #landingOf(pod: Pod, demands: Demands, shortlist?: readonly Node[]): Landing | Objection {
    const unknown = this.scheduler.unknownOf(pod);
    if (unknown) return this.#landingDespite(unknown, pod, demands);
    const noOtherNode = demands.otherNodeAmong && this.#objectionElsewhere(pod, demands.otherNodeAmong, shortlist);
    if (noOtherNode) return noOtherNode;
    // A surge is judged later, once the pod has gone.
    const objectionTo = demands.isSurge ? undefined : demands.objectionTo;
    const displacing = this.#nodesOfPlaceholders(pod, demands, shortlist);
    if (displacing.length === 0) return this.#landingInFreeRoom(pod, demands, objectionTo, shortlist);
    const landing = { possible: displacing, seat: seatAmong(displacing, pod), displacesPlaceholders: true };
    return firstObjection(displacing, objectionTo) ?? landing;
  }

  /** Only its own node is known to have what the pod depends on. */
  #landingDespite(unknown: string, pod: Pod, { objectionTo, otherNodeAmong, isSurge }: Demands): Landing | Objection {
    if (objectionTo) return { rule: 'unpredictable', reason: `depends on ${unknown}` };
    const own = this.#cluster.nodeOf(pod)!;
    if (!otherNodeAmong && !isSurge && !this.scheduler.filter(pod, View.settled)(own))
      return { possible: [own], seat: own };
    return { rule: 'unpredictable', reason: `depends on ${unknown}, so no other node is known to fit` };
  }

  /** A removal cannot count on a node that is being removed. A move is refused if it might land on one. */
  #filter(
    pod: Pod,
    view: View,
    { objectionTo }: Pick<Demands, 'objectionTo'>,
    purpose: 'to search' | 'to say why' = 'to search',
  ): NodeTest {
    const refusal = purpose === 'to search' ? this.scheduler.quickFilter(pod, view) : this.scheduler.filter(pod, view);
    if (objectionTo || !this.scheduler.lookups.anyBeingRemoved) return refusal;
    return (node) => refusal(node) ?? (node.isBeingRemoved ? BEING_REMOVED : undefined);
  }

  #objectionElsewhere(pod: Pod, among: Selector, shortlist?: readonly Node[]): Objection | undefined {
    const own = this.#cluster.nodeOf(pod);
    const view = this.scheduler.roomViewFor(pod);
    const elsewhere = (refusal: NodeTest) => (node: Node) => {
      if (node === own) return 'node(s) were its own';
      return matches(among, node.labels) ? refusal(node) : "node(s) didn't match the evictor's nodeSelector";
    };
    const nodes = view === View.settled ? shortlist : undefined;
    if (!(nodes ?? this.#cluster.nodes).every(elsewhere(this.#filter(pod, view, {})))) return undefined;
    const reason = `fits no other node: ${this.scheduler.describe(elsewhere(this.#filter(pod, view, {}, 'to say why')), nodes)}`;
    return { rule: 'no-fit', reason, setting: 'make room on another node, or unset nodeFit' };
  }

  /** A pod that fits no free room preempts placeholders at once, on any node where that makes room. */
  #nodesOfPlaceholders(pod: Pod, demands: Demands, shortlist?: readonly Node[]): readonly Node[] {
    if (!this.scheduler.mayDisplacePlaceholders(pod)) return NONE;
    const refusal = this.#filter(pod, View.draining, demands);
    if (!(shortlist ?? this.#cluster.nodes).every(refusal)) return NONE;
    const view = View.drainingWithoutPlaceholders;
    return this.scheduler.sample(pod, view, this.#filter(pod, view, demands)).sort((a, b) => a.index - b.index);
  }

  /** Asks both once the evicted pods are gone and, which is likelier, while they are still terminating. */
  #landingInFreeRoom(pod: Pod, demands: Demands, objectionTo: Demands['objectionTo'], shortlist?: readonly Node[]) {
    const { scheduler } = this;
    const feasibleIn = (view: View, among?: readonly Node[]) =>
      scheduler.sample(pod, view, this.#filter(pod, view, demands), among);
    const feasible = feasibleIn(View.settled, shortlist);
    if (feasible.length === 0) return this.#noFit(pod, demands, shortlist);
    if (objectionTo && feasible.length === 1 && feasible[0] === this.#cluster.nodeOf(pod)) return ONLY_ITS_OWN;
    const margin = objectionTo && this.#placement.seats >= SEATS_BEFORE_DOUBT ? DOUBT_POINTS : 0;
    const { best: later, close } = scheduler.contenders(pod, View.settled, feasible, margin);
    const objection = firstObjection(later, objectionTo) ?? firstObjection(close, objectionTo);
    if (objection) return objection;

    // Pods that have yet to go only take room, unless the replacement must be near them.
    const hasFoundAll = feasible.length < scheduler.sampleSizeFor(pod) && pod.spec.affinity.length === 0;
    const feasibleAtOnce = feasibleIn(View.draining, hasFoundAll ? feasible : shortlist);
    const { best: atOnce, close: closeAtOnce } = scheduler.contenders(pod, View.draining, feasibleAtOnce, margin);
    if (atOnce.length === 0) return this.#landingAfterWait(pod, later);
    const known = new Set(later);
    const more = atOnce.filter((node) => !known.has(node));
    const possible = [...later, ...more].sort((a, b) => a.index - b.index);
    return firstObjection([...more, ...closeAtOnce], objectionTo) ?? { possible, seat: seatAmong(atOnce, pod) };
  }

  #noFit(pod: Pod, demands: Demands, shortlist?: readonly Node[]): Objection {
    const counted = this.scheduler.describe(this.#filter(pod, View.settled, demands, 'to say why'), shortlist);
    return { rule: 'no-fit', reason: `fits no node: ${counted}`, setting: 'make room on a node that the pod can use' };
  }

  #landingAfterWait(pod: Pod, possible: readonly Node[]): Landing | Objection {
    // The scheduler does not wait for the old pod's room if it can take another pod's.
    const target = this.scheduler.preemptionTarget(pod);
    if (target) {
      const reason = `fits no node until it is gone, so its replacement could preempt pods on ${target.name}`;
      return { rule: 'would-preempt', reason, setting: 'make room on a node that the pod can use' };
    }
    const seat = seatAmong(possible, pod)!;
    const needsOnlyItsOwnRoom =
      seat === this.#cluster.nodeOf(pod) &&
      this.#placement.attempt(() => {
        this.#placement.setPresence(pod, Presence.absent);
        return !this.scheduler.filter(pod, View.draining)(seat);
      });
    return { possible, seat, waitsForRoom: !needsOnlyItsOwnRoom };
  }

  /** The scheduler does not know that such a volume stays attached to the old node, and the replacement would hang. */
  #objectionOfSharedVolume(pod: Pod, { possible }: Landing): Objection | undefined {
    const own = this.#cluster.nodeOf(pod)!;
    if (pod.volumes.claims.length === 0 || possible.every((node) => node === own)) return undefined;
    const neighbours = this.#cluster
      .podsOn(own, View.settled)
      .filter(({ id, namespace }) => id !== pod.id && namespace === pod.namespace);
    for (const { name } of this.scheduler.lookups.storage.mountsOf(pod).filter(isForOneNode)) {
      const sharer = neighbours.find(({ volumes }) => volumes.claims.includes(name));
      if (sharer)
        return {
          rule: 'shared-volume',
          reason: `shares the ReadWriteOnce claim ${name} with ${sharer.name}, so its replacement could start on no other node`,
        };
    }
    return undefined;
  }

  /** A hard spread counts the old pod while it places the new one, which can leave it skewed once the old one has gone. */
  #objectionAfterSurge(pod: Pod, { possible, waitsForRoom }: Landing, { objectionTo }: Demands): Objection | undefined {
    if (waitsForRoom) return { rule: 'no-fit', reason: 'fits no node until other pods have gone' };
    const refusal = pod.spec.spread.some(({ hard }) => hard) ? this.scheduler.spreadFilter(pod) : undefined;
    const skewed = refusal && possible.find(refusal);
    if (skewed)
      return { rule: 'no-fit', reason: `might land on ${skewed.name}, which would leave its topology spread skewed` };
    return firstObjection(possible, objectionTo);
  }
}
