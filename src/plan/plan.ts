import { groupBy } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Work } from '../strategy-kit/strategy.ts';
import { COMES_BACK } from './judge.ts';
import { Planner, type Observer } from './planner.ts';
import type { PlanOptions, Policy } from './policy.ts';
import type { Plan } from './result.ts';

/** A taint on most nodes would steer no pod. */
const MOST_STEERED_SHARE = 1 / 3;

/** The nodes whose pods stay only because they would land there again, those with the most such pods first. */
function nodesThatHoldPodsBack({ held, nodes }: Plan): string[] {
  const byNode = groupBy(
    held.filter(({ reason }) => reason === COMES_BACK),
    ({ pod }) => pod.nodeName!,
  );
  const ranked = [...byNode].sort(([, a], [, b]) => b.length - a.length);
  return ranked.slice(0, Math.ceil(nodes.length * MOST_STEERED_SHARE)).map(([name]) => name);
}

/** Under `execution.steer`, plans again with such nodes steered too, and keeps that plan if it does more. */
export function* bestPlan(
  policy: Policy,
  start: () => Planner,
  observer?: Observer,
): Work<{ plan: Plan; alsoSteered: string[] }> {
  const first = yield* start().run([], observer);
  // Waves can leave this until there is nothing else to do, and so spare the second plan.
  const isWorthTrying = policy.execution.steer && !(policy.execution.waves && first.evictions.length > 0);
  const alsoSteered = isWorthTrying ? nodesThatHoldPodsBack(first) : [];
  const steered = new Set(first.steering.map(({ node }) => node));
  const second = alsoSteered.some((name) => !steered.has(name)) ? yield* start().run(alsoSteered, observer) : first;
  return second.evictions.length > first.evictions.length
    ? { plan: second, alsoSteered }
    : { plan: first, alsoSteered: [] };
}

export function finish<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** The same plan as `plan` gives, with many pauses in which a caller can let other things happen. */
export function* planInSteps(
  policy: Policy,
  inventory: Inventory,
  now: number,
  options: PlanOptions = {},
  observer?: Observer,
): Work<Plan> {
  return (yield* bestPlan(policy, () => new Planner(policy, inventory, now, options), observer)).plan;
}

/** Pure and synchronous: the same input gives the same plan. `now` is in milliseconds since the epoch. */
export const plan = (...input: Parameters<typeof planInSteps>): Plan => finish(planInSteps(...input));
