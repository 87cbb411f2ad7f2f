import type { Requirement, Selector } from '../model/selector.ts';
import { labelKey, labelValue } from '../schema/args.ts';

const KEY = new RegExp(labelKey.pattern);
const VALUE = new RegExp(labelValue.pattern);
const MAX_LENGTH = 10_000;
const OPERATORS = { in: 'In', notin: 'NotIn', '=': 'In', '==': 'In', '!=': 'NotIn', '>': 'Gt', '<': 'Lt' } as const;

function parseRequirement(text: string): Requirement | undefined {
  const [, negated, key = '', rest = ''] = /^(!?)\s*([^\s!=<>(]*)\s*(.*)$/s.exec(text.trim())!;
  if (!KEY.test(key)) return undefined;
  if (rest === '') return { key, operator: negated ? 'DoesNotExist' : 'Exists', values: [] };
  if (negated) return undefined;

  const set = /^(in|notin)\s*\((.*)\)$/s.exec(rest);
  const comparison = /^(==|!=|=|<|>)\s*(.*)$/s.exec(rest);
  const operator = OPERATORS[(set ?? comparison)?.[1] as keyof typeof OPERATORS];
  const values = set ? set[2]!.split(',').map((value) => value.trim()) : [comparison?.[2] ?? ''];
  const valid = operator === 'Gt' || operator === 'Lt' ? /^\d{1,18}$/ : VALUE;
  return operator && values.every((value) => valid.test(value)) ? { key, operator, values } : undefined;
}

/** A selector as kubectl takes it, such as `pool in (a,b),!spot`; undefined if it is not one. */
export function parseSelector(text: string): Selector | undefined {
  if (text.trim() === '') return [];
  if (text.length > MAX_LENGTH) return undefined;
  const parts = [''];
  let inSet = false;
  for (const character of text) {
    if (character === '(' || character === ')') inSet = character === '(';
    if (character === ',' && !inSet) parts.push('');
    else parts[parts.length - 1] += character;
  }
  const requirements = parts.map(parseRequirement);
  return requirements.every((requirement) => requirement !== undefined) ? requirements : undefined;
}
