import { POD_ANNOTATIONS } from './annotations.ts';
import type * as api from './api.ts';
import { memo, NONE } from './collections.ts';
import { mapAll, toPodTerms, toPreferences, toSelection, toSpreadConstraint } from './constraints.ts';
import type { ContainerState, Owner, Pod, PodSpec, PodState, Volumes } from './pod.ts';
import { equal, pool } from './pool.ts';
import { NO_GRANTS, podRequests, type Grants } from './requests.ts';
import type { Labels } from './selector.ts';
import { toSeconds } from './time.ts';

const NO_LABELS: Labels = Object.freeze({});
const NO_VOLUMES: Volumes = { local: NONE, claims: NONE, ephemeral: NONE, unmodelled: NONE };
const PAUSE_IMAGE = /(^|\/)pause(-[a-z0-9]+)?([:@]|$)/;
const READ = new Set<string>(Object.values(POD_ANNOTATIONS));
const QOS = ['BestEffort', 'Burstable', 'Guaranteed'];

function toAnnotations(all: Labels | null | undefined): Labels {
  let kept = NO_LABELS;
  for (const key in all) if (READ.has(key)) kept = { ...kept, [key]: all[key]! };
  return kept;
}

export const toOwner = ({ kind, name, uid }: api.OwnerReference): Owner => ({
  kind: kind ?? '',
  name: name ?? '',
  uid: uid ?? '',
});

function groupOf(source: api.VolumeSource): keyof Volumes | undefined {
  if (source.persistentVolumeClaim) return 'claims';
  if (source.emptyDir || source.hostPath) return 'local';
  if (source.ephemeral) return 'ephemeral';
  const disk = source.awsElasticBlockStore ?? source.gcePersistentDisk ?? source.iscsi ?? source.rbd;
  return disk ? 'unmodelled' : undefined;
}

function toVolumes(list: api.PodSpec['volumes']): Volumes {
  let volumes = NO_VOLUMES;
  for (const volume of list ?? NONE) {
    const source = volume.volumeSource ?? volume;
    const group = groupOf(source);
    const name = source.persistentVolumeClaim?.claimName ?? volume.name ?? '';
    if (group) volumes = { ...volumes, [group]: [...volumes[group], name] };
  }
  return volumes;
}

function toGrants(status: api.PodStatus): Grants {
  const containers = [];
  for (const list of [status.containerStatuses, status.initContainerStatuses])
    for (const { name, resources, allocatedResources } of list ?? NONE)
      if (resources) containers.push({ name, resources, allocatedResources });
  const hasDevices = !!status.extendedResourceClaimStatus;
  if (containers.length === 0 && !status.resources && !hasDevices) return NO_GRANTS;
  const infeasible = status.conditions?.some((c) => c.type === 'PodResizePending' && c.reason === 'Infeasible');
  const pod = status.resources
    ? { resources: status.resources, allocatedResources: status.allocatedResources }
    : undefined;
  return { infeasible: infeasible ?? false, containers, pod, hasDevices };
}

function qosOf(status: api.PodStatus, { requests }: PodSpec): number {
  const inferred = requests.cpu || requests.memory ? 'Burstable' : 'BestEffort';
  return QOS.indexOf(status.qosClass || inferred);
}

function toState(status: api.PodStatus, spec: PodSpec): PodState {
  const containers: ContainerState[] = [];
  const collect = (role: ContainerState['role'], list: api.PodStatus['containerStatuses']) => {
    for (const { restartCount, state } of list ?? NONE)
      containers.push({
        role,
        restarts: restartCount ?? 0,
        waiting: state?.waiting?.reason || undefined,
        terminated: state?.terminated?.reason || undefined,
        exitCode: state?.terminated ? (state.terminated.exitCode ?? 0) : undefined,
      });
  };
  collect('regular', status.containerStatuses);
  collect('init', status.initContainerStatuses);
  collect('ephemeral', status.ephemeralContainerStatuses);
  const conditions = mapAll(status.conditions, (c) => ({
    type: c.type ?? '',
    status: c.status ?? '',
    reason: c.reason ?? '',
  }));
  const phase = status.phase || 'Unknown';
  const finished = phase === 'Succeeded' || phase === 'Failed';
  return {
    phase,
    reason: status.reason || undefined,
    ready: !finished && conditions.some((c) => c.type === 'Ready' && c.status === 'True'),
    finished,
    qos: qosOf(status, spec),
    conditions,
    containers,
    nominatedNode: status.nominatedNodeName || undefined,
  };
}

/** Everything that a `PodSpec` is made from. */
const specInputs = (spec: api.PodSpec, namespace: string, labels: Labels, grants: Grants) => [
  labels,
  namespace,
  spec.schedulerName,
  spec.priority,
  spec.preemptionPolicy,
  spec.containers,
  spec.initContainers,
  spec.resources,
  spec.overhead,
  spec.nodeSelector,
  spec.affinity,
  spec.tolerations,
  spec.topologySpreadConstraints,
  spec.resourceClaims?.length,
  spec.schedulingGates?.length,
  spec.restartPolicy,
  spec.workloadRef ?? spec.schedulingGroup,
  spec.evictionResponders?.length,
  grants,
];

/** Converts pods to the model, sharing whatever they have in common. */
export class PodReader {
  readonly #text = memo((text: string) => text);
  readonly #labels = pool<Labels>();
  readonly #annotations = pool<Labels>();
  readonly #states = pool<PodState>();
  readonly #selections = pool<PodSpec['selection']>();
  readonly #preferences = pool<PodSpec['preferences']>();
  readonly #tolerations = pool<PodSpec['tolerations']>();
  readonly #amounts = pool<PodSpec['requests']>();
  readonly #names = pool<readonly string[]>();
  #last?: { inputs: unknown; pod: Pod };

