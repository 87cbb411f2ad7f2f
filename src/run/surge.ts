// A surge starts the replacement first, so that the workload never has one pod too few.
//
//   detach  Take the pod out of its ReplicaSet. It goes on serving, and the ReplicaSet makes another.
//   wait    Until the ReplicaSet has its full count available without the pod.
//   evict   The detached pod, through the Eviction API like any other.
//   undo    After anything else: give the pod back to its ReplicaSet.
import { detach, reattach } from '../change/detach.ts';
import { evict } from '../change/evict.ts';
import { objectionToChange } from '../change/last-look.ts';
import { classify, enforcing, skipped, Vetoed, type Verdict, type Veto } from '../change/refusals.ts';
import { RequestError } from '../http/request-error.ts';
import { backOff, MOST_ATTEMPTS } from '../http/retry.ts';
import { fullName, type Owner, type Pod } from '../model/pod.ts';
import { equal } from '../model/pool.ts';
import { isDetached } from '../plan/leftovers.ts';
import type { PlannedEviction } from '../plan/result.ts';
import { availablePodsOf, readOwner, stayingPodsOf, type OwnerState } from './owners.ts';
import { noteStall, OWNER_POLL_MS, POD_POLL_MS } from './recovery.ts';
import type { Run } from './run.ts';
import { until } from './waiting.ts';

/** A replacement that has a place gets it in well under this. */
const LONGEST_UNBOUND_MS = 45_000;

const undone = (why: string) => skipped('surge-undone', `the surge was undone: ${why}`);

const isWhole = (run: Run, owner: Owner, { replicas, minReadySeconds }: OwnerState) =>
  replicas > 0 && availablePodsOf(run, owner, minReadySeconds).length >= replicas;

/** Evicts a detached pod, but only while its ReplicaSet is whole without it. */
export async function evictDetached(run: Run, pod: Pod, owner: Owner, state: OwnerState, triggeredBy: string) {
  const veto: Veto = async () => {
    await run.confirmMandate();
    return isWhole(run, owner, state) ? undefined : undone(`ReplicaSet ${owner.name} is short of Ready pods`);
  };
  const settings = { ...run.evictionSettings, veto };
  for (let attempt = 0; ; attempt++) {
    const verdict = await evict(settings, { pod, isForced: false, needsLook: true, isDetached: true, triggeredBy });
    // A budget takes a moment to count the replacement.
    const mayPassSoon = verdict?.cause === 'disruption-budget' || verdict?.cause === 'stale-budget';
    if (!mayPassSoon || attempt >= MOST_ATTEMPTS) return verdict;
    await backOff(attempt, run.stop);
  }
}

/** Returns why the pod could not be given back, if it could not. */
export async function undoDetach(run: Run, pod: Pod): Promise<string | undefined> {
  try {
    await reattach(run.client, pod, run.abort);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    if (error.facts.code === 404 || run.live.hasLeft(pod)) return undefined;
    run.record.keepSurgeIn(pod.namespace);
    run.ledger.warnings.push(`${fullName(pod)} may still be detached; run deschedule cleanup: ${error.message}`);
    return error.message;
  }
  return undefined;
}

export class Surge {
  readonly #run: Run;
  readonly #eviction: PlannedEviction;
  readonly #owner: Owner;
  #state: OwnerState;

  /** `listed` is the pod's ReplicaSet as the plan saw it. */
  constructor(run: Run, eviction: PlannedEviction, listed: OwnerState) {
    this.#run = run;
    this.#eviction = eviction;
    this.#owner = eviction.pod.controller!;
    this.#state = listed;
  }

