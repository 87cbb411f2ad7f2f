import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import pLimit from 'p-limit';
import type { Client } from '../http/client.ts';
import { hasCode } from '../http/request-error.ts';
import { retrying } from '../http/retry.ts';
import { RECORD_ANNOTATION } from '../model/marks.ts';
import { EMPTY_RECORD, formatRecord, parseRecord, type RunRecord } from '../model/record.ts';
import { readLease, type ObjectName } from '../read/one.ts';
import { pathOf, resourceName, RESOURCES } from '../wire/resources.ts';

const MOST_RACES = 3;
const RELEASE_TIMEOUT_MS = 2000;

export interface LeaseSettings extends ObjectName {
  readonly durationMs: number;
}

interface LeaseObject {
  readonly metadata?: { readonly annotations?: Readonly<Record<string, string>> };
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly renewTime?: string;
  };
}

/** The API takes exactly six fractional digits. */
export const microTime = (ms: number): string => new Date(ms).toISOString().replace('Z', '000Z');

/** Lets only one real run at a time evict, so that two cannot each spend the limits. It also carries the record. */
export class Lease {
  /** Set if leases cannot be written, in which case the run goes on without one. */
  warning?: string;
  recordAtStart = EMPTY_RECORD;
  readonly #client: Client;
  readonly #settings: LeaseSettings;
  readonly #signal: AbortSignal;
  readonly #identity = `${hostname()}_${randomBytes(4).toString('hex')}`;
  readonly #loss = new AbortController();
  readonly #oneAtATime = pLimit(1);
  /** The lease as we last wrote it. */
  #held?: LeaseObject;
  #recordText?: string;
  #renewedAt = 0;
  #timer?: NodeJS.Timeout;

  constructor(client: Client, settings: LeaseSettings, signal: AbortSignal) {
    this.#client = client;
    this.#settings = settings;
    this.#signal = signal;
  }

  /** Aborted once this run may no longer evict. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  /** Returns a sentence on who holds it, if someone else does. */
  async acquire(signal: AbortSignal): Promise<string | undefined> {
    const { namespace, name, durationMs } = this.#settings;
    try {
      const rival = await this.#claim(signal);
      if (rival) return `another run is evicting: ${rival} holds the lease ${namespace}/${name}`;
      this.#timer = setInterval(() => this.renewIfDue(), durationMs / 6).unref();
    } catch (error) {
      if (!hasCode(error, 403, 404)) throw error;
      this.warning = `${error.message}; running without a lease, so another run at the same time could double the limits, and later runs will not know what this one did`;
    }
    return undefined;
  }

  async renewIfDue(): Promise<void> {
    const isDue = () => performance.now() - this.#renewedAt >= this.#settings.durationMs / 3;
    if (isDue()) await this.#renewIf(isDue);
  }

  /** It goes out with the next write. */
  setRecord(record: RunRecord): void {
    this.#recordText = formatRecord(record);
  }

  /** Resolves once the record is stored, or the lease is lost. */
  saveRecord(): Promise<void> {
    return this.#renewIf(() => this.#recordText !== this.#held?.metadata?.annotations?.[RECORD_ANNOTATION]);
  }

  /** The last version of the record goes out with it. A lease that cannot be released expires by itself. */
  release(): Promise<void> {
    clearInterval(this.#timer);
    return this.#oneAtATime(async () => {
      const held = this.#held;
      this.#held = undefined;
      if (!held || this.lost.aborted) return;
      const signal = AbortSignal.timeout(RELEASE_TIMEOUT_MS);
      await retrying(signal, () => this.#write(held, undefined, signal)).catch(() => {});
    });
  }

  #renewIf(isNeeded: () => boolean): Promise<void> {
    return this.#oneAtATime(async () => {
      if (!this.#held || this.lost.aborted || !isNeeded()) return;
      try {
        const rival = await this.#claim(this.#signal);
        if (rival) this.#loss.abort(new Error(`the lease was taken over by ${rival}`));
      } catch (error) {
        this.#loss.abort(new Error(`the lease could not be renewed: ${(error as Error).message}`));
      }
    });
  }

  /** Returns who holds it, if someone else does. */
  async #claim(signal: AbortSignal): Promise<string | undefined> {
    for (let race = 0; race < MOST_RACES; race++) {
      // A renewal first counts on nobody having touched the lease, which saves a request.
      const read = async () =>
        race === 0 && this.#held ? this.#held : readLease<LeaseObject>(this.#client, this.#settings, signal);
      try {
        return await retrying(signal, async () => this.#tryClaim(await read(), signal));
      } catch (error) {
        if (!hasCode(error, 409)) throw error;
      }
    }
    return 'another run';
  }

  async #tryClaim(current: LeaseObject | undefined, signal: AbortSignal): Promise<string | undefined> {
    if (!this.#held) {
      this.#recordText = current?.metadata?.annotations?.[RECORD_ANNOTATION];
      this.recordAtStart = this.#recordText === undefined ? EMPTY_RECORD : parseRecord(this.#recordText);
    }
    const { holderIdentity: holder, renewTime = '', leaseDurationSeconds = 0 } = current?.spec ?? {};
    const isTaken = holder && Date.parse(renewTime) + leaseDurationSeconds * 1000 > this.#client.now();
    // A lease of ours that has passed through other hands means that the cluster has changed under our plan.
    if (holder !== this.#identity && (isTaken || this.#held)) return holder || 'another run';

    const began = performance.now();
    this.#held = await this.#write(current, this.#identity, signal);
    this.#renewedAt = began;
    return undefined;
  }

  #write(current: LeaseObject | undefined, holderIdentity: string | undefined, signal: AbortSignal) {
    const { name, namespace, durationMs } = this.#settings;
    const annotations = { ...current?.metadata?.annotations, [RECORD_ANNOTATION]: this.#recordText };
    return this.#client.json<LeaseObject>({
      action: `${current ? 'update' : 'create'} ${resourceName(RESOURCES.Lease)} in ${namespace}`,
      method: current ? 'PUT' : 'POST',
      path: pathOf(RESOURCES.Lease, namespace, current && name),
      body: {
        apiVersion: RESOURCES.Lease.apiVersion,
        kind: 'Lease',
        metadata: { name, namespace, ...current?.metadata, annotations },
        spec: {
          holderIdentity,
          leaseDurationSeconds: Math.ceil(durationMs / 1000),
          renewTime: microTime(this.#client.now()),
        },
      },
      signal,
    });
  }
}
