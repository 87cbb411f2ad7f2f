import { count } from '../model/collections.ts';
import { locationOf, REGION, ZONE } from '../model/node.ts';
import { View } from '../model/view.ts';
import type { Cycle, Filter } from './plugin.ts';
import { CLAIM_COUNT } from './storage.ts';

const volumesOf = ({ pod, lookups }: Cycle) => [
  ...new Set(lookups.storage.mountsOf(pod).flatMap(({ volume }) => volume ?? [])),
];

export const exclusiveClaimFilter: Filter = ({ pod, view, lookups: { storage } }) => {
  const blocked = storage
    .mountsOf(pod)
    .some(({ claim }) => claim?.accessModes.includes('ReadWriteOncePod') && storage.isInUse(claim, view));
  return blocked ? () => 'node(s) unavailable due to a ReadWriteOncePod claim that another pod uses' : undefined;
};

export const attachLimitFilter: Filter = (cycle) => {
  const { pod, view, cluster, lookups } = cycle;
  const { storage } = lookups;
  const existing = volumesOf(cycle);
  const provisioners = storage.scratchOf(pod).map(({ storageClass }) => storageClass?.provisioner);
  const drivers = [...new Set([...existing.map(({ driver }) => driver), ...provisioners])]
    .filter((driver) => driver !== undefined)
    .map((driver) => ({
      driver,
      volumes: existing.filter((volume) => volume.driver === driver),
      newVolumes: count(provisioners, (provisioner) => provisioner === driver),
      limits: storage.attachLimit(driver),
    }));
  if (drivers.length === 0) return undefined;
  const claims = cluster.total(CLAIM_COUNT, view);
  const attachments = storage.attachmentCounts();
  return (node) => {
    for (const { driver, volumes, newVolumes, limits } of drivers) {
      const limit = limits[node.index]!;
      // The exact count is costly, and most nodes are far enough from their limit to do without it.
      if (claims[node.index]! + attachments[node.index]! + volumes.length + newVolumes <= limit) continue;
      const { mounted, attached } = storage.volumesOn(node, driver, view);
      // Until it is detached, a volume that no pod there uses counts both as attached and as new.
      if (view === View.settled) for (const volume of volumes) attached.delete(volume);
      const added = newVolumes + count(volumes, (volume) => !mounted.has(volume));
      if (added > 0 && new Set([...mounted, ...attached]).size + added > limit)
        return 'node(s) exceed max volume count';
    }
    return undefined;
  };
};

export const volumeAffinityFilter: Filter = (cycle) => {
  const unusable = cycle.lookups.storage.mountsOf(cycle.pod).find(({ claim }) => claim?.unusable);
  if (unusable) return () => `node(s) cannot mount the lost or deleted claim ${unusable.name}`;
  const classes = cycle.lookups.storage.scratchOf(cycle.pod).flatMap(({ storageClass }) => storageClass ?? []);
  const reach = [...volumesOf(cycle), ...classes].flatMap(({ selection }) => (selection.terms ? [selection] : []));
  if (reach.length === 0) return undefined;
  const selected = reach.map(cycle.lookups.selected);
  return (node) => {
    for (const nodes of selected) if (!nodes.has(node)) return "node(s) didn't match PersistentVolume's node affinity";
    return undefined;
  };
};

export const volumeZoneFilter: Filter = (cycle) => {
  const demands = volumesOf(cycle).flatMap(({ location }) =>
    // A regional disk lists its zones as "a__b".
    ([ZONE, REGION] as const).flatMap((key) => (location[key] ? [{ key, values: location[key].split('__') }] : [])),
  );
  if (demands.length === 0) return undefined;
  return ({ labels }) => {
    if (locationOf(labels, ZONE) === undefined && locationOf(labels, REGION) === undefined) return undefined;
    const agrees = demands.every(({ key, values }) => values.includes(locationOf(labels, key) ?? ''));
    return agrees ? undefined : 'node(s) had no available volume zone';
  };
};
