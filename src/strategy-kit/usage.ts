// How full nodes are, for the two utilization strategies.
import { View } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { amountOf, fullName, type Pod } from '../model/pod.ts';
import { namespaces, problemIf, warningIf } from '../schema/args.ts';
import type { ArgsProblem, Run, Thresholds } from './strategy.ts';

export type Percents = Readonly<Record<string, number>>;

export const PROMETHEUS_RESOURCE = 'MetricResource';

export const percentages = (description: string) =>
  ({
    type: 'object',
    title: 'percentages by resource, such as { cpu: 20, memory: 20 }',
    description,
    minProperties: 1,
    additionalProperties: { type: 'number', minimum: 0, maximum: 100 },
  }) as const;

export const utilizationArgs = {
  numberOfNodes: { type: 'integer', default: 0, description: 'Act only when more than this many nodes are underused.' },
  evictableNamespaces: { ...namespaces, description: 'Pods in the namespaces under exclude stay, but count as usage.' },
} as const;

const STANDARD_RESOURCE =
  /^(cpu|memory|pods|ephemeral-storage|MetricResource|(hugepages|attachable-volumes)-.+|.+\/.+)$/;

export const checkUtilization = (args: {
  thresholds: Percents;
  evictableNamespaces?: { include: readonly string[] };
}): ArgsProblem[] => [
  ...problemIf(
    args.evictableNamespaces?.include.length,
    ['evictableNamespaces', 'include'],
    'evictableNamespaces takes only exclude, not include',
  ),
  ...Object.keys(args.thresholds).flatMap((resource) =>
    warningIf(
      !STANDARD_RESOURCE.test(resource),
      ['thresholds', resource],
      `no node will have a resource named ${resource}; use cpu, memory, pods or a name such as example.com/gpu`,
    ),
  ),
];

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
  const requested = memo((resource: string) => cluster.requested(resource, View.live));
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
      const current = run.cluster.total(`measured ${resource}`, View.live, amount);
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

const MILLION = 1_000_000;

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

export const formatPercent = (percent: number): string => `${+percent.toFixed(1)}%`;

/** A percentage for each resource, as exact amounts, so that 55 of 100 is not above 55%. */
export class Line {
  readonly percents: Percents;
  readonly resources: readonly string[];
  readonly #usage: Usage;
  readonly #amount = memo((resource: string) => {
    const millionths = BigInt(Math.round(this.percents[resource]! * MILLION));
    return memo((capacity: number) =>
      capacity ? Number((millionths * BigInt(capacity)) / BigInt(100 * MILLION)) : Infinity,
    );
  });

  constructor(usage: Usage, percents: Percents) {
    this.#usage = usage;
    this.percents = percents;
    this.resources = Object.keys(percents).sort();
  }

  /** How much of a resource the node uses above the line. Negative if it is below. */
  excess(node: Node, resource: string): number {
    return this.#usage.used(node, resource) - this.#amount(resource)(this.#usage.capacity(node, resource));
  }

  isCrossedBy(node: Node): boolean {
    return this.resources.some((resource) => this.excess(node, resource) > 0);
  }

  /** The resource that is furthest above the line or closest to it, and its distance in percentage points. */
  decider(node: Node): { resource: string; points: number; text: string } {
    const distances = this.resources.map(
      (resource) => percentOf(this.#usage, node, resource) - this.percents[resource]!,
    );
    const points = Math.max(...distances);
    const resource = this.resources[distances.indexOf(points)]!;
    const line = this.percents[resource]!;
    const relation = points > 0 ? 'above' : 'below';
    const text = `${formatPercent(line + points)} ${resource}, ${+Math.abs(points).toFixed(1)} points ${relation} ${formatPercent(line)}`;
    return { resource, points, text };
  }

  /** Nodes from the furthest above the line to the furthest below it. */
  rank(nodes: readonly Node[]): Node[] {
    const ranked = nodes.map((node) => ({ node, points: this.decider(node).points }));
    return ranked.sort((a, b) => b.points - a.points).map(({ node }) => node);
  }
}

/** Why a utilization strategy cannot start, if it cannot. */
export function whyIdle(
  run: Run,
  usage: Usage,
  low: Line,
  nodes: readonly Node[],
  underused: number,
  numberOfNodes: number,
) {
  if (nodes.length === 0) return 'there is no node to measure';
  const absent = low.resources.find((resource) => !run.nodes.some((node) => usage.capacity(node, resource)));
  if (absent) {
    run.warn(`has a threshold on ${absent}, which no node has`);
    return `no node has the resource ${absent}`;
  }
  if (underused > Math.max(0, numberOfNodes)) return undefined;
  if (underused > 0)
    return `only ${underused} of the nodes are underused, and numberOfNodes asks for more than ${numberOfNodes}`;
  const closest = low.rank(nodes).at(-1)!;
  return `no node is under all of thresholds: the closest, ${closest.name}, is at ${low.decider(closest).text}`;
}
