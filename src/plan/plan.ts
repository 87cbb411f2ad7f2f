import { groupBy } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Work } from '../strategy-kit/strategy.ts';
import { COMES_BACK } from './judge.ts';
import { Planner, type Observer, type SteeringChoice } from './planner.ts';
import type { PlanOptions, Policy } from './policy.ts';
import type { Plan } from './result.ts';

export const AS_ASKED: SteeringChoice = { alsoSteered: [], mayEmptyNodes: true };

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

/** Such a taint would stay on an empty node for half an hour. */
function emptiesForNothing({ steering, evictions }: Plan): boolean {
  const emptying = new Set(steering.filter(({ purpose }) => purpose === 'empty').map(({ node }) => node));
  return emptying.size > 0 && !evictions.some(({ pod }) => emptying.has(pod.nodeName!));
}

/** Steering is chosen before the first eviction, so a plan that shows a better choice is made again. */
export function* bestPlan(
  policy: Policy,
  start: () => Planner,
  observer?: Observer,
): Work<{ plan: Plan; choice: SteeringChoice }> {
  function* planWith(choice: SteeringChoice) {
    return { plan: yield* start().run(choice, observer), choice };
  }
  let best = yield* planWith(AS_ASKED);
  if (emptiesForNothing(best.plan)) best = yield* planWith({ ...AS_ASKED, mayEmptyNodes: false });

  const { steer, waves } = policy.execution;
  const { evictions, steering } = best.plan;
  // Waves can leave this until there is nothing else to do, and so spare the second plan.
  const alsoSteered = steer && !(waves && evictions.length > 0) ? nodesThatHoldPodsBack(best.plan) : [];
  const steered = new Set(steering.map(({ node }) => node));
  if (alsoSteered.every((name) => steered.has(name))) return best;
  const other = yield* planWith({ ...best.choice, alsoSteered });
  return other.plan.evictions.length > evictions.length && !emptiesForNothing(other.plan) ? other : best;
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
