import { isSetTo, KEEP_NODE_ANNOTATIONS } from './annotations.ts';
import type * as api from './api.ts';
import { mapAll } from './constraints.ts';
import { STEERING_TAINT } from './marks.ts';
import { REMOVAL_TAINTS, type Node } from './node.ts';
import type { Amounts } from './pod.ts';
import { toSeconds } from './time.ts';

export const readyConditionOf = ({ status }: api.Objects['Node']): api.Condition | undefined =>
  status?.conditions?.find((condition) => condition.type === 'Ready');

/** `toAmounts` decides what becomes of a capacity that cannot be read. */
export function readNode(
  object: api.Objects['Node'],
  toAmounts: (list: api.ResourceList | null | undefined) => Amounts,
): Omit<Node, 'index'> {
  const { metadata, spec, status } = object;
  const labels = metadata?.labels ?? {};
  const ready = readyConditionOf(object);
  const taints = mapAll(spec?.taints, ({ key, value, effect }) => ({
    key: key ?? '',
    value: value ?? '',
    effect: effect ?? '',
  }));
  const steering = taints.find(({ key, effect }) => key === STEERING_TAINT && effect === 'PreferNoSchedule');
  return {
    name: metadata?.name ?? '',
    labels,
    taints: steering ? taints.filter((taint) => taint !== steering) : taints,
    cordoned: spec?.unschedulable ?? false,
    ready: ready?.status === 'True',
    readyChangedAt: toSeconds(ready ? ready.lastTransitionTime : metadata?.creationTimestamp),
    allocatable: toAmounts(Object.keys(status?.allocatable ?? {}).length ? status?.allocatable : status?.capacity),
    // An expiry that cannot be read has passed.
    steeredUntil: steering && (Number(steering.value) || 0),
    isBeingRemoved: !!toSeconds(metadata?.deletionTimestamp) || taints.some(({ key }) => REMOVAL_TAINTS.includes(key)),
    isKept: KEEP_NODE_ANNOTATIONS.some((key) => isSetTo(metadata?.annotations ?? {}, key, 'true')),
    isVirtual: labels['eks.amazonaws.com/compute-type'] === 'fargate' || labels.type === 'virtual-kubelet',
  };
}
