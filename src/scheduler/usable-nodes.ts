import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { indexesOf, type Node } from '../model/node.ts';
import type { Amounts, NodeSelection, PodSpec, Toleration } from '../model/pod.ts';
import { range, valuesAt } from './scores.ts';

/** Each cached answer is as long as the node list. */
export const CACHED_RULES = 1000;

export class NodeSet {
  readonly nodes: readonly Node[];
  readonly #isMember: Uint8Array;

  constructor({ nodes }: Cluster, test: (node: Node) => boolean) {
    this.nodes = nodes.filter(test);
    this.#isMember = new Uint8Array(nodes.length);
    for (const { index } of this.nodes) this.#isMember[index] = 1;
  }

  has(node: Node): boolean {
    return this.#isMember[node.index] === 1;
  }
}

interface NodeRules {
  selected(selection: NodeSelection): readonly boolean[];
  hardTaint(tolerations: readonly Toleration[]): readonly (string | undefined)[];
}

const takesPods = (node: Node) => node.ready && !node.cordoned && !node.isBeingRemoved && !node.isVirtual;

/** The nodes that such a pod could get if no other pod were there. Pods with the same rules mostly share one set. */
export function usableNodesIn(cluster: Cluster, rules: NodeRules): (spec: PodSpec) => NodeSet {
  function largeEnoughAmong(allowed: NodeSet) {
    const smallest = memo((resource: string) => {
      const room = cluster.allocatable(resource);
      return range(valuesAt(indexesOf(allowed.nodes), room)).min;
    });
    return memo((requests: Amounts) => {
      const tight = Object.entries(requests).filter(([resource, amount]) => amount > smallest(resource));
      const fits = ({ index }: Node) => tight.every(([name, amount]) => amount <= cluster.allocatable(name)[index]!);
      return tight.length === 0 ? allowed : new NodeSet(cluster, (node) => allowed.has(node) && fits(node));
    }, CACHED_RULES);
  }
  const byRules = memo(
    (selection: NodeSelection) =>
      memo((tolerations: readonly Toleration[]) => {
        const [selected, tainted] = [rules.selected(selection), rules.hardTaint(tolerations)];
        return largeEnoughAmong(
          new NodeSet(cluster, (node) => takesPods(node) && selected[node.index]! && !tainted[node.index]),
        );
      }, CACHED_RULES),
    CACHED_RULES,
  );
  return ({ selection, tolerations, requests }) => byRules(selection)(tolerations)(requests);
}
