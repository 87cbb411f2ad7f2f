import { increment } from '../model/collections.ts';
import type { Placement } from '../model/placement.ts';

/** Counts what a plan has spent. An attempt that is undone gets it back. */
export class Counter<Key> {
  readonly #counts = new Map<Key, number>();
  readonly #placement: Placement;

  constructor(placement: Placement) {
    this.#placement = placement;
  }

  of(key: Key): number {
    return this.#counts.get(key) ?? 0;
  }

  add(key: Key, amount = 1): void {
    increment(this.#counts, key, amount);
    this.#placement.onUndo(() => increment(this.#counts, key, -amount));
  }
}
