// The removal strategies that judge each pod by itself are lists of criteria.
import { plural, sum } from '../model/collections.ts';
import { fullName, isOwnedBy, isTenant, type ContainerState, type Pod } from '../model/pod.ts';
import { formatDuration } from '../model/time.ts';
import { reluctantLast, type Order } from './cost.ts';
import type { Pass, Run } from './strategy.ts';

export interface Criterion {
  holds(pod: Pod): boolean;
  /** The fact about the pod that makes it hold or not. */
  describe(pod: Pod, holds: boolean): string;
  /** What to say if it holds for no pod. Set if a pod either meets it or not, and so cannot come close. */
  readonly ifNone?: string;
}

interface Manner {
  /** The most pressing first. */
  readonly order: Order;
  /** The policy names the kinds of owner whose pods may go. */
  readonly isOwnerNamed?: boolean;
  /** The policy says nothing of whether it wants completed pods. */
  readonly warnsOfCompleted?: boolean;
}

/** The pod that fails the fewest criteria, and is the most pressing of those. One in the wrong state is far off. */
function describeClosest(pods: readonly Pod[], criteria: readonly Criterion[], order: Order): string {
  const unmet = criteria.find(({ ifNone, holds }) => ifNone && !pods.some(holds));
  if (unmet) return unmet.ifNone!;
  let closest: { pod: Pod; misses: number } | undefined;
  for (const pod of pods) {
    if (!isTenant(pod)) continue;
    const misses = sum(criteria, ({ holds, ifNone }) => (holds(pod) ? 0 : ifNone ? criteria.length : 1));
    if (!closest || (misses - closest.misses || order(pod, closest.pod)) < 0) closest = { pod, misses };
  }
  if (!closest) return 'no pod is in scope';
  const { pod } = closest;
  const facts = criteria.filter((criterion) => !criterion.holds(pod)).map((it) => it.describe(pod, false));
  return `no pod matches: the closest, ${fullName(pod)}, ${facts.join(' and ')}`;
}

/** Removes the pods for which every criterion holds. A criterion that is not configured is given as false. */
export function removeMatching(run: Run, given: readonly (Criterion | false)[], manner: Manner): Pass {
  const { order, isOwnerNamed, warnsOfCompleted } = manner;
  const criteria = given.filter((criterion) => criterion !== false);
  return {
    *propose() {
      const candidates = run.candidates();
      const wanted = candidates.filter((pod) => criteria.every((criterion) => criterion.holds(pod)));
      if (wanted.length === 0) run.note(describeClosest(candidates, criteria, order));
      let completed = 0;
      for (const pod of wanted.sort((a, b) => reluctantLast(a, b) || order(a, b))) {
        const reason = criteria.map((criterion) => criterion.describe(pod, true)).join(' and ');
        const goes = yield { kind: 'removal', pod, reason, isOwnerNamed };
        if (goes && pod.state.phase === 'Succeeded') completed++;
      }
      if (completed > 0 && warnsOfCompleted)
        run.warn(`takes ${plural(completed, 'completed pod')}, and the logs go too; set states to keep them`);
    },
    whyNotWanted: (pod) => criteria.find((criterion) => !criterion.holds(pod))?.describe(pod, false) ?? 'matches',
  };
}

export const oldestFirst: Order = (a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0);

export function aged(now: number, comparison: 'over' | 'at least', seconds: number): Criterion {
  const isOldEnough = (age: number) => (comparison === 'over' ? age > seconds : age >= seconds);
  const format = (duration: number) => formatDuration(duration * 1000);
  return {
    holds: ({ createdAt }) => createdAt !== undefined && isOldEnough(now - createdAt),
    describe({ createdAt }, holds) {
      if (createdAt === undefined) return 'has no creation time';
      const age = now - createdAt;
      return `is ${format(age)} old (${holds ? 'over' : `${format(seconds - age)} short of`} ${format(seconds)})`;
    },
  };
}

export interface ContainerArgs {
  readonly includingInitContainers: boolean;
  readonly includingEphemeralContainers?: boolean;
}

export const containersOf = (pod: Pod, args: ContainerArgs): ContainerState[] =>
  pod.state.containers.filter(
    ({ role }) =>
      role === 'regular' || (role === 'init' ? args.includingInitContainers : args.includingEphemeralContainers),
  );

export const reasonsOf = (pod: Pod, args: ContainerArgs): (string | undefined)[] => [
  pod.state.reason,
  ...containersOf(pod, args).map(({ waiting, terminated }) => waiting ?? terminated),
];

/** Holds when one of the pod's values is listed. With nothing listed it is not configured. */
export function hasAny<T>(noun: string, listed: readonly T[], valuesOf: (pod: Pod) => (T | undefined)[]) {
  const found = (pod: Pod) => valuesOf(pod).find((value) => listed.includes(value as T));
  const criterion: Criterion = {
    ifNone: `no pod in scope has the ${noun} ${listed.join(' or ')}`,
    holds: (pod) => found(pod) !== undefined,
    describe: (pod, holds) => (holds ? `has the ${noun} ${found(pod)}` : `has no ${noun} among ${listed.join(', ')}`),
  };
  return listed.length > 0 && criterion;
}

export const exitedWith = (codes: readonly number[], { includingInitContainers }: ContainerArgs) =>
  hasAny('exit code', codes, (pod) => containersOf(pod, { includingInitContainers }).map(({ exitCode }) => exitCode));

export function notOwnedBy(kinds: readonly string[]) {
  const criterion: Criterion = {
    holds: (pod) => !isOwnedBy(pod, kinds),
    describe: (_, holds) => `has ${holds ? 'no' : 'an'} owner of an excluded kind`,
  };
  return kinds.length > 0 && criterion;
}
