import { InputError } from '../errors.ts';
import { isMapping, type Mapping } from '../mapping.ts';
import { formatPlace, type Located, type Place } from './documents.ts';
import { type Path } from './problems.ts';

export interface Found {
  readonly value: unknown;
  /** The mapping around it, if it was found by its key. */
  readonly parent?: Mapping;
  placeOf(path: Path): Place;
}

export interface Sought {
  readonly what: string;
  /** Text that a string must hold to be worth reading as YAML of its own. */
  readonly marker: RegExp;
  /** `key` is undefined at the top of a document. */
  recognizes(value: unknown, key: string | number | undefined): boolean;
  readonly hint: string;
}

const MAX_EMBEDDING = 3;

function* search(document: Located, sought: Sought, embedding: number): Generator<Found> {
  function* visit(value: unknown, path: Path, parent?: Mapping): Generator<Found> {
    const key = path.at(-1);
    if (sought.recognizes(value, key)) yield { value, parent, placeOf: (rest) => document.placeOf([...path, ...rest]) };
    // kubectl keeps a second copy of an applied object in an annotation.
    else if (key === 'annotations') return;
    else if (Array.isArray(value)) for (const [i, item] of value.entries()) yield* visit(item, [...path, i]);
    else if (isMapping(value))
      for (const [name, item] of Object.entries(value)) yield* visit(item, [...path, name], value);
    else if (typeof value === 'string' && key !== undefined && embedding < MAX_EMBEDDING && sought.marker.test(value))
      for (const inner of document.embeddedAt(path, value)) yield* search(inner, sought, embedding + 1);
  }
  yield* visit(document.value, []);
}

/** Finds the one such thing in a file, however it is wrapped. */
export function findOne(documents: readonly Located[], file: string, sought: Sought): Found {
  const found = documents.flatMap((document) => [...search(document, sought, 0)]);
  if (found.length === 1) return found[0]!;
  if (found.length === 0) throw new InputError(`${file}:1:1: no ${sought.what} found; ${sought.hint}`);
  const places = found.slice(0, 10).map(({ placeOf }) => placeOf([]));
  const lines = places.map(({ line }) => line).join(', ');
  throw new InputError(
    `${formatPlace(places[1]!)}: more than one ${sought.what} found, at lines ${lines}; keep one in the file`,
  );
}
