import type { Cluster } from '../model/cluster.ts';
import { locationOf, REGION, ZONE, type Node } from '../model/node.ts';
import { View } from '../model/view.ts';
import { toTenths } from '../strategy-kit/usage.ts';
import type { NodeStanding, NodeSummary } from './result.ts';
import type { Turn } from './turn.ts';

const roundAll = (percents: Readonly<Record<string, number>>) =>
  Object.fromEntries(Object.entries(percents).map(([resource, percent]) => [resource, toTenths(percent)]));

/** Notes how full the nodes are as listed, to compare that with how the plan leaves them. */
export class NodeSummaries {
  readonly #cluster: Cluster;
  readonly #resources: {
    name: string;
    room: Float64Array;
    current: Float64Array;
    listed: Float64Array;
    atStart: Float64Array;
  }[];
  readonly #gauges: { turn: Turn; before: Pick<NodeStanding, 'before' | 'percents'>[] }[];

  constructor(cluster: Cluster, turns: readonly Turn[]) {
    const gauging = turns.filter(({ pass }) => pass.gauge);
    const thresholded = gauging.flatMap(({ pass }) => Object.keys(pass.gauge!.thresholds.low));
    const names = cluster.inventory.partial ? [] : [...new Set(['cpu', 'memory', 'pods', ...thresholded])];
    this.#cluster = cluster;
    this.#resources = names.map((name) => {
      const current = cluster.requested(name, View.live);
      const listed = current.slice();
      return { name, room: cluster.allocatable(name), current, listed, atStart: listed };
    });
    this.#gauges = gauging.map((turn) => ({
      turn,
      before: cluster.nodes.map((node) => {
        const { standing, percents, usable } = turn.pass.gauge!.judge(node);
        return { before: standing, percents: roundAll(percents), usable };
      }),
    }));
  }

  /** What has changed so far, which is the seating of Pending pods, is none of the plan's doing. */
  ignoreChangesSoFar(): void {
    for (const resource of this.#resources) resource.atStart = resource.current.slice();
  }

  summarize(): NodeSummary[] {
    return this.#cluster.nodes.map((node) => {
      const { index, name, labels, ready, cordoned, allocatable } = node;
      const before: Record<string, number> = {};
      const after: Record<string, number> = {};
      for (const { name: resource, room, current, listed, atStart } of this.#resources) {
        if (!room[index]) continue;
        before[resource] = toTenths((100 * listed[index]!) / room[index]);
        after[resource] = toTenths((100 * (listed[index]! + current[index]! - atStart[index]!)) / room[index]);
      }
      const [region, zone] = [locationOf(labels, REGION), locationOf(labels, ZONE)];
      return { name, region, zone, ready, cordoned, before, after, allocatable, verdicts: this.#standingsOf(node) };
    });
  }

  #standingsOf(node: Node): NodeStanding[] {
    return this.#gauges
      .filter(({ turn }) => turn.covers(node))
      .map(({ turn: { profile, strategy, pass }, before }) => ({
        profile: profile.name,
        strategy: strategy.name,
        ...before[node.index]!,
        after: pass.gauge!.judge(node).standing,
      }));
  }
}
