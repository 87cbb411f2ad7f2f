import { getOrMake } from './collections.ts';

/** Deep equality of plain data. A key may hold undefined only in objects that always have that key. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) if (!equal(a[i], b[i])) return false;
    return true;
  }
  let keys = 0;
  for (const key in a) {
    const value = (a as Record<string, unknown>)[key];
    const other = (b as Record<string, unknown>)[key];
    if (value !== other && !equal(value, other)) return false;
    keys++;
  }
  for (const _ in b) keys--;
  return keys === 0;
}

/**
 * Returns one shared copy of equal values, which saves memory and lets caches key on identity.
 * Lists arrive sorted by name, so the last value is usually the answer.
 */
export function pool<T>(): (value: T) => T {
  const known = new Map<string, T>();
  let last: T | undefined;
  return (value) =>
    last !== undefined && equal(value, last) ? last : (last = getOrMake(known, JSON.stringify(value), () => value));
}
