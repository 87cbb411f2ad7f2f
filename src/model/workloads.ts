import { append, count } from './collections.ts';
import type { Controller, Inventory } from './inventory.ts';
import type { Pod } from './pod.ts';

/** The unfinished pods of one controlling owner, as they were listed. */
export interface Workload {
  readonly pods: readonly Pod[];
  readonly controller?: Controller;
  readonly replicas: number;
  /** On a node and not terminating. */
  readonly live: number;
  readonly ready: number;
}

export function workloadKey(pod: Pod): string | undefined {
  const owner = pod.owners[0];
  return owner && (owner.uid || `${pod.namespace}/${owner.kind}/${owner.name}`);
}

/** Without its controller to ask, a terminating pod counts as replaced once a newer sibling exists. */
function awaitingReplacement(pods: readonly Pod[], staying: readonly Pod[]): number {
  const starts = pods.flatMap(({ deletion }) => (deletion ? [deletion.deadline - (deletion.graceSeconds ?? 0)] : []));
  const earliest = starts.reduce((a, b) => Math.min(a, b), Infinity);
  return Math.max(0, starts.length - count(staying, (pod) => (pod.createdAt ?? 0) >= earliest));
}

export class Workloads {
  readonly #members = new Map<string, Pod[]>();
  readonly #known = new Map<string, Workload>();
  readonly #controllers: Inventory['controllers'];

  constructor({ pods, controllers }: Inventory) {
    this.#controllers = controllers;
    for (const pod of pods) {
      const key = workloadKey(pod);
      if (key && !pod.state.finished) append(this.#members, key, pod);
    }
  }

  of(pod: Pod): Workload | undefined {
    const key = workloadKey(pod);
    return key === undefined ? undefined : this.get(key);
  }

  get(key: string): Workload {
    let workload = this.#known.get(key);
    if (workload) return workload;
    const pods = this.#members.get(key) ?? [];
    const staying = pods.filter((pod) => !pod.deletion);
    const controller = this.#controllers.get(key);
    workload = {
      pods,
      controller,
      replicas: Math.max(staying.length, controller?.replicas ?? staying.length + awaitingReplacement(pods, staying)),
      live: count(staying, (pod) => pod.nodeName !== undefined),
      ready: count(staying, (pod) => pod.state.ready),
    };
    this.#known.set(key, workload);
    return workload;
  }
}
