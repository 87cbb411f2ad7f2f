import type { Inventory } from '../model/inventory.ts';
import type { Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';

export interface BackOff {
  readonly warnings: readonly string[];
  objection(pod: Pod, kind: 'move' | 'removal' | 'force-delete', strategyName: string): Objection | undefined;
}

export const backOffIn = (_inventory: Inventory, _now: number): BackOff => ({
  warnings: [],
  objection: () => undefined,
});
