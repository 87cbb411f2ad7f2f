// Turns ajv's errors into messages that name the mend.
import type { ErrorObject, ValidateFunction } from 'ajv';
import { isMapping, type Mapping } from '../mapping.ts';
import type { Schema } from '../schema/infer.ts';
import { likelyMeant, quote, suggest, type Path, type Problem } from './problems.ts';

export interface SchemaProblem extends Problem {
  /** The value is missing or of another type, so checks of its meaning cannot run. */
  readonly isMalformed: boolean;
}

export interface Hints {
  /** Where a key that is unknown here belongs. */
  homeOf?(key: string, path: Path): string | undefined;
  /** Why a value that is known elsewhere is not allowed here. */
  misplaced?(value: unknown, path: Path): string | undefined;
}

const NOUNS: Record<string, string> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of keys to values',
};

const steps = (pointer: string) =>
  pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], root);

const nameOf = (path: Path) =>
  /^\d+$/.test(`${path.at(-1)}`) ? `an entry of ${path.at(-2)}` : `${path.at(-1) ?? 'the document'}`;

function typeMend(type: string, value: unknown): string {
  if (type === 'string' && typeof value !== 'object') return '; put it in quotes';
  if (type === 'array' && value !== null)
    return isMapping(value) ? '; start each entry with "- "' : '; write it as [a, b]';
  if (typeof value !== 'string' || type === 'object') return '';
  if (/^(-?[\d.]+|true|false)$/i.test(value)) return '; remove the quotes';
  return /^[\d.]+\s*%$/.test(value) ? '; remove the percent sign' : '';
}

function unknownKey(key: string, path: Path, schema: Schema, hints: Hints): string {
  const known = Object.keys(schema.properties ?? {});
  const sameButForCase = known.some((name) => name.toLowerCase() === key.toLowerCase());
  const home = sameButForCase ? undefined : hints.homeOf?.(key, path);
  if (home) return `${key} is not a key here; ${home}`;
  if (/^\s/.test(key)) return `unknown key ${quote(key)}; its line is indented with no-break spaces`;
  return `unknown key ${key.slice(0, 80)}; ${likelyMeant(key, known) ? suggest(key, known) : `the keys here are ${known.join(', ')}`}`;
}

function describe(
  { keyword, params, propertyName }: ErrorObject,
  path: Path,
  value: unknown,
  schema: Schema,
  hints: Hints,
): string {
  const name = nameOf(path);
  switch (keyword) {
    case 'additionalProperties':
      return unknownKey(params.additionalProperty, path, schema, hints);
    case 'required':
      return `${params.missingProperty} is required`;
    case 'type': {
      const types = [params.type as string].flat().filter((type) => type !== 'null');
      const noun = types.length > 1 ? schema.title : NOUNS[types[0]!];
      return `${name} must be ${noun}, not ${value === null ? 'empty' : quote(value)}${typeMend(types[0]!, value)}`;
    }
    case 'enum':
      return (
        hints.misplaced?.(value, path) ??
        `${quote(value)} is not valid as ${name}; ${suggest(`${value}`, params.allowedValues.filter(Boolean))}`
      );
    case 'pattern':
      return `${quote(propertyName ?? value)} is not ${schema.title}`;
    case 'minimum':
    case 'maximum':
      return `${name} must be at ${keyword === 'minimum' ? 'least' : 'most'} ${params.limit}, not ${quote(value)}`;
    case 'uniqueItems':
      return `${name} lists ${quote(valueAt(value, [params.i]))} twice; keep one`;
    default:
      return `${name} must not be empty${schema.title ? `; give ${schema.title}` : ''}`;
  }
}

/** Validates `document`, filling in its defaults and removing unknown keys, so that later checks can trust its shape. */
export function schemaProblems(
  validate: ValidateFunction,
  root: Schema,
  document: unknown,
  hints: Hints = {},
): SchemaProblem[] {
  if (validate(document)) return [];
  const errors = validate.errors!;
  const mistyped = new Set(errors.filter(({ keyword }) => keyword === 'type').map(({ instancePath }) => instancePath));
  const problems = errors
    .filter(({ keyword }) => keyword !== 'if' && keyword !== 'propertyNames')
    .filter(({ keyword, instancePath }) => keyword === 'type' || !mistyped.has(instancePath))
    .map((error) => {
      const path = steps(error.instancePath);
      const schema = valueAt(root, steps(error.schemaPath).slice(0, -1)) as Schema;
      const key: string | undefined = error.params.additionalProperty ?? error.propertyName;
      return {
        path: key === undefined ? path : [...path, key],
        message: describe(error, path, valueAt(document, path), schema, hints),
        isMalformed: error.keyword === 'type' || error.keyword === 'required',
      };
    });
  for (const { instancePath, params } of errors)
    if ('additionalProperty' in params)
      delete (valueAt(document, steps(instancePath)) as Mapping)[params.additionalProperty];
  return problems;
}
