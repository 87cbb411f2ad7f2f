import { append, lazy } from '../model/collections.ts';
import type { Schema } from '../schema/infer.ts';
import { PLUGIN_SCHEMAS, policySchema } from './schema.ts';

/** A place in a v1alpha2 policy where some key is allowed. */
export interface Home {
  /** Set if the place is within this plugin's args. */
  readonly plugin?: string;
  /** The keys above it, from the top of the policy or of the plugin's args. */
  readonly parents: readonly string[];
  /** Its parent is a list, so the key goes into one of the entries. */
  readonly isInEntry: boolean;
}

const homesByKey = lazy(() => {
  const found = new Map<string, Home[]>();
  const visit = (schema: Schema, parents: string[], plugin?: string) => {
    for (const [key, value] of Object.entries((schema.items ?? schema).properties ?? {})) {
      append(found, key, { plugin, parents, isInEntry: schema.items !== undefined });
      visit(value, [...parents, key], plugin);
    }
  };
  visit(policySchema, []);
  for (const [plugin, schema] of PLUGIN_SCHEMAS) visit(schema, [], plugin);
  return found;
});

/** The likeliest first: the least deeply nested, then the most common, as `exclude` is mostly for namespaces. */
export function homesOf(key: string): Home[] {
  const homes = homesByKey().get(key) ?? [];
  const countAlike = ({ parents }: Home) => homes.filter((other) => other.parents.join() === parents.join()).length;
  return homes.toSorted((a, b) => a.parents.length - b.parents.length || countAlike(b) - countAlike(a));
}

/** `base` is what comes before the home's own parents, such as `args`. */
export function describeHome({ parents, isInEntry }: Home, ...base: string[]): string {
  const path = [...base, ...parents].join('.');
  if (!path) return 'at the top level';
  return isInEntry ? `in an entry of ${path}` : `under ${path}`;
}
