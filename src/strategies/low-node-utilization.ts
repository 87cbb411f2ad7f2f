import type { Infer } from '../schema/infer.ts';
import { lazy, someOf } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { flag, problemIf, wholeNumber } from '../schema/args.ts';
import { victimsOn } from '../strategy-kit/relief.ts';
import type { Objection } from '../model/rules.ts';
import { defineStrategy, type ArgsProblem, type Proposals, type Run } from '../strategy-kit/strategy.ts';
import * as utilization from '../strategy-kit/usage.ts';

const { Line, formatPercent, percentOf, percentages, PROMETHEUS_RESOURCE } = utilization;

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
    ...utilization.utilizationArgs,
  },
} as const;
type Args = Infer<typeof schema>;

const sourceOf = ({ metricsUtilization: metrics }: Args) =>
  metrics?.metricsServer ? 'KubernetesMetrics' : metrics?.source;

function checkThresholds({ thresholds, targetThresholds, useDeviationThresholds }: Args): ArgsProblem[] {
  const unpaired = (key: string, own: utilization.Percents, otherKey: string, other: utilization.Percents) =>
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

function usageFor(run: Run, args: Args): utilization.Usage {
  const query = args.metricsUtilization?.prometheus?.query;
  if (query) return utilization.queriedUsage(run, query);
  return sourceOf(args) ? utilization.measuredUsage(run) : utilization.requestedUsage(run);
}

function aroundMean(usage: utilization.Usage, nodes: readonly Node[], distances: utilization.Percents, sign: 1 | -1) {
  const shifted = Object.entries(distances).map(([resource, distance]) => {
    const having = nodes.filter((node) => usage.capacity(node, resource));
    const mean = having.reduce((sum, node) => sum + percentOf(usage, node, resource), 0) / (having.length || 1);
    return [resource, Math.min(100, Math.max(0, mean + sign * distance))] as const;
  });
  return Object.fromEntries(shifted);
}

const NO_SAMPLE: Objection = { rule: 'unpredictable', reason: 'has no usage sample' };

export const lowNodeUtilization = defineStrategy({
  name: 'LowNodeUtilization',
  phase: 'balance',
  schema,
  assumes: 'LeastAllocated',
  check: (args) => [...utilization.checkUtilization(args), ...checkThresholds(args), ...checkMetrics(args)],
  needs: (args) => ({
    landing: 'move',
    kinds: sourceOf(args) === 'KubernetesMetrics' ? ['NodeMetrics', 'PodMetrics'] : [],
    prometheusQuery: args.metricsUtilization?.prometheus?.query,
  }),
  start(run, args) {
    const { cluster } = run;
    const usage = usageFor(run, args);
    const nodes = run.nodes.filter(usage.isKnown);
    const line = (given: utilization.Percents, sign: 1 | -1) =>
      lazy(() => new Line(usage, args.useDeviationThresholds ? aroundMean(usage, nodes, given, sign) : given));
    const low = line(args.thresholds, -1);
    const high = line(args.targetThresholds, 1);
    const isUnder = (node: Node) => !node.cordoned && !low().isCrossedBy(node);
    const perNode = args.evictionLimits?.node ?? (usage.basis === 'Prometheus' ? 1 : Infinity);
    const atLimit: Objection = {
      rule: 'node-limit',
      reason: `is on a node that has lost the ${perNode} that evictionLimits.node allows`,
    };
    const relieved = new Set<Node>();

    function overshoot(pod: Pod, to: Node): string | undefined {
      if (!usage.isKnown(to)) return 'has no usage sample';
      const resource = high().resources.find((name) => high().excess(to, name) + (usage.ofPod(pod, name) ?? 0) > 0);
      return resource && `would be over the target of ${formatPercent(high().percents[resource]!)} ${resource}`;
    }

    function* relieve(node: Node): Proposals {
      const pods = cluster.podsOn(node).filter((pod) => !cluster.isPredicted(pod) && run.inScope(pod));
      let moved = 0;
      for (const pod of victimsOn(cluster, usage, high(), node, pods)) {
        if (moved >= perNode && usage.basis === 'Prometheus') return;
        const reason = `is on a node at ${high().decider(node).text}`;
        const unsampled = high().resources.some((resource) => usage.ofPod(pod, resource) === undefined);
        const objection = moved >= perNode ? atLimit : unsampled ? NO_SAMPLE : undefined;
        if (!(yield { kind: 'move', pod, reason, objection, faultOf: (to) => overshoot(pod, to) })) continue;
        relieved.add(node);
        moved++;
      }
    }

    function judgeNode(node: Node) {
      if (!usage.isKnown(node)) return { verdict: 'left out: it has no usage sample', percents: {} };
      const over = !isUnder(node) && high().isCrossedBy(node);
      const { resource, text } = (over ? high() : low()).decider(node);
      const between = low().isCrossedBy(node)
        ? 'neither underused nor overused'
        : 'cordoned, so not counted as underused';
      const verdict = `${over ? 'overused' : isUnder(node) ? 'underused' : between}: ${text}`;
      return { verdict, decidedBy: resource, percents: utilization.percentsOf(usage, node, args.thresholds) };
    }

    return {
      *propose() {
        const unsampled = run.nodes.filter((node) => !usage.isKnown(node)).map(({ name }) => name);
        if (unsampled.length > 0) run.warn(`leaves out the nodes with no usage sample: ${someOf(unsampled)}`);
        const open = nodes.filter((node) => !node.cordoned);
        const idle = utilization.whyIdle(run, usage, low(), open, open.filter(isUnder).length, args.numberOfNodes);
        if (idle) return run.note(idle);
        const overused = high().rank(nodes.filter((node) => !isUnder(node) && high().isCrossedBy(node)));
        if (overused.length > 0) run.note('no pod in scope frees what the overused nodes have too much of');
        else {
          const closest = high().rank(nodes)[0]!;
          run.note(
            `no node is over targetThresholds: the closest, ${closest.name}, is at ${high().decider(closest).text}`,
          );
        }
        for (const node of overused) yield* relieve(node);
      },
      spares(pod) {
        const node = cluster.nodeOf(pod)!;
        const others = high().isCrossedBy(node) ? '; it is not among the fewest pods that must move' : '';
        return `is on a node that is ${judgeNode(node).verdict}${others}`;
      },
      // Placement comes before utilization: it may fill a node, so long as this run did not just relieve that node.
      guard: (pod, _from, to, mover) => (mover.assumes || relieved.has(to) ? overshoot(pod, to) : undefined),
      resources: Object.keys(args.thresholds),
      thresholds: () => ({ basis: usage.basis, low: low().percents, high: high().percents }),
      judgeNode,
    };
  },
});
