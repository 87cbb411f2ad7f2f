import { View } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import { amountOf } from '../model/pod.ts';
import type { Cycle } from './plugin.ts';

/** A node on which the scheduler could make room for the pod by evicting pods of lower priority, if there is one. */
export function preemptionTarget({ pod, cluster, lookups }: Cycle): Node | undefined {
  const { priority = 0, preempts, requests, selection, tolerations } = pod.spec;
  if (!preempts || priority <= lookups.lowestPriority()) return undefined;
  const needs = Object.entries(requests)
    .filter(([, amount]) => amount > 0)
    .map(([name, amount]) => ({
      amount,
      room: cluster.allocatable(name),
      used: cluster.requested(name, View.draining),
      firm: cluster.totalBySpec(`from priority ${priority} ${name}`, View.draining, (spec) =>
        (spec.priority ?? 0) >= priority ? amountOf(spec.requests, name) : 0,
      ),
    }));
  const fitsBeside = (load: 'used' | 'firm', { index }: Node) =>
    needs.every((need) => need[load][index]! + need.amount <= need.room[index]!);
  const usable = lookups.usable(selection, tolerations);
  return cluster.nodes.find((node) => usable(node) && fitsBeside('firm', node) && !fitsBeside('used', node));
}
