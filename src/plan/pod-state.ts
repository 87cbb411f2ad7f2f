// What a pod's own state says against an eviction, whatever the evictor's settings.
import { invitesEviction, isMigrating, migratesLive, POD_ANNOTATIONS } from '../model/annotations.ts';
import type { Cluster } from '../model/cluster.ts';
import { isBroken, isStarting } from '../model/health.ts';
import { runsToCompletion, type Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import type { Move, Removal } from '../strategy-kit/strategy.ts';

const INVITING = `annotate the pod with ${POD_ANNOTATIONS.evict}`;

const IN_PROGRESS: Objection = { rule: 'eviction-in-progress', reason: 'is already being evicted in the background' };
const RUNNING_JOB: Objection = {
  rule: 'running-job',
  reason: 'runs to completion, and is left to finish',
  setting: INVITING,
};
const STARTING: Objection = {
  rule: 'starting',
  reason: 'is not Ready yet: it is starting, or has just missed a probe',
};
const IN_GANG: Objection = { rule: 'gang', reason: 'is scheduled together with a group of pods', setting: INVITING };
const VIRTUAL: Objection = { rule: 'virtual-node', reason: 'is on a virtual node, and would only get another' };
const PINNED: Objection = {
  rule: 'no-gain',
  reason: 'would come straight back: its template names its node',
  setting: "remove nodeName from the pod's template",
};

const isFreeToInterrupt = (pod: Pod, now: number) =>
  isBroken(pod, now) || invitesEviction(pod.annotations) || migratesLive(pod.annotations);

/** `now` is in seconds since the epoch. */
export function objectionOfState(proposal: Move | Removal, cluster: Cluster, now: number): Objection | undefined {
  const { pod } = proposal;
  if (pod.state.finished) return undefined;
  if (isMigrating(pod.annotations)) return IN_PROGRESS;
  const isMove = proposal.kind === 'move';
  const isOwnerNamed = !isMove && proposal.isOwnerNamed;
  if (runsToCompletion(pod) && !isOwnerNamed && !isFreeToInterrupt(pod, now)) return RUNNING_JOB;
  if (pod.spec.inGang && !isFreeToInterrupt(pod, now)) return IN_GANG;
  if (isStarting(pod, now) && (isMove || pod.state.phase !== 'Pending')) return STARTING;
  if (!isMove && !proposal.isAboutNode) return undefined;
  if (cluster.nodeOf(pod)!.isVirtual) return VIRTUAL;
  return cluster.workloads.controllerOf(pod)?.nodeName === pod.nodeName ? PINNED : undefined;
}
