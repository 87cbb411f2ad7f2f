// The plugins that match a pod against a node's own labels, taints and ports.
import { memo } from '../model/collections.ts';
import { toPreferences, toSelection } from '../model/constraints.ts';
import { STEERING_TAINT } from '../model/marks.ts';
import { tolerates } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { SchedulerProfile } from './config.ts';
import type { Filter, Scorer } from './plugin.ts';
import { range, scoresOf } from './scores.ts';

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
  return ({ index }) => {
    if (!added[index]) return "node(s) didn't match scheduler-enforced node affinity";
    return own[index] ? undefined : "node(s) didn't match Pod's node affinity/selector";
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

function shareOfLargest(raw: Float64Array): Float64Array | undefined {
  const { max } = range(raw);
  return max > 0 ? raw.map((value) => Math.floor((100 * value) / max)) : undefined;
}

export const isSteerable = ({ spec }: Pod): boolean => !tolerates(spec.tolerations, STEERING);

export const taintScore: Scorer = ({ pod, cluster: { steered }, lookups }, nodes) => {
  const isSteered = steered.size > 0 && isSteerable(pod);
  if (!lookups.anySoftTaint && !isSteered) return undefined;
  const others = lookups.softTaints(pod.spec.tolerations);
  const untolerated = scoresOf(nodes, (node) => others[node.index]! + (isSteered && steered.has(node) ? 1 : 0));
  return shareOfLargest(untolerated)?.map((share) => 100 - share);
};

export const nodeAffinityScore: Scorer = ({ pod, profile, lookups }, nodes) => {
  const { preferences } = addedAffinity(profile);
  if (pod.spec.preferences.length + preferences.length === 0) return undefined;
  const own = lookups.preference(pod.spec.preferences);
  const added = lookups.preference(preferences);
  return shareOfLargest(scoresOf(nodes, ({ index }) => own[index]! + added[index]!));
};

const MIB = 2 ** 20;
const withTag = (image: string) => (image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`);

export const imageScore: Scorer = ({ pod, cluster, lookups }, nodes) => {
  const names = [...pod.spec.images, ...pod.spec.initImages].map(withTag);
  const present = names.flatMap((name) => {
    const size = cluster.inventory.images.get(name)?.size;
    if (size === undefined) return [];
    const holders = lookups.nodesWithImage(name);
    return [{ holders, worth: Math.trunc(size * (holders.size / cluster.nodes.length)) }];
  });
  if (present.length === 0) return undefined;
  const low = 23 * MIB;
  const high = 1000 * MIB * names.length;
  return scoresOf(nodes, (node) => {
    const sum = present.reduce((total, { holders, worth }) => (holders.has(node.name) ? total + worth : total), 0);
    return Math.floor((100 * (Math.min(high, Math.max(low, sum)) - low)) / (high - low));
  });
};
