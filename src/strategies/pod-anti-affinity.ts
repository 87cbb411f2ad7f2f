import { sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod, PodTerm } from '../model/pod.ts';
import { formatSelector } from '../model/selector.ts';
import { View } from '../model/view.ts';
import { flag, scope } from '../schema/args.ts';
import { byImportance, byQos, unreadyFirst } from '../strategy-kit/cost.ts';
import { defineStrategy, type Proposals, type Run } from '../strategy-kit/strategy.ts';

const describeRival = ({ topologyKey, selector }: PodTerm, wish: string) =>
  `shares its ${topologyKey} with a pod that it ${wish} (${formatSelector(selector) || 'any pod'})`;

const dislikesOf = ({ spec }: Pod) => spec.weightedTerms.filter(({ weight }) => weight < 0);

/** Counts the pods that a pod would have to share a domain with. It never counts the pod itself. */
function rivalsIn({ cluster, scheduler }: Run) {
  const { podTerms } = scheduler.lookups;

  function rivalsAt(pod: Pod, term: PodTerm, node: Node): number {
    const matching = podTerms.matching(term, View.live).at(node);
    if (matching === 0 || !cluster.sees(View.live, pod) || !podTerms.matches(term, pod)) return matching;
    const topology = cluster.topology(term.topologyKey);
    return topology.domainOf(node) === topology.domainOf(cluster.nodeOf(pod)!) ? matching - 1 : matching;
  }

  const ownDislike = (pod: Pod, node: Node) =>
    sum(dislikesOf(pod), ({ weight, term }) => -weight * rivalsAt(pod, term, node));

  /** Ask with the pod gone. */
  const dislikeByOthers = (pod: Pod, node: Node) =>
    sum(podTerms.aimedAt(pod, View.live), ({ effect, count }) =>
      typeof effect === 'number' && effect < 0 ? -effect * count.at(node) : 0,
    );

  return { rivalsAt, ownDislike, dislikeByOthers };
}

export const podAntiAffinity = defineStrategy({
  name: 'RemovePodsViolatingInterPodAntiAffinity',
  phase: 'deschedule',
  schema: {
    type: 'object',
    description: 'Takes pods whose own anti-affinity is broken by another pod.',
    additionalProperties: false,
    properties: {
      includePreferred: flag('Also move pods whose preferred anti-affinity would be met better on another node.'),
      ...scope,
    },
  },
  needs: (args) => ({ landing: args.includePreferred ? 'move' : 'fit', otherNamespaces: true, kinds: ['Namespace'] }),
  start(run, { includePreferred }) {
    const { cluster, scheduler } = run;
    const { rivalsAt, ownDislike, dislikeByOthers } = rivalsIn(run);
    const isBroken = (pod: Pod, term: PodTerm) => rivalsAt(pod, term, cluster.nodeOf(pod)!) > 0;
    const conflicts = (pod: Pod) => sum(pod.spec.antiAffinity, (term) => rivalsAt(pod, term, cluster.nodeOf(pod)!));
    const dislikeHere = (pod: Pod) => (includePreferred ? ownDislike(pod, cluster.nodeOf(pod)!) : 0);

    /** The least important first, and among equals those with the most trouble. */
    function troubled(troubleOf: (pod: Pod) => number): Pod[] {
      const importance = byImportance(cluster);
      return run
        .candidates()
        .filter((pod) => troubleOf(pod) > 0)
        .map((pod) => ({ pod, trouble: troubleOf(pod) }))
        .sort(
          (a, b) =>
            importance(a.pod, b.pod) || b.trouble - a.trouble || byQos(a.pod, b.pod) || unreadyFirst(a.pod, b.pod),
        )
        .map(({ pod }) => pod);
    }

    function* required(): Proposals {
      for (const pod of troubled(conflicts)) {
        // An earlier eviction may have ended the conflict.
        const term = pod.spec.antiAffinity.find((own) => isBroken(pod, own));
        if (term) yield { kind: 'removal', pod, isAboutNode: true, reason: describeRival(term, 'must avoid') };
      }
    }

    function hasBetterNode(pod: Pod): boolean {
      const here = dislikeHere(pod);
      const terms = dislikesOf(pod).map(({ weight, term }) => ({
        weight: -weight,
        count: scheduler.lookups.podTerms.matching(term, View.live),
      }));
      const isBetter = (node: Node) => sum(terms, ({ weight, count }) => weight * count.at(node)) < here;
      return here > 0 && scheduler.lookups.usableBy(pod.spec).nodes.some(isBetter);
    }

    function* preferred(): Proposals {
      for (const pod of troubled(dislikeHere)) {
        if (!hasBetterNode(pod)) continue;
        const from = cluster.nodeOf(pod)!;
        const { term } = dislikesOf(pod).find((it) => isBroken(pod, it.term))!;
        // Counting what the other pods wish too keeps a ring of pods from chasing each other.
        const total = (node: Node) => ownDislike(pod, node) + dislikeByOthers(pod, node);
        const whyNoGain = (to: Node) =>
          ownDislike(pod, to) < ownDislike(pod, from) && total(to) < total(from)
            ? undefined
            : 'is no further from such pods';
        yield { kind: 'move', pod, reason: describeRival(term, 'would rather avoid'), whyNoGain };
      }
    }

    return {
      *propose() {
        run.note('no pod in scope has an anti-affinity that is broken');
        yield* required();
        if (includePreferred) yield* preferred();
      },
      whyNotWanted(pod) {
        if (conflicts(pod) > 0 || hasBetterNode(pod)) return 'has a conflict that another eviction ends';
        if (dislikeHere(pod) > 0)
          return 'would be no further from the pods that it would rather avoid on any other node';
        return `has no ${includePreferred ? '' : 'required '}anti-affinity that is broken`;
      },
      guard: ({ pod, from, to, isPushedAway }) =>
        includePreferred && isPushedAway && run.inScope(pod) && ownDislike(pod, to) > ownDislike(pod, from)
          ? 'holds pods that it would rather avoid'
          : undefined,
    };
  },
});
