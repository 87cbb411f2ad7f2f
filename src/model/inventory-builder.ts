import { STORAGE_CLASS_ANNOTATION } from './annotations.ts';
import type * as api from './api.ts';
import { append, compareText, getOrMake, NONE, someOf } from './collections.ts';
import { mapAll, toSelection } from './constraints.ts';
import type {
  Budget,
  Claim,
  Controller,
  Deployment,
  Inventory,
  PersistentVolume,
  Quota,
  StorageClass,
} from './inventory.ts';
import { RECORD_ANNOTATION } from './marks.ts';
import { readNode, readyConditionOf } from './node-reader.ts';
import { locationOf, REGION, ZONE, type Node } from './node.ts';
import {
  keyOf,
  nameOf,
  namespaceOf,
  toBudget,
  toController,
  toDeployment,
  toQuota,
  toStatefulSet,
  toStorageClass,
} from './object-readers.ts';
import { PodReader } from './pod-reader.ts';
import { byName, type Amounts, type NodeSelection, type Pod } from './pod.ts';
import { pool } from './pool.ts';
import { parseRecord, type RunRecord } from './record.ts';
import { toAmounts } from './requests.ts';
import { fromLabels, fromLabelSelector, type Labels, type Selector } from './selector.ts';
import { toSeconds } from './time.ts';

/** What the reader knows beyond the objects. */
export interface Listing {
  readonly kinds: Iterable<api.Kind>;
  readonly partial?: boolean;
  /** Such as "v1.34.3". */
  readonly serverVersion?: string;
  readonly samples?: Inventory['samples'];
  readonly warnings?: readonly string[];
}

/** Takes objects one at a time, from a live list or a snapshot. */
export interface ObjectSink {
  /** `problem` says why a pod could be decoded only in part. */
  add<K extends api.Kind>(kind: K, object: api.Objects[K], problem?: string): void;
  /** Forgets the objects of a list that broke off. */
  discard(kind: api.Kind): void;
}

interface Converted {
  Pod: Pod;
  Node: { node: Omit<Node, 'index'>; minorVersion?: number };
  Namespace: [string, Labels];
  PriorityClass: [string, number];
  PodDisruptionBudget: Budget;
  ReplicaSet: [string, Controller];
  StatefulSet: [string, Controller];
  ReplicationController: [string, Controller];
  Service: { namespace: string; selector: Selector };
  PersistentVolumeClaim: [string, Claim];
  PersistentVolume: [string, PersistentVolume];
  CSINode: [string, Map<string, number>];
  VolumeAttachment: [node: string, volume: string];
  Deployment: [string, Deployment];
  ResourceQuota: Quota;
  StorageClass: [string, StorageClass];
  Lease: RunRecord;
  NodeMetrics: [string, Amounts];
  PodMetrics: [string, Amounts];
}

const minorOf = (version: string | null | undefined) => Number(/^v?1\.(\d+)/.exec(version ?? '')?.[1]) || undefined;

/** The one conversion from Kubernetes objects to the model. It keeps no object that it is given. */
export class InventoryBuilder implements ObjectSink {
  readonly #items = new Map<api.Kind, unknown[]>();
  readonly #images = new Map<string, { size: number; nodes: string[] }>();
  readonly #warnings = new Set<string>();
  readonly #silentNodes = new Set<string>();
  readonly #pods = new PodReader();
  readonly #selections = pool<NodeSelection>();
  readonly #locations = pool<Labels>();
  readonly #lists = pool<readonly string[]>();

