// Plans the later waves, or the later runs, by advancing the model in memory.
import type { Inventory } from '../model/inventory.ts';
import { advance, SOMEWHERE } from './advance.ts';
import { plan } from './plan.ts';
import type { PlanOptions, Policy } from './policy.ts';
import { NOTHING_SPENT, type Forecast, type Plan } from './result.ts';

/** Each round costs a plan, so a larger cluster gets fewer. Waves are the job itself, and get more than later runs. */
const ROUNDS = {
  waves: { fewest: 12, most: 200, podsInAll: 600_000 },
  runs: { fewest: 4, most: 50, podsInAll: 150_000 },
};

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
  const { fewest, most, podsInAll } = waves ? ROUNDS.waves : ROUNDS.runs;
  const mostRounds = Math.min(most, Math.max(fewest, podsInAll / listed.pods.length));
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
    if (later.length + 1 >= mostRounds && mayGoOn())
      return { later, atRest: atRestAfter(last), comesToRest: false, endsAs: advanced };
  }
  return { later, atRest: last.evictions.length === 0 ? last : atRestAfter(last), comesToRest: true, endsAs: advanced };
}
