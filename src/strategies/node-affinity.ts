import { memo } from '../model/collections.ts';
import { indexesOf, preferenceFor, selects, type Node } from '../model/node.ts';
import type { NodePreferences, Pod } from '../model/pod.ts';
import { range, valuesAt } from '../scheduler/scores.ts';
import type { NodeSet } from '../scheduler/node-set.ts';
import { CACHED_RULES } from '../scheduler/usable-nodes.ts';
import { scope } from '../schema/args.ts';
import { cheapestFirst } from '../strategy-kit/cost.ts';
import { defineStrategy, type Proposals } from '../strategy-kit/strategy.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

export const nodeAffinity = defineStrategy({
  name: 'RemovePodsViolatingNodeAffinity',
  phase: 'deschedule',
  schema: {
    type: 'object',
    description: 'Takes pods off nodes that no longer match their node affinity.',
    additionalProperties: false,
    required: ['nodeAffinityType'],
    properties: {
      nodeAffinityType: {
        type: 'array',
        minItems: 1,
        items: { type: 'string', enum: [REQUIRED, PREFERRED] },
        description: 'Which kinds of affinity to act on, in this order.',
      },
      ...scope,
    },
  },
  needs: (args) => ({ landing: args.nodeAffinityType.includes(PREFERRED) ? 'move' : 'must-fit' }),
  start(run, { nodeAffinityType }) {
    const { cluster } = run;
    const { lookups } = run.scheduler;
    const liking = (pod: Pod, node: Node) => preferenceFor(pod.spec.preferences, node);
    const bestAmong = memo(
      (usable: NodeSet) =>
        memo((preferences: NodePreferences) => {
          const nodes = indexesOf(run.nodes.filter((node) => usable.has(node)));
          return range(valuesAt(nodes, lookups.preference(preferences))).max;
        }),
      CACHED_RULES,
    );
    /** The most that any node the pod may use has to offer, room aside. */
    const bestLiking = ({ spec }: Pod) => bestAmong(lookups.usableBy(spec))(spec.preferences);
    const isMisplaced = (pod: Pod) => !!pod.spec.selection.terms && !selects(pod.spec.selection, cluster.nodeOf(pod)!);
    const prefersAnother = (pod: Pod) =>
      pod.spec.preferences.length > 0 && bestLiking(pod) > liking(pod, cluster.nodeOf(pod)!);
    const wanted = (test: (pod: Pod) => boolean) => run.candidates().filter(test).sort(cheapestFirst(cluster));

    function* required(): Proposals {
      for (const pod of wanted(isMisplaced))
        yield {
          kind: 'removal',
          pod,
          mustFit: true,
          isAboutNode: true,
          reason: 'is on a node that does not match its required affinity',
        };
    }

    function* preferred(): Proposals {
      for (const pod of wanted(prefersAnother)) {
        const own = liking(pod, cluster.nodeOf(pod)!);
        const reason = `prefers other nodes (weight ${bestLiking(pod)}, against ${own} for its own)`;
        yield {
          kind: 'move',
          pod,
          reason,
          whyNoGain: (to) => (liking(pod, to) > own ? undefined : 'it likes no better'),
        };
      }
    }

    return {
      *propose() {
        run.note('no pod in scope has a node affinity that another node would meet better');
        for (const type of new Set(nodeAffinityType)) yield* type === REQUIRED ? required() : preferred();
      },
      whyNotWanted: () => 'has no node affinity of the listed types that another node would meet better',
      guard: ({ pod, from, to }) =>
        nodeAffinityType.includes(PREFERRED) && run.inScope(pod) && liking(pod, to) < liking(pod, from)
          ? 'its preferred node affinity likes less'
          : undefined,
    };
  },
});
