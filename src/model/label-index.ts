import { append, getOrMake, groupBy, NONE } from './collections.ts';
import { labelValue, matches, type Labels, type Selector } from './selector.ts';

/** Finds the labelled things that a selector matches, without trying them all. */
export class LabelIndex<T extends { readonly labels: Labels }> {
  readonly #items: readonly T[];
  readonly #byKey = new Map<string, Map<string, T[]>>();

  constructor(items: readonly T[]) {
    this.#items = items;
  }

  matching(selector: Selector): T[] {
    let narrowest = this.#items;
    for (const { key, operator, values } of selector) {
      if (operator !== 'In') continue;
      const byValue = getOrMake(this.#byKey, key, () => this.#index(key));
      const found =
        values.length === 1
          ? (byValue.get(values[0]!) ?? NONE)
          : [...new Set(values)].flatMap((value) => byValue.get(value) ?? []);
      if (found.length < narrowest.length) narrowest = found;
    }
    return narrowest.filter((item) => matches(selector, item.labels));
  }

  #index(key: string): Map<string, T[]> {
    const byValue = new Map<string, T[]>();
    for (const item of this.#items) {
      const value = labelValue(item.labels, key);
      if (value !== undefined) append(byValue, value, item);
    }
    return byValue;
  }
}

/** The reverse: finds the selectors that match some labels. Each is filed under one label that it demands. */
export class SelectorIndex<T extends { readonly selector: Selector }> {
  readonly #filed = new Map<string, Map<string, T[]>>();
  readonly #unfiled: T[] = [];

  constructor(items: Iterable<T>) {
    for (const item of items) {
      // A label that every selector shares, such as the release name, would put them all in one drawer.
      const crowding = (key: string, value = '') => this.#filed.get(key)?.get(value)?.length ?? 0;
      const [anchor] = item.selector
        .filter(({ operator }) => operator === 'In')
        .sort((a, b) => crowding(a.key, a.values[0]) - crowding(b.key, b.values[0]));
      if (!anchor) this.#unfiled.push(item);
      else
        for (const value of new Set(anchor.values))
          append(
            getOrMake(this.#filed, anchor.key, () => new Map()),
            value,
            item,
          );
    }
  }

  matching(labels: Labels): T[] {
    const found = this.#unfiled.filter((item) => matches(item.selector, labels));
    for (const key in labels)
      for (const item of this.#filed.get(key)?.get(labels[key]!) ?? NONE)
        if (matches(item.selector, labels)) found.push(item);
    return found;
  }
}

/** A `SelectorIndex` for each namespace. */
export function selectorsByNamespace<T extends { readonly namespace: string; readonly selector: Selector }>(
  items: readonly T[],
): (pod: { readonly namespace: string; readonly labels: Labels }) => readonly T[] {
  const grouped = groupBy(items, (item) => item.namespace);
  const indexes = new Map([...grouped].map(([namespace, group]) => [namespace, new SelectorIndex(group)]));
  return ({ namespace, labels }) => indexes.get(namespace)?.matching(labels) ?? NONE;
}
