import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import { plural } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import type { Held, PlannedEviction, Rule } from '../plan/result.ts';
import { ignoreBody, PREFER_PROTOBUF, type Client } from '../http/client.ts';
import { microTime } from './lease.ts';
import { hasCode } from '../http/request-error.ts';
import { pathOf } from '../wire/resources.ts';
import { retrying } from '../http/retry.ts';

const EVENTS = { apiVersion: 'events.k8s.io/v1', plural: 'events' };
const MOST_FAILURES_IN_A_ROW = 8;
const MAX_NOTE_BYTES = 1000;
const NOTIFIED_RULES: readonly Rule[] = ['total-limit', 'node-limit', 'namespace-limit', 'disruption-budget'];
const MOST_NOTIFIED_HOLDS = 100;

/** Writes Events in the background. Their failure is a warning, never a reason to stop. */
export class Events {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #limit: LimitFunction;
  readonly #sending: Promise<void>[] = [];
  readonly #instance = `deschedule-${hostname()}`.slice(0, 128);
  #lost = 0;
  #failuresInARow = 0;
  #cause = '';

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
    this.#limit = pLimit(Math.ceil(client.usefulConcurrency / 2));
  }

  evicted({ pod, kind, strategy, reason }: PlannedEviction): void {
    const verb = kind === 'force-delete' ? 'Force-deleted' : 'Evicted';
    this.#send(pod, 'Normal', strategy, `${verb} from ${pod.nodeName} by deschedule: the pod ${reason}`);
  }

  failed(pod: Pod, why: string): void {
    this.#send(pod, 'Warning', 'EvictionFailed', `Eviction from ${pod.nodeName} by deschedule failed: ${why}`);
  }

  /** The Go descheduler counts a pod that a limit or a budget keeps as a failed eviction. */
  held(held: readonly Held[]): void {
    const notified = held.filter(({ rule }) => NOTIFIED_RULES.includes(rule)).slice(0, MOST_NOTIFIED_HOLDS);
    for (const { pod, reason } of notified) this.failed(pod, `the pod ${reason}`);
  }

  /** Waits for them all, and returns a warning if any was lost. */
  async flush(): Promise<string[]> {
    await Promise.all(this.#sending);
    return this.#lost > 0 ? [`${plural(this.#lost, 'Event')} could not be written: ${this.#cause}`] : [];
  }

  #send({ namespace, name, uid }: Pod, type: string, reason: string, note: string): void {
    const body = {
      apiVersion: EVENTS.apiVersion,
      kind: 'Event',
      metadata: {
        name: `${name.slice(0, 200).replace(/[-.]+$/, '')}.${randomUUID()}`,
        namespace,
      },
      eventTime: microTime(this.#client.now()),
      regarding: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid },
      reportingController: 'deschedule',
      reportingInstance: this.#instance,
      action: 'Descheduled',
      type,
      reason,
      note: Buffer.from(note).subarray(0, MAX_NOTE_BYTES).toString(),
    };
    this.#sending.push(this.#limit(() => this.#post(namespace, body)));
  }

  async #post(namespace: string, body: object): Promise<void> {
    const signal = this.#signal;
    const request = {
      action: 'create events.events.k8s.io',
      method: 'POST',
      path: pathOf(EVENTS, namespace),
      // The reply is the Event again, which costs the server less as protobuf.
      headers: PREFER_PROTOBUF,
      body,
      signal,
    } as const;
    if (this.#failuresInARow >= MOST_FAILURES_IN_A_ROW) {
      this.#lost++;
      return;
    }
    try {
      await retrying(signal, () => this.#client.send(request, ignoreBody), 3);
      this.#failuresInARow = 0;
    } catch (error) {
      // A conflict means that an attempt whose reply was lost got through.
      if (hasCode(error, 409)) return;
      this.#lost++;
      this.#failuresInARow++;
      this.#cause = (error as Error).message;
    }
  }
}
