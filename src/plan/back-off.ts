// A cluster's scheduler may not be the one we model. The Events of earlier runs say whether their moves worked.
import { Presence, View, type Cluster } from '../model/cluster.ts';
import { count, groupBy, lazy } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import { formatDuration } from '../model/time.ts';
import { workloadKey } from '../model/workloads.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import type { Objection } from '../model/rules.ts';

/** As long as the API server keeps Events by default. */
const BACK_OFF_SECONDS = 3600;
const MOST_LANDINGS_JUDGED = 100;
const FEWEST_MISSES_TO_STOP = 3;

export interface BackOff {
  objection(pod: Pod): Objection | undefined;
  readonly warning?: string;
}

/**
 * Ties, races and sampling all shift a landing a little. It takes another scheduler for most nodes to score better,
 * or for the opposite scoring to explain the landing better.
 */
function defiesModel(cluster: Cluster, scheduler: Scheduler, opposite: Scheduler, pod: Pod): boolean {
  return cluster.attempt(() => {
    cluster.setPresence(pod, Presence.absent);
    const nodes = scheduler.sample(pod, View.settled);
    const [betterAsAssumed = 0, betterOtherwise = 0] = [scheduler, opposite].map((scoring) => {
      const scores = scoring.score(pod, View.settled, nodes);
      const own = scores[nodes.indexOf(cluster.nodeOf(pod)!)] ?? Infinity;
      return count(scores, (score) => score > own);
    });
    return betterAsAssumed * 2 > nodes.length || betterOtherwise < betterAsAssumed;
  });
}

export function backOffIn(cluster: Cluster, scheduler: Scheduler, now: number): BackOff {
  const opposite = lazy(() => scheduler.withOppositeScoring());
  const recent = cluster.inventory.moves.filter(({ at }) => now - at < BACK_OFF_SECONDS);
  const replacements = new Set<Pod>();
  const cameBack = new Set<Pod>();
  const bounced = new Map<string | undefined, string>();
  for (const [key, moves] of groupBy(recent, ({ workload }) => workload)) {
    const byNode = groupBy(
      moves.sort((a, b) => a.at - b.at),
      ({ from }) => from,
    );
    for (const pod of cluster.workloads.get(key).pods) {
      const createdAt = pod.createdAt ?? 0;
      if (!cluster.sees(View.live, pod) || createdAt < moves[0]!.at) continue;
      replacements.add(pod);
      const move = byNode.get(pod.nodeName!)?.findLast(({ at }) => at <= createdAt);
      if (!move) continue;
      cameBack.add(pod);
      const rest = formatDuration((move.at + BACK_OFF_SECONDS - now) * 1000);
      bounced.set(
        key,
        `belongs to a workload whose last move off ${move.from} came straight back; it is left alone for ${rest}`,
      );
    }
  }

  const judged = cluster.inventory.pods.filter((pod) => replacements.has(pod)).slice(0, MOST_LANDINGS_JUDGED);
  const misses = count(judged, (pod) => cameBack.has(pod) || defiesModel(cluster, scheduler, opposite(), pod));
  const isModelWrong = misses >= FEWEST_MISSES_TO_STOP && misses * 3 > judged.length;
  const evidence = `${misses} of ${judged.length} recently moved pods landed far from where they were expected`;

  return {
    warning: isModelWrong
      ? `${evidence}, so no pod is moved for up to an hour; describe the cluster's scheduler with --scheduler-config`
      : undefined,
    objection(pod) {
      const reason =
        bounced.get(workloadKey(pod)) ??
        (isModelWrong ? `is not moved while the scheduler defies the model: ${evidence}` : undefined);
      return reason ? { rule: 'back-off', reason } : undefined;
    },
  };
}
