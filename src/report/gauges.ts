// What the HTML page draws of each node. Requests and real usage never share a bar, nor its thresholds.
import type { RunResult } from '../plan/outcome.ts';
import type { NodeSummary, Thresholds } from '../plan/result.ts';
import { PROMETHEUS_RESOURCE } from '../strategy-kit/usage.ts';
import { thresholdsOf } from './verdicts.ts';

/** In percent. Real usage is read once, so its `after` is its `before`. */
export interface Reading {
  readonly before: number;
  readonly after: number;
  readonly low?: number;
  readonly high?: number;
}

export interface Gauge {
  readonly title: string;
  /** What the percentages are of. */
  readonly meaning: string;
  /** In the order of the nodes. A node that lacks the resource, or a sample, has none. */
  readonly readings: readonly (Reading | undefined)[];
  /** Where the scale ends: at 100, or at the fullest node if that is more. */
  readonly top: number;
}

type Basis = Thresholds['basis'];

const MEANINGS: Record<Basis, string> = {
  requests: 'what the pods request, in percent of allocatable',
  KubernetesMetrics: 'real usage from the metrics API before the run, in percent of allocatable',
  Prometheus: "real usage by the policy's Prometheus query before the run",
};

export const POD_COUNT = 'pod count';

function captionOf(basis: Basis, resource: string): Pick<Gauge, 'title' | 'meaning'> {
  const meaning = MEANINGS[basis];
  if (basis !== 'requests')
    return { title: `${resource === PROMETHEUS_RESOURCE ? 'Prometheus' : resource} real usage`, meaning };
  return resource === 'pods'
    ? { title: POD_COUNT, meaning: 'in percent of the most pods that the node takes' }
    : { title: `${resource} requests`, meaning };
}

const rounded = (percent: number | undefined) => percent && Math.round(10 * percent) / 10;

const percentIn = (percents: NodeSummary['before'] | undefined, resource: string) =>
  percents && Object.hasOwn(percents, resource) ? rounded(percents[resource]) : undefined;

function readingOf(result: RunResult, node: NodeSummary, basis: Basis, resource: string): Reading | undefined {
  const verdict = node.verdicts.find((it) => {
    const thresholds = thresholdsOf(result, it);
    return thresholds?.basis === basis && Object.hasOwn(thresholds.low, resource);
  });
  const before = percentIn(basis === 'requests' ? node.before : verdict?.percents, resource);
  if (before === undefined) return undefined;
  const after = basis === 'requests' ? percentIn(node.after, resource)! : before;
  const thresholds = verdict && thresholdsOf(result, verdict);
  return { before, after, low: percentIn(thresholds?.low, resource), high: percentIn(thresholds?.high, resource) };
}

function gaugeOf(result: RunResult, basis: Basis, resource: string): Gauge {
  const readings = result.nodes.map((node) => readingOf(result, node, basis, resource));
  return {
    ...captionOf(basis, resource),
    readings,
    top: readings.reduce((most, reading) => Math.max(most, reading?.before ?? 0, reading?.after ?? 0), 100),
  };
}

export function gaugesOf(result: RunResult): Gauge[] {
  const gaugesFor = (basis: Basis, resources: readonly string[]) =>
    [...new Set(resources)].map((resource) => gaugeOf(result, basis, resource));
  const thresholded = (basis: Basis) =>
    result.strategies.flatMap(({ thresholds }) => (thresholds?.basis === basis ? Object.keys(thresholds.low) : []));
  const requested = result.nodes.flatMap(({ before }) => Object.keys(before));
  return [
    ...gaugesFor('KubernetesMetrics', thresholded('KubernetesMetrics')),
    ...gaugesFor('Prometheus', thresholded('Prometheus')),
    ...gaugesFor('requests', requested),
  ].filter(({ readings }) => readings.some(Boolean));
}
