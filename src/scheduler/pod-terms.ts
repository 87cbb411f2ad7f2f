import type { Cluster, Cohort, View } from '../model/cluster.ts';
import { getOrMake, lazy } from '../model/collections.ts';
import { SelectorIndex } from '../model/label-index.ts';
import type { PodSpec, PodTerm } from '../model/pod.ts';
import { matches, type Labels, type Selector } from '../model/selector.ts';
import type { Tally } from '../model/tally.ts';

type Labelled = { readonly namespace: string; readonly labels: Labels };

/** A term that some pods carry, and what it does to the pods it matches. */
export interface CarriedTerm {
  readonly name: string;
  readonly term: PodTerm;
  readonly selector: Selector;
  readonly effect: 'repels' | 'attracts' | number;
  readonly carriers: Cohort[];
}

const termsOf = ({ affinity, antiAffinity, weightedTerms }: PodSpec) => [
  ...antiAffinity.map((term) => ({ term, effect: 'repels' as const })),
  ...affinity.map((term) => ({ term, effect: 'attracts' as const })),
  ...weightedTerms.map(({ term, weight }) => ({ term, effect: weight })),
];

/** Matches inter-pod affinity terms in both directions. Pods with the same term share one tally. */
export class PodTerms {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  matches(term: PodTerm, { namespace, labels }: Labelled): boolean {
    return this.#reaches(term, namespace) && matches(term.selector, labels);
  }

  /** Counts the pods that match all of `terms`, by the domains of `topologyKey`. */
  matchingPods(terms: readonly PodTerm[], topologyKey: string, view: View): Tally {
    return this.#cluster.tally(`matching ${topologyKey} ${JSON.stringify(terms)}`, view, () => {
      const { selector, namespaces, namespaceSelector } = terms[0]!;
      const only = namespaces.length === 1 && !namespaceSelector ? namespaces[0] : undefined;
      const cohorts = this.#cluster.matching(selector, only);
      return { topologyKey, cohorts: cohorts.filter((cohort) => terms.every((term) => this.matches(term, cohort))) };
    });
  }

  /** The terms of other pods that match this one. */
  aimedAt(pod: Labelled): CarriedTerm[] {
    return this.#carried()
      .matching(pod.labels)
      .filter(({ term }) => this.#reaches(term, pod.namespace));
  }

  carriersOf({ name, term, carriers }: CarriedTerm, view: View): Tally {
    return this.#cluster.tally(name, view, () => ({ topologyKey: term.topologyKey, cohorts: carriers }));
  }

  #reaches({ namespaces, namespaceSelector }: PodTerm, namespace: string): boolean {
    if (namespaces.includes(namespace)) return true;
    if (!namespaceSelector) return false;
    const labels = this.#cluster.inventory.namespaces.get(namespace) ?? { 'kubernetes.io/metadata.name': namespace };
    return matches(namespaceSelector, labels);
  }

  readonly #carried = lazy(() => {
    const carried = new Map<string, CarriedTerm>();
    for (const cohort of this.#cluster.cohorts)
      for (const { term, effect } of termsOf(cohort.spec)) {
        const name = `carrying ${effect} ${JSON.stringify(term)}`;
        getOrMake(carried, name, () => ({ name, term, selector: term.selector, effect, carriers: [] })).carriers.push(
          cohort,
        );
      }
    return new SelectorIndex(carried.values());
  });
}
