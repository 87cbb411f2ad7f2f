// Finds the changes that a run left behind. Each of them carries its own record.
import type { Inventory } from '../model/inventory.ts';
import { MOVING_SUFFIX, TEMPLATE_HASH_LABEL } from '../model/marks.ts';
import type { Node } from '../model/node.ts';
import { fullName, isTenant, type Pod } from '../model/pod.ts';
import type { Leftover } from './outcome.ts';
import { isStaying } from './record-review.ts';

export const isDetached = (pod: Pod): boolean =>
  !pod.controller && pod.labels[TEMPLATE_HASH_LABEL]?.endsWith(MOVING_SUFFIX) === true;

/** A node with no such pod is empty, as a node autoscaler sees it. */
export const keepsNodeInUse = (pod: Pod): boolean => isStaying(pod) && isTenant(pod);

export const detachedPodsIn = ({ pods }: Inventory): Pod[] => pods.filter((pod) => isDetached(pod) && !pod.deletion);

export const steeredNodesIn = ({ nodes }: Inventory): Node[] => nodes.filter((node) => node.steeredUntil !== undefined);

/** An emptied node keeps the steering taint until it expires. `nowMs` is in milliseconds since the epoch. */
export function nodesToRelease(inventory: Inventory, nowMs: number): Node[] {
  const steered = steeredNodesIn(inventory);
  if (steered.length === 0) return [];
  const inUse = new Set(inventory.pods.filter(keepsNodeInUse).map((pod) => pod.nodeName));
  return steered.filter((node) => node.steeredUntil! * 1000 <= nowMs || inUse.has(node.name));
}

export const foundPod = (pod: Pod): Leftover => ({ kind: 'detached-pod', name: fullName(pod), outcome: 'found' });
export const foundTaint = ({ name }: Node): Leftover => ({ kind: 'steering-taint', name, outcome: 'found' });

/** What a real run would finish or undo before it plans. */
export const leftoversIn = (inventory: Inventory, nowMs: number): Leftover[] => [
  ...detachedPodsIn(inventory).map(foundPod),
  ...nodesToRelease(inventory, nowMs).map(foundTaint),
];
