// Whether a pod's replacement can be started before the pod goes, by detaching the pod from its ReplicaSet.
import type { Cluster } from '../model/cluster.ts';
import { groupBy, lazy, NONE } from '../model/collections.ts';
import type { Quota } from '../model/inventory.ts';
import { selectorsByNamespace } from '../model/label-index.ts';
import { TEMPLATE_HASH_LABEL } from '../model/marks.ts';
import type { Placement } from '../model/placement.ts';
import { amountOf, type Pod } from '../model/pod.ts';
import type { Selector } from '../model/selector.ts';
import { isForOneNode } from '../scheduler/storage.ts';
import type { Availability } from './availability.ts';
import type { Budgets } from './budgets.ts';
import { Counter } from './counter.ts';

const selectsOnHash = ({ selector }: { selector: Selector }) => selector.some(({ key }) => key === TEMPLATE_HASH_LABEL);

export class Surges {
  readonly #cluster: Cluster;
  readonly #availability: Availability;
  readonly #budgets: Budgets;
  /** What the extra pods of this plan take of their namespace's quotas, by "namespace/resource". */
  readonly #reserved: Counter<string>;

  constructor(cluster: Cluster, placement: Placement, availability: Availability, budgets: Budgets) {
    this.#cluster = cluster;
    this.#availability = availability;
    this.#budgets = budgets;
    this.#reserved = new Counter(placement);
  }

  /** A predicate whose subject is the pod. It leaves aside whether the replacement has a place. */
  whyUnsuited(pod: Pod): string | undefined {
    return (
      this.#troubleWithOwner(pod) ??
      this.#troubleWithSelectors(pod) ??
      this.#troubleWithClaims(pod) ??
      this.#troubleWithQuotas(pod)
    );
  }

  reserveQuota(pod: Pod): void {
    const { requests } = this.#cluster.workloads.replacementOf(pod).spec;
    for (const [resource, amount] of Object.entries(requests))
      this.#reserved.add(`${pod.namespace}/${resource}`, amount);
  }

  #troubleWithOwner(pod: Pod): string | undefined {
    const { workloads, inventory } = this.#cluster;
    const workload = workloads.of(pod);
    if (!workload?.name.startsWith('Deployment/') || !(TEMPLATE_HASH_LABEL in pod.labels))
      return 'does not belong to a Deployment';
    const parent = workloads.controllerOf(pod)?.parent;
    const isListed = parent && inventory.kinds.has('Deployment');
    const deployment = isListed ? inventory.deployments.get(`${pod.namespace}/${parent.name}`) : undefined;
    if (!deployment) return 'belongs to a Deployment that could not be read';
    if (deployment.recreates) return 'belongs to a Deployment with the strategy Recreate';
    if (!deployment.allowsExtraPod) return 'belongs to a Deployment whose maxSurge is 0';
    if (deployment.isChanging || workload.controllers.length > 1) return 'belongs to a Deployment that is rolling out';
    return this.#availability.isAtFullStrength(workload)
      ? undefined
      : 'belongs to a Deployment that is not fully available';
  }

  readonly #servicesOnHash = lazy(() => {
    const { inventory } = this.#cluster;
    return selectorsByNamespace(inventory.kinds.has('Service') ? inventory.services.filter(selectsOnHash) : NONE);
  });

  #troubleWithSelectors(pod: Pod): string | undefined {
    if (this.#servicesOnHash()(pod).length > 0) return `has a Service that selects on ${TEMPLATE_HASH_LABEL}`;
    return this.#budgets.covering(pod).some(selectsOnHash)
      ? `has a budget that selects on ${TEMPLATE_HASH_LABEL}`
      : undefined;
  }

  #troubleWithClaims({ namespace, volumes }: Pod): string | undefined {
    const { inventory } = this.#cluster;
    const isListed = inventory.kinds.has('PersistentVolumeClaim');
    const claimNamed = (name: string) => (isListed ? inventory.claims.get(`${namespace}/${name}`) : undefined);
    const exclusive = volumes.claims.find((name) => isForOneNode({ name, claim: claimNamed(name) }));
    return exclusive && `has the ReadWriteOnce claim ${exclusive}`;
  }

  readonly #quotas = lazy(() => {
    const { inventory } = this.#cluster;
    return groupBy(inventory.kinds.has('ResourceQuota') ? inventory.quotas : NONE, (quota: Quota) => quota.namespace);
  });

  #troubleWithQuotas(pod: Pod): string | undefined {
    const { requests } = this.#cluster.workloads.replacementOf(pod).spec;
    for (const { name, hard, used } of this.#quotas().get(pod.namespace) ?? NONE)
      for (const [resource, most] of Object.entries(hard)) {
        const wanted = amountOf(requests, resource);
        const taken = amountOf(used, resource) + this.#reserved.of(`${pod.namespace}/${resource}`);
        if (wanted > 0 && taken + wanted > most)
          return `has no room for one more pod in the quota ${name} (${resource})`;
      }
    return undefined;
  }
}
