// What a schema expects of a value, in words, and how to get there from a value of another type.
import { isMapping } from '../mapping.ts';
import { parseDuration } from '../model/time.ts';
import type { Schema } from '../schema/infer.ts';

export const duration = { type: 'string', title: 'a duration such as 90s, 5m or 1h30m' } as const;
export const selectorString = { type: 'string', title: 'a selector such as pool=general,zone in (a,b)' } as const;

const NOUNS: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of keys to values',
};

/** Past this, a list of the choices would bury the message. */
const MOST_CHOICES = 5;

const typesOf = ({ type = [] }: Schema) => [type].flat().filter((name) => name !== 'null');

function choicesOf(schema: Schema | undefined): string | undefined {
  const choices = schema?.enum?.filter(Boolean);
  return choices && choices.length <= MOST_CHOICES ? choices.join(', ') : undefined;
}

export function expectationOf(schema: Schema): string {
  if (schema.title) return schema.title;
  if (choicesOf(schema)) return `one of ${choicesOf(schema)}`;
  if (choicesOf(schema.items)) return `a list of any of ${choicesOf(schema.items)}`;
  return NOUNS[typesOf(schema)[0]!]!;
}

/** Text with a title has a form of its own, such as a duration's, which quotes alone would not give it. */
function takesText({ enum: choices, pattern, title }: Schema, text: string): boolean {
  if (choices) return choices.some((choice) => `${choice}`.toLowerCase() === text);
  return typeof pattern === 'string' ? new RegExp(pattern).test(text) : !title;
}

function takesUnquoted(types: readonly string[], text: string): boolean {
  if (types.includes('boolean')) return /^(true|false)$/i.test(text);
  if (types.includes('integer')) return /^-?\d+$/.test(text);
  return types.includes('number') && /^-?\d+(\.\d+)?$/.test(text);
}

/** Advice is given only where following it yields a value of the right form, with the meaning that was intended. */
export function typeFix(name: string, schema: Schema, value: unknown): string | undefined {
  const types = typesOf(schema);
  if (value === null) return undefined;
  if (types.includes('array')) {
    if (!isMapping(value)) return 'write it as [a, b]';
    return schema.items?.properties ? 'start each entry with "- "' : undefined;
  }
  if (typeof value === 'object') return undefined;
  if (typeof value !== 'string')
    return types.includes('string') && takesText(schema, `${value}`) ? 'put it in quotes' : undefined;
  if (takesUnquoted(types, value)) return 'remove the quotes';
  if (types.includes('number') && /^[\d.]+\s*%$/.test(value)) return 'remove the percent sign';
  const milliseconds = name.endsWith('Seconds') ? parseDuration(value) : undefined;
  return milliseconds ? `write it in seconds, as ${Math.ceil(milliseconds / 1000)}` : undefined;
}
