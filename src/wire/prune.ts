// Reduces an object, decoded from JSON or protobuf, to plain JSON with only the fields that we read.
import { isMapping, type Mapping } from '../mapping.ts';
import { READ_ANNOTATIONS } from '../model/annotations.ts';
import type * as api from '../model/api.ts';
import { memo, rememberingLast } from '../model/collections.ts';
import type { ObjectSink } from '../model/inventory-builder.ts';
import { parseTime, toSeconds } from '../model/time.ts';
import { INLINED, MESSAGES, parseType } from './messages.ts';

type Pruner = (value: unknown) => unknown;

/** A field holds a value of another type than Kubernetes gives it. */
export class ShapeError extends Error {
  readonly path: string[] = [];

  describe(): string {
    return `${this.path.join('.')} is not ${this.message}`;
  }
}

function expect<T>(holds: boolean, value: T, expected: string): T {
  if (!holds) throw new ShapeError(expected);
  return value;
}

const integer: Pruner = (value) => expect(Number.isInteger(value), value, 'a whole number');

const isTime = (text: string) => /^\d{4}-/.test(text) && !Number.isNaN(parseTime(text));
const formatTime = rememberingLast((seconds: number) => new Date(seconds * 1000).toISOString().replace('.000', ''));

/** The `type` of a protobuf IntOrString. */
const HOLDS_STRING = 1;

const SCALARS: Readonly<Record<string, Pruner>> = {
  string: (value) => expect(typeof value === 'string', value, 'text'),
  bool: (value) => expect(typeof value === 'boolean', value, 'true or false'),
  int32: integer,
  int64: integer,
  Quantity(value) {
    const amount = isMapping(value) ? value.string : value;
    return expect(typeof amount === 'string' || typeof amount === 'number', amount, 'a quantity');
  },
  IntOrString(value) {
    if (isMapping(value) && 'intVal' in value) return value.type === HOLDS_STRING ? value.strVal : (value.intVal ?? 0);
    return expect(typeof value === 'string' || Number.isInteger(value), value, 'a whole number or a percentage');
  },
  Time(value) {
    if (!isMapping(value)) return expect(typeof value === 'string' && isTime(value), value, 'a time');
    const seconds = toSeconds(value as api.Time);
    return seconds && formatTime(seconds);
  },
};

function within(step: string | number, prune: Pruner, value: unknown): unknown {
  try {
    return prune(value);
  } catch (error) {
    if (error instanceof ShapeError) error.path.unshift(`${step}`);
    throw error;
  }
}

/** An empty list or map is left out, as Kubernetes leaves it out. */
function fieldPruner(key: string, type: string): Pruner {
  const { shape, of } = parseType(type);
  const prune = SCALARS[of] ?? messagePruner(of);
  if (shape === 'one') return prune;
  if (shape === 'list')
    return (value) => {
      const items = expect(Array.isArray(value), value as unknown[], 'a list');
      return items.length > 0 ? items.map((item, i) => within(i, prune, item)) : undefined;
    };
  return (value) => {
    const given = expect(isMapping(value), value as Mapping, 'a mapping');
    let kept: Mapping | undefined;
    for (const name in given)
      if (key !== 'annotations' || READ_ANNOTATIONS.has(name)) (kept ??= {})[name] = within(name, prune, given[name]);
    return kept;
  };
}

/** The pruners of a message's fields, by the names that they have in JSON or in protobuf. */
function fieldPruners(name: string): [string, Pruner][] {
  return Object.entries(MESSAGES[name]!).flatMap(([key, [, type]]): [string, Pruner][] => [
    [key, fieldPruner(key, type)],
    ...(INLINED.includes(key) ? fieldPruners(type) : []),
  ]);
}

const messagePruner = memo((name: string): Pruner => {
  const fields = new Map(fieldPruners(name).map(([key, prune]) => [key, { prune, isInlined: INLINED.includes(key) }]));
  return (value) => {
    const given = expect(isMapping(value), value as Mapping, 'a mapping');
    const kept: Mapping = {};
    for (const key in given) {
      const item = given[key];
      const field = item === null || item === undefined || item === '' ? undefined : fields.get(key);
      if (!field) continue;
      const pruned = within(key, field.prune, item);
      if (field.isInlined) Object.assign(kept, pruned);
      else if (pruned !== undefined) kept[key] = pruned;
    }
    return kept;
  };
});

export const prune = <K extends api.Kind>(kind: K, object: unknown) => messagePruner(kind)(object) as api.Objects[K];

/** Just enough of a misshapen pod to name it, place it and count it against its owner. */
function outlineOf({ metadata, spec }: Mapping): api.Objects['Pod'] {
  const text = (parent: unknown, key: string) =>
    isMapping(parent) && typeof parent[key] === 'string' ? parent[key] : undefined;
  const placed = { spec: { nodeName: text(spec, 'nodeName') } };
  try {
    return { ...prune('Pod', { metadata }), ...placed };
  } catch {
    return {
      metadata: { name: text(metadata, 'name'), namespace: text(metadata, 'namespace'), uid: text(metadata, 'uid') },
      ...placed,
    };
  }
}

/** Checks an object that came as JSON and hands it on. A misshapen pod goes in as one to keep; anything else throws. */
export function addJson(sink: ObjectSink, kind: api.Kind, object: unknown): void {
  let pruned;
  try {
    pruned = prune(kind, object);
  } catch (error) {
    if (kind !== 'Pod' || !(error instanceof ShapeError) || !isMapping(object)) throw error;
    return sink.add('Pod', outlineOf(object), error.describe());
  }
  sink.add(kind, pruned);
}
