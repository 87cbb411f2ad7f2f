// Turns the placement rules of a pod spec into the model's.
import type * as api from './api.ts';
import { NONE } from './collections.ts';
import type { NodePreferences, NodeSelection, NodeTerm, PodSpec, PodTerm, SpreadConstraint } from './pod.ts';
import { fromLabels, fromLabelSelector, fromRequirements, labelValue, type Labels, type Selector } from './selector.ts';

type Maybe<T> = T | null | undefined;

/** Maps a list that may be missing. Empty results are one shared array. */
export const mapAll = <T, U>(list: Maybe<readonly T[]>, convert: (item: T) => U): readonly U[] =>
  list?.length ? list.map(convert) : NONE;

const toNodeTerm = (term: Maybe<api.NodeSelectorTerm>): NodeTerm => ({
  labels: fromRequirements(term?.matchExpressions),
  fields: fromRequirements(term?.matchFields),
});

export const toSelection = (nodeSelector: Maybe<Labels>, required: Maybe<api.NodeSelector>): NodeSelection => ({
  selector: fromLabels(nodeSelector),
  terms: required ? mapAll(required.nodeSelectorTerms, toNodeTerm) : undefined,
});

export const toPreferences = (affinity: Maybe<api.NodeAffinity>): NodePreferences =>
  mapAll(affinity?.preferredDuringSchedulingIgnoredDuringExecution, ({ weight, preference }) => ({
    weight: weight ?? 0,
    term: toNodeTerm(preference),
  }));

/** Adds the pod's own values for some keys, unless the API server already merged them in when it made the pod. */
function withLabelKeys(
  given: Pick<api.PodAffinityTerm, 'labelSelector' | 'matchLabelKeys' | 'mismatchLabelKeys'>,
  labels: Labels,
): Selector {
  const selector = fromLabelSelector(given.labelSelector);
  const added = (keys: Maybe<readonly string[]>, operator: 'In' | 'NotIn') =>
    (keys ?? NONE).flatMap((key) => {
      const value = labelValue(labels, key);
      const isMerged = selector.some((requirement) => requirement.key === key && requirement.operator === operator);
      return value === undefined || isMerged ? [] : [{ key, operator, values: [value] }];
    });
  return [...selector, ...added(given.matchLabelKeys, 'In'), ...added(given.mismatchLabelKeys, 'NotIn')];
}

export function toPodTerms(
  affinity: api.PodSpec['affinity'],
  namespace: string,
  labels: Labels,
): Pick<PodSpec, 'affinity' | 'antiAffinity' | 'weightedTerms'> {
  const toTerm = (term: Maybe<api.PodAffinityTerm>): PodTerm => ({
    selector: withLabelKeys(term ?? {}, labels),
    namespaces: term?.namespaces?.length ? term.namespaces : term?.namespaceSelector ? NONE : [namespace],
    namespaceSelector: term?.namespaceSelector ? fromLabelSelector(term.namespaceSelector) : undefined,
    topologyKey: term?.topologyKey ?? '',
  });
  const required = (rules: Maybe<api.PodAffinity>) =>
    mapAll(rules?.requiredDuringSchedulingIgnoredDuringExecution, toTerm);
  const preferred = (rules: Maybe<api.PodAffinity>, sign: number) =>
    mapAll(rules?.preferredDuringSchedulingIgnoredDuringExecution, ({ weight, podAffinityTerm }) => ({
      weight: sign * (weight ?? 0),
      term: toTerm(podAffinityTerm),
    }));
  return {
    affinity: required(affinity?.podAffinity),
    antiAffinity: required(affinity?.podAntiAffinity),
    weightedTerms: affinity
      ? [...preferred(affinity.podAffinity, 1), ...preferred(affinity.podAntiAffinity, -1)]
      : NONE,
  };
}

export const toSpreadConstraint = (constraint: api.TopologySpreadConstraint, labels: Labels): SpreadConstraint => ({
  selector: withLabelKeys(constraint, labels),
  topologyKey: constraint.topologyKey ?? '',
  maxSkew: Math.max(1, constraint.maxSkew ?? 1),
  hard: constraint.whenUnsatisfiable !== 'ScheduleAnyway',
  minDomains: constraint.minDomains ?? 1,
  honorsAffinity: constraint.nodeAffinityPolicy !== 'Ignore',
  honorsTaints: constraint.nodeTaintsPolicy === 'Honor',
});
