// Matches inter-pod affinity terms in both directions. Pods with the same term share one count.
//
// A term such as `tenant NotIn [mine]` matches nearly every pod, and each tenant has its own. Counting each would cost
// tenants times pods. So such a term is counted as all pods, which the tenants share, less the few that it excludes.
import type { Cluster } from '../model/cluster.ts';
import { append, lazy, memo, memoByValue } from '../model/collections.ts';
import { LabelIndex, SelectorIndex } from '../model/label-index.ts';
import type { Cohort } from '../model/placement.ts';
import type { Pod, PodSpec, PodTerm } from '../model/pod.ts';
import { labelValue, matches, type Labels, type Requirement, type Selector } from '../model/selector.ts';
import { Difference, type Count } from '../model/tally.ts';
import type { View } from '../model/view.ts';

type Labelled = { readonly namespace: string; readonly labels: Labels };

/** What a term does to the pods that it matches. A number is the weight of a preferred term. */
export type Effect = 'repels' | 'attracts' | number;

/** A term, and where the pods are that it concerns. */
export interface Pull {
  readonly effect: Effect;
  readonly count: Count;
}

/** A term split into one NotIn requirement and the rest. */
interface Split {
  readonly rest: PodTerm;
  readonly excluded?: { readonly by: 'selector' | 'namespaceSelector'; readonly requirement: Requirement };
}

/** The carried terms that differ only in the values that they exclude. */
interface Family {
  readonly effect: Effect;
  readonly term: PodTerm;
  readonly selector: Selector;
  readonly excludes?: { readonly by: 'selector' | 'namespaceSelector'; readonly key: string };
  readonly carriers: Cohort[];
  readonly carriersExcluding: Map<string, Cohort[]>;
}

const VERSIONS_THAT_IGNORE_EXCLUSIONS = [34, 35, 36];

/** Each one doubles the counts that a term needs. */
const MOST_SPLITS = 3;

const termsOf = ({ affinity, antiAffinity, weightedTerms }: PodSpec) => [
  ...antiAffinity.map((term) => ({ term, effect: 'repels' as const })),
  ...affinity.map((term) => ({ term, effect: 'attracts' as const })),
  ...weightedTerms.map(({ term, weight }) => ({ term, effect: weight })),
];

function split(term: PodTerm): Split {
  // The namespaces that a term names are matched whatever its namespaceSelector says.
  const selectors = term.namespaces.length > 0 ? (['selector'] as const) : (['selector', 'namespaceSelector'] as const);
  for (const by of selectors) {
    const requirement = term[by]?.findLast(({ operator }) => operator === 'NotIn');
    if (!requirement) continue;
    const rest = { ...term, [by]: term[by]!.filter((other) => other !== requirement) };
    return { rest, excluded: { by, requirement } };
  }
  return { rest: term };
}

export class PodTerms {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  matches(term: PodTerm, { namespace, labels }: Labelled): boolean {
    return this.#reaches(term, namespace) && matches(term.selector, labels);
  }

