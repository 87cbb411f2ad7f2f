import type * as api from './api.ts';

export type Labels = api.StringMap;

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  readonly values: readonly string[];
}

/** All requirements must hold, so the empty selector matches everything. */
export type Selector = readonly Requirement[];

export const MATCH_NOTHING: Selector = [{ key: '', operator: 'In', values: [] }];

/** Labels are plain objects, and `constructor` is a valid label name. */
export function labelValue(labels: Labels, key: string): string | undefined {
  const value = labels[key];
  return typeof value === 'string' ? value : undefined;
}

const INTEGER = /^[+-]?\d{1,19}$/;

function holds({ operator, values }: Requirement, value: string | undefined): boolean {
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  switch (operator) {
    case 'In':
      return values.includes(value);
    case 'NotIn':
      return !values.includes(value);
    case 'Exists':
      return true;
    case 'DoesNotExist':
      return false;
    case 'Gt':
      return INTEGER.test(value) && BigInt(value) > BigInt(values[0]!);
    case 'Lt':
      return INTEGER.test(value) && BigInt(value) < BigInt(values[0]!);
  }
}

export function matches(selector: Selector, labels: Labels): boolean {
  for (const requirement of selector) if (!holds(requirement, labelValue(labels, requirement.key))) return false;
  return true;
}

function isWellFormed(
  operator: string | null | undefined,
  values: readonly string[],
): operator is Requirement['operator'] {
  if (operator === 'In' || operator === 'NotIn') return values.length > 0;
  if (operator === 'Gt' || operator === 'Lt') return values.length === 1 && INTEGER.test(values[0]!);
  return (operator === 'Exists' || operator === 'DoesNotExist') && values.length === 0;
}

/** As in Kubernetes, a requirement that does not parse matches nothing. */
export const fromRequirements = (list: readonly api.Requirement[] | null | undefined): Selector =>
  (list ?? []).map(({ key, operator, values }) =>
    key && isWellFormed(operator, values ?? []) ? { key, operator, values: values ?? [] } : MATCH_NOTHING[0]!,
  );

export const fromLabels = (labels: Labels | null | undefined): Selector =>
  Object.keys(labels ?? {})
    .sort()
    .map((key) => ({ key, operator: 'In', values: [labels![key]!] }));

/** In an object, a missing selector matches nothing and `{}` everything. */
export const fromLabelSelector = (selector: api.LabelSelector | null | undefined): Selector =>
  selector ? [...fromLabels(selector.matchLabels), ...fromRequirements(selector.matchExpressions)] : MATCH_NOTHING;

export function formatSelector(selector: Selector): string {
  const format = ({ key, operator, values }: Requirement) => {
    if (operator === 'Exists' || operator === 'DoesNotExist') return operator === 'Exists' ? key : `!${key}`;
    const sign = { In: '=', NotIn: '!=', Gt: '>', Lt: '<' }[operator];
    return values.length === 1 ? `${key}${sign}${values[0]}` : `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  };
  return selector.map(format).join(',');
}
