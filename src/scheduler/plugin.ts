import type { Cluster, View } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { SchedulerProfile } from './config.ts';
import type { Lookups } from './lookups.ts';

/** One pod's turn with the scheduler. */
export interface Cycle {
  readonly pod: Pod;
  readonly view: View;
  readonly profile: SchedulerProfile;
  readonly cluster: Cluster;
  readonly lookups: Lookups;
}

/** The scheduler's words for why a node is refused. Several reasons are joined by a newline. */
export type NodeTest = (node: Node) => string | undefined;

/** Does the costly work once per pod. Returns nothing if every node would pass. */
export type Filter = (cycle: Cycle) => NodeTest | undefined;

/** Gives each node 0 to 100. Returns nothing if every node would get the same. */
export type Scorer = (cycle: Cycle, nodes: readonly Node[]) => Float64Array | undefined;

/** Scores are typed arrays throughout: V8 would compile the scorers anew for each kind of plain array that they met. */
export function scoresOf(nodes: readonly Node[], score: (node: Node) => number): Float64Array {
  const scores = new Float64Array(nodes.length);
  for (let i = 0; i < scores.length; i++) scores[i] = score(nodes[i]!);
  return scores;
}

export function range(values: Float64Array): { min: number; max: number } {
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return { min, max };
}