  /** Returns nothing once the pod is detached, and then `finish` must follow. */
  async detach(veto: Veto): Promise<Verdict | undefined> {
    const { client, live, stop, abort } = this.#run;
    const { pod } = this.#eviction;
    let wasSent = false;
    const beforeSend = enforcing(async () => {
      // An attempt whose reply was lost may have changed the pod already.
      if (wasSent) return undefined;
      const verdict = (await veto()) ?? objectionToChange(pod, live.pod(pod));
      wasSent = !verdict && !stop.aborted;
      return verdict;
    });
    try {
      await detach(client, pod, { signal: abort, unless: stop, beforeSend });
      return undefined;
    } catch (error) {
      if (error instanceof Vetoed) return error.verdict;
      if (!(error instanceof RequestError)) throw error;
      const wasRefused = !error.facts.isTransient && error.facts.code !== undefined;
      if (wasSent && !wasRefused) await undoDetach(this.#run, pod);
      if (stop.aborted) return this.#run.stoppedVerdict();
      const { outcome, cause, detail } = classify(error);
      return { outcome, cause, detail };
    }
  }

  async finish(): Promise<Verdict> {
    const { pod, workload } = this.#eviction;
    const verdict = (await this.#wait()) ?? (await this.#evict()) ?? this.#run.stoppedVerdict();
    if (verdict.outcome === 'evicted' || verdict.outcome === 'gone') return verdict;
    await undoDetach(this.#run, pod);
    this.#run.ledger.stopWorkload(this.#eviction, `belongs to ${workload!.name}, for which a surge had to be undone`);
    return verdict;
  }

  /** Returns nothing once the pod can go. */
  async #wait(): Promise<Verdict | undefined> {
    const run = this.#run;
    const { pod } = this.#eviction;
    const began = performance.now();
    const isReplaced = () => isWhole(run, this.#owner, this.#state);
    const isDecided = () => run.live.hasLeft(pod) || this.#badLanding() !== undefined || isReplaced();
    for (;;) {
      await until(isDecided, { forMs: OWNER_POLL_MS, signal: run.stop, everyMs: POD_POLL_MS });
      // A rollout or a scale-down changes what the full count is.
      const mustAsk = isReplaced() || stayingPodsOf(run, this.#owner).length !== this.#state.replicas;
      const current = mustAsk ? await readOwner(run, pod.namespace, this.#owner) : undefined;
      this.#state = current ?? this.#state;

      const badLanding = this.#badLanding();
      if (run.stop.aborted) return run.stoppedVerdict();
      if (run.live.hasLeft(pod)) return { outcome: 'gone', cause: 'deleted', detail: 'the pod was deleted meanwhile' };
      if (this.#state.replicas === 0) return undone(`ReplicaSet ${this.#owner.name} no longer wants any pod`);
      if (badLanding) {
        run.record.noteReturn(this.#eviction);
        return undone(`the replacement landed on ${badLanding}, where it is no better off`);
      }
      if (isReplaced()) return undefined;
      if (current?.failure || performance.now() - began > this.#patienceMs())
        return undone(await noteStall(run, this.#eviction));
    }
  }

  #patienceMs(): number {
    const { readyTimeoutMs } = this.#run.policy.execution;
    const isBound = this.#run.replacements.landingOf(this.#eviction.pod) !== undefined;
    return isBound ? readyTimeoutMs + this.#state.minReadySeconds * 1000 : Math.min(readyTimeoutMs, LONGEST_UNBOUND_MS);
  }

  #badLanding(): string | undefined {
    const { pod, landsOn, premises } = this.#eviction;
    const node = this.#run.replacements.landingOf(pod);
    return node === undefined || landsOn.includes(node) || (premises.isGainOn?.(node) ?? true) ? undefined : node;
  }

  async #evict(): Promise<Verdict | undefined> {
    const { pod: planned, profile, strategy } = this.#eviction;
    const pod = this.#run.live.pod(planned)!;
    if (!isDetached(pod) || !equal(pod.annotations, planned.annotations))
      return undone('the pod was changed meanwhile');
    return evictDetached(this.#run, pod, this.#owner, this.#state, `${profile}/${strategy}`);
  }
}
