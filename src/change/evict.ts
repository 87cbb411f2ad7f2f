// One eviction, as a list of states that ends in an outcome that can be trusted.
//
//   look    Read the pod. If it is no longer the one that was planned on, keep it.
//   send    Ask the caller once more, then send the request. It always names the pod's UID.
//   verify  A request may have got through unanswered. Read the pod to find out.
//   done
import { ignoreBody, type Client, type Request } from '../http/client.ts';
import { RequestError } from '../http/request-error.ts';
import { backOff, MOST_ATTEMPTS } from '../http/retry.ts';
import type { Pod } from '../model/pod.ts';
import type { Lag } from '../read/list.ts';
import { readPod } from '../read/one.ts';
import { pathOf, RESOURCES } from '../wire/resources.ts';
import { objectionToChange } from './last-look.ts';
import { classify, enforcing, EVICTED, Vetoed, type Verdict, type Veto } from './refusals.ts';

export interface Victim {
  readonly pod: Pod;
  /** A DELETE with no grace period instead of an eviction. */
  readonly isForced: boolean;
  /** Read the pod before the request, and do not only rely on the request's preconditions. */
  readonly needsLook: boolean;
  /** It must not go once it is back in its ReplicaSet, which may then delete the replacement. */
  readonly isDetached?: boolean;
  /** Such as "default/PodLifeTime", for the audit log. */
  readonly triggeredBy: string;
}

export interface EvictionSettings {
  readonly client: Client;
  readonly gracePeriodSeconds?: number;
  readonly podLag?: Lag;
  /** No new request is sent once this is aborted. */
  readonly stop: AbortSignal;
  /** Requests under way are given up once this is. */
  readonly abort: AbortSignal;
  readonly veto: Veto;
}

type State =
  | { readonly name: 'look' }
  | { readonly name: 'send'; readonly resourceVersion?: string }
  | { readonly name: 'verify'; readonly ifStillThere: State }
  | { readonly name: 'done'; readonly verdict?: Verdict };

const MOST_UNCERTAIN_ATTEMPTS = 3;
const LOOK: State = { name: 'look' };
const send = (resourceVersion?: string): State => ({ name: 'send', resourceVersion });
const done = (verdict?: Verdict): State => ({ name: 'done', verdict });

class Eviction {
  readonly #settings: EvictionSettings;
  readonly #victim: Victim;
  #attempts = 0;
  /** Set once a request has gone unanswered. From then on, no refusal proves that the pod will stay. */
  #unknownOutcome?: Verdict;

  constructor(settings: EvictionSettings, victim: Victim) {
    this.#settings = settings;
    this.#victim = victim;
  }

  async run(): Promise<Verdict | undefined> {
    const { pod, needsLook } = this.#victim;
    // The listed resourceVersion, as a precondition, proves without a look that the pod is unchanged.
    let state = needsLook || !pod.resourceVersion ? LOOK : send(pod.resourceVersion);
    while (state.name !== 'done') {
      if (state.name === 'look') state = await this.#look();
      else if (state.name === 'send') state = await this.#send(state.resourceVersion);
      else state = await this.#verify(state.ifStillThere);
    }
    return state.verdict === EVICTED ? EVICTED : (this.#unknownOutcome ?? state.verdict);
  }

  async #look(): Promise<State> {
    const { client, podLag, stop } = this.#settings;
    const { pod, isForced, isDetached } = this.#victim;
    try {
      const current = await readPod(client, pod, stop);
      const objection = objectionToChange(pod, current, { isForced, podLag });
      return objection ? done(objection) : send(isDetached ? current?.resourceVersion : undefined);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      // A role without "get" still has the UID precondition.
      if (error.facts.code === 403) return send(isDetached ? pod.resourceVersion : undefined);
      return stop.aborted ? done() : done({ outcome: 'failed', cause: 'unreadable', detail: error.message });
    }
  }

  async #send(resourceVersion: string | undefined): Promise<State> {
    const { client, stop, abort, veto } = this.#settings;
    const beforeSend = enforcing(veto);
    try {
      await client.send({ signal: abort, unless: stop, beforeSend, ...this.#request(resourceVersion) }, ignoreBody);
      return done(EVICTED);
    } catch (error) {
      if (error instanceof Vetoed) return done(error.verdict);
      if (!(error instanceof RequestError)) throw error;
      return error.facts.isUnsent && stop.aborted ? done() : this.#afterRefusal(error, resourceVersion);
    }
  }

  async #afterRefusal(error: RequestError, resourceVersion: string | undefined): Promise<State> {
    const { retry, ...verdict } = classify(error);
    if (retry === 'unknown')
      this.#unknownOutcome = {
        ...verdict,
        detail: `${verdict.detail}; the pod may still be evicted`,
        mayBeEvicted: true,
      };
    const mostAttempts = this.#unknownOutcome || retry === 'conflict' ? MOST_UNCERTAIN_ATTEMPTS : MOST_ATTEMPTS;
    this.#attempts++;

    let next: State;
    if (!retry || this.#attempts >= mostAttempts) next = done(verdict);
    else if (retry === 'conflict') next = LOOK;
    else {
      await backOff(this.#attempts - 1, this.#settings.stop, error.facts.retryAfterMs);
      next = send(resourceVersion);
    }
    return this.#unknownOutcome ? { name: 'verify', ifStillThere: next } : next;
  }

  async #verify(ifStillThere: State): Promise<State> {
    const { client, abort } = this.#settings;
    const { pod, isForced } = this.#victim;
    const current = await readPod(client, pod, abort).catch(() => 'unreadable' as const);
    if (current === 'unreadable') return done();
    const isLeaving = isForced ? current?.deletion?.graceSeconds === 0 : current?.deletion !== undefined;
    return current?.uid !== pod.uid || isLeaving ? done(EVICTED) : ifStillThere;
  }

  #request(resourceVersion: string | undefined): Omit<Request, 'signal'> {
    const { pod, isForced, triggeredBy } = this.#victim;
    const { namespace, name, uid } = pod;
    const path = pathOf(RESOURCES.Pod, namespace, name);
    const preconditions = { uid, resourceVersion };
    if (isForced) {
      const body = { apiVersion: 'v1', kind: 'DeleteOptions', gracePeriodSeconds: 0, preconditions };
      return { action: 'delete pods', method: 'DELETE', path, body };
    }
    const annotations = { reason: `triggered by ${triggeredBy}`, 'requested-by': 'deschedule' };
    const body = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { namespace, name, annotations },
      deleteOptions: { gracePeriodSeconds: this.#settings.gracePeriodSeconds, preconditions },
    };
    return { action: 'create pods/eviction', method: 'POST', path: `${path}/eviction`, body };
  }
}

/** Evicts the pod only if it is still the one that was planned on. Returns nothing if the run was stopped first. */
export const evict = (settings: EvictionSettings, victim: Victim): Promise<Verdict | undefined> =>
  new Eviction(settings, victim).run();
