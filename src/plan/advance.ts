// The cluster as it will be once a plan's victims have gone and their replacements have started.
import { isBroken } from '../model/health.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Node } from '../model/node.ts';
import { amountOf, fullName, isOwnedBy, type Amounts, type Pod, type PodState } from '../model/pod.ts';
import { Workloads } from '../model/workloads.ts';
import type { Plan, PlannedEviction } from './result.ts';

/** Stands for wherever a replacement goes when the plan does not say. No node can have this name. */
export const SOMEWHERE = '(somewhere)';

const somewhere = (index: number): Node => ({
  index,
  name: SOMEWHERE,
  labels: {},
  taints: [],
  cordoned: true,
  ready: true,
  allocatable: {},
  isBeingRemoved: false,
  isKept: true,
  isVirtual: true,
});

const SERVING: PodState = { phase: 'Running', ready: true, finished: false, qos: 0, conditions: [], containers: [] };

/** A broken pod's replacement is assumed not to get Ready either. */
function replacementFor({ pod, kind, premises }: PlannedEviction, workloads: Workloads, now: number): Pod | undefined {
  if (!pod.controller || pod.state.finished || isOwnedBy(pod, ['Job'])) return undefined;
  // A ReplicaSet has replaced a terminating pod already.
  if (pod.deletion && pod.controller.kind !== 'StatefulSet') return undefined;
  const nodeName = premises.seatedOn ?? (kind === 'move' ? undefined : SOMEWHERE);
  const ready = nodeName !== undefined && !isBroken(pod, now);
  // Ready for long enough that minReadySeconds has passed.
  const readySince = now - (workloads.controllerOf(pod)?.minReadySeconds ?? 0);
  return {
    ...workloads.replacementOf(pod),
    uid: `${pod.uid}+`,
    nodeName,
    state: { ...SERVING, qos: pod.state.qos, phase: ready ? 'Running' : 'Pending', ready },
    conditionTimes: [],
    createdAt: now,
    startedAt: ready ? readySince : now,
    deletion: undefined,
  };
}

function shiftedUsage({ nodeUsage, podUsage }: Inventory, evictions: Plan['evictions']): Inventory['nodeUsage'] {
  const shifted = new Map(nodeUsage);
  const shift = (nodeName = '', load: Amounts, direction: 1 | -1) => {
    const usage = Object.entries(shifted.get(nodeName) ?? {});
    const changed = usage.map(([resource, amount]) => [
      resource,
      Math.max(0, amount + direction * amountOf(load, resource)),
    ]);
    if (usage.length > 0) shifted.set(nodeName, Object.fromEntries(changed));
  };
  for (const { pod, premises } of nodeUsage.size > 0 ? evictions : []) {
    const load = podUsage.get(fullName(pod)) ?? pod.spec.requests;
    shift(pod.nodeName, load, -1);
    shift(premises.seatedOn, load, 1);
  }
  return shifted;
}

/** `now` is in seconds since the epoch. */
export function advance(inventory: Inventory, { evictions, steering }: Plan, now: number): Inventory {
  const workloads = new Workloads(inventory);
  const taken = new Map(evictions.map((eviction) => [eviction.pod, eviction]));
  const pods: Pod[] = [];
  for (const pod of inventory.pods) {
    const eviction = taken.get(pod);
    const hasShutDown = pod.deletion && pod.deletion.deadline >= now;
    const next = eviction ? replacementFor(eviction, workloads, now) : hasShutDown ? undefined : pod;
    if (next) pods.push(next);
  }

  const keptSteered = new Set(steering.filter(({ purpose }) => purpose === 'empty').map(({ node }) => node));
  const nodes = inventory.nodes.map((node) =>
    keptSteered.has(node.name) ? { ...node, steeredUntil: Infinity } : node,
  );
  if (nodes.at(-1)?.name !== SOMEWHERE && pods.some(({ nodeName }) => nodeName === SOMEWHERE))
    nodes.push(somewhere(nodes.length));

  // A query says nothing of single pods, so what it will say of a node that lost one is unknown.
  const sources = new Set(evictions.map(({ pod }) => pod.nodeName));
  const samples = [...inventory.samples].map(
    ([query, values]) => [query, new Map([...values].filter(([name]) => !sources.has(name)))] as const,
  );
  return { ...inventory, pods, nodes, nodeUsage: shiftedUsage(inventory, evictions), samples: new Map(samples) };
}
