import { setMaxListeners } from 'node:events';
import { Events } from '../change/events.ts';
import type { EvictionSettings } from '../change/evict.ts';
import type { Lease } from '../change/lease.ts';
import { skipped, type Verdict } from '../change/refusals.ts';
import type { Client } from '../http/client.ts';
import type { Kind } from '../model/api.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Policy } from '../plan/policy.ts';
import type { Listed } from '../read/list.ts';
import { Follower } from './follower.ts';
import { Ledger } from './ledger.ts';
import { LiveCluster } from './live-cluster.ts';
import { RecordKeeper } from './record-keeper.ts';
import { Replacements } from './replacements.ts';

export const STOPPED = 'stopped';

/** One listing of the cluster. */
export interface Stock {
  readonly inventory: Inventory;
  /** In milliseconds since the epoch. */
  readonly now: number;
  /** When the listing began, by `performance.now()`. */
  readonly listedAt: number;
  readonly lists: ReadonlyMap<Kind, Listed>;
}

export type Listing = (notOlderThan?: Partial<Record<Kind, string>>) => Promise<Stock>;

export interface RunSettings {
  readonly client: Client;
  readonly lease: Lease;
  readonly policy: Pick<Policy, 'execution' | 'gracePeriodSeconds' | 'evictionFailureEventNotification'>;
  /** Nothing new starts once this is aborted. */
  readonly stop: AbortSignal;
  /** Requests under way are given up once this is. */
  readonly abort: AbortSignal;
}

/** What the parts of a real run share, from its first listing to its end. */
export class Run {
  readonly client: Client;
  readonly policy: RunSettings['policy'];
  /** Also aborted if the lease is lost, the cluster cannot be followed, or `halt` is called. */
  readonly stop: AbortSignal;
  readonly abort: AbortSignal;
  /** The latest listing. Nothing else keeps one, so that a run of many waves needs no more memory than one of two. */
  stock: Stock;
  readonly live: LiveCluster;
  readonly follower: Follower;
  readonly ledger = new Ledger();
  readonly replacements = new Replacements();
  readonly record: RecordKeeper;
  readonly events: Events;
  readonly #lease: Lease;
  readonly #halt = new AbortController();

  constructor({ client, lease, policy, stop, abort }: RunSettings, first: Stock) {
    this.client = client;
    this.policy = policy;
    this.abort = abort;
    this.#lease = lease;
    this.stock = first;
    this.live = new LiveCluster(first.inventory);
    this.follower = new Follower(client, this.live, first.lists, (pod, isNew) => this.replacements.notice(pod, isNew));
    this.stop = AbortSignal.any([stop, lease.lost, this.follower.broken, this.#halt.signal]);
    setMaxListeners(0, this.stop);
    this.record = new RecordKeeper(this, lease);
    this.events = new Events(client, abort);
  }

  get evictionSettings(): Omit<EvictionSettings, 'veto'> {
    const { client, stop, abort, policy } = this;
    return { client, stop, abort, gracePeriodSeconds: policy.gracePeriodSeconds };
  }

  /** Lists the cluster again, with all that the watch has shown so far. */
  async relist(list: Listing): Promise<void> {
    this.stock = await list(this.follower.versions);
    this.live.rebase(this.stock.inventory);
  }

  halt(why: string): void {
    this.#halt.abort(new Error(why));
  }

  /** Resolves once the lease is fresh and the live cluster is current, or else the run is stopped. */
  async confirmMandate(): Promise<void> {
    await this.#lease.renewIfDue();
    await this.follower.whenCurrent(this.stop);
  }

  close(): void {
    this.record.close();
    this.follower.close();
  }

  stoppedVerdict(): Verdict {
    return skipped(STOPPED, this.stop.reason.message);
  }
}
