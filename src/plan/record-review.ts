// Compares what a run recorded with the pods that there are now. It counts pods, and never goes by their age.
import { count } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import type { Awaited, Departure, Return, RunRecord } from '../model/record.ts';
import type { Workloads } from '../model/workloads.ts';

export interface Present {
  /** Knows how many pods each workload should have. */
  readonly workloads: Workloads;
  podsOf(workloadKey: string): readonly Pod[];
}

export const isStaying = (pod: Pod): boolean => !pod.deletion && !pod.state.finished;

/** It has fewer pods than it had, and was not scaled down to that. */
function isShort({ workload, size }: Awaited, { workloads, podsOf }: Present): boolean {
  const pods = podsOf(workload).filter(isStaying);
  if (pods.length >= size) return false;
  const listed = pods[0] && workloads.of(pods[0]);
  return !listed || listed.controllers.length === 0 || pods.length < listed.replicas;
}

function fateOf(departure: Departure, present: Present): 'unknown' | 'came back' | 'settled' {
  const { workload, size, node, victims, others } = departure;
  const pods = present.podsOf(workload).filter(isStaying);
  // Once the workload has grown, a new pod on the node need not be a replacement.
  if (pods.length > size) return 'settled';
  if (count(pods, (pod) => pod.nodeName === node && !victims.includes(pod.uid)) > others) return 'came back';
  return isShort(departure, present) || pods.some(({ nodeName }) => !nodeName) ? 'unknown' : 'settled';
}

const toReturn = ({ workload, node, strategy, isMove, until }: Departure): Return => ({
  workload,
  node,
  strategy,
  isMove,
  until,
});

/** Returns the record without what has expired or ended well. `now` is in seconds since the epoch. */
export function review(record: RunRecord, present: Present, now: number): RunRecord {
  const isCurrent = ({ until }: { until: number }) => until > now;
  const fates = record.departures.filter(isCurrent).map((entry) => ({ entry, fate: fateOf(entry, present) }));
  const departuresThat = (wanted: string) => fates.filter(({ fate }) => fate === wanted).map(({ entry }) => entry);
  return {
    surges: record.surges,
    defiances: record.defiances.filter(isCurrent),
    awaited: record.awaited.filter((entry) => isCurrent(entry) && isShort(entry, present)),
    returns: [...departuresThat('came back').map(toReturn), ...record.returns.filter(isCurrent)],
    departures: departuresThat('unknown'),
  };
}
