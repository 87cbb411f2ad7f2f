import { memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Run } from './strategy.ts';
import { formatPercent, MILLION, percentOf, toTenths, type Percents, type Usage } from './usage.ts';

export interface Distance {
  readonly resource: string;
  /** Percentage points above the threshold. Negative below it. */
  readonly points: number;
  /** Such as "82% cpu, 12 points above 70%". */
  readonly text: string;
}

/** A percentage for each resource, compared as exact amounts, so that 55 of 100 is not above 55%. */
export class Threshold {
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

  /** How much of a resource the node uses above the threshold. Negative if it is below. */
  excess(node: Node, resource: string): number {
    return this.#usage.used(node, resource) - this.#amount(resource)(this.#usage.capacity(node, resource));
  }

  isExceededBy(node: Node): boolean {
    return this.resources.some((resource) => this.excess(node, resource) > 0);
  }

  /** For the resource that decides: the one furthest above the threshold, or else closest to it. */
  distanceOf(node: Node): Distance {
    const distances = this.resources.map((name) => percentOf(this.#usage, node, name) - this.percents[name]!);
    const points = Math.max(...distances);
    const resource = this.resources[distances.indexOf(points)]!;
    const percent = this.percents[resource]!;
    const relation = `${toTenths(Math.abs(points))} points ${points > 0 ? 'above' : 'below'} ${formatPercent(percent)}`;
    return { resource, points, text: `${formatPercent(percent + points)} ${resource}, ${relation}` };
  }

  fullestFirst(nodes: readonly Node[]): Node[] {
    const ranked = nodes.map((node) => ({ node, points: this.distanceOf(node).points }));
    return ranked.sort((a, b) => b.points - a.points).map(({ node }) => node);
  }
}

interface Survey {
  readonly usage: Usage;
  readonly low: Threshold;
  readonly nodes: readonly Node[];
  readonly underused: number;
  readonly numberOfNodes: number;
}

/** Why a utilization strategy cannot start, if it cannot. */
export function whyIdle(run: Run, { usage, low, nodes, underused, numberOfNodes }: Survey): string | undefined {
  if (nodes.length === 0) return 'there is no node to measure';
  const absent = low.resources.find((resource) => !run.nodes.some((node) => usage.capacity(node, resource)));
  if (absent) {
    run.warn(`has a threshold on ${absent}, which no node has`);
    return `no node has the resource ${absent}`;
  }
  if (underused > Math.max(0, numberOfNodes)) return undefined;
  if (underused > 0)
    return `only ${underused} of the nodes are underused, and numberOfNodes asks for more than ${numberOfNodes}`;
  const closest = low.fullestFirst(nodes).at(-1)!;
  return `no node is under all of thresholds: the closest, ${closest.name}, is at ${low.distanceOf(closest).text}`;
}
