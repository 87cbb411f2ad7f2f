import type { Cluster } from '../model/cluster.ts';
import type { Node, NodeIndexes } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { View } from '../model/view.ts';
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
export type Scorer = (cycle: Cycle, nodes: NodeIndexes) => Float64Array | undefined;
