// Plans the later waves, or the later runs, by advancing the model in memory.
import type { Inventory } from '../model/inventory.ts';
import { advance, SOMEWHERE } from './advance.ts';
import { plan } from './plan.ts';
import type { PlanOptions, Policy } from './policy.ts';
import { NOTHING_SPENT, type Forecast, type Plan } from './result.ts';

/**
 * A forecast is cut off by its work, never by the clock: at a multiple of the first plan's, or at a fixed amount if
 * that is more. Waves are the job itself, and get more than later runs do.
 */
const ALLOWANCES = {
  waves: { rounds: 200, timesFirstPlan: 6, atLeast: 300_000 },
  runs: { rounds: 50, timesFirstPlan: 1, atLeast: 60_000 },
};

/** In units of one pod looked at. A prediction costs more the more nodes it scores. */
const workOf = ({ podCount, predictions, nodes }: Plan) =>
  podCount + predictions * Math.min(40, Math.max(3, nodes.length / 30));

const withRealNodes = (result: Plan): Plan => ({
  ...result,
  nodes: result.nodes.filter(({ name }) => name !== SOMEWHERE),
});

/** The plan that follows one which leaves nothing waiting. */
const atRestAfter = (last: Plan): Plan => ({
  ...last,
  evictions: [],
  steering: [],
  emptiedNodes: [],
  nodes: last.nodes.map((node) => ({
    ...node,
    before: node.after,
    verdicts: node.verdicts.map((verdict) => ({ ...verdict, before: verdict.after })),
  })),
});

/** Gives the cluster as it ends up, too. `now` is in milliseconds since the epoch. */
export function forecast(
  policy: Policy,
  listed: Inventory,
  now: number,
  options: PlanOptions,
  first: Plan,
): Forecast & { readonly endsAs: () => Inventory } {
  const { waves } = policy.execution;
  const { rounds, timesFirstPlan, atLeast } = waves ? ALLOWANCES.waves : ALLOWANCES.runs;
  let workLeft = Math.max(atLeast, timesFirstPlan * workOf(first));
  const seconds = Math.floor(now / 1000);
  const later: Plan[] = [];
  let [inventory, last] = [listed, first];
  const advanced = () => advance(inventory, last, seconds);
  const mayGoOn = () => last.evictions.length > 0 && (waves || last.held.some(({ until }) => until !== undefined));
  // The job is the pods that are there now. The limits start afresh with each run, but not with each wave.
  const originals = mayGoOn() ? new Set(listed.pods.map(({ uid }) => uid)) : undefined;

  while (mayGoOn()) {
    inventory = advanced();
    const spent = { ...(waves ? last.spent : NOTHING_SPENT), originals };
    last = withRealNodes(plan(policy, inventory, now, { ...options, spent }));
    if (last.evictions.length === 0) break;
    later.push(last);
    workLeft -= workOf(last);
    if ((workLeft <= 0 || later.length >= rounds) && mayGoOn())
      return { later, atRest: atRestAfter(last), comesToRest: false, endsAs: advanced };
  }
  return { later, atRest: last.evictions.length === 0 ? last : atRestAfter(last), comesToRest: true, endsAs: advanced };
}
