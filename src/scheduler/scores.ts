import type { Node } from '../model/node.ts';

/** Scores are typed arrays throughout: V8 would compile the scorers anew for each kind of plain array that they met. */
export function scoresOf(nodes: readonly Node[], score: (node: Node) => number): Float64Array {
  const scores = new Float64Array(nodes.length);
  for (let i = 0; i < scores.length; i++) scores[i] = score(nodes[i]!);
  return scores;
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
