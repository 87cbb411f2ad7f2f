import { Presence, View, type Cluster } from '../model/cluster.ts';
import { NONE } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { fullName, isOwnedBy, type Pod } from '../model/pod.ts';
import { matches } from '../model/selector.ts';
import { hash } from '../scheduler/sampling.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import type { Objection } from '../model/rules.ts';
import type { Evictor } from './policy.ts';

/** The nodes that the replacement may get, or why the pod must stay. */
export type Landing = readonly Node[] | Objection;

export const isRefused = (landing: Landing): landing is Objection => 'rule' in landing;

/** These owners create the replacement only once the old pod is gone. */
const WAITING_OWNERS = ['StatefulSet', 'DaemonSet'];

/** Predicts where replacements go and reserves their room. Callers undo a refusal with `cluster.attempt`. */
export class Landings {
  readonly #cluster: Cluster;
  readonly #scheduler: Scheduler;
  /** Each node's last answer. A search that finds no node has asked them all, and need not ask again to say why. */
  readonly #refusals: (string | undefined)[];

  constructor(cluster: Cluster, scheduler: Scheduler) {
    this.#cluster = cluster;
    this.#scheduler = scheduler;
    this.#refusals = cluster.nodes.map(() => undefined);
  }

  /** Every node that the scheduler might pick must pass `objectionTo`. */
  move(pod: Pod, objectionTo: (to: Node) => Objection | undefined): Landing {
    const unknown = this.#scheduler.unknownOf(pod);
    if (unknown) return { rule: 'unpredictable', reason: `depends on ${unknown}` };
    return this.#evict(pod, (shortlist) => this.#predict(pod, shortlist, objectionTo));
  }

  removal(pod: Pod, { nodeFit, nodeSelector }: Pick<Evictor, 'nodeFit' | 'nodeSelector'>, mustFit = false): Landing {
    const own = this.#cluster.nodeOf(pod)!;
    const needsPlace = mustFit || (nodeFit ?? pod.state.ready);
    return this.#evict(pod, (shortlist) => {
      const unknown = this.#scheduler.unknownOf(pod);
      const refusal = unknown || nodeFit ? this.#scheduler.filter(pod, View.settled) : undefined;
      if (unknown) {
        // Only its own node is known to have what it depends on.
        if (!nodeFit && !refusal!(own)) return this.#seat(pod, [own], [own]);
        return needsPlace
          ? { rule: 'unpredictable', reason: `depends on ${unknown}, so no other node is known to fit` }
          : NONE;
      }
      if (nodeFit) {
        const elsewhere = (node: Node) => {
          if (node === own) return 'node(s) were its own';
          return matches(nodeSelector, node.labels)
            ? refusal!(node)
            : "node(s) didn't match the evictor's nodeSelector";
        };
        if ((shortlist ?? this.#cluster.nodes).every(elsewhere))
          return { rule: 'no-fit', reason: `fits no other node: ${this.#scheduler.describe(elsewhere, shortlist)}` };
      }
      const landing = this.#predict(pod, shortlist);
      return isRefused(landing) && !needsPlace ? NONE : landing;
    });
  }

  /** Pods that are waiting for a node are ahead of every replacement in the scheduler's queue. */
  seatPending(): void {
    const waiting = this.#cluster.inventory.pods.filter(
      (pod) => !pod.nodeName && !pod.deletion && !pod.state.finished && !pod.spec.gated && !pod.problem,
    );
    let hopeless: Pod | undefined;
    for (const pod of waiting.sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0))) {
      const nominated = this.#cluster.node(pod.state.nominatedNode ?? '');
      if (nominated) this.#cluster.seat(pod, nominated);
      else if (!this.#scheduler.unknownOf(pod) && !(pod.spec === hopeless?.spec && pod.volumes === hopeless.volumes)) {
        const best = this.#scheduler.best(pod, View.settled);
        if (best.length > 0) this.#seat(pod, best, best);
        else hopeless = pod;
      }
    }
  }

  #evict(pod: Pod, land: (shortlist?: readonly Node[]) => Landing): Landing {
    const shortlist = this.#scheduler.shortlist(pod);
    this.#cluster.setPresence(pod, isOwnedBy(pod, WAITING_OWNERS) ? Presence.absent : Presence.leaving);
    const landing = land(shortlist);
    if (!isRefused(landing)) this.#cluster.setPresence(pod, Presence.leaving);
    return landing;
  }

  /** Asks both once the evicted pods are gone and, which is likelier, while they are still terminating. */
  #predict(pod: Pod, shortlist?: readonly Node[], objectionTo?: (to: Node) => Objection | undefined): Landing {
    const possible = new Set<Node>();
    let likely: readonly Node[] = NONE;
    for (const view of [View.settled, View.draining]) {
      const refusal = this.#scheduler.filter(pod, view);
      const noting = (node: Node) => (this.#refusals[node.index] = refusal(node));
      const best = this.#scheduler.best(pod, view, this.#scheduler.sample(pod, view, noting, shortlist));
      if (best.length === 0 && view === View.settled) {
        const counted = this.#scheduler.describe((node) => this.#refusals[node.index], shortlist);
        return { rule: 'no-fit', reason: `fits no node: ${counted}` };
      }
      // The scheduler does not wait for the old pod's room if it can take another pod's.
      const target = best.length === 0 && this.#scheduler.preemptionTarget(pod);
      if (target)
        return {
          rule: 'would-preempt',
          reason: `fits no node until it is gone, so its replacement could preempt pods on ${target.name}`,
        };
      for (const node of best) {
        const objection = possible.has(node) ? undefined : objectionTo?.(node);
        if (objection) return objection;
        possible.add(node);
      }
      if (best.length > 0) likely = best;
    }
    return this.#seat(
      pod,
      likely,
      [...possible].sort((a, b) => a.index - b.index),
    );
  }

  #seat(pod: Pod, likely: readonly Node[], possible: readonly Node[]): readonly Node[] {
    this.#cluster.seat(pod, likely[hash(fullName(pod)) % likely.length]!);
    return possible;
  }
}
