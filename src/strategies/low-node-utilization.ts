import { someOf } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { flag, problemIf, wholeNumber, type ArgsProblem } from '../schema/args.ts';
import type { Infer } from '../schema/infer.ts';
import { bandsFor, type Band } from '../strategy-kit/bands.ts';
import { isUnderused, startTest } from '../strategy-kit/hot-spots.ts';
import { nodesThatMatter } from '../strategy-kit/nodes-that-matter.ts';
import { Relief } from '../strategy-kit/relief.ts';
import { defineStrategy, PAUSE, type NodeVerdict, type Run } from '../strategy-kit/strategy.ts';
import { whyIdle } from '../strategy-kit/threshold.ts';
import {
  measuredUsage,
  percentsOf,
  PROMETHEUS_RESOURCE,
  queriedUsage,
  requestedUsage,
  type Percents,
  type Usage,
} from '../strategy-kit/usage.ts';
import { checkUtilization, percentages, utilizationArgs } from '../strategy-kit/utilization-args.ts';

const schema = {
  type: 'object',
  description: 'Moves pods off nodes above targetThresholds while some node is under thresholds.',
  additionalProperties: false,
  required: ['thresholds', 'targetThresholds'],
  properties: {
    thresholds: percentages('A node is underused when every one of these resources is at or below its percentage.'),
    targetThresholds: percentages('A node is overused when any of these resources is above its percentage.'),
    useDeviationThresholds: flag('The two maps are distances below and above the mean of the nodes.'),
    evictionLimits: {
      type: 'object',
      description: 'Limits for this strategy alone.',
      additionalProperties: false,
      properties: { node: wholeNumber('The most pods to move off one node.') },
    },
    metricsUtilization: {
      type: 'object',
      description: 'Measure real usage and not requests. The source must be in metricsProviders.',
      additionalProperties: false,
      properties: {
        source: { type: 'string', enum: ['KubernetesMetrics', 'Prometheus'], description: 'Where usage comes from.' },
        metricsServer: flag('The older way to say source: KubernetesMetrics.'),
        prometheus: {
          type: 'object',
          additionalProperties: false,
          required: ['query'],
          properties: {
            query: {
              type: 'string',
              minLength: 1,
              description: 'Gives each node a value from 0 to 1, with its name as instance.',
            },
          },
        },
      },
    },
    ...utilizationArgs,
  },
} as const;
type Args = Infer<typeof schema>;

const sourceOf = ({ metricsUtilization: metrics }: Args) =>
  metrics?.metricsServer ? 'KubernetesMetrics' : metrics?.source;

function checkThresholds({ thresholds, targetThresholds, useDeviationThresholds }: Args): ArgsProblem[] {
  const unpaired = (key: string, own: Percents, otherKey: string, other: Percents) =>
    Object.keys(own).flatMap((resource) =>
      problemIf(
        !Object.hasOwn(other, resource),
        [key, resource],
        `${resource} is in ${key}; add it to ${otherKey} too`,
      ),
    );
  return [
    ...unpaired('thresholds', thresholds, 'targetThresholds', targetThresholds),
    ...unpaired('targetThresholds', targetThresholds, 'thresholds', thresholds),
    ...Object.entries(thresholds).flatMap(([resource, low]) =>
      problemIf(
        !useDeviationThresholds && low > targetThresholds[resource]!,
        ['thresholds', resource],
        `the threshold for ${resource} (${low}) must not exceed its targetThresholds (${targetThresholds[resource]})`,
      ),
    ),
  ];
}

function checkMetrics(args: Args): ArgsProblem[] {
  const metrics = args.metricsUtilization;
  const source = sourceOf(args);
  const path = ['metricsUtilization'];
  const measurable =
    source && { KubernetesMetrics: ['cpu', 'memory', 'pods'], Prometheus: [PROMETHEUS_RESOURCE] }[source];
  return [
    ...problemIf(metrics && !source, path, 'metricsUtilization needs a source: KubernetesMetrics or Prometheus'),
    ...problemIf(metrics?.metricsServer && metrics.source, path, 'both metricsServer and source are set; keep source'),
    ...problemIf(source === 'Prometheus' && !metrics?.prometheus, path, 'source Prometheus needs prometheus.query'),
    ...problemIf(
      source === 'KubernetesMetrics' && metrics?.prometheus,
      [...path, 'prometheus'],
      'prometheus needs source: Prometheus',
    ),
    ...Object.keys(args.thresholds).flatMap((resource) =>
      problemIf(
        measurable && !measurable.includes(resource),
        ['thresholds', resource],
        `${source} measures only ${measurable?.join(', ')}`,
      ),
    ),
  ];
}

