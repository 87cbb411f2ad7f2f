import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { POD_ANNOTATIONS } from '../model/annotations.ts';
import { formatDuration } from '../model/time.ts';
import type { Eviction } from '../plan/outcome.ts';
import type { Policy } from '../plan/policy.ts';
import type { Plan, PlannedEviction, Rule } from '../plan/result.ts';
import { Events } from '../change/events.ts';
import { evict, STALE_CACHE, type EvictionSettings } from '../change/evict.ts';
import type { Lease } from '../change/lease.ts';
import { DENIALS, EVACUATING, type Verdict } from '../change/refusals.ts';

/** Replacements are predicted in the plan's order, so only a few evictions may overtake each other. */
const CONCURRENCY = 8;
const MOST_FAILURES_IN_A_ROW = 5;
const NOTIFIED_RULES: readonly Rule[] = ['total-limit', 'node-limit', 'namespace-limit', 'disruption-budget'];
const MOST_NOTIFIED_HOLDS = 100;

export interface ApplySettings extends Pick<EvictionSettings, 'client' | 'podLag' | 'stop' | 'abort'> {
  readonly policy: Policy;
  readonly lease: Lease;
  readonly evictionsInBackground: boolean;
  /** When the listing began, by `performance.now()`. */
  readonly listedAt: number;
  readonly maxPlanAgeMs: number;
  onOutcome(eviction: Eviction): void;
}

export interface Applied {
  readonly evictions: readonly Eviction[];
  readonly warnings: readonly string[];
  readonly stopped?: string;
}

/** Carries out a plan. A pod that cannot be evicted is never made up for with another. */
export async function applyPlan(plan: Plan, settings: ApplySettings): Promise<Applied> {
  const { client, policy, lease, listedAt, maxPlanAgeMs } = settings;
  const events = new Events(client, settings.abort);
  const halt = new AbortController();
  const stopBecause = (why: string) => halt.abort(new Error(why));
  const followStop = () => halt.abort(settings.stop.reason);
  setMaxListeners(0, halt.signal);
  if (settings.stop.aborted) followStop();
  settings.stop.addEventListener('abort', followStop);

  const eviction: EvictionSettings = {
    ...settings,
    gracePeriodSeconds: policy.gracePeriodSeconds,
    stop: halt.signal,
    async checkMandate() {
      const lost = await lease.whyLost();
      if (lost) stopBecause(lost);
      if (performance.now() - listedAt > maxPlanAgeMs)
        stopBecause(`the plan is older than ${formatDuration(maxPlanAgeMs)}, and the cluster may have changed`);
    },
  };

  let streak = { cause: '' as string | undefined, length: 0 };
  function watchForTrouble({ outcome, cause, detail }: Verdict): void {
    if (cause === STALE_CACHE) stopBecause(detail!);
    if (outcome === 'evicted') streak.length = 0;
    if (outcome !== 'failed' || cause === EVACUATING || DENIALS.includes(cause!)) return;
    streak = { cause, length: cause === streak.cause ? streak.length + 1 : 1 };
    if (streak.length >= MOST_FAILURES_IN_A_ROW) stopBecause(`${streak.length} evictions in a row failed: ${detail}`);
  }

  let wasCutShort = false;
  async function attempt(planned: PlannedEviction): Promise<Verdict> {
    const before = client.serverTime ?? client.now();
    const verdict = halt.signal.aborted ? undefined : await evict(eviction, planned);
    wasCutShort ||= !verdict || verdict.cause === STALE_CACHE;
    if (!verdict) return { outcome: 'not-attempted', cause: 'stopped', detail: halt.signal.reason.message };
    if (
      verdict.cause === EVACUATING &&
      settings.evictionsInBackground &&
      POD_ANNOTATIONS.requestEvictOnly in planned.pod.annotations
    )
      return { outcome: 'evicted', cause: EVACUATING, detail: 'the eviction goes on in the background' };

    watchForTrouble(verdict);
    if (verdict.outcome === 'evicted') events.evicted(planned, before);
    if (policy.evictionFailureEventNotification && (verdict.outcome === 'refused' || verdict.outcome === 'failed'))
      events.failed(planned.pod, verdict.detail!);
    return verdict;
  }

  // Evictions under one budget contend on its status, at half a second for each collision, so they go one by one.
  const lastUnder = new Map<string | undefined, Promise<unknown>>();
  const evictions = await pLimit(CONCURRENCY).map(plan.evictions, async (planned) => {
    const verdict = (lastUnder.get(planned.budget) ?? Promise.resolve()).then(() => attempt(planned));
    if (planned.budget) lastUnder.set(planned.budget, verdict);
    const done = { ...planned, ...(await verdict) };
    settings.onOutcome(done);
    return done;
  });

  if (policy.evictionFailureEventNotification && !halt.signal.aborted)
    for (const { pod, reason } of plan.held
      .filter(({ rule }) => NOTIFIED_RULES.includes(rule))
      .slice(0, MOST_NOTIFIED_HOLDS))
      events.failed(pod, `the pod ${reason}`);
  const warnings = await events.flush();
  return {
    evictions,
    warnings,
    stopped: wasCutShort || settings.stop.aborted ? halt.signal.reason.message : undefined,
  };
}