  /**
   * The incoming pod's term as the scheduler reads it. Since 1.34, and until a patch that we cannot tell from here, a
   * namespaceSelector that only excludes reaches every namespace (kubernetes/kubernetes#141526).
   */
  readonly asIncoming = memo((term: PodTerm): PodTerm => {
    const isAffected = VERSIONS_THAT_IGNORE_EXCLUSIONS.includes(this.#cluster.inventory.minorVersion ?? 0);
    const onlyExcludes = !!term.namespaceSelector?.length && matches(term.namespaceSelector, {});
    return isAffected && onlyExcludes ? { ...term, namespaceSelector: [] } : term;
  });

  /** Counts the pods that match a term, by its domains. */
  matching(term: PodTerm, view: View): Count {
    return this.#byTerm(view)(term);
  }

  /** For each required affinity term of a pod, counts the pods that match all of them. */
  attracting(terms: readonly PodTerm[], view: View): Count[] {
    if (terms.length < 2) return terms.map((term) => this.matching(term, view));
    return terms.map(({ topologyKey }) => this.#tallies(view)({ terms, topologyKey }));
  }

  /** Counts the pods whose terms match this one. */
  aimedAt(pod: Pod, view: View): readonly Pull[] {
    return this.#aimedAt(view)(this.#cluster.cohortOf(pod));
  }

  readonly #byTerm = memo((view: View) => memo((term: PodTerm) => this.#count(term, view, MOST_SPLITS)));

  #count(term: PodTerm, view: View, splitsLeft: number): Count {
    const { rest, excluded } = split(term);
    if (!excluded || splitsLeft === 0) return this.#tallies(view)({ terms: [term], topologyKey: term.topologyKey });
    const { by, requirement } = excluded;
    const onlyExcluded = { ...rest, [by]: [...rest[by]!, { ...requirement, operator: 'In' }] };
    return new Difference(this.#count(rest, view, splitsLeft - 1), this.#count(onlyExcluded, view, splitsLeft - 1));
  }

  readonly #tallies = memo((view: View) =>
    memoByValue(({ terms, topologyKey }: { terms: readonly PodTerm[]; topologyKey: string }): Count => {
      const cohorts = this.#cohortsNear(terms[0]!).filter((it) => terms.every((term) => this.matches(term, it)));
      return this.#cluster.tally({ cohorts, topology: this.#cluster.topology(topologyKey), view });
    }),
  );

  /** The cohorts that a term matches, and as few others as an index allows. */
  #cohortsNear({ selector, namespaces, namespaceSelector }: PodTerm): Cohort[] {
    const namesLabel = (given: Selector) => given.some(({ operator }) => operator === 'In');
    if (namespaceSelector && (namesLabel(selector) || !namesLabel(namespaceSelector)))
      return this.#cluster.matching(selector);
    const selected = namespaceSelector ? this.#namespaces().matching(namespaceSelector) : [];
    const names = new Set([...namespaces, ...selected.map(({ name }) => name)]);
    return [...names].flatMap((name) => this.#cluster.matching(selector, name));
  }

  readonly #namespaces = lazy(() => {
    const names = new Set(this.#cluster.cohorts.map(({ namespace }) => namespace));
    return new LabelIndex([...names].map((name) => ({ name, labels: this.#labelsOf(name) })));
  });

  #labelsOf(namespace: string): Labels {
    return this.#cluster.inventory.namespaces.get(namespace) ?? { 'kubernetes.io/metadata.name': namespace };
  }

  #reaches({ namespaces, namespaceSelector }: PodTerm, namespace: string): boolean {
    if (namespaces.includes(namespace)) return true;
    return !!namespaceSelector && matches(namespaceSelector, this.#labelsOf(namespace));
  }

  readonly #aimedAt = memo((view: View) =>
    memo((target: Cohort) =>
      [
        ...this.#families(undefined).matching(target.labels),
        ...this.#families(target.namespace).matching(target.labels),
      ]
        .filter(({ term }) => this.#reaches(term, target.namespace))
        .map((family) => ({ effect: family.effect, count: this.#carriersAimingAt(target, family, view) })),
    ),
  );

  #carriersAimingAt({ namespace, labels }: Labelled, family: Family, view: View): Count {
    const { excludes, carriers, carriersExcluding } = family;
    const count = this.#carrierTallies(view)(family);
    const value = excludes && labelValue(excludes.by === 'selector' ? labels : this.#labelsOf(namespace), excludes.key);
    const excluding = value === undefined ? undefined : carriersExcluding.get(value);
    return excluding ? new Difference(count(carriers), count(excluding)) : count(carriers);
  }

  readonly #carrierTallies = memo((view: View) =>
    memo(({ term }: Family) =>
      memo((cohorts: Cohort[]) =>
        this.#cluster.tally({ cohorts, topology: this.#cluster.topology(term.topologyKey), view }),
      ),
    ),
  );

  /** Those that name a namespace, or with undefined those that select namespaces by label. */
  readonly #families = memo((namespace?: string) => new SelectorIndex(this.#byNamespace().get(namespace) ?? []));

  readonly #byNamespace = lazy(() => {
    const byNamespace = new Map<string | undefined, Family[]>();
    const familyOf = memoByValue((shared: Pick<Family, 'effect' | 'term' | 'excludes'>) => {
      const { selector, namespaces, namespaceSelector } = shared.term;
      const family: Family = { selector, carriers: [], carriersExcluding: new Map(), ...shared };
      for (const namespace of namespaceSelector ? [undefined] : new Set(namespaces))
        append(byNamespace, namespace, family);
      return family;
    });
    for (const cohort of this.#cluster.cohorts)
      for (const { term, effect } of termsOf(cohort.spec)) {
        const { rest, excluded } = split(term);
        const excludes = excluded && { by: excluded.by, key: excluded.requirement.key };
        const family = familyOf({ effect, term: rest, excludes });
        family.carriers.push(cohort);
        for (const value of new Set(excluded?.requirement.values)) append(family.carriersExcluding, value, cohort);
      }
    return byNamespace;
  });
}