function usageFor(run: Run, args: Args): Usage {
  const query = args.metricsUtilization?.prometheus?.query;
  if (query) return queriedUsage(run, query);
  return sourceOf(args) ? measuredUsage(run) : requestedUsage(run);
}

export const lowNodeUtilization = defineStrategy({
  name: 'LowNodeUtilization',
  phase: 'balance',
  schema,
  utilizationGoal: 'even',
  check: (args) => [...checkUtilization(args), ...checkThresholds(args), ...checkMetrics(args)],
  needs: (args) => ({
    landing: 'move',
    kinds: sourceOf(args) === 'KubernetesMetrics' ? ['NodeMetrics', 'PodMetrics'] : [],
    prometheusQuery: args.metricsUtilization?.prometheus?.query,
  }),
  start(run, args) {
    const { cluster } = run;
    const { numberOfNodes } = args;
    const usage = usageFor(run, args);
    const machines = run.nodes.filter((node) => !node.isVirtual);
    const nodes = machines.filter(usage.isKnown);
    const bands = bandsFor(run, usage, nodes, args);
    const mostPerNode = args.evictionLimits?.node ?? (usage.basis === 'Prometheus' ? 1 : Infinity);
    const measurement = { usage, bands, nodes: new Set(nodes), numberOfNodes };
    const relief = new Relief(run, measurement, mostPerNode);
    const usable = new Set(nodesThatMatter(run, nodes, 'usable'));
    // Samples lag, so a second wave would take pods for load that has already gone.
    const awaitsSamples = usage.basis !== 'requests' && run.earlier.sources.size > 0;

    function judge(node: Node, { low, high }: Band = bands.usual): NodeVerdict {
      if (!measurement.nodes.has(node)) {
        const why = usage.isKnown(node) ? 'it is virtual, not Ready or not selected' : 'it has no usage sample';
        return { standing: 'unmeasured', verdict: `left out: ${why}`, percents: {} };
      }
      const verdict = (standing: NodeVerdict['standing'], words: string): NodeVerdict => {
        const { resource, text } = (standing === 'over' ? high : low).distanceOf(node);
        const percents = percentsOf(usage, node, args.thresholds);
        return { standing, verdict: `${words}: ${text}`, decidedBy: resource, percents, usable: usable.has(node) };
      };
      if (low.isExceededBy(node))
        return high.isExceededBy(node)
          ? verdict('over', 'overused')
          : verdict('between', 'neither underused nor overused');
      if (usable.has(node)) return verdict('under', 'underused');
      return verdict('between', `${node.cordoned ? 'cordoned' : 'of no use to any pod'}, so not counted as underused`);
    }

    function whyNothingToDo(): string {
      if (awaitsSamples) return 'real usage has yet to show the moves of the first wave';
      const { low, high } = bands.usual;
      const underused = [...usable].filter((node) => isUnderused(run, node, bands.usual)).length;
      const idle = whyIdle(run, { usage, low, nodes: [...usable], underused, numberOfNodes });
      if (idle) return idle;
      const fullest = high.fullestFirst(nodes)[0]!;
      return high.isExceededBy(fullest)
        ? 'no pod in scope frees what the overused nodes have too much of, and can use an underused node'
        : `no node is over targetThresholds: the closest, ${fullest.name}, is at ${high.distanceOf(fullest).text}`;
    }

    const isMeasurable = bands.usual.low.resources.every((name) => nodes.some((node) => usage.capacity(node, name)));
    const mayAct = isMeasurable && !awaitsSamples;
    return {
      *steer() {
        yield PAUSE;
        return { purpose: 'relieve', nodes: mayAct ? relief.nodesToSteer() : [] };
      },
      *propose() {
        const unsampled = machines.filter((node) => !usage.isKnown(node)).map(({ name }) => name);
        if (unsampled.length > 0) run.warn(`leaves out the nodes with no usage sample: ${someOf(unsampled)}`);
        run.note(whyNothingToDo());
        if (mayAct) yield* relief.propose();
      },
      whyNotWanted(pod) {
        const { standing, verdict } = judge(cluster.nodeOf(pod)!, bands.of(pod));
        if (standing !== 'over') return `is on a node that is ${verdict}`;
        const why = startTest(run, measurement)(pod)
          ? 'is not among the fewest pods that must move'
          : 'can use too few underused nodes';
        return `is on a node that is ${verdict}; it ${why}`;
      },
      // Where a pod belongs comes before how full nodes are, unless this very plan relieved the node.
      guard: ({ pod, to, mover }) =>
        measurement.nodes.has(to) && (mover.utilizationGoal || relief.relieved.has(to))
          ? relief.whyOverTarget(pod, to)
          : undefined,
      gauge: {
        thresholds: { basis: usage.basis, low: bands.usual.low.percents, high: bands.usual.high.percents },
        judge: (node) => judge(node),
      },
    };
  },
});
