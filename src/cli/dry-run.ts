import { InputError } from '../errors.ts';
import { leftoversIn } from '../plan/leftovers.ts';
import { needsOf, type Needs } from '../plan/needs.ts';
import { plan } from '../plan/plan.ts';
import type { Plan } from '../plan/result.ts';
import { compare } from '../report/baseline.ts';
import type { Report } from '../report/report.ts';
import { within } from './deadline.ts';
import { observe } from './inputs.ts';
import type { Job } from './job.ts';
import { readPolicy } from './policy-commands.ts';

const union = <T>(a: readonly T[], b: readonly T[]) => [...new Set([...a, ...b])];

/** Lists the cluster once, with all that either policy reads. */
function observeForBoth({ flags, inputs: { policy, options }, context }: Job, baseline = policy) {
  const [ours, theirs] = [needsOf(policy, options), needsOf(baseline, options)];
  const prometheus = ours.prometheusQueries.length > 0 ? policy.prometheus : baseline.prometheus;
  if (theirs.prometheusQueries.length > 0 && prometheus?.url !== baseline.prometheus?.url)
    throw new InputError('--baseline queries another Prometheus than --policy does, so one listing cannot serve both');
  const needs: Needs = {
    ...ours,
    kinds: union(ours.kinds, theirs.kinds),
    namespaces: ours.namespaces && theirs.namespaces && union(ours.namespaces, theirs.namespaces),
    prometheusQueries: union(ours.prometheusQueries, theirs.prometheusQueries),
  };
  return observe(flags, { ...policy, prometheus }, needs, context);
}

export async function dryRun(job: Job): Promise<Report> {
  const { flags, context } = job;
  const { options } = job.inputs;
  const baseline =
    flags.baseline === undefined
      ? undefined
      : { file: flags.baseline, ...(await within(flags.timeout, readPolicy(flags.baseline, context))) };
  const { inventory, now, cluster } = await observeForBoth(job, baseline?.policy);

  const resultOf = (first: Plan) => ({
    ...first,
    dryRun: true,
    now,
    evictions: first.evictions.map((it) => ({ ...it, outcome: 'planned' as const })),
  });
  const result = resultOf(job.plan(inventory, now));
  for (const eviction of result.evictions) job.logOutcome(eviction);
  return {
    ...result,
    leftovers: leftoversIn(inventory, now),
    about: { policy: flags.policy, cluster },
    baseline: baseline && compare(resultOf(plan(baseline.policy, inventory, now, options)), result, baseline.file),
  };
}
