// Brings overused nodes under their target with the fewest moves.
import { groupBy, increment, memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import { View } from '../model/view.ts';
import { CACHED_RULES, type NodeSet } from '../scheduler/usable-nodes.ts';
import type { Band, Bands } from './bands.ts';
import type { Move, Proposals, Run } from './strategy.ts';
import { formatPercent, type Usage } from './usage.ts';
import { fewestVictims, toVictims } from './victims.ts';

/** An overused node, and those of its pods that share a band and have an underused node to go to. */
export interface HotSpot {
  readonly node: Node;
  readonly band: Band;
  readonly pods: readonly Pod[];
}

interface Settings {
  readonly usage: Usage;
  readonly bands: Bands;
  /** The nodes that are measured. */
  readonly nodes: readonly Node[];
  readonly numberOfNodes: number;
  readonly mostPerNode: number;
}

const NO_SAMPLE: Objection = { rule: 'unpredictable', reason: 'has no usage sample' };

export class Relief {
  /** The nodes that have lost a pod in this plan. */
  readonly relieved = new Set<Node>();
  readonly #run: Run;
  readonly #settings: Settings;
  readonly #measured: ReadonlySet<Node>;
  readonly #taken = new Map<Node, number>();

  constructor(run: Run, settings: Settings) {
    this.#run = run;
    this.#settings = settings;
    this.#measured = new Set(settings.nodes);
    for (const [node, pods] of run.earlier.sources) this.#taken.set(node, pods);
  }

  measures(node: Node): boolean {
    return this.#measured.has(node);
  }

  /** A node that an earlier wave filled still counts, or the job would stop half done. */
  isUnderused(node: Node, { low }: Band): boolean {
    return !low.isExceededBy(node) || this.#run.earlier.landings.has(node);
  }

  /** Says whether more than `numberOfNodes` of the nodes that a pod can use are underused. Holds until the next move. */
  startTest(): (pod: Pod) => boolean {
    const { bands, numberOfNodes } = this.#settings;
    const startsFor = memo(
      (usable: NodeSet) =>
        memo((band: Band) => {
          let underused = 0;
          const isEnough = (node: Node) =>
            this.measures(node) && this.isUnderused(node, band) && ++underused > numberOfNodes;
          return usable.nodes.some(isEnough);
        }),
      CACHED_RULES,
    );
    return (pod) => startsFor(this.#run.scheduler.lookups.usableBy(pod.spec))(bands.of(pod));
  }

  /** The furthest over first. */
  hotSpots(): HotSpot[] {
    const { cluster, isCandidate } = this.#run;
    const { bands, nodes } = this.#settings;
    const starts = this.startTest();
    const spots = nodes.flatMap((node) =>
      [...groupBy(cluster.podsOn(node, View.load).filter(isCandidate), bands.of)]
        .filter(([{ low, high }]) => high.isExceededBy(node) && low.isExceededBy(node))
        .map(([band, pods]) => ({ node, band, pods: pods.filter(starts), points: band.high.distanceOf(node).points })),
    );
    return spots.filter(({ pods }) => pods.length > 0).sort((a, b) => b.points - a.points);
  }

  whyOverTarget(pod: Pod, to: Node): string | undefined {
    const { usage, bands } = this.#settings;
    if (!usage.isKnown(to)) return 'has no usage sample';
    const { high } = bands.of(pod);
    const replacement = this.#run.cluster.workloads.replacementOf(pod);
    const resource = high.resources.find((name) => high.excess(to, name) + (usage.ofPod(replacement, name) ?? 0) > 0);
    return resource && `would be over the target of ${formatPercent(high.percents[resource]!)} ${resource}`;
  }

  /** Each choice of victim follows what became of the last. */
  *relieve({ node, band, pods }: HotSpot): Proposals {
    const { usage, mostPerNode } = this.#settings;
    const { cluster, isCandidate } = this.#run;
    const { resources } = band.high;
    const untried = toVictims(cluster, usage, resources, pods.filter(isCandidate));
    // What the pods will free that only have to wait for a later wave.
    const promised = resources.map(() => 0);
    const nextVictim = () => {
      // A query says nothing of single pods, so only the limit tells when to stop.
      if (usage.basis === 'Prometheus') return this.#takenFrom(node) < mostPerNode ? untried[0] : undefined;
      const excess = resources.map((resource, i) => band.high.excess(node, resource) - promised[i]!);
      return fewestVictims(untried, excess)[0];
    };
    for (let victim = nextVictim(); victim; victim = nextVictim()) {
      untried.splice(untried.indexOf(victim), 1);
      const move = this.#moveOf(victim.pod, node, band);
      if (yield move) {
        this.relieved.add(node);
        increment(this.#taken, node);
      } else if (this.#goesInLaterWave(move)) victim.frees.forEach((amount, i) => (promised[i]! += amount));
    }
  }

  #takenFrom(node: Node): number {
    return this.#taken.get(node) ?? 0;
  }

  #goesInLaterWave(move: Move): boolean {
    const run = this.#run;
    const onlyWaits = run.objectionTo(move, 'now')?.until === 'next-wave' && !run.objectionTo(move, 'this run');
    return onlyWaits && this.#settings.usage.basis === 'requests' && run.rehearse([move]).length === 0;
  }

  #moveOf(pod: Pod, node: Node, { high }: Band): Move {
    const { usage, mostPerNode } = this.#settings;
    let objection: Objection | undefined;
    if (this.#takenFrom(node) >= mostPerNode)
      objection = {
        rule: 'node-limit',
        reason: `is on a node that has lost the ${mostPerNode} that evictionLimits.node allows`,
        setting: 'raise evictionLimits.node',
        until: mostPerNode > 0 ? 'next-run' : undefined,
      };
    else if (high.resources.some((resource) => usage.ofPod(pod, resource) === undefined)) objection = NO_SAMPLE;
    const reason = `is on a node at ${high.distanceOf(node).text}`;
    return { kind: 'move', pod, reason, objection, whyNoGain: (to) => this.whyOverTarget(pod, to) };
  }
}
