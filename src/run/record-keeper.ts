// Keeps the record for later runs. What a wave is about to do is written first, so that a kill loses nothing.
import type { Lease } from '../change/lease.ts';
import { count, groupBy } from '../model/collections.ts';
import { isOwnedBy, runsToCompletion, type Pod } from '../model/pod.ts';
import type { Awaited, Defiance, Departure, RunRecord } from '../model/record.ts';
import { isStaying, review } from '../plan/record-review.ts';
import type { PlannedEviction } from '../plan/result.ts';
import { expectsReplacement } from './expectations.ts';
import { sizedKindOf } from './owners.ts';
import type { Run } from './run.ts';

export const HOUR_SECONDS = 3600;
export const DAY_SECONDS = 24 * HOUR_SECONDS;

/** A Job's pods finish, and a DaemonSet's go with their nodes. */
const shrinksByItself = (pod: Pod) => runsToCompletion(pod) || isOwnedBy(pod, ['DaemonSet']);

const landingsOf = (evictions: readonly PlannedEviction[]) => new Set(evictions.flatMap(({ landsOn }) => landsOn));

export class RecordKeeper {
  readonly #run: Run;
  readonly #lease: Lease;
  readonly #unfinishedSurges = new Set<string>();
  #record: RunRecord;

  constructor(run: Run, lease: Lease) {
    this.#run = run;
    this.#lease = lease;
    this.#record = lease.recordAtStart;
  }

  /** Settles what the live cluster can settle. */
  review(): RunRecord {
    const present = { workloads: this.#run.live.workloads, podsOf: (key: string) => this.#podsOf(key) };
    this.#update(review(this.#record, present, this.#now()));
    return this.#record;
  }

  /** Resolves once it is stored. */
  async intend(evictions: readonly PlannedEviction[]): Promise<void> {
    const { surges, awaited, departures } = this.#record;
    const surging = evictions.filter(({ surge }) => surge).map(({ pod }) => pod.namespace);
    const namespaces = new Set([...surges.map(({ namespace }) => namespace), ...surging]);
    // A surge takes no pod until it has seen the replacement.
    const taking = evictions.filter((eviction) => expectsReplacement(eviction) && !eviction.surge);
    const predicted = landingsOf(evictions);
    const workloads = [...groupBy(taking, ({ workload }) => workload!.key)].map(([key, taken]) => ({
      key,
      taken,
      pods: this.#podsOf(key),
      sizedKind: sizedKindOf(taken[0]!.pod.controller),
    }));
    const awaitedOf = ({ key, pods }: (typeof workloads)[number]): Awaited => ({
      workload: key,
      size: pods.length,
      until: this.#now() + DAY_SECONDS,
    });
    // Only the record protects a workload of unknown size, so those come first. A scale-down can be told from a
    // missing pod only if the controller is listed, which it is unless the policy lifts the workload rule.
    const unsized = workloads.filter(({ sizedKind, taken }) => !sizedKind && !shrinksByItself(taken[0]!.pod));
    const sized = workloads.filter(({ sizedKind }) => sizedKind && this.#run.stock.inventory.kinds.has(sizedKind));
    this.#update({
      surges: [...namespaces].map((namespace) => ({ namespace })),
      awaited: [...unsized.map(awaitedOf), ...awaited, ...sized.map(awaitedOf)],
      departures: [
        ...workloads.flatMap(({ taken, pods }) => this.#departuresOf(taken, pods, predicted)),
        ...departures,
      ],
    });
    await this.#lease.saveRecord();
  }

  noteReturn(eviction: PlannedEviction): void {
    this.#update({ returns: [this.#returnOf(eviction), ...this.#record.returns] });
  }

  noteDefiance(defiance: Defiance): void {
    const others = this.#record.defiances.filter(
      ({ strategy, basis }) => strategy !== defiance.strategy || basis !== defiance.basis,
    );
    this.#update({ defiances: [defiance, ...others] });
  }

  /** A pod there could not be given back to its ReplicaSet. */
  keepSurgeIn(namespace: string): void {
    this.#unfinishedSurges.add(namespace);
  }

  /** The last version goes out when the lease is released. */
  close(): void {
    this.review();
    this.#update({ surges: [...this.#unfinishedSurges].map((namespace) => ({ namespace })) });
  }

  #now(): number {
    return Math.floor(this.#run.client.now() / 1000);
  }

  #podsOf(key: string): Pod[] {
    const { live, ledger } = this.#run;
    return live.podsOfWorkload(key).filter((pod) => isStaying(pod) && !ledger.isLeaving(pod));
  }

  #update(change: Partial<RunRecord>): void {
    this.#record = { ...this.#record, ...change };
    this.#lease.setRecord(this.#record);
  }

  #returnOf({ pod, workload, strategy, kind }: PlannedEviction) {
    const isMove = kind === 'move';
    const until = this.#now() + (isMove ? HOUR_SECONDS : DAY_SECONDS);
    return { workload: workload!.key, node: pod.nodeName!, strategy, isMove, until };
  }

  /** Replacements that are made together may swap places, so a landing that was predicted for another is no return. */
  #departuresOf(taken: readonly PlannedEviction[], pods: readonly Pod[], predicted: ReadonlySet<string>): Departure[] {
    const predictedForSiblings = landingsOf(taken);
    const podsByNode = groupBy(pods, (pod) => pod.nodeName);
    return [...groupBy(taken, ({ pod }) => pod.nodeName!)].flatMap(([node, leaving]) => {
      const eviction = leaving.find(({ mustLeaveNode }) => mustLeaveNode);
      if (!eviction || (eviction.kind === 'move' ? predicted : predictedForSiblings).has(node)) return [];
      const victims = leaving.map(({ pod }) => pod.uid);
      const others = count(podsByNode.get(node) ?? [], ({ uid }) => !victims.includes(uid));
      return [{ size: pods.length, victims, others, ...this.#returnOf(eviction) }];
    });
  }
}
