import { View, type Cluster } from '../model/cluster.ts';
import { locationOf, REGION, ZONE } from '../model/node.ts';
import type { NodeSummary } from './result.ts';

/** Notes how full the nodes are now. The function it returns compares that with how full they are by then. */
export function summarizeNodes(cluster: Cluster, thresholded: readonly string[]): () => NodeSummary[] {
  const resources = cluster.inventory.partial ? [] : [...new Set(['cpu', 'memory', 'pods', ...thresholded])];
  const gauges = resources.map((name) => ({
    name,
    room: cluster.allocatable(name),
    used: cluster.requested(name, View.live),
  }));
  const percents = (index: number) =>
    Object.fromEntries(
      gauges.flatMap(({ name, room, used }) =>
        room[index] ? [[name, Math.round((1000 * used[index]!) / room[index]) / 10]] : [],
      ),
    );
  const before = cluster.nodes.map(({ index }) => percents(index));
  return () =>
    cluster.nodes.map(({ index, name, labels, ready, cordoned, allocatable }) => ({
      name,
      region: locationOf(labels, REGION),
      zone: locationOf(labels, ZONE),
      ready,
      cordoned,
      before: before[index]!,
      after: percents(index),
      allocatable,
      verdicts: [],
    }));
}
