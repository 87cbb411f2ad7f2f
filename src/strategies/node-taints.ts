import { lastIf } from '../model/collections.ts';
import { formatTaint, REMOVAL_TAINTS, tolerates, type Node, type Taint } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { flag, names, problemIf, scope, warningIf } from '../schema/args.ts';
import { cheapestFirst } from '../strategy-kit/cost.ts';
import { defineStrategy } from '../strategy-kit/strategy.ts';

/**
 * The taints that Kubernetes, autoscalers and network agents set in a node's life.
 * `out-of-service` is set by a person, to get pods off.
 */
const WELL_KNOWN = new Set([
  ...[
    'not-ready',
    'unreachable',
    'unschedulable',
    'memory-pressure',
    'disk-pressure',
    'pid-pressure',
    'network-unavailable',
  ].map((name) => `node.kubernetes.io/${name}`),
  'node.cloudprovider.kubernetes.io/uninitialized',
  'node.cloudprovider.kubernetes.io/shutdown',
  ...REMOVAL_TAINTS,
  'DeletionCandidateOfClusterAutoscaler',
  'karpenter.sh/unregistered',
  'node.cilium.io/agent-not-ready',
]);

const isListed = (entries: readonly string[], { key, value }: Taint) =>
  entries.includes(key) || (value !== '' && entries.includes(`${key}=${value}`));

export const nodeTaints = defineStrategy({
  name: 'RemovePodsViolatingNodeTaints',
  phase: 'deschedule',
  schema: {
    type: 'object',
    description: 'Removes pods from nodes with a NoSchedule taint that they do not tolerate. A cordon is such a taint.',
    additionalProperties: false,
    properties: {
      includePreferNoSchedule: flag(
        'Also move pods off PreferNoSchedule taints, if they would land on a node without one.',
      ),
      excludedTaints: names('Taints to ignore, as key or key=value.'),
      includedTaints: {
        type: 'array',
        items: { type: 'string' },
        description: 'The only taints that count, as key or key=value. An empty list means none.',
      },
      ignoreWellKnownTaints: flag(
        'Ignore the lifecycle taints of Kubernetes, autoscalers and Cilium: cordon, pressure, not-ready and the like.',
      ),
      ...scope,
    },
  },
  check: ({ includedTaints, excludedTaints }) => [
    ...problemIf(
      includedTaints?.length && excludedTaints.length,
      ['includedTaints'],
      'both includedTaints and excludedTaints are set; keep one',
    ),
    ...warningIf(
      includedTaints?.length === 0,
      ['includedTaints'],
      'includedTaints: [] includes no taint, so the strategy does nothing; remove the key to include all',
    ),
  ],
  needs: (args) => ({ landing: args.includePreferNoSchedule ? 'move' : 'fit' }),
  start(run, args) {
    const { cluster } = run;
    const counts = (taint: Taint) =>
      (taint.effect === 'NoSchedule' || (taint.effect === 'PreferNoSchedule' && args.includePreferNoSchedule)) &&
      !(args.ignoreWellKnownTaints && WELL_KNOWN.has(taint.key)) &&
      !isListed(args.excludedTaints, taint) &&
      (!args.includedTaints || isListed(args.includedTaints, taint));
    const hardFirst = lastIf((taint: Taint) => taint.effect !== 'NoSchedule');
    const counting = cluster.nodes.map((node) => node.taints.filter(counts).sort(hardFirst));
    const violated = (pod: Pod, node: Node) =>
      counting[node.index]!.find((taint) => !tolerates(pod.spec.tolerations, taint));
    const whyTainted = (pod: Pod, to: Node) => {
      const taint = violated(pod, to);
      return taint && `has the taint ${formatTaint(taint)}`;
    };

    return {
      *propose() {
        run.note('no pod in scope is on a node with a taint that counts and that it does not tolerate');
        const wanted = run.candidates().filter((pod) => violated(pod, cluster.nodeOf(pod)!));
        for (const pod of wanted.sort(cheapestFirst(cluster))) {
          const taint = violated(pod, cluster.nodeOf(pod)!)!;
          const reason = `does not tolerate its node's taint ${formatTaint(taint)}`;
          yield taint.effect === 'NoSchedule'
            ? { kind: 'removal', pod, reason, isAboutNode: true }
            : { kind: 'move', pod, reason, whyNoGain: (to) => whyTainted(pod, to) };
        }
      },
      whyNotWanted: () => 'tolerates every taint of its node that counts',
      guard: ({ pod, from, to }) => (run.inScope(pod) && !violated(pod, from) ? whyTainted(pod, to) : undefined),
    };
  },
});
