import type { NodeIndexes } from '../model/node.ts';

/** Scores are typed arrays throughout: V8 would compile the scorers anew for each kind of plain array that they met. */
export function valuesAt(nodes: NodeIndexes, byIndex: ArrayLike<number>): Float64Array {
  const values = new Float64Array(nodes.length);
  for (let i = 0; i < values.length; i++) values[i] = byIndex[nodes[i]!]!;
  return values;
}

export function addWeighted(totals: Float64Array, values: Float64Array | Int32Array, weight: number): void {
  for (let i = 0; i < totals.length; i++) totals[i]! += weight * values[i]!;
}

export function range(values: Float64Array): { min: number; max: number } {
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return { min, max };
}
