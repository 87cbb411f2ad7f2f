// The removal strategies that judge each pod by itself are lists of criteria.
import { plural } from '../model/collections.ts';
import { isOwnedBy, type ContainerState, type Pod } from '../model/pod.ts';
import { formatDuration } from '../model/time.ts';
import { reluctantLast, type Order } from './cost.ts';
import type { Pass, Run } from './strategy.ts';

export interface Criterion {
  holds(pod: Pod): boolean;
  /** The fact about the pod that makes it hold or not. */
  describe(pod: Pod, holds: boolean): string;
}

/** Removes the pods for which every criterion holds. A criterion that is not configured is given as false. */
export function removeMatching(run: Run, given: readonly (Criterion | false)[], order: Order): Pass {
  const criteria = given.filter((criterion) => criterion !== false);
  return {
    *propose() {
      const wanted = run.candidates().filter((pod) => criteria.every((criterion) => criterion.holds(pod)));
      let completed = 0;
      for (const pod of wanted.sort((a, b) => reluctantLast(a, b) || order(a, b))) {
        const reason = criteria.map((criterion) => criterion.describe(pod, true)).join(' and ');
        if ((yield { kind: 'removal', pod, reason }) && pod.state.phase === 'Succeeded') completed++;
      }
      if (completed)
        run.warn(`takes ${plural(completed, 'completed pod')}, and the logs go too; set states to keep them`);
    },
    spares: (pod) => criteria.find((criterion) => !criterion.holds(pod))?.describe(pod, false) ?? 'matches',
  };
}

export const oldestFirst: Order = (a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0);

export const olderThan = (now: number, seconds: number, { orEqual = false } = {}): Criterion => ({
  holds: ({ createdAt }) => createdAt !== undefined && now - createdAt + +orEqual > seconds,
  describe: ({ createdAt }, holds) =>
    createdAt === undefined
      ? 'has no creation time'
      : `is ${formatDuration((now - createdAt) * 1000)} old (${holds ? 'over' : 'within'} ${formatDuration(seconds * 1000)})`,
});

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
