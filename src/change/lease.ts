import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { Client } from '../http/client.ts';
import { hasCode } from '../http/request-error.ts';
import { pathOf } from '../wire/resources.ts';
import { retrying } from '../http/retry.ts';

const LEASES = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' };
const MOST_RACES = 3;

export interface LeaseSettings {
  readonly namespace: string;
  readonly name: string;
  readonly durationMs: number;
}

interface LeaseObject {
  readonly metadata?: object;
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly renewTime?: string;
  };
}

/** The API takes exactly six fractional digits. */
export const microTime = (ms: number): string => new Date(ms).toISOString().replace('Z', '000Z');

/** Lets only one real run at a time evict, so that two cannot each spend the limits. */
export class Lease {
  /** Set if leases cannot be written, in which case the run goes on without one. */
  warning?: string;
  readonly #client: Client;
  readonly #settings: LeaseSettings;
  readonly #signal: AbortSignal;
  readonly #identity = `${hostname()}_${randomBytes(4).toString('hex')}`;
  /** The lease as we last wrote it. */
  #held?: LeaseObject;
  #renewedAt = 0;
  #renewal?: Promise<void>;
  #lost?: string;
  #timer?: NodeJS.Timeout;

  constructor(client: Client, settings: LeaseSettings, signal: AbortSignal) {
    this.#client = client;
    this.#settings = settings;
    this.#signal = signal;
  }

  /** Returns who holds it, if someone else does. */
  async acquire(signal: AbortSignal): Promise<string | undefined> {
    try {
      const rival = await this.#claim(signal);
      if (!rival) this.#timer = setInterval(() => void this.whyLost(), this.#settings.durationMs / 6).unref();
      return rival;
    } catch (error) {
      if (!hasCode(error, 403, 404)) throw error;
      this.warning = `${error.message}; running without a lease, so another run at the same time could double the limits`;
      return undefined;
    }
  }

  /** Renews the lease if that is due, and says why this run may no longer evict, if it may not. */
  async whyLost(): Promise<string | undefined> {
    const age = () => performance.now() - this.#renewedAt;
    if (!this.#held || this.#lost || age() < this.#settings.durationMs / 3) return this.#lost;
    await (this.#renewal ??= this.#renew().finally(() => (this.#renewal = undefined)));
    return this.#lost;
  }

  /** A lease that cannot be released expires by itself. */
  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewal;
    const held = this.#held;
    this.#held = undefined;
    if (!held || this.#lost) return;
    await this.#send('PUT', AbortSignal.timeout(2000), {
      ...held,
      spec: { ...held.spec, holderIdentity: undefined },
    }).catch(() => {});
  }

  async #renew(): Promise<void> {
    try {
      const rival = await this.#claim(this.#signal, true);
      if (rival) this.#lost = `the lease was taken over by ${rival}`;
    } catch (error) {
      this.#lost = `the lease could not be renewed: ${(error as Error).message}`;
    }
  }

  async #claim(signal: AbortSignal, mustBeOurs = false): Promise<string | undefined> {
    for (let race = 0; race < MOST_RACES; race++) {
      try {
        return await retrying(signal, () => this.#tryClaim(signal, mustBeOurs));
      } catch (error) {
        if (!hasCode(error, 409)) throw error;
      }
    }
    return 'another run';
  }

  async #tryClaim(signal: AbortSignal, mustBeOurs: boolean): Promise<string | undefined> {
    const current = await this.#send('GET', signal).catch((error) =>
      hasCode(error, 404) ? undefined : Promise.reject(error),
    );
    const { holderIdentity: holder, renewTime = '', leaseDurationSeconds = 0 } = current?.spec ?? {};
    const now = this.#client.now();
    const isTaken = holder && Date.parse(renewTime) + leaseDurationSeconds * 1000 > now;
    // A lease that has passed through other hands means that the cluster has changed under our plan.
    if (holder !== this.#identity && (isTaken || mustBeOurs)) return holder || 'another run';

    const { name, namespace, durationMs } = this.#settings;
    const spec = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: Math.ceil(durationMs / 1000),
      renewTime: microTime(now),
    };
    const began = performance.now();
    const lease = {
      apiVersion: LEASES.apiVersion,
      kind: 'Lease',
      metadata: current?.metadata ?? { name, namespace },
      spec,
    };
    this.#held = await this.#send(current ? 'PUT' : 'POST', signal, lease);
    this.#renewedAt = began;
    return undefined;
  }

  #send(method: 'GET' | 'POST' | 'PUT', signal: AbortSignal, body?: object): Promise<LeaseObject> {
    const { name, namespace } = this.#settings;
    const action = `${{ GET: 'get', POST: 'create', PUT: 'update' }[method]} leases.coordination.k8s.io in ${namespace}`;
    return this.#client.json({
      action,
      method,
      path: pathOf(LEASES, namespace, method === 'POST' ? undefined : name),
      body,
      signal,
    });
  }
}
