import type { Cluster, View } from '../model/cluster.ts';
import { append, lazy, memo, NONE } from '../model/collections.ts';
import type { Claim, PersistentVolume } from '../model/inventory.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';

export interface Mount {
  readonly name: string;
  readonly claim?: Claim;
  readonly volume?: PersistentVolume;
}

/** Follows pods to their claims and volumes, and back. */
export class Storage {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  mountsOf({ namespace, volumes }: Pod): readonly Mount[] {
    if (volumes.claims.length === 0) return NONE;
    const { claims, volumes: persistentVolumes } = this.#cluster.inventory;
    return volumes.claims.map((name) => {
      const claim = claims.get(`${namespace}/${name}`);
      return { name, claim, volume: persistentVolumes.get(claim?.volumeName ?? '') };
    });
  }

  isInUse(claim: Claim, view: View): boolean {
    return (this.#exclusiveUsers().get(claim) ?? NONE).some((pod) => this.#cluster.sees(view, pod));
  }

  /** The distinct volumes of a driver that the node's pods use, and those that are attached to it. */
  volumesOn(node: Node, driver: string, view: View) {
    const { attachments, volumes } = this.#cluster.inventory;
    const ofDriver = (all: (PersistentVolume | undefined)[]) =>
      new Set(all.filter((volume) => volume?.driver === driver));
    return {
      mounted: ofDriver(
        this.#cluster.podsOn(node, view).flatMap((pod) => this.mountsOf(pod).map(({ volume }) => volume)),
      ),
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
