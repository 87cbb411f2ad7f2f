// Totals are counted from the lists of evictions and held pods, so they always add up to the headline.
import { compareText, count, groupBy } from '../model/collections.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import type { Held, StrategySummary } from '../plan/result.ts';

export interface Total {
  /** Planned, whatever became of them. */
  readonly evictions: number;
  readonly evicted: number;
  readonly outages: number;
}

export interface GroupTotal extends Total {
  readonly namespace: string;
  /** Absent in the total of a whole namespace. */
  readonly workload?: string;
}

export interface Totals {
  readonly strategies: readonly (StrategySummary & Total)[];
  /** With only one, a strategy needs no profile beside its name. */
  readonly hasManyProfiles: boolean;
  /** These two have the largest first. */
  readonly namespaces: readonly GroupTotal[];
  readonly workloads: readonly GroupTotal[];
}

/** Whether the pod went, or in a dry run would go. */
export const isTaken = ({ outcome }: Eviction): boolean => outcome === 'planned' || outcome === 'evicted';

export const totalOf = (evictions: readonly Eviction[]): Total => ({
  evictions: evictions.length,
  evicted: count(evictions, ({ outcome }) => outcome === 'evicted'),
  outages: count(evictions, (eviction) => eviction.outage && isTaken(eviction)),
});

/** A pod with no controller stands for itself. */
export const workloadOf = ({ workload, pod }: Pick<Held, 'workload' | 'pod'>): string =>
  workload?.name ?? `Pod/${pod.name}`;

export const groupName = ({ namespace, workload }: Pick<GroupTotal, 'namespace' | 'workload'>): string =>
  workload ? `${workload} in ${namespace}` : namespace;

/** Such as "Deployment/web in shop". */
export const workloadIn = (decision: Pick<Held, 'workload' | 'pod'>): string =>
  groupName({ namespace: decision.pod.namespace, workload: workloadOf(decision) });

function totalsBy(evictions: readonly Eviction[], workloadFor: (eviction: Eviction) => string | undefined) {
  const groupOf = (eviction: Eviction) => ({ namespace: eviction.pod.namespace, workload: workloadFor(eviction) });
  return [...groupBy(evictions, (eviction) => groupName(groupOf(eviction)))]
    .sort(([aName, a], [bName, b]) => b.length - a.length || compareText(aName, bName))
    .map(([, group]): GroupTotal => Object.assign(groupOf(group[0]!), totalOf(group)));
}

export function totalsOf({ strategies, evictions, held }: RunResult): Totals {
  return {
    strategies: strategies.map((summary) => {
      const isOwn = ({ profile, strategy }: Eviction | Held) =>
        profile === summary.profile && strategy === summary.strategy;
      const counts = { ...totalOf(evictions.filter(isOwn)), held: count(held, isOwn) };
      // A note on why the first wave wanted nothing is out of date once a later wave has wanted something.
      const isOutdated = summary.evictions + summary.held === 0 && counts.evictions > 0;
      return { ...summary, ...counts, note: isOutdated ? undefined : summary.note };
    }),
    hasManyProfiles: strategies.some(({ profile }) => profile !== strategies[0]!.profile),
    namespaces: totalsBy(evictions, () => undefined),
    workloads: totalsBy(evictions, workloadOf),
  };
}

/** "3" in a dry run, and "2 of 3" where a real run fell short. */
export const formatTotal = ({ dryRun }: RunResult, { evictions, evicted }: Total): string =>
  dryRun || evicted === evictions ? `${evictions}` : `${evicted} of ${evictions}`;
