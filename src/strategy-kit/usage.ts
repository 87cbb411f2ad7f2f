// How full nodes are, for the two utilization strategies.
import { memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { amountOf, fullName, type Pod } from '../model/pod.ts';
import { View } from '../model/view.ts';
import type { Run, Thresholds } from './strategy.ts';

export type Percents = Readonly<Record<string, number>>;

export const PROMETHEUS_RESOURCE = 'MetricResource';

export interface Usage {
  readonly basis: Thresholds['basis'];
  isKnown(node: Node): boolean;
  /** Follows the plan as it grows. */
  used(node: Node, resource: string): number;
  capacity(node: Node, resource: string): number;
  /** Undefined if there is no sample. */
  ofPod(pod: Pod, resource: string): number | undefined;
}

export function requestedUsage({ cluster }: Run): Usage {
  const requested = memo((resource: string) => cluster.requested(resource, View.load));
  return {
    basis: 'requests',
    isKnown: () => true,
    used: (node, resource) => requested(resource)[node.index]!,
    capacity: (node, resource) => amountOf(node.allocatable, resource),
    ofPod: (pod, resource) => amountOf(pod.spec.requests, resource),
  };
}

/** Must be made before the plan changes anything, since it adds those changes to each node's sample. */
export function measuredUsage(run: Run): Usage {
  const { nodeUsage, podUsage } = run.cluster.inventory;
  const requested = requestedUsage(run);
  const ofPod = (pod: Pod, resource: string) => (resource === 'pods' ? 1 : podUsage.get(fullName(pod))?.[resource]);
  const changes = new Map(
    ['cpu', 'memory'].map((resource) => {
      const amount = (pod: Pod) => ofPod(pod, resource) ?? amountOf(pod.spec.requests, resource);
      const current = run.cluster.total({ ofPod: amount }, View.load);
      return [resource, { current, initial: current.slice() }];
    }),
  );
  return {
    basis: 'KubernetesMetrics',
    isKnown: (node) => nodeUsage.has(node.name),
    used(node, resource) {
      const change = changes.get(resource);
      if (!change) return requested.used(node, resource);
      const sample = nodeUsage.get(node.name)?.[resource] ?? 0;
      return Math.max(0, sample + change.current[node.index]! - change.initial[node.index]!);
    },
    capacity: requested.capacity,
    ofPod,
  };
}

export const MILLION = 1_000_000;

/** A query says nothing of single pods, so a node's value stays as it was read. */
export function queriedUsage({ cluster }: Run, query: string): Usage {
  const samples = cluster.inventory.samples.get(query);
  return {
    basis: 'Prometheus',
    isKnown: (node) => samples?.has(node.name) ?? false,
    used: (node) => Math.round((samples?.get(node.name) ?? 0) * MILLION),
    capacity: () => MILLION,
    ofPod: () => 0,
  };
}

export const percentOf = (usage: Usage, node: Node, resource: string): number =>
  usage.capacity(node, resource) && (100 * usage.used(node, resource)) / usage.capacity(node, resource);

export const percentsOf = (usage: Usage, node: Node, resources: Percents): Percents =>
  Object.fromEntries(Object.keys(resources).map((resource) => [resource, percentOf(usage, node, resource)]));

export const toTenths = (value: number): number => Math.round(value * 10) / 10;

export const formatPercent = (percent: number): string => `${toTenths(percent)}%`;
