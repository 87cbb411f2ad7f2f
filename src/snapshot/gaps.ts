// What a snapshot does not hold is unknown, not absent. Where that can change this cluster's plan, the report says so.
import type { Kind } from '../model/api.ts';
import { someOf } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Pod } from '../model/pod.ts';
import type { Needs } from '../plan/needs.ts';
import { RESOURCES, resourceName } from '../wire/resources.ts';
import { KINDS_SINCE_FORMAT_2 } from './format.ts';

/** It has no format version. */
const KUBECTL_OUTPUT = 0;

/**
 * kubectl's output looks the same whether the cluster has none of a kind or it was not asked for, and many clusters
 * have none of these. Our own snapshots list the kinds that were read.
 */
const OFTEN_ABSENT: readonly Kind[] = [
  'CSINode',
  'VolumeAttachment',
  'ReplicationController',
  'Service',
  'ResourceQuota',
];

/** The pods of these owners can have only one sort of restartPolicy. */
const OWNERS_OF_KNOWN_SORT = ['ReplicaSet', 'StatefulSet', 'DaemonSet', 'ReplicationController', 'Job', 'Node'];

function matters(kind: Kind, { pods, controllers }: Inventory, format: number): boolean {
  switch (kind) {
    case 'ReplicaSet':
    case 'StatefulSet':
      return pods.some(({ controller }) => controller?.kind === kind);
    case 'Deployment':
      return [...controllers.values()].some(({ parent }) => parent?.kind === kind);
    case 'PersistentVolume':
    case 'PersistentVolumeClaim':
      return pods.some(({ volumes }) => volumes.claims.length > 0);
    case 'StorageClass':
      return pods.some(({ volumes }) => volumes.ephemeral.length > 0);
    default:
      return format !== KUBECTL_OUTPUT || !OFTEN_ABSENT.includes(kind);
  }
}

function describeMissingKind(kind: Kind, format: number): string {
  const advice =
    format === 1 && KINDS_SINCE_FORMAT_2.includes(kind)
      ? 'format 1 did not store any, so take it again'
      : `if the cluster has any, include ${resourceName(RESOURCES[kind])}`;
  return `the snapshot has no ${kind}, which this policy reads; ${advice}`;
}

function describeMissingFields({ pods }: Inventory): string[] {
  function about(isAffected: (pod: Pod, ownerKind: string) => boolean, field: string, assumption: string): string[] {
    const affected = pods.filter(
      (pod) => pod.controller && !pod.state.finished && isAffected(pod, pod.controller.kind),
    );
    const owners = [...new Set(affected.map(({ namespace, controller }) => `${namespace}/${controller!.name}`))];
    if (owners.length === 0) return [];
    return [
      `snapshot format 1 has no ${field}, so the pods of ${someOf(owners)} are taken to ${assumption}; take it again`,
    ];
  }
  return [
    ...about((_, kind) => !OWNERS_OF_KNOWN_SORT.includes(kind), 'restartPolicy', 'run for ever, not to completion'),
    ...about((pod, kind) => kind === 'StatefulSet' && !pod.state.ready, 'podManagementPolicy', 'start in order'),
  ];
}

export function describeGaps(inventory: Inventory, needs: Needs, format: number): string[] {
  const required = needs.kinds.filter((kind) => !needs.optionalKinds?.includes(kind));
  const missing = required.filter((kind) => !inventory.kinds.has(kind) && matters(kind, inventory, format));
  const lacksSamples = needs.prometheusQueries.some((query) => !inventory.samples.has(query));
  return [
    ...missing.map((kind) => describeMissingKind(kind, format)),
    ...(format === 1 ? describeMissingFields(inventory) : []),
    ...(lacksSamples
      ? ["the snapshot has no Prometheus samples for this policy's query; take it with deschedule snapshot --policy"]
      : []),
  ];
}
