// Schemas that several strategies share. Defaults and descriptions live in the schema and nowhere else.
import type { Infer } from './infer.ts';

/** A fault in args that their schema cannot express. `path` leads from the args to the offending key. */
export interface ArgsProblem {
  readonly path: readonly (string | number)[];
  readonly message: string;
  /** A warning is for what is valid but surely not meant. */
  readonly warning?: boolean;
}

export const flag = (description: string) => ({ type: 'boolean', default: false, description }) as const;

export const wholeNumber = (description: string) => ({ type: 'integer', minimum: 0, description }) as const;

export const names = (description: string) =>
  ({ type: 'array', items: { type: 'string' }, default: [], description }) as const;

export const choices = <const Values extends readonly string[]>(values: Values, description: string) =>
  ({ type: 'array', items: { type: 'string', enum: values }, default: [], description }) as const;

export const exitCodes = {
  type: 'array',
  items: { type: 'integer' },
  default: [],
  description: 'Only pods with a container that is now terminated with one of these codes.',
} as const;

const LABEL_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
export const labelKey = {
  type: 'string',
  title: 'a label key, such as app or example.com/tier',
  pattern: `^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${LABEL_NAME}$`,
} as const;
export const labelValue = {
  type: 'string',
  title: 'a label value: up to 63 letters, digits, "-", "_" and "."',
  pattern: `^(${LABEL_NAME})?$`,
} as const;

export const includeExclude = (what: string, description: string, name: { title?: string; pattern?: string } = {}) => {
  const items = { ...name, type: 'string' } as const;
  return {
    type: 'object',
    description,
    additionalProperties: false,
    properties: {
      include: { ...names(`Only these ${what}.`), items },
      exclude: { ...names(`All but these ${what}.`), items },
    },
  } as const;
};

// A regular expression or an unfilled variable would match no namespace, and so exclude nothing.
export const namespaces = includeExclude('namespaces', 'The namespaces whose pods may go. * stands for any text.', {
  title: 'the name of a namespace, or a pattern such as team-*',
  pattern: '^[a-z0-9*]([-a-z0-9*]{0,61}[a-z0-9*])?$',
});

export const labelSelector = {
  type: 'object',
  description: 'Only pods with matching labels may go.',
  additionalProperties: false,
  properties: {
    matchLabels: {
      type: 'object',
      propertyNames: labelKey,
      additionalProperties: labelValue,
    },
    matchExpressions: {
      type: 'array',
      items: {
        type: 'object',
        additionalProperties: false,
        required: ['key', 'operator'],
        properties: {
          key: labelKey,
          operator: { type: 'string', enum: ['In', 'NotIn', 'Exists', 'DoesNotExist'] },
          values: { type: 'array', items: labelValue },
        },
      },
    },
  },
} as const;

/** The planner applies these to every strategy that has them. */
export const scope = { namespaces, labelSelector } as const;

export interface ScopeArgs {
  readonly namespaces?: Infer<typeof namespaces>;
  readonly evictableNamespaces?: Infer<typeof namespaces>;
  readonly labelSelector?: Infer<typeof labelSelector>;
}

export const problemIf = (condition: unknown, path: ArgsProblem['path'], message: string): ArgsProblem[] =>
  condition ? [{ path, message }] : [];

export const warningIf = (condition: unknown, path: ArgsProblem['path'], message: string): ArgsProblem[] =>
  condition ? [{ path, message, warning: true }] : [];

export const checkIncludeExclude = (key: string, lists: Infer<typeof namespaces> | undefined) =>
  problemIf(lists?.include.length && lists.exclude.length, [key], `${key} has both include and exclude; keep one`);

export const checkSelector = (key: string, selector: Infer<typeof labelSelector> | undefined) =>
  (selector?.matchExpressions ?? []).flatMap(({ operator, values = [] }, i) => {
    const takesValues = operator === 'In' || operator === 'NotIn';
    const message = takesValues
      ? `${operator} needs at least one of values`
      : `${operator} takes no values; remove them`;
    return problemIf(takesValues !== values.length > 0, [key, 'matchExpressions', i], message);
  });

export const checkScope = (args: ScopeArgs): ArgsProblem[] => [
  ...checkIncludeExclude('namespaces', args.namespaces),
  ...checkSelector('labelSelector', args.labelSelector),
];
