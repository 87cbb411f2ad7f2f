// Reduces an object, decoded from JSON or protobuf, to plain JSON with only the fields that we read.
import { isMapping, type Mapping } from '../mapping.ts';
import { READ_ANNOTATIONS } from '../model/annotations.ts';
import type * as api from '../model/api.ts';
import { memo } from '../model/collections.ts';
import type { ObjectSink } from '../model/inventory-builder.ts';
import { toSeconds } from '../model/time.ts';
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

const SCALARS: Readonly<Record<string, Pruner>> = {
  string: (value) => expect(typeof value === 'string', value, 'text'),
  bool: (value) => expect(typeof value === 'boolean', value, 'true or false'),
  int32: integer,
  int64: integer,
  Quantity(value) {
    const amount = isMapping(value) ? value.string : value;
    return expect(typeof amount === 'string' || typeof amount === 'number', amount, 'a quantity');
  },
  Time(value) {
    if (!isMapping(value))
      return expect(
        typeof value === 'string' && /^\d{4}-/.test(value) && !Number.isNaN(Date.parse(value)),
        value,
        'a time',
      );
    const seconds = toSeconds(value as api.Time);
    return seconds && new Date(seconds * 1000).toISOString().replace('.000', '');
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
    const entries = Object.entries(expect(isMapping(value), value as Mapping, 'a mapping'));
    const kept = key === 'annotations' ? entries.filter(([name]) => READ_ANNOTATIONS.has(name)) : entries;
    return kept.length > 0
      ? Object.fromEntries(kept.map(([name, item]) => [name, within(name, prune, item)]))
      : undefined;
  };
}

const messagePruner = memo((name: string): Pruner => {
  const fields = Object.entries(MESSAGES[name]!).map(([key, [, type]]) => ({
    key,
    isInlined: INLINED.includes(key),
    prune: fieldPruner(key, type),
  }));
  return (value) => {
    const given = expect(isMapping(value), value as Mapping, 'a mapping');
    const kept: Mapping = {};
    for (const { key, isInlined, prune } of fields) {
      const item = given[key];
      if (isInlined) Object.assign(kept, prune(item ?? given));
      else if (item != null && item !== '') {
        const pruned = within(key, prune, item);
        if (pruned !== undefined) kept[key] = pruned;
      }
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
