// Whether a pod serves, is on its way to serving, or is broken.
import type { Node } from './node.ts';
import type { ContainerState, Pod } from './pod.ts';

export const BROKEN_AFTER_SECONDS = 300;

const FAILING_REASONS = new Set([
  'CrashLoopBackOff',
  'ImagePullBackOff',
  'ErrImagePull',
  'ErrImageNeverPull',
  'InvalidImageName',
  'CreateContainerConfigError',
  'CreateContainerError',
  'RunContainerError',
]);

/** Between two back-offs, a crash-looping container shows as terminated. */
const isFailing = ({ role, waiting = '', exitCode = 0, restarts }: ContainerState): boolean =>
  role !== 'ephemeral' && (FAILING_REASONS.has(waiting) || (exitCode !== 0 && restarts > 1));

/** When the pod last became Ready or stopped being so, in seconds since the epoch. */
export function readyChangedAt({ state, conditionTimes, startedAt, createdAt }: Pod): number | undefined {
  return conditionTimes[state.conditions.findIndex(({ type }) => type === 'Ready')] || (startedAt ?? createdAt);
}

/** A pod on a silent node goes on saying that it is Ready. */
export const isServing = (pod: Pod, node: Pick<Node, 'ready'> | undefined): boolean =>
  pod.state.ready && !pod.deletion && node?.ready === true;

/** A task of several containers, such as a CI job, stops being Ready for good once its first step has ended. */
const isBetweenSteps = ({ spec, state }: Pod): boolean =>
  spec.runsToCompletion && state.containers.some(({ role, exitCode }) => role === 'regular' && exitCode === 0);

/** It is in a failing state, or has long been unready. `now` is in seconds since the epoch. */
export function isBroken(pod: Pod, now: number): boolean {
  if (pod.state.ready || pod.state.finished) return false;
  if (pod.state.containers.some(isFailing)) return true;
  return !isBetweenSteps(pod) && now - (readyChangedAt(pod) ?? now) >= BROKEN_AFTER_SECONDS;
}

/** It is not Ready, and not yet broken: it is starting, or has just missed a probe. */
export const isStarting = (pod: Pod, now: number): boolean =>
  !pod.state.ready && !pod.state.finished && !isBroken(pod, now) && !isBetweenSteps(pod);
