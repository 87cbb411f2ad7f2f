import { InputError } from '../errors.ts';
import type { Kind } from '../model/api.ts';
import { forecast } from '../plan/forecast.ts';
import { leftoversIn } from '../plan/leftovers.ts';
import { needsOf, type Needs } from '../plan/needs.ts';
import { plan } from '../plan/plan.ts';
import type { Policy } from '../plan/policy.ts';
import type { Plan } from '../plan/result.ts';
import { compare } from '../report/baseline.ts';
import { asPlanned, dryRunResult } from '../report/dry-run.ts';
import type { Report } from '../report/report.ts';
import { within } from './deadline.ts';
import { observe } from './inputs.ts';
import type { Job } from './job.ts';
import { readPolicy } from './policy-commands.ts';

const union = <T>(a: readonly T[], b: readonly T[]) => [...new Set([...a, ...b])];
const canDoWithout = ({ kinds, optionalKinds = [] }: Needs, kind: Kind) =>
  !kinds.includes(kind) || optionalKinds.includes(kind);

/** Lists the cluster once, with all that either policy reads. */
function observeForBoth({ flags, inputs: { policy, options }, context }: Job, baseline = policy) {
  const [ours, theirs] = [needsOf(policy, options), needsOf(baseline, options)];
  const prometheus = ours.prometheusQueries.length > 0 ? policy.prometheus : baseline.prometheus;
  if (theirs.prometheusQueries.length > 0 && prometheus?.url !== baseline.prometheus?.url)
    throw new InputError('--baseline queries another Prometheus than --policy does, so one listing cannot serve both');
  const kinds = union(ours.kinds, theirs.kinds);
  const needs: Needs = {
    ...ours,
    kinds,
    optionalKinds: kinds.filter((kind) => canDoWithout(ours, kind) && canDoWithout(theirs, kind)),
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

  const resultOf = (policy: Policy, first: Plan) =>
    dryRunResult(first, forecast(policy, inventory, now, options, first), now, policy.execution.waves);
  // Later runs are not compared, so the baseline needs a forecast only for its waves.
  const evictionsOf = (policy: Policy) => {
    const first = plan(policy, inventory, now, options);
    return policy.execution.waves ? resultOf(policy, first).evictions : first.evictions.map(asPlanned);
  };
  const result = resultOf(job.inputs.policy, job.plan(inventory, now));
  for (const eviction of result.evictions) job.logOutcome(eviction);
  return {
    ...result,
    leftovers: leftoversIn(inventory, now),
    about: { policy: flags.policy, cluster },
    baseline: baseline && compare(evictionsOf(baseline.policy), result, baseline.file),
  };
}
