import type { Node } from '../model/node.ts';
import { isTenant, type Pod } from '../model/pod.ts';
import { choices } from '../schema/args.ts';
import { Consolidation } from '../strategy-kit/consolidation.ts';
import { nodesThatMatter } from '../strategy-kit/nodes-that-matter.ts';
import { defineStrategy, type NodeVerdict } from '../strategy-kit/strategy.ts';
import { Threshold, whyIdle } from '../strategy-kit/threshold.ts';
import { percentsOf, requestedUsage } from '../strategy-kit/usage.ts';
import { checkUtilization, percentages, utilizationArgs } from '../strategy-kit/utilization-args.ts';

export const highNodeUtilization = defineStrategy({
  name: 'HighNodeUtilization',
  phase: 'balance',
  schema: {
    type: 'object',
    description: 'Empties underused nodes into the others, so that an autoscaler can remove them.',
    additionalProperties: false,
    required: ['thresholds'],
    properties: {
      thresholds: percentages('A node is underused when every one of these resources is at or below its percentage.'),
      evictionModes: choices(
        ['OnlyThresholdingResources'],
        'Empty nodes only of the pods that request a thresholded resource.',
      ),
      ...utilizationArgs,
    },
  },
  utilizationGoal: 'packed',
  check: checkUtilization,
  needs: () => ({ landing: 'move' }),
  start(run, { thresholds, evictionModes, numberOfNodes }) {
    const usage = requestedUsage(run);
    const low = new Threshold(usage, thresholds);
    const nodes = nodesThatMatter(run, run.nodes, 'usable or in use').filter((node) => !node.isVirtual);
    const measured = new Set(nodes);
    const lacking = (node: Node) => low.resources.find((resource) => !usage.capacity(node, resource));
    const isUnderused = (node: Node) => !lacking(node) && !low.isExceededBy(node);
    const mustLeave = (pod: Pod) =>
      isTenant(pod) &&
      (evictionModes.length === 0 || pod.spec.containerResources.some((name) => low.resources.includes(name)));
    const consolidation = new Consolidation(run, {
      mustLeave,
      reasonFor: (node) => `is on an underused node, at ${low.distanceOf(node).text}`,
    });

    /** The emptiest first, or none if the strategy cannot start. */
    function underusedNodes(): Node[] {
      const underused = low.fullestFirst(nodes.filter(isUnderused)).reverse();
      const having = nodes.filter((node) => !lacking(node));
      const survey = {
        usage,
        low,
        nodes: having.length > 0 ? having : nodes,
        underused: underused.length,
        numberOfNodes,
      };
      const idle = whyIdle(run, survey);
      run.note(idle ?? 'the underused nodes hold no pod that would have to leave, or are never removed');
      return idle ? [] : underused;
    }

    function judge(node: Node): NodeVerdict {
      if (!measured.has(node))
        return { standing: 'unmeasured', verdict: 'left out: no pod in scope can use it', percents: {} };
      const { resource, text } = low.distanceOf(node);
      const missing = lacking(node);
      const percents = percentsOf(usage, node, thresholds);
      if (missing)
        return { standing: 'between', verdict: `not underused: it has no ${missing}`, decidedBy: missing, percents };
      return isUnderused(node)
        ? { standing: 'under', verdict: `underused: ${text}`, decidedBy: resource, percents }
        : { standing: 'between', verdict: `not underused: ${text}`, decidedBy: resource, percents };
    }

    return {
      *steer() {
        return { purpose: 'empty', nodes: yield* consolidation.choose(underusedNodes()) };
      },
      propose: () => consolidation.propose(underusedNodes()),
      whyNotWanted(pod) {
        if (!mustLeave(pod)) return 'need not leave for its node to count as empty';
        const node = run.cluster.nodeOf(pod)!;
        const { standing, verdict } = judge(node);
        const kept = node.isKept ? 'the autoscaler is told to keep the node' : 'the node is kept to take in other pods';
        return `is on a node that is ${verdict}${standing === 'under' ? `; ${kept}` : ''}`;
      },
      guard: ({ to }) => (consolidation.emptying.has(to) ? 'is being emptied' : undefined),
      gauge: { thresholds: { basis: 'requests', low: thresholds }, judge },
    };
  },
});
