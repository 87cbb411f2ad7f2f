// Compares a pod as it is now with the pod that was planned on.
import type { Pod } from '../model/pod.ts';
import { equal } from '../model/pool.ts';
import type { Lag } from '../read/list.ts';
import { DELETED, REPLACED, skipped, type Verdict } from './refusals.ts';

export const STALE_CACHE = 'stale-cache';

/** The changes that could have led to another plan. */
function whatChanged(planned: Pod, current: Pod): string | undefined {
  if (current.resourceVersion === planned.resourceVersion) return undefined;
  if (current.state.ready && !planned.state.ready) return 'has become Ready';
  if (current.state.phase !== planned.state.phase) return `is now ${current.state.phase}`;
  const part = (['labels', 'annotations', 'owners'] as const).find((key) => !equal(current[key], planned[key]));
  return part && `has other ${part}`;
}

/** A change that came before the list and was not in it. */
const wasMissed = ({ resourceVersion }: Pod, lag: Lag | undefined) =>
  lag !== undefined && Number(resourceVersion) > lag.listed && Number(resourceVersion) <= lag.current;

/** Says why the pod should be left alone after all. `current` is absent if no pod has its name. */
export function objectionToChange(
  planned: Pod,
  current: Pod | undefined,
  { isForced = false, podLag }: { isForced?: boolean; podLag?: Lag } = {},
): Verdict | undefined {
  if (!current) return DELETED;
  if (current.uid !== planned.uid) return REPLACED;
  const change = whatChanged(planned, current);
  if (change && wasMissed(current, podLag))
    return skipped(STALE_CACHE, "the API server's cache was out of date when the pods were listed");
  if (!isForced && current.deletion)
    return { outcome: 'gone', cause: 'terminating', detail: 'the pod is already terminating' };
  return change ? skipped('changed', `the pod ${change} since it was listed`) : undefined;
}
