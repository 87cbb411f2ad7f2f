import type { Verdict } from '../change/refusals.ts';
import type { Pod } from '../model/pod.ts';
import type { Eviction, StalledWorkload } from '../plan/outcome.ts';
import type { PlannedEviction, Spent } from '../plan/result.ts';

interface Wait {
  readonly eviction: PlannedEviction;
  readonly over: Promise<void>;
}

/** What a run has done so far, over all its waves. */
export class Ledger {
  readonly stalled: StalledWorkload[] = [];
  readonly warnings: string[] = [];
  /** How many waits have come to an end. */
  waitsOver = 0;
  /** By UID, in the order of the plans. A pod that a later wave planned again has that wave's entry. */
  readonly #evictions = new Map<string, Eviction | undefined>();
  readonly #leaving = new Map<string, PlannedEviction>();
  readonly #stoppedWorkloads = new Map<string, string>();
  readonly #waits = new Set<Wait>();

  get evictions(): Eviction[] {
    return [...this.#evictions.values()].filter((eviction) => eviction !== undefined);
  }

  /** The evictions whose replacements the run is waiting for. */
  get waitingFor(): PlannedEviction[] {
    return [...this.#waits].map(({ eviction }) => eviction);
  }

  get waitingCount(): number {
    return this.#waits.size;
  }

  plan(evictions: readonly PlannedEviction[]): void {
    for (const { pod } of evictions) {
      this.#evictions.delete(pod.uid);
      this.#evictions.set(pod.uid, undefined);
    }
  }

  /** From the moment at which its request is sent, a pod counts as leaving, until it is known to stay. */
  begin(eviction: PlannedEviction): void {
    this.#leaving.set(eviction.pod.uid, eviction);
  }

  end(planned: PlannedEviction, verdict: Verdict): Eviction {
    const eviction = Object.assign({}, planned, verdict);
    this.#evictions.set(planned.pod.uid, eviction);
    const mayHaveLeft = verdict.outcome === 'evicted' || verdict.mayBeEvicted;
    if (!mayHaveLeft) this.#leaving.delete(planned.pod.uid);
    return eviction;
  }

  isLeaving({ uid }: Pod): boolean {
    return this.#leaving.has(uid);
  }

  outcomeOf(uid: string): Eviction['outcome'] | undefined {
    return this.#evictions.get(uid)?.outcome;
  }

  /** `why` is a predicate on the workload's pods. */
  stopWorkload({ workload }: PlannedEviction, why: string): void {
    if (workload) this.#stoppedWorkloads.set(workload.key, why);
  }

  /** Until `task` ends, the eviction's workload is left out of later waves. */
  waitFor(eviction: PlannedEviction, task: Promise<unknown>): void {
    const wait: Wait = {
      eviction,
      over: task.then(() => {
        this.#waits.delete(wait);
        this.waitsOver++;
      }),
    };
    this.#waits.add(wait);
  }

  async allWaitsOver(): Promise<void> {
    await Promise.all([...this.#waits].map(({ over }) => over));
  }

  /** What the next wave must count. `listedFirst` are the UIDs in the first wave's list. */
  spent(listedFirst: readonly string[]): Spent {
    const waitingWorkloads = new Set(this.waitingFor.map(({ workload }) => workload!.key));
    // An eviction that failed would only fail again.
    const originals = listedFirst.filter((uid) => this.outcomeOf(uid) !== 'failed');
    const evictions = [...this.#leaving.values()].sort((a, b) => a.wave - b.wave);
    return {
      evictions,
      originals: new Set(originals),
      stoppedWorkloads: new Map(this.#stoppedWorkloads),
      waitingWorkloads,
    };
  }
}
