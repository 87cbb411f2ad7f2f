import { View } from '../model/cluster.ts';
import type { Pod, PodTerm } from '../model/pod.ts';
import { formatSelector } from '../model/selector.ts';
import { scope } from '../schema/args.ts';
import { byImportance, byQos, unreadyFirst } from '../strategy-kit/cost.ts';
import { defineStrategy } from '../strategy-kit/strategy.ts';

export const podAntiAffinity = defineStrategy({
  name: 'RemovePodsViolatingInterPodAntiAffinity',
  phase: 'deschedule',
  schema: {
    type: 'object',
    description: 'Removes pods whose own required anti-affinity is broken by another pod.',
    additionalProperties: false,
    properties: scope,
  },
  needs: () => ({ landing: 'fit', otherNamespaces: true, kinds: ['Namespace'] }),
  start(run) {
    const { cluster } = run;
    const { podTerms } = run.scheduler.lookups;
    const rivals = (pod: Pod, term: PodTerm) => {
      const matching = podTerms.matchingPods([term], term.topologyKey, View.live).at(cluster.nodeOf(pod)!);
      return matching && matching - +podTerms.matches(term, pod);
    };
    const conflicts = (pod: Pod) => pod.spec.antiAffinity.reduce((sum, term) => sum + rivals(pod, term), 0);

    return {
      *propose() {
        const counted = run.candidates().flatMap((pod) => {
          const total = conflicts(pod);
          return total ? [{ pod, total }] : [];
        });
        const importance = byImportance(cluster);
        counted.sort(
          (a, b) => importance(a.pod, b.pod) || b.total - a.total || byQos(a.pod, b.pod) || unreadyFirst(a.pod, b.pod),
        );
        for (const { pod } of counted) {
          // An earlier eviction may have ended the conflict.
          const term = pod.spec.antiAffinity.find((own) => rivals(pod, own) > 0);
          if (!term) continue;
          const reason = `shares its ${term.topologyKey} with a pod that it must avoid (${formatSelector(term.selector) || 'any pod'})`;
          yield { kind: 'removal', pod, reason };
        }
      },
      spares: (pod) =>
        conflicts(pod) > 0
          ? 'has a conflict that another eviction ends'
          : 'has no required anti-affinity that is broken',
    };
  },
});
