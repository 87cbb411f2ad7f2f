import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { blockingTaint, indexesOf, selects, type Node } from '../model/node.ts';
import type { Amounts, NodeSelection, PodSpec, Toleration } from '../model/pod.ts';
import { NodeSet } from './node-set.ts';
import { range, valuesAt } from './scores.ts';

/** Each cached answer may be as long as the node list. */
export const CACHED_RULES = 1000;

const takesPods = (node: Node) => node.ready && !node.cordoned && !node.isBeingRemoved && !node.isVirtual;

/** The nodes that such a pod could get if no other pod were there. Pods with the same rules mostly share one set. */
export function usableNodesIn(cluster: Cluster): (spec: PodSpec) => NodeSet {
  const smallestOf = (nodes: NodeSet) =>
    memo((resource: string) => range(valuesAt(indexesOf(nodes.nodes), cluster.allocatable(resource))).min);
  const smallestOfAll = smallestOf(new NodeSet(cluster.nodes, takesPods));

  function largeEnoughAmong(allowed: NodeSet) {
    const smallest = smallestOf(allowed);
    return memo((requests: Amounts) => {
      const tight = Object.entries(requests).filter(
        ([resource, amount]) => amount > smallestOfAll(resource) && amount > smallest(resource),
      );
      const fits = ({ index }: Node) => tight.every(([name, amount]) => amount <= cluster.allocatable(name)[index]!);
      return tight.length === 0 ? allowed : new NodeSet(cluster.nodes, (node) => allowed.has(node) && fits(node));
    }, CACHED_RULES);
  }
  const byRules = memo(
    (selection: NodeSelection) =>
      memo((tolerations: readonly Toleration[]) => {
        const isAllowed = (node: Node) =>
          takesPods(node) && selects(selection, node) && !blockingTaint(tolerations, node);
        return largeEnoughAmong(new NodeSet(cluster.nodes, isAllowed));
      }, CACHED_RULES),
    CACHED_RULES,
  );
  return ({ selection, tolerations, requests }) => byRules(selection)(tolerations)(requests);
}
