import { count } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { isOwnedBy, type Pod } from '../model/pod.ts';
import { fromLabelSelector, matches } from '../model/selector.ts';
import { formatDuration } from '../model/time.ts';
import { checkSelector, labelSelector, problemIf, scope } from '../schema/args.ts';
import type { Objection } from '../model/rules.ts';
import { defineStrategy } from '../strategy-kit/strategy.ts';

const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';

export const stuckTerminatingPods = defineStrategy({
  name: 'RemoveStuckTerminatingPods',
  phase: 'deschedule',
  reaches: 'terminating',
  schema: {
    type: 'object',
    description: 'Force-deletes pods that are past their grace period on a node that has long been not Ready.',
    additionalProperties: false,
    properties: {
      minNodeNotReadySeconds: {
        type: 'integer',
        minimum: 0,
        default: 600,
        description: 'How long the node must have been not Ready.',
      },
      safeToForceDelete: {
        ...labelSelector,
        description:
          'StatefulSet pods and pods with a ReadWriteOnce claim go only if they match this, or their node is out of service.',
      },
      ...scope,
    },
  },
  check: ({ safeToForceDelete: safe }) => [
    ...checkSelector('safeToForceDelete', safe),
    ...problemIf(
      safe && !fromLabelSelector(safe).some(({ operator }) => operator === 'In' || operator === 'Exists'),
      ['safeToForceDelete'],
      'safeToForceDelete must name a label that the safe pods have',
    ),
  ],
  needs: () => ({ landing: 'none', kinds: ['PersistentVolumeClaim'] }),
  start(run, args) {
    const { cluster, now } = run;
    const safe = fromLabelSelector(args.safeToForceDelete);
    const down = count(cluster.nodes, (node) => !node.ready);

    function whyNotStuck(pod: Pod, node: Node): string | undefined {
      if (node.ready) return 'is on a Ready node';
      if (pod.deletion!.deadline >= now) return 'is still within its grace period';
      const isLongDown = node.readyChangedAt !== undefined && now - node.readyChangedAt >= args.minNodeNotReadySeconds;
      return isLongDown ? undefined : 'is on a node that has not been down for minNodeNotReadySeconds';
    }

    function dangerOf(pod: Pod): string | undefined {
      if (isOwnedBy(pod, ['StatefulSet'])) return 'belongs to a StatefulSet';
      if (pod.volumes.unmodelled[0]) return `has the disk ${pod.volumes.unmodelled[0]}`;
      if (pod.volumes.ephemeral[0]) return `has the ephemeral volume ${pod.volumes.ephemeral[0]}`;
      const exclusive = pod.volumes.claims
        .map((name) => ({ name, claim: cluster.inventory.claims.get(`${pod.namespace}/${name}`) }))
        .find(({ claim }) => claim?.accessModes.some((mode) => mode.startsWith('ReadWriteOnce')) ?? true);
      return exclusive && `has the ${exclusive.claim ? 'ReadWriteOnce' : 'unknown'} claim ${exclusive.name}`;
    }

    function objectionTo(pod: Pod, node: Node): Objection | undefined {
      if (down * 2 > cluster.nodes.length)
        return {
          rule: 'suspect-network',
          reason: `may still be running: ${down} of ${cluster.nodes.length} nodes are not Ready`,
        };
      if (pod.deletion?.hasFinalizers && pod.deletion.graceSeconds === 0)
        return { rule: 'finalizer', reason: 'is already force-deleted and waits only for a finalizer' };
      const danger = dangerOf(pod);
      if (!danger || matches(safe, pod.labels) || node.taints.some(({ key }) => key === OUT_OF_SERVICE))
        return undefined;
      const setting = `taint the node ${OUT_OF_SERVICE} once it is off, or list the pod in safeToForceDelete`;
      return { rule: 'may-be-writing', reason: `${danger} and may still be writing`, setting };
    }

    return {
      *propose() {
        run.note('no pod is stuck terminating on a node that is down');
        for (const pod of run.candidates()) {
          const node = cluster.nodeOf(pod)!;
          if (whyNotStuck(pod, node)) continue;
          const reason = `is stuck terminating on a node that has been down for ${formatDuration((now - node.readyChangedAt!) * 1000)}`;
          yield { kind: 'force-delete', pod, reason, objection: objectionTo(pod, node) };
        }
      },
      whyNotWanted: (pod) => whyNotStuck(pod, cluster.nodeOf(pod)!) ?? 'is stuck',
    };
  },
});
