import { Lease } from '../change/lease.ts';
import { needsOf } from '../plan/needs.ts';
import type { Eviction } from '../plan/outcome.ts';
import { countOutcomes } from '../report/summary.ts';
import { applyPlan } from '../run/apply.ts';
import type { Ending, Job } from './job.ts';
import { Session } from './session.ts';

export async function realRun(job: Job): Promise<Ending> {
  const { flags, context } = job;
  const { policy, options } = job.inputs;
  const session = await Session.open(flags, context.log);
  const { client, deadline } = session;
  const namespace = flags['leader-elect-resource-namespace'];
  const name = flags['leader-elect-resource-name'];
  const lease = new Lease(
    client,
    { namespace, name, durationMs: flags['leader-elect-lease-duration'] },
    deadline.abort,
  );
  try {
    // The lease comes before the list, or the plan could rest on pods that its last holder has since evicted.
    const rival = await lease.acquire(deadline.stop);
    const listedAt = performance.now();
    const { inventory, now, podLag } = await session.takeInventory(needsOf(policy, options), policy);
    const plan = job.plan(inventory, now, lease.warning);
    if (rival) {
      const stopped = `another run is evicting: ${rival} holds the lease ${namespace}/${name}`;
      const evictions = plan.evictions.map((eviction): Eviction => ({
        ...eviction,
        outcome: 'not-attempted',
        cause: 'lease-held',
      }));
      return { result: { ...plan, dryRun: false, now, evictions, stopped }, failed: false };
    }

    let done = 0;
    const applied = await applyPlan(plan, {
      ...deadline,
      client,
      policy,
      lease,
      podLag,
      listedAt,
      maxPlanAgeMs: flags['max-plan-age'],
      evictionsInBackground: options.evictionsInBackground ?? false,
      onOutcome: (eviction) => {
        done++;
        job.logOutcome(eviction);
        context.log.progress(() => `Evicting: ${done} of ${plan.evictions.length}`);
      },
    });
    const result = { ...plan, ...applied, dryRun: false, now, warnings: [...plan.warnings, ...applied.warnings] };
    return { result, failed: applied.stopped !== undefined || countOutcomes(result).failed > 0 };
  } finally {
    await lease.release();
  }
}
