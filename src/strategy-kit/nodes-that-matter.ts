import type { Node } from '../model/node.ts';
import { isTenant } from '../model/pod.ts';
import type { NodeSet } from '../scheduler/node-set.ts';
import type { Run } from './strategy.ts';

/** Leaves out the nodes, such as an idle control plane, that no pod in scope could be placed on. */
export function nodesThatMatter(run: Run, nodes: readonly Node[], which: 'usable' | 'usable or in use'): Node[] {
  const { cluster, scheduler } = run;
  const isInUse = (node: Node) => which === 'usable or in use' && cluster.podsOn(node).some(isTenant);
  const asked = new Set<NodeSet>();
  let unused = nodes.filter((node) => !isInUse(node));
  for (const { spec, pods } of cluster.cohorts) {
    if (unused.length === 0) break;
    if (!isTenant(pods[0]!)) continue;
    const usable = scheduler.lookups.usableBy(spec);
    if (asked.has(usable) || !pods.some(run.inScope)) continue;
    asked.add(usable);
    unused = unused.filter((node) => !usable.has(node));
  }
  const leftOut = new Set(unused);
  return nodes.filter((node) => !leftOut.has(node));
}
