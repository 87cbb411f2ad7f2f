export const NONE: readonly never[] = Object.freeze([]);

export function getOrMake<K, V>(map: Map<K, V>, key: K, make: (key: K) => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make(key)));
  return value;
}

export function append<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const list = map.get(key);
  if (list) list.push(value);
  else map.set(key, [value]);
}

export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) append(groups, keyOf(value), value);
  return groups;
}

export function increment<K>(counts: Map<K, number>, key: K, by = 1): void {
  const count = (counts.get(key) ?? 0) + by;
  if (count) counts.set(key, count);
  else counts.delete(key);
}

export function count<V>(values: Iterable<V>, test: (value: V) => boolean): number {
  let total = 0;
  for (const value of values) if (test(value)) total++;
  return total;
}

/** Remembers answers by key. Past `capacity` it starts afresh, which bounds its memory. */
export function memo<K, V>(compute: (key: K) => V, capacity = Infinity): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    const value = known.get(key);
    if (value !== undefined) return value;
    if (known.size >= capacity) known.clear();
    return getOrMake(known, key, compute);
  };
}

/** Remembers only the last answer, for inputs that come in runs. */
export function rememberingLast<In, Out>(compute: (input: In) => Out): (input: In) => Out {
  let last: { input: In; output: Out } | undefined;
  return (input) => {
    if (!last || last.input !== input) last = { input, output: compute(input) };
    return last.output;
  };
}

/** As `memo`, for keys of plain data, which are compared by value. */
export function memoByValue<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<string, V>();
  return (key) => getOrMake(known, JSON.stringify(key), () => compute(key));
}

export function sum<V>(values: Iterable<V>, amount: (value: V) => number): number {
  let total = 0;
  for (const value of values) total += amount(value);
  return total;
}

/** An order that puts the values that pass a test last. */
export const lastIf =
  <V>(test: (value: V) => boolean) =>
  (a: V, b: V): number =>
    Number(test(a)) - Number(test(b));

export function lazy<V>(compute: () => V): () => V {
  let value: V | undefined;
  return () => (value ??= compute());
}

/** By code unit, so that the order does not depend on the locale. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const plural = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

/** "a, b and 3 more" */
export const someOf = (names: readonly string[], most = 3): string =>
  names.length > most ? `${names.slice(0, most).join(', ')} and ${names.length - most} more` : names.join(', ');
