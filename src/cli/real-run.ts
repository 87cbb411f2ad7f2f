import type { Lease } from '../change/lease.ts';
import { basisOf } from '../plan/back-off.ts';
import { nodesToRelease } from '../plan/leftovers.ts';
import { needsOf } from '../plan/needs.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import { describeProgress } from '../run/progress.ts';
import { resultOf } from '../run/result.ts';
import { RightsCheck } from '../run/rights.ts';
import { Run, STOPPED, type Listing } from '../run/run.ts';
import { sweep } from '../run/sweep.ts';
import { Waves } from '../run/waves.ts';
import { TimedOut } from './deadline.ts';
import type { Ending, Job } from './job.ts';
import { Session } from './session.ts';

const PROGRESS_EVERY_MS = 150;

/** `rival` says who holds the lease. */
async function planOnly(job: Job, session: Session, rival: string): Promise<RunResult> {
  const { policy, options } = job.inputs;
  const { inventory, now } = await session.takeInventory(needsOf(policy, options), policy);
  const plan = await job.planInSteps(inventory, now, session.deadline.stop);
  const evictions = plan.evictions.map((it): Eviction => ({ ...it, outcome: 'not-attempted', cause: 'lease-held' }));
  return { ...plan, dryRun: false, now, evictions, stopped: rival, leaseHeld: true };
}

/** With waves, to run out of time once the first is done is no failure: the next run goes on from there. */
function withStop(result: RunResult, run: Run, waves: Waves): Ending {
  const hasFailure = result.evictions.some(({ outcome }) => outcome === 'failed');
  const cutOff = result.evictions.filter(({ cause }) => cause === STOPPED);
  if (!run.stop.aborted || (result.evictions.length === 0 && !waves.wasCutShort)) return { result, failed: hasFailure };
  const { reason } = run.stop;
  if (!(reason instanceof TimedOut) || cutOff.some(({ wave }) => wave === 1))
    return { result: { ...result, stopped: reason.message }, failed: true };
  const isLeftOver = waves.wasCutShort || cutOff.length > 0;
  const warnings = [...result.warnings, ...(isLeftOver ? [`${reason.message}; the next run goes on from here`] : [])];
  return { result: { ...result, warnings }, failed: hasFailure };
}

async function evictUnder(lease: Lease, job: Job, session: Session): Promise<Ending> {
  const { flags, context } = job;
  const { policy, options } = job.inputs;
  const { client, deadline } = session;
  const needs = needsOf(policy, options);
  const list: Listing = (notOlderThan) =>
    session.takeInventory(needs, policy, { record: lease.recordAtStart, notOlderThan });

  // The list of pods takes longest, so it gets the connection that is already open.
  const listing = list();
  const rights = new RightsCheck(client, policy, needs, deadline.stop);
  const run = await listing.then(
    (stock) => new Run({ client, lease, policy, ...deadline }, stock),
    async (error) => Promise.reject(await rights.complete(error)),
  );
  const waves = new Waves(run, rights, {
    basis: basisOf(policy, options),
    evictionsInBackground: options.evictionsInBackground ?? false,
    maxPlanAgeMs: flags['max-plan-age'],
    list,
    plan: (inventory, now, spent) => job.planInSteps(inventory, now, deadline.stop, spent),
    onOutcome: (eviction) => job.logOutcome(eviction),
  });
  const showProgress = () => waves.latest && context.log.progress(() => describeProgress(run, waves.latest!));
  const progress = setInterval(showProgress, PROGRESS_EVERY_MS);
  try {
    const leftovers = await sweep(run, nodesToRelease(run.stock.inventory, run.stock.now));
    if (leftovers.length > 0) await run.relist(list);
    const { now } = run.stock;
    await waves.run();
    const { result, failed } = withStop(resultOf(run, waves.plans, now), run, waves);
    if (policy.evictionFailureEventNotification && !run.stop.aborted) run.events.held(result.held);
    const warnings = [
      ...result.warnings,
      ...(lease.warning ? [lease.warning] : []),
      ...(result.evictions.length === 0 ? await rights.warnings() : []),
      ...(await run.events.flush()),
    ];
    return { result: { ...result, warnings, leftovers }, failed };
  } finally {
    clearInterval(progress);
    run.close();
  }
}

export async function realRun(job: Job): Promise<Ending & { cluster: string }> {
  const session = await Session.open(job.flags, job.context.log);
  const lease = session.lease(job.flags['leader-elect-lease-duration']);
  try {
    // The lease comes before the list, or the plan could rest on pods that its last holder has since evicted.
    const rival = await lease.acquire(session.deadline.stop);
    const ending = rival
      ? { result: await planOnly(job, session, rival), failed: false }
      : await evictUnder(lease, job, session);
    return { ...ending, cluster: session.client.name };
  } finally {
    await lease.release();
  }
}
