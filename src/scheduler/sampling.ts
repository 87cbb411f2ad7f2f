import { groupBy } from '../model/collections.ts';
import { locationOf, REGION, ZONE, type Node } from '../model/node.ts';

export const ALWAYS_SOUGHT = 100;

/** How many feasible nodes the scheduler looks for before it stops and scores them. */
export function sampleSize(nodes: number, percentage: number): number {
  const share = percentage || Math.max(5, 50 - Math.floor(nodes / 125));
  return Math.max(ALWAYS_SOUGHT, Math.floor((nodes * share) / 100));
}

/** The order in which the scheduler tries nodes: one from each zone in turn. */
export function searchOrder(nodes: readonly Node[]): Node[] {
  const zones = groupBy(nodes, ({ labels }) => `${locationOf(labels, REGION)} ${locationOf(labels, ZONE)}`);
  return [...zones.values()]
    .flatMap((members) => members.map((node, turn) => ({ node, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ node }) => node);
}

/** FNV-1a. It stands in for the scheduler's private offset and its coin, repeatably. */
export function hash(text: string): number {
  let state = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) state = Math.imul(state ^ text.charCodeAt(i), 0x01000193);
  return (state ^ (state >>> 15)) >>> 0;
}
