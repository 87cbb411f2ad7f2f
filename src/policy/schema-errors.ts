// Turns ajv's errors into messages that say how to fix the file.
import type { ErrorObject, ValidateFunction } from 'ajv';
import type { Mapping } from '../mapping.ts';
import type { Schema } from '../schema/infer.ts';
import { isOneSlipFrom, likelyMeant, quote, suggest, type Path, type Problem } from './problems.ts';
import { expectationOf, typeFix } from './values.ts';

export interface SchemaProblem extends Problem {
  /** The value is missing or of another type, so checks of its meaning cannot run. */
  readonly isMalformed: boolean;
}

export interface Hints {
  /** Where a key that is unknown here belongs. */
  homeOf?(key: string, path: Path): string | undefined;
  /** Who needs a key that is missing here, and where. */
  missing?(key: string, path: Path): string | undefined;
  /** The path as the file has it, if the document was converted. */
  writtenPath?(path: Path): Path;
  /** Why a value that is known elsewhere is not allowed here. */
  misplaced?(value: unknown, path: Path): string | undefined;
}

const steps = (pointer: string) =>
  pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], root);

const nameOf = (path: Path) =>
  /^\d+$/.test(`${path.at(-1)}`) ? `an entry of ${path.at(-2)}` : `${path.at(-1) ?? 'the document'}`;

/** `home` says where the key belongs, if it is known elsewhere. A slip of one letter is the likelier cause. */
export function unknownKey(key: string, known: readonly string[], home: string | undefined): string {
  if (home && !known.some((name) => isOneSlipFrom(key, name))) return `${key} is not a key here; ${home}`;
  if (/^\s/.test(key)) return `unknown key ${quote(key)}; its line is indented with no-break spaces`;
  const advice = likelyMeant(key, known) ? suggest(key, known) : `the keys here are ${known.join(', ')}`;
  return `unknown key ${key.slice(0, 80)}; ${advice}`;
}

function describe(
  { keyword, params, propertyName }: ErrorObject,
  path: Path,
  value: unknown,
  schema: Schema,
  hints: Hints,
): string {
  const name = nameOf(hints.writtenPath?.(path) ?? path);
  switch (keyword) {
    case 'additionalProperties': {
      const key = params.additionalProperty;
      return unknownKey(key, Object.keys(schema.properties ?? {}), hints.homeOf?.(key, path));
    }
    case 'required': {
      const key = params.missingProperty;
      const need = hints.missing?.(key, path) ?? `${name} needs ${key}`;
      return `${need}; give ${expectationOf(schema.properties![key]!)}`;
    }
    case 'type': {
      const fix = typeFix(name, schema, value);
      return `${name} must be ${expectationOf(schema)}, not ${value === null ? 'empty' : quote(value)}${fix ? `; ${fix}` : ''}`;
    }
    case 'enum':
      return (
        hints.misplaced?.(value, path) ??
        `${quote(value)} is not valid as ${name}; ${suggest(`${value}`, params.allowedValues.filter(Boolean))}`
      );
    case 'pattern': {
      const fix = propertyName === undefined && typeFix(name, schema, value);
      return `${quote(propertyName ?? value)} is not ${schema.title}${fix ? `; ${fix}` : ''}`;
    }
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
