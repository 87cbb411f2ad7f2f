// Picks the few moves that a real run makes first, to see whether the scheduler packs as the plan assumes.
import type { Node } from '../model/node.ts';
import { isStateful, type Pod } from '../model/pod.ts';
import { Presence, View } from '../model/view.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import { range } from '../scheduler/scores.ts';
import type { Acceptance } from './judge.ts';
import type { Stage } from './stage.ts';

const MOST_PROBES = 3;
/** A smaller difference in score could come from a pod that the list missed. */
const CLEAR_MARGIN = 5;

/** Whether a replacement on this node speaks for the assumption. */
export type ProbeTest = (nodeName: string) => boolean;

const noneOf =
  (names: ReadonlySet<string>): ProbeTest =>
  (nodeName) =>
    !names.has(nodeName);

export class Probes {
  readonly #stage: Stage;
  readonly #assumed: Scheduler;
  readonly #rival: Scheduler;
  readonly #cheap = new Map<Pod, ProbeTest>();
  /** For a plan that has no cheap pod to try. */
  #costly?: [Pod, ProbeTest];

  constructor(stage: Stage, assumed: Scheduler, rival: Scheduler) {
    this.#stage = stage;
    this.#assumed = assumed;
    this.#rival = rival;
  }

  get chosen(): ReadonlyMap<Pod, ProbeTest> {
    return this.#cheap.size === 0 && this.#costly ? new Map([this.#costly]) : this.#cheap;
  }

  /** Ask before the move is settled. Undefined if no more probes are wanted, or if both schedulers might agree on it. */
  testFor(pod: Pod): ProbeTest | undefined {
    const { placement, cluster } = this.#stage;
    if (this.#cheap.size >= MOST_PROBES || !cluster.sees(View.live, pod) || (isStateful(pod) && this.#costly))
      return undefined;
    return placement.attempt(() => {
      placement.setPresence(pod, Presence.leaving);
      const refusal = this.#assumed.filter(pod, View.draining);
      const nodes = cluster.nodes.filter((node) => !refusal(node));
      const [assumed, rival] = [this.#regrets(this.#assumed, pod, nodes), this.#regrets(this.#rival, pod, nodes)];
      const isTelling = nodes.length > 1 && nodes.every((_, i) => rival[i]! > 0 || assumed[i]! >= CLEAR_MARGIN);
      const against = nodes.filter((_, i) => assumed[i]! > rival[i]!);
      return isTelling ? noneOf(new Set(against.map(({ name }) => name))) : undefined;
    });
  }

  offer(pod: Pod, test: ProbeTest, { terms, premises }: Acceptance): void {
    if (premises.dependsOn.length > 0) return;
    if (isStateful(pod) || terms.cost.isOutage || terms.isSurge) this.#costly ??= [pod, test];
    else this.#cheap.set(pod, test);
  }

  /** How far each node is behind the scheduler's choice. */
  #regrets(scheduler: Scheduler, pod: Pod, nodes: readonly Node[]): Float64Array {
    const scores = scheduler.score(pod, View.draining, nodes);
    const { max } = range(scores);
    return scores.map((score) => max - score);
  }
}
