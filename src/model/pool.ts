import { getOrMake } from './collections.ts';

/** Deep equality of plain data. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) if (!equal(a[i], b[i])) return false;
    return true;
  }
  const keys = Object.keys(a);
  for (const key of keys)
    if (!equal((a as Record<string, unknown>)[key], (b as Record<string, unknown>)[key])) return false;
  return keys.length === Object.keys(b).length;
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