  /** A pod that cannot be read in full comes back with its `problem` set. */
  read(id: number, object: api.Objects['Pod'], problem?: string): Pod {
    try {
      return this.#convert(id, object, problem);
    } catch (error) {
      const bare = { metadata: object.metadata, spec: { nodeName: object.spec?.nodeName } };
      const status = { ...object.status, containerStatuses: null, initContainerStatuses: null };
      return this.#convert(id, { ...bare, status }, (error as Error).message);
    }
  }

  #convert(id: number, object: api.Objects['Pod'], problem: string | undefined): Pod {
    const meta = object.metadata ?? {};
    const given = object.spec ?? {};
    const status = object.status ?? {};
    const namespace = this.#text(meta.namespace || 'default');
    const labels = this.#labels(meta.labels ?? NO_LABELS);
    const grants = toGrants(status);
    const inputs = specInputs(given, namespace, labels, grants);
    const sibling = this.#last?.pod;
    const spec =
      sibling && equal(inputs, this.#last?.inputs) ? sibling.spec : this.#toSpec(given, namespace, labels, grants);
    const ownOwners = mapAll(meta.ownerReferences, toOwner);
    const owners = sibling && equal(ownOwners, sibling.owners) ? sibling.owners : ownOwners;
    const volumes = toVolumes(given.volumes);
    const deadline = toSeconds(meta.deletionTimestamp);
    const pod: Pod = {
      id,
      uid: meta.uid ?? '',
      namespace,
      name: meta.name ?? '',
      resourceVersion: meta.resourceVersion || undefined,
      nodeName: given.nodeName ? this.#text(given.nodeName) : undefined,
      labels,
      annotations: this.#annotations(toAnnotations(meta.annotations)),
      owners,
      controller: owners.find((_, i) => meta.ownerReferences![i]!.controller),
      spec,
      volumes: sibling && equal(volumes, sibling.volumes) ? sibling.volumes : volumes,
      state: this.#states(toState(status, spec)),
      conditionTimes: mapAll(status.conditions, (condition) => toSeconds(condition.lastTransitionTime) ?? 0),
      createdAt: toSeconds(meta.creationTimestamp),
      startedAt: toSeconds(status.startTime),
      deletion: deadline
        ? {
            deadline,
            graceSeconds: meta.deletionGracePeriodSeconds ?? undefined,
            hasFinalizers: !!meta.finalizers?.length,
          }
        : undefined,
      problem: problem ?? (status.phase ? undefined : 'it has no status'),
    };
    this.#last = { inputs, pod };
    return pod;
  }

  #toSpec(spec: api.PodSpec, namespace: string, labels: Labels, grants: Grants): PodSpec {
    const containers = spec.containers ?? NONE;
    const initContainers = spec.initContainers ?? NONE;
    const all = [...containers, ...initContainers];
    const longLived = all.filter((container, i) => i < containers.length || container.restartPolicy === 'Always');
    const nodeAffinity = spec.affinity?.nodeAffinity;
    const { requests, scoringRequests, containerScoringRequests } = podRequests(spec, grants);
    const { affinity, antiAffinity, weightedTerms } = toPodTerms(spec.affinity, namespace, labels);
    return {
      schedulerName: this.#text(spec.schedulerName || 'default-scheduler'),
      priority: spec.priority ?? undefined,
      preempts: spec.preemptionPolicy !== 'Never',
      requests: this.#amounts(requests),
      scoringRequests: this.#amounts(scoringRequests),
      containerScoringRequests,
      containerResources: this.#names(
        [...new Set(all.flatMap((c) => Object.keys(c.resources?.requests ?? {})))].sort(),
      ),
      images: containers.map(({ image }) => image ?? '').sort(),
      initImages: mapAll(initContainers, ({ image }) => image ?? ''),
      selection: this.#selections(
        toSelection(spec.nodeSelector, nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
      ),
      preferences: this.#preferences(toPreferences(nodeAffinity)),
      tolerations: this.#tolerations(
        mapAll(spec.tolerations, ({ key, operator, value, effect }) => ({
          key: key ?? '',
          operator: operator || 'Equal',
          value: value ?? '',
          effect: effect ?? '',
        })),
      ),
      affinity,
      antiAffinity,
      weightedTerms,
      spread: mapAll(spec.topologySpreadConstraints, (constraint) => toSpreadConstraint(constraint, labels)),
      hostPorts: mapAll(
        longLived.flatMap((container) => container.ports?.filter((port) => port.hostPort) ?? []),
        (port) => ({ port: port.hostPort!, protocol: port.protocol || 'TCP', ip: port.hostIP || '0.0.0.0' }),
      ),
      hasResourceClaims: !!spec.resourceClaims?.length || grants.hasDevices,
      gated: !!spec.schedulingGates?.length,
      runsToCompletion: spec.restartPolicy === 'Never' || spec.restartPolicy === 'OnFailure',
      inGang: !!(spec.workloadRef ?? spec.schedulingGroup),
      hasEvictionResponders: !!spec.evictionResponders?.length,
      isPlaceholder: (spec.priority ?? 0) < 0 && containers.some(({ image }) => PAUSE_IMAGE.test(image ?? '')),
    };
  }
}
