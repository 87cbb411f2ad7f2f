// A live run lists only the kinds that the policy needs. Any other would read as empty, and give a wrong plan.
import type { Kind } from '../model/api.ts';
import type { Inventory } from '../model/inventory.ts';

const KIND_OF_FIELD = {
  namespaces: 'Namespace',
  priorityClasses: 'PriorityClass',
  budgets: 'PodDisruptionBudget',
  controllers: 'ReplicaSet',
  deployments: 'Deployment',
  quotas: 'ResourceQuota',
  storageClasses: 'StorageClass',
  services: 'Service',
  claims: 'PersistentVolumeClaim',
  volumes: 'PersistentVolume',
  attachLimits: 'CSINode',
  attachments: 'VolumeAttachment',
  nodeUsage: 'NodeMetrics',
  podUsage: 'PodMetrics',
} as const satisfies Partial<Record<keyof Inventory, Kind>>;

/** The inventory, except that reading a kind which nobody declared throws. */
export function onlyDeclared(inventory: Inventory, declared: readonly Kind[]): Inventory {
  const narrowed = { ...inventory, kinds: new Set(declared.filter((kind) => inventory.kinds.has(kind))) };
  for (const [field, kind] of Object.entries(KIND_OF_FIELD))
    if (!declared.includes(kind))
      Object.defineProperty(narrowed, field, {
        enumerable: false,
        get() {
          throw new Error(`${kind} objects were read, but no strategy or protection declares them in its needs`);
        },
      });
  return narrowed;
}
