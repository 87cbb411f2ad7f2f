import type { Kind } from '../model/api.ts';

/** What a run must read before it can plan. */
export interface Needs {
  readonly kinds: readonly Kind[];
  /** If set, objects of other namespaces cannot affect the plan. */
  readonly namespaces?: readonly string[];
  readonly prometheusQueries: readonly string[];
}
