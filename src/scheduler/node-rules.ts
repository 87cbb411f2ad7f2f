// The plugins that match a pod against a node's own labels, taints and ports.
import { memo } from '../model/collections.ts';
import { toPreferences, toSelection } from '../model/constraints.ts';
import { STEERING_TAINT } from '../model/marks.ts';
import { tolerates } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { SchedulerProfile } from './config.ts';
import type { Filter, Scorer } from './plugin.ts';
import { addWeighted, range, valuesAt } from './scores.ts';

const CORDON = { key: 'node.kubernetes.io/unschedulable', value: '', effect: 'NoSchedule' };
const STEERING = { key: STEERING_TAINT, value: '', effect: 'PreferNoSchedule' };

const addedAffinity = memo(
  ({ addedAffinity: affinity }: SchedulerProfile) => ({
    selection: toSelection(undefined, affinity?.requiredDuringSchedulingIgnoredDuringExecution),
    preferences: toPreferences(affinity),
  }),
  100,
);

export const cordonFilter: Filter = ({ pod, lookups }) => {
  if (!lookups.anyCordoned || tolerates(pod.spec.tolerations, CORDON)) return undefined;
  return (node) => (node.cordoned ? 'node(s) were unschedulable' : undefined);
};

export const taintFilter: Filter = ({ pod, lookups }) => {
  if (!lookups.anyHardTaint) return undefined;
  const refusals = lookups.hardTaint(pod.spec.tolerations);
  return (node) => refusals[node.index];
};

export const nodeAffinityFilter: Filter = ({ pod, profile, lookups }) => {
  const { selector, terms } = pod.spec.selection;
  if (selector.length === 0 && !terms && !profile.addedAffinity) return undefined;
  const own = lookups.selected(pod.spec.selection);
  const added = lookups.selected(addedAffinity(profile).selection);
  return (node) => {
    if (!added.has(node)) return "node(s) didn't match scheduler-enforced node affinity";
    return own.has(node) ? undefined : "node(s) didn't match Pod's node affinity/selector";
  };
};

export const portFilter: Filter = ({ pod, view, lookups }) => {
  if (pod.spec.hostPorts.length === 0) return undefined;
  const taken = pod.spec.hostPorts.map(lookups.portUsers(view));
  return (node) =>
    taken.some((users) => users.at(node) > 0)
      ? "node(s) didn't have free ports for the requested pod ports"
      : undefined;
};

/** Changes the values in place. Returns nothing if all are zero. */
function toShareOfLargest(values: Float64Array, how: 'more is better' | 'more is worse'): Float64Array | undefined {
  const { max } = range(values);
  if (max <= 0) return undefined;
  const isReversed = how === 'more is worse';
  for (let i = 0; i < values.length; i++) {
    const share = Math.floor((100 * values[i]!) / max);
    values[i] = isReversed ? 100 - share : share;
  }
  return values;
}

export const isSteerable = ({ spec }: Pod): boolean => !tolerates(spec.tolerations, STEERING);

export const taintScore: Scorer = ({ pod, cluster, lookups }, nodes) => {
  const isSteered = cluster.steered.size > 0 && isSteerable(pod);
  if (!lookups.anySoftTaint && !isSteered) return undefined;
  const untolerated = valuesAt(nodes, lookups.softTaints(pod.spec.tolerations));
  if (isSteered) addWeighted(untolerated, valuesAt(nodes, cluster.steeringTaints), 1);
  return toShareOfLargest(untolerated, 'more is worse');
};

export const nodeAffinityScore: Scorer = ({ pod, profile, lookups }, nodes) => {
  const { preferences } = addedAffinity(profile);
  if (pod.spec.preferences.length + preferences.length === 0) return undefined;
  const liking = valuesAt(nodes, lookups.preference(pod.spec.preferences));
  addWeighted(liking, valuesAt(nodes, lookups.preference(preferences)), 1);
  return toShareOfLargest(liking, 'more is better');
};

const MIB = 2 ** 20;
const withTag = (image: string) => (image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`);

export const imageScore: Scorer = ({ pod, cluster, lookups }, nodes) => {
  const names = [...pod.spec.images, ...pod.spec.initImages].map(withTag);
  const present = names.flatMap((name) => {
    const size = cluster.inventory.images.get(name)?.size;
    if (size === undefined) return [];
    const { count, byIndex } = lookups.nodesWithImage(name);
    return [{ holders: byIndex, worth: Math.trunc(size * (count / cluster.nodes.length)) }];
  });
  if (present.length === 0) return undefined;
  const low = 23 * MIB;
  const high = 1000 * MIB * names.length;
  const scores = new Float64Array(nodes.length);
  for (const { holders, worth } of present) addWeighted(scores, valuesAt(nodes, holders), worth);
  for (let i = 0; i < scores.length; i++)
    scores[i] = Math.floor((100 * (Math.min(high, Math.max(low, scores[i]!)) - low)) / (high - low));
  return scores;
};
