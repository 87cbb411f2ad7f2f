// An OrderedReady StatefulSet makes a missing pod only once every pod before it exists and is Ready.
import { memo } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import type { Workload } from '../model/workloads.ts';

const ordinalOf = ({ name }: Pod) => Number(name.slice(name.lastIndexOf('-') + 1));

export class OrderedReady {
  readonly #isAvailable: (pod: Pod) => boolean;

  constructor(isAvailable: (pod: Pod) => boolean) {
    this.#isAvailable = isAvailable;
  }

  static governs(workload: Workload): boolean {
    return workload.controllers[0]?.firstOrdinal !== undefined;
  }

  /** The name of the first pod before this one that is missing or down, if there is one. */
  blockerOf(pod: Pod, workload: Workload): string | undefined {
    const gap = workload.controllers[0]!.firstOrdinal! + this.#availableInOrder(workload).length;
    return gap < ordinalOf(pod) ? `${pod.controller!.name}-${gap}` : undefined;
  }

  predecessorsOf(pod: Pod, workload: Workload): Pod[] {
    return this.#availableInOrder(workload).filter((other) => ordinalOf(other) < ordinalOf(pod));
  }

  /** From the first ordinal up to the first gap. */
  readonly #availableInOrder = memo(({ pods, controllers }: Workload) => {
    const byOrdinal = new Map(pods.filter(this.#isAvailable).map((pod) => [ordinalOf(pod), pod]));
    const unbroken: Pod[] = [];
    for (let ordinal = controllers[0]!.firstOrdinal!; byOrdinal.has(ordinal); ordinal++)
      unbroken.push(byOrdinal.get(ordinal)!);
    return unbroken;
  });
}
