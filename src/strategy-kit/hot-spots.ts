// Finds what LowNodeUtilization has to do. Whether a node is overused or underused depends on the pod that asks.
import { groupBy, memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { isTenant, type Pod } from '../model/pod.ts';
import { View } from '../model/view.ts';
import type { NodeSet } from '../scheduler/node-set.ts';
import { CACHED_RULES } from '../scheduler/usable-nodes.ts';
import type { Band, Bands } from './bands.ts';
import type { Run } from './strategy.ts';
import type { Usage } from './usage.ts';

export interface Measurement {
  readonly usage: Usage;
  readonly bands: Bands;
  /** The nodes that are measured. */
  readonly nodes: ReadonlySet<Node>;
  readonly numberOfNodes: number;
}

/** A node, and those of its pods that share a band. */
export interface Spot {
  readonly node: Node;
  readonly band: Band;
  readonly pods: readonly Pod[];
}

export interface Survey {
  /** The furthest over first. */
  readonly hot: readonly Spot[];
  /** The pods of those spots that can use too few underused nodes. */
  readonly stranded: ReadonlySet<Pod>;
}

/** A node that an earlier wave filled still counts, or the job would stop half done. */
export const isUnderused = (run: Run, node: Node, { low }: Band): boolean =>
  !low.isExceededBy(node) || (run.earlier.landings.has(node) && !run.earlier.sources.has(node));

/** Says whether more than `numberOfNodes` of the nodes that a pod can use are underused. Holds until the next move. */
export function startTest(run: Run, { bands, nodes, numberOfNodes }: Measurement): (pod: Pod) => boolean {
  const underusedIn = memo((band: Band) => [...nodes].filter((node) => isUnderused(run, node, band)), CACHED_RULES);
  function hasEnough(band: Band, canUse: (node: Node) => boolean): boolean {
    let found = 0;
    return underusedIn(band).some((node) => canUse(node) && ++found > Math.max(0, numberOfNodes));
  }
  const withoutVolumes = memo(
    (usable: NodeSet) => memo((band: Band) => hasEnough(band, (node) => usable.has(node))),
    CACHED_RULES,
  );
  return (pod) => {
    const usable = run.scheduler.lookups.usableBy(pod.spec);
    const outOfReach = run.scheduler.volumeReach(pod);
    return outOfReach
      ? hasEnough(bands.of(pod), (node) => usable.has(node) && !outOfReach(node))
      : withoutVolumes(usable)(bands.of(pod));
  };
}

export function spotsOn(run: Run, { bands }: Measurement, node: Node): Spot[] {
  const pods = run.cluster.podsOn(node, View.load).filter(run.isCandidate);
  return [...groupBy(pods, bands.of)].map(([band, own]) => ({ node, band, pods: own }));
}

export function survey(run: Run, measurement: Measurement, couldGo: (pod: Pod) => boolean): Survey {
  const hot = [...measurement.nodes]
    .flatMap((node) => spotsOn(run, measurement, node))
    .filter(({ node, band }) => band.high.isExceededBy(node) && band.low.isExceededBy(node))
    .map((spot) => ({ points: spot.band.high.distanceOf(spot.node).points, ...spot }))
    .sort((a, b) => b.points - a.points);
  const starts = startTest(run, measurement);
  const pods = hot.flatMap((spot) => spot.pods);
  const stranded = new Set(pods.filter((pod) => !starts(pod)));
  // A pod that tolerates every taint can use an idle control plane, but starts nothing if it could never go.
  if (run.earlier.sources.size > 0 || pods.some((pod) => !stranded.has(pod) && couldGo(pod))) return { hot, stranded };
  const hopeful = hot.map((spot) => ({ ...spot, pods: spot.pods.filter((pod) => !stranded.has(pod)) }));
  return { hot: hopeful.filter((spot) => spot.pods.some(isTenant)), stranded };
}
