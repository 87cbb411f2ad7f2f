// Checks, just before an eviction, that what its plan counted on is still true.
import { skipped, type Verdict } from '../change/refusals.ts';
import { append, count, plural, someOf, sum } from '../model/collections.ts';
import { blockingTaint, selects, type Node } from '../model/node.ts';
import { amountOf, type Pod } from '../model/pod.ts';
import type { PlannedEviction } from '../plan/result.ts';
import type { Run } from './run.ts';

const accepts = (node: Node, { spec }: Pod) =>
  node.ready &&
  !node.cordoned &&
  !node.isBeingRemoved &&
  !blockingTaint(spec.tolerations, node) &&
  selects(spec.selection, node);

/** For the evictions of one plan. */
export class PremiseCheck {
  readonly #run: Run;
  readonly #listedNodes: ReadonlyMap<string, Node>;
  /** The evictions that were let through, by the node on which the plan reserved room for their replacement. */
  readonly #seated = new Map<string, PlannedEviction[]>();

  constructor(run: Run) {
    this.#run = run;
    this.#listedNodes = new Map(run.stock.inventory.nodes.map((node) => [node.name, node]));
  }

  objection(eviction: PlannedEviction): Verdict | undefined {
    // The request will tell what became of a pod that has left by itself.
    if (this.#run.live.hasLeft(eviction.pod) && eviction.kind !== 'force-delete') return undefined;
    return this.#objectionOfWorkload(eviction) ?? this.#objectionOfLanding(eviction);
  }

  reserveRoom(eviction: PlannedEviction): void {
    const { seatedOn } = eviction.premises;
    if (seatedOn) append(this.#seated, seatedOn, eviction);
  }

  #objectionOfWorkload({ pod, workload, premises }: PlannedEviction): Verdict | undefined {
    const { servingSiblings, predecessors } = premises;
    if (!workload || (servingSiblings === 0 && predecessors.length === 0)) return undefined;
    const { live, ledger } = this.#run;
    const serving = live
      .podsOfWorkload(workload.key)
      .filter((sibling) => sibling.uid !== pod.uid && live.isServing(sibling) && !ledger.isLeaving(sibling));
    if (serving.length < servingSiblings) {
      const left = plural(serving.length, 'other serving pod');
      return skipped('workload-degraded', `${workload.name} now has ${left}, and needs ${servingSiblings}`);
    }
    const needed = new Set(predecessors);
    return count(serving, ({ uid }) => needed.has(uid)) < needed.size
      ? skipped('workload-degraded', `an earlier pod of ${workload.name} is down, so this one would not be made again`)
      : undefined;
  }

  #objectionOfLanding(eviction: PlannedEviction): Verdict | undefined {
    const { pod, landsOn, premises } = eviction;
    if (!premises.needsPlace || landsOn.length === 0) return undefined;
    const { live } = this.#run;
    const isStillOpen = (name: string) => {
      const [node, listed] = [live.node(name), this.#listedNodes.get(name)];
      // If the node would not have passed before either, the planner knew of an exception.
      const isUsable = node && (accepts(node, pod) || (listed && !accepts(listed, pod)));
      return isUsable && (!live.hasArrivals(name) || this.#hasRoom(node, eviction));
    };
    if (landsOn.some(isStillOpen) || this.#canTakeSpareSeat(eviction)) return undefined;
    return skipped('landing-lost', `the replacement can no longer go to ${someOf(landsOn)}`);
  }

  /** A replacement that took this one's room has left its own unused. */
  #canTakeSpareSeat(eviction: PlannedEviction): boolean {
    const { live, replacements } = this.#run;
    const { pod, premises } = eviction;
    for (const [name, seated] of this.#seated) {
      const node = live.node(name);
      const isSpare = seated.some((other) => (replacements.landingOf(other.pod) ?? name) !== name);
      if (!isSpare || !node || name === pod.nodeName || !accepts(node, pod)) continue;
      if ((premises.isGainOn?.(name) ?? true) && this.#hasRoom(node, eviction)) return true;
    }
    return false;
  }

  #hasRoom(node: Node, { pod: victim, surge }: PlannedEviction): boolean {
    const { live, ledger, replacements } = this.#run;
    const stays = (pod: Pod) =>
      pod.uid === victim.uid ? surge : !(pod.deletion || pod.state.finished || ledger.isLeaving(pod));
    const present = live.podsOn(node.name).filter((pod) => stays(pod) && !pod.spec.isPlaceholder);
    const onTheirWay = (this.#seated.get(node.name) ?? [])
      .map(({ pod }) => pod)
      .filter((pod) => pod !== victim && ledger.isLeaving(pod) && !replacements.landingOf(pod));
    const tenants = [...present, ...onTheirWay.map((pod) => live.workloads.replacementOf(pod))];
    return Object.entries(live.workloads.replacementOf(victim).spec.requests).every(([resource, wanted]) => {
      const used = sum(tenants, ({ spec }) => amountOf(spec.requests, resource));
      return wanted === 0 || used + wanted <= amountOf(node.allocatable, resource);
    });
  }
}
