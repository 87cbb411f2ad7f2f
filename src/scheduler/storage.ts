import type { Cluster, Measure } from '../model/cluster.ts';
import { append, lazy, memo, NONE } from '../model/collections.ts';
import type { Claim, PersistentVolume, StorageClass } from '../model/inventory.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { View } from '../model/view.ts';

export interface Mount {
  readonly name: string;
  readonly claim?: Claim;
  readonly volume?: PersistentVolume;
}

/** A generic ephemeral volume. Its replacement gets a new one of the same class. */
export interface Scratch {
  readonly name: string;
  readonly storageClass?: StorageClass;
  /** The present volume can be attached to only some nodes. */
  readonly isBoundToNodes: boolean;
}

const countClaims = ({ volumes }: Pod) => volumes.claims.length + volumes.ephemeral.length;
const hasClaims = (pod: Pod) => countClaims(pod) > 0;
export const CLAIM_COUNT: Measure = { ofPod: countClaims };

/** It can be attached to only one node at a time. */
export const isForOneNode = ({ claim }: Mount): boolean =>
  claim?.accessModes.every((mode) => mode.startsWith('ReadWriteOnce')) ?? true;

const ephemeralClaimsOf = ({ name, volumes }: Pod) => volumes.ephemeral.map((volume) => `${name}-${volume}`);

/** Follows pods to their claims and volumes, and back. */
export class Storage {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  mountsOf(pod: Pod): readonly Mount[] {
    return this.#resolve(pod.namespace, pod.volumes.claims);
  }

  scratchOf(pod: Pod): readonly Scratch[] {
    if (pod.volumes.ephemeral.length === 0) return NONE;
    return this.#resolve(pod.namespace, ephemeralClaimsOf(pod)).map(({ claim, volume }, i) => ({
      isBoundToNodes: !!volume?.selection.terms,
      name: pod.volumes.ephemeral[i]!,
      storageClass: this.#cluster.inventory.storageClasses.get(claim?.storageClass ?? ''),
    }));
  }

  #resolve(namespace: string, claimNames: readonly string[]): readonly Mount[] {
    if (claimNames.length === 0) return NONE;
    const { claims, volumes } = this.#cluster.inventory;
    return claimNames.map((name) => {
      const claim = claims.get(`${namespace}/${name}`);
      return { name, claim, volume: volumes.get(claim?.volumeName ?? '') };
    });
  }

  /** The volumes of a pod, ephemeral ones included. */
  readonly #volumesOf = memo(
    (pod: Pod) =>
      this.#resolve(pod.namespace, [...pod.volumes.claims, ...ephemeralClaimsOf(pod)]).map(({ volume }) => volume),
    200_000,
  );

  isInUse(claim: Claim, view: View): boolean {
    return (this.#exclusiveUsers().get(claim) ?? NONE).some((pod) => this.#cluster.sees(view, pod));
  }

  /** The distinct volumes of a driver that the node's pods use, and those that are attached to it. */
  volumesOn(node: Node, driver: string, view: View) {
    const { attachments, volumes } = this.#cluster.inventory;
    const ofDriver = (all: (PersistentVolume | undefined)[]) =>
      new Set(all.filter((volume) => volume?.driver === driver));
    return {
      mounted: ofDriver(this.#cluster.podsOn(node, view).filter(hasClaims).flatMap(this.#volumesOf)),
      attached: ofDriver((attachments.get(node.name) ?? NONE).map((name) => volumes.get(name))),
    };
  }

  /** By node index. */
  readonly attachLimit = memo((driver: string) => {
    const { attachLimits } = this.#cluster.inventory;
    return Float64Array.from(this.#cluster.nodes, ({ name }) => attachLimits.get(name)?.get(driver) ?? Infinity);
  });

  /** By node index. */
  readonly attachmentCounts = lazy(() => {
    const { attachments } = this.#cluster.inventory;
    return Float64Array.from(this.#cluster.nodes, ({ name }) => attachments.get(name)?.length ?? 0);
  });

  readonly #exclusiveUsers = lazy(() => {
    const users = new Map<Claim, Pod[]>();
    for (const pod of this.#cluster.inventory.pods)
      for (const { claim } of this.mountsOf(pod))
        if (claim?.accessModes.includes('ReadWriteOncePod')) append(users, claim, pod);
    return users;
  });
}