  readonly #convert: { [K in api.Kind]: (object: api.Objects[K], problem?: string) => Converted[K] | undefined } = {
    Pod: (object, problem) => this.#pods.read(this.#all('Pod').length, object, problem),
    Node: (object) => this.#toNode(object),
    Namespace: (object) => [
      nameOf(object),
      { 'kubernetes.io/metadata.name': nameOf(object), ...object.metadata?.labels },
    ],
    PriorityClass: (object) => [nameOf(object), object.value ?? 0],
    PodDisruptionBudget: toBudget,
    ReplicaSet: (object) => toController(object, fromLabelSelector(object.spec?.selector)),
    StatefulSet: toStatefulSet,
    Deployment: toDeployment,
    ResourceQuota: toQuota,
    StorageClass: toStorageClass,
    ReplicationController: (object) => toController(object, fromLabels(object.spec?.selector)),
    Service: (object) => ({ namespace: namespaceOf(object), selector: fromLabels(object.spec?.selector) }),
    PersistentVolumeClaim: (object) => [
      keyOf(object),
      {
        storageClass:
          object.metadata?.annotations?.[STORAGE_CLASS_ANNOTATION] || object.spec?.storageClassName || undefined,
        accessModes: this.#lists(object.spec?.accessModes ?? NONE),
        volumeName: object.spec?.volumeName || undefined,
        unusable: object.status?.phase === 'Lost' || !!toSeconds(object.metadata?.deletionTimestamp),
      },
    ],
    PersistentVolume: (object) => {
      const labels = object.metadata?.labels ?? {};
      const location = ([ZONE, REGION] as const).map((key) => [key, locationOf(labels, key)]).filter(([, at]) => at);
      const volume = {
        name: nameOf(object),
        driver: (object.spec?.persistentVolumeSource ?? object.spec)?.csi?.driver || undefined,
        selection: this.#selections(toSelection(undefined, object.spec?.nodeAffinity?.required)),
        location: this.#locations(Object.fromEntries(location)),
      };
      return [volume.name, volume];
    },
    CSINode: (object) => [
      nameOf(object),
      new Map(mapAll(object.spec?.drivers, (driver) => [driver.name ?? '', driver.allocatable?.count ?? Infinity])),
    ],
    VolumeAttachment: ({ spec }) => [spec?.nodeName ?? '', spec?.source?.persistentVolumeName ?? ''],
    Lease: ({ metadata }) => {
      const text = metadata?.annotations?.[RECORD_ANNOTATION];
      return text === undefined ? undefined : parseRecord(text);
    },
    NodeMetrics: (object) => this.#sample(nameOf(object), [object.usage]),
    PodMetrics: (object) =>
      this.#sample(
        keyOf(object),
        mapAll(object.containers, (container) => container.usage),
      ),
  };

  add<K extends api.Kind>(kind: K, object: api.Objects[K], problem?: string): void {
    const item = this.#convert[kind](object, problem);
    if (item) append(this.#items, kind, item);
  }

  discard(kind: api.Kind): void {
    this.#items.delete(kind);
    if (kind === 'Node') this.#images.clear();
  }

  build({ kinds, partial = false, serverVersion, samples = new Map(), warnings = NONE }: Listing): Inventory {
    const nodes = this.#all('Node').sort((a, b) => compareText(a.node.name, b.node.name));
    const newestKubelet = nodes.reduce((newest, { minorVersion = 0 }) => Math.max(newest, minorVersion), 0);
    if (this.#silentNodes.size > 0)
      this.#warnings.add(`nodes with no Ready condition count as not Ready: ${someOf([...this.#silentNodes].sort())}`);
    const attachments = new Map<string, string[]>();
    for (const [node, volume] of this.#all('VolumeAttachment')) append(attachments, node, volume);
    return {
      kinds: new Set(kinds),
      partial,
      minorVersion: minorOf(serverVersion) ?? (newestKubelet || undefined),
      nodes: nodes.map(({ node }, index) => ({ index, ...node })),
      pods: this.#all('Pod').sort(byName),
      namespaces: new Map(this.#all('Namespace')),
      priorityClasses: new Map(this.#all('PriorityClass')),
      budgets: this.#all('PodDisruptionBudget').sort(byName),
      controllers: new Map([
        ...this.#all('ReplicaSet'),
        ...this.#all('StatefulSet'),
        ...this.#all('ReplicationController'),
      ]),
      deployments: new Map(this.#all('Deployment')),
      quotas: this.#all('ResourceQuota').sort(byName),
      storageClasses: new Map(this.#all('StorageClass')),
      services: this.#all('Service').filter(({ selector }) => selector.length > 0),
      claims: new Map(this.#all('PersistentVolumeClaim')),
      volumes: new Map(this.#all('PersistentVolume')),
      attachLimits: new Map(this.#all('CSINode')),
      attachments,
      images: this.#images,
      record: this.#all('Lease')[0],
      nodeUsage: new Map(this.#all('NodeMetrics')),
      podUsage: new Map(this.#all('PodMetrics')),
      samples,
      warnings: [...warnings, ...[...this.#warnings].sort()],
    };
  }

  #all<K extends api.Kind>(kind: K): Converted[K][] {
    return (this.#items.get(kind) ?? []) as Converted[K][];
  }

  /** Unreadable amounts count as none, which makes a node no landing place and a sample missing. */
  #amounts(owner: string, lists: readonly (api.ResourceList | null | undefined)[]): Amounts {
    try {
      return toAmounts(...lists);
    } catch (error) {
      this.#warnings.add(`${owner} is left out: ${(error as Error).message}`);
      return {};
    }
  }

  #sample(name: string, lists: readonly (api.ResourceList | null | undefined)[]): [string, Amounts] | undefined {
    const usage = this.#amounts(`the usage sample of ${name}`, lists);
    return 'cpu' in usage && 'memory' in usage ? [name, usage] : undefined;
  }

  #toNode(object: api.Objects['Node']): Converted['Node'] {
    const { status } = object;
    const name = nameOf(object);
    for (const { names, sizeBytes } of status?.images ?? NONE)
      for (const imageName of names ?? NONE) {
        const image = getOrMake(this.#images, imageName, () => ({ size: 0, nodes: [] }));
        image.size = Math.max(image.size, sizeBytes ?? 0);
        image.nodes.push(name);
      }
    if (!readyConditionOf(object)) this.#silentNodes.add(name);
    const node = readNode(object, (room) => this.#amounts(`the capacity of node ${name}`, [room]));
    return { node, minorVersion: minorOf(status?.nodeInfo?.kubeletVersion) };
  }
}
