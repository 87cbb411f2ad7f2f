// The cluster and the run's circumstances, as they stand before a plan's first proposal.
import { Cluster } from '../model/cluster.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Node } from '../model/node.ts';
import { Placement } from '../model/placement.ts';
import { isTenant, type Pod } from '../model/pod.ts';
import { Presence, View } from '../model/view.ts';
import { Workloads } from '../model/workloads.ts';
import { backOffIn, basisOf, type BackOff } from './back-off.ts';
import { onlyDeclared } from './declared.ts';
import type { Needs } from './needs.ts';
import type { PlanOptions, Policy } from './policy.ts';
import { NOTHING_SPENT, type Spent } from './result.ts';

export interface Stage {
  readonly policy: Policy;
  readonly options: PlanOptions;
  /** Seconds since the epoch. */
  readonly now: number;
  readonly cluster: Cluster;
  readonly placement: Placement;
  readonly predictsLandings: boolean;
  readonly backOff: BackOff;
  readonly spent: Spent;
  /** The UIDs of the victims of earlier waves. */
  readonly takenEarlier: ReadonlySet<string>;
  /** Those of them that the list does not yet show as terminating. */
  readonly lingering: readonly Pod[];
  canSteer(node: Node): boolean;
}

/** Karpenter's simulation takes a soft taint for a hard one. */
export const takesSteering = (node: Node): boolean => !('karpenter.sh/nodepool' in node.labels);

/** `nowMs` is in milliseconds since the epoch. */
export function setStage(policy: Policy, listed: Inventory, nowMs: number, options: PlanOptions, needs: Needs): Stage {
  const now = Math.floor(nowMs / 1000);
  const inventory = onlyDeclared(listed, needs.kinds);
  const controllers = needs.kinds.includes('ReplicaSet') ? listed.controllers : new Map();
  const placement = new Placement(inventory, now);
  const cluster = new Cluster(inventory, new Workloads({ pods: listed.pods, controllers }), placement);

  const spent = options.spent ?? NOTHING_SPENT;
  const takenEarlier = new Set(spent.evictions.map(({ pod }) => pod.uid));
  const isLingering = (pod: Pod) => takenEarlier.has(pod.uid) && cluster.sees(View.live, pod);
  const lingering = takenEarlier.size > 0 ? inventory.pods.filter(isLingering) : [];
  for (const pod of lingering) placement.setPresence(pod, Presence.leaving);
  // A run lifts every other steering taint before it evicts.
  for (const node of cluster.nodes)
    if ((node.steeredUntil ?? 0) > now && !cluster.podsOn(node).some(isTenant)) placement.steer(node);

  return {
    policy,
    options,
    now,
    cluster,
    placement,
    predictsLandings: needs.predictsLandings,
    backOff: backOffIn(listed.record, cluster.workloads, now, basisOf(policy, options)),
    spent,
    takenEarlier,
    lingering,
    canSteer: (node) => policy.execution.steer && takesSteering(node),
  };
}
