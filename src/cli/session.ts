import { Lease } from '../change/lease.ts';
import { Client, type Pace } from '../http/client.ts';
import { connect } from '../http/kubeconfig.ts';
import { readCluster, type Reading } from '../read/read-cluster.ts';
import { InventoryBuilder, type ObjectSink } from '../model/inventory-builder.ts';
import type { Policy } from '../plan/policy.ts';
import type { ObjectName } from '../read/one.ts';
import type { Stock } from '../run/run.ts';
import { startDeadline, type Deadline } from './deadline.ts';
import type { Log } from './log.ts';
import type { ClusterFlags } from './options.ts';
import { tuneForShortRun } from './tuning.ts';

/** A connection to a live cluster, under the run's deadline. */
export class Session {
  readonly client: Client;
  readonly deadline: Deadline;
  readonly #pace: Pace;
  readonly #log: Log;
  readonly #leaseName: ObjectName;

  static async open(flags: ClusterFlags, log: Log): Promise<Session> {
    const deadline = startDeadline(flags.timeout);
    const pace = {
      qps: flags['client-connection-qps'],
      burst: flags['client-connection-burst'],
      silenceMs: deadline.silenceMs,
    };
    const client = new Client(await connect(flags, deadline.stop), pace);
    tuneForShortRun();
    const leaseName = {
      namespace: flags['leader-elect-resource-namespace'],
      name: flags['leader-elect-resource-name'],
    };
    return new Session(client, deadline, pace, log, leaseName);
  }

  private constructor(client: Client, deadline: Deadline, pace: Pace, log: Log, leaseName: ObjectName) {
    this.client = client;
    this.deadline = deadline;
    this.#pace = pace;
    this.#log = log;
    this.#leaseName = leaseName;
  }

  lease(durationMs: number): Lease {
    return new Lease(this.client, { ...this.#leaseName, durationMs }, this.deadline.abort);
  }

  async read(sink: ObjectSink, reading: Omit<Reading, 'lease' | 'pace' | 'signal'>) {
    let objects = 0;
    const counting: ObjectSink = {
      add: (kind, object, problem) => {
        sink.add(kind, object, problem);
        if (objects++ % 256 === 0) this.#log.progress(() => `Listing the cluster: ${objects} objects`);
      },
      discard: (kind) => sink.discard(kind),
    };
    const listing = await readCluster(this.client, counting, {
      ...reading,
      lease: this.#leaseName,
      pace: this.#pace,
      signal: this.deadline.stop,
    });
    this.#log.endProgress();
    return listing;
  }

  async takeInventory(
    needs: Reading['needs'],
    { prometheus }: Pick<Policy, 'prometheus'>,
    known: Pick<Reading, 'record' | 'notOlderThan'> = {},
  ): Promise<Stock> {
    const listedAt = performance.now();
    const builder = new InventoryBuilder();
    const listing = await this.read(builder, { needs, prometheus, ...known });
    const inventory = builder.build(listing);
    return {
      inventory: { ...inventory, record: known.record ?? inventory.record },
      now: this.client.now(),
      listedAt,
      lists: listing.lists,
    };
  }
}
