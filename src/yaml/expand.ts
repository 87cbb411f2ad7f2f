import { isMapping } from '../mapping.ts';

export const MAX_DEPTH = 64;
export const MAX_VALUES = 200_000;

/** Copies a value, so that aliases stop being shared, and refuses one that aliases make enormous or endless. */
export function expand(root: unknown, refuse: (why: string) => never, budget = { values: MAX_VALUES }): unknown {
  const copy = (value: unknown, depth: number): unknown => {
    if (--budget.values < 0) refuse('holds too many values once its aliases are expanded');
    if (depth > MAX_DEPTH) refuse(`is nested deeper than ${MAX_DEPTH} levels`);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    if (!isMapping(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item, depth + 1)]));
  };
  return copy(root, 0);
}
