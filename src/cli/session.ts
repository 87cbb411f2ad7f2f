import { Client, type Pace } from '../http/client.ts';
import { connect } from '../http/kubeconfig.ts';
import { readCluster, type Reading } from '../read/read-cluster.ts';
import { InventoryBuilder, type ObjectSink } from '../model/inventory-builder.ts';
import type { Needs } from '../plan/needs.ts';
import type { Policy } from '../plan/policy.ts';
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

  static async open(flags: ClusterFlags, log: Log): Promise<Session> {
    const deadline = startDeadline(flags.timeout);
    const pace = {
      qps: flags['client-connection-qps'],
      burst: flags['client-connection-burst'],
      silenceMs: deadline.silenceMs,
    };
    const client = new Client(await connect(flags, deadline.stop), pace);
    tuneForShortRun();
    return new Session(client, deadline, pace, log);
  }

  private constructor(client: Client, deadline: Deadline, pace: Pace, log: Log) {
    this.client = client;
    this.deadline = deadline;
    this.#pace = pace;
    this.#log = log;
  }

  async read(sink: ObjectSink, reading: Omit<Reading, 'pace' | 'signal'>) {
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
      pace: this.#pace,
      signal: this.deadline.stop,
    });
    this.#log.endProgress();
    return listing;
  }

  async takeInventory(needs: Needs, { prometheus }: Policy) {
    const builder = new InventoryBuilder();
    const listing = await this.read(builder, { needs, prometheus });
    return { inventory: builder.build(listing), now: this.client.now(), podLag: listing.podLag };
  }
}
