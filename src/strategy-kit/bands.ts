// LowNodeUtilization's thresholds as each pod sees them. A node that a pod cannot use changes nothing for that pod.
import { increment, memo, memoByValue, sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { isTenant, type Pod } from '../model/pod.ts';
import type { NodeSet } from '../scheduler/node-set.ts';
import { CACHED_RULES } from '../scheduler/usable-nodes.ts';
import type { Run } from './strategy.ts';
import { Threshold } from './threshold.ts';
import { percentOf, type Percents, type Usage } from './usage.ts';

/** A node is underused at or below `low`, and overused above `high`. */
export interface Band {
  readonly low: Threshold;
  readonly high: Threshold;
}

export interface Bands {
  of(pod: Pod): Band;
  /** That of most pods, which reports show. */
  readonly usual: Band;
}

interface BandArgs {
  readonly thresholds: Percents;
  readonly targetThresholds: Percents;
  readonly useDeviationThresholds: boolean;
}

/** The nodes that the most pods in scope can use. */
function commonestNodeSet(run: Run): NodeSet | undefined {
  const users = new Map<NodeSet, number>();
  for (const { spec, pods } of run.cluster.cohorts)
    if (isTenant(pods[0]!)) increment(users, run.scheduler.lookups.usableBy(spec), pods.filter(run.inScope).length);
  return [...users].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** Deviations are from the mean at the time of this call. */
export function bandsFor(run: Run, usage: Usage, nodes: readonly Node[], args: BandArgs): Bands {
  const bandOf = memoByValue(([low, high]: [Percents, Percents]): Band => ({
    low: new Threshold(usage, low),
    high: new Threshold(usage, high),
  }));
  if (!args.useDeviationThresholds) {
    const usual = bandOf([args.thresholds, args.targetThresholds]);
    return { of: () => usual, usual };
  }

  const baselines = Object.keys(args.thresholds).map((resource) => ({
    resource,
    samples: nodes
      .filter((node) => usage.capacity(node, resource) > 0)
      .map((node) => ({ node, percent: percentOf(usage, node, resource) })),
  }));
  const aroundMeanOf = memo((usable: NodeSet | undefined) => {
    const means = baselines.map(({ resource, samples }) => {
      const counted = samples.filter(({ node }) => usable?.has(node) ?? true);
      return { resource, mean: sum(counted, ({ percent }) => percent) / (counted.length || 1) };
    });
    const shifted = (distances: Percents, direction: 1 | -1) =>
      Object.fromEntries(
        means.map(({ resource, mean }) => [
          resource,
          Math.min(100, Math.max(0, mean + direction * distances[resource]!)),
        ]),
      );
    return bandOf([shifted(args.thresholds, -1), shifted(args.targetThresholds, 1)]);
  }, CACHED_RULES);
  const usual = aroundMeanOf(commonestNodeSet(run));
  return { of: (pod) => (isTenant(pod) ? aroundMeanOf(run.scheduler.lookups.usableBy(pod.spec)) : usual), usual };
}
