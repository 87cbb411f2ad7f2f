// Builders of Kubernetes objects, complete enough for a real API server to serve from etcd.
import { createHash } from 'node:crypto';

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const HOUR = 3600;
export const DAY = 24 * HOUR;

export const clock = { now: Math.floor(Date.now() / 1000) * 1000 };
export const ago = (seconds) => new Date(clock.now - seconds * 1000).toISOString().replace('.000', '');

export const uidOf = (text) =>
  createHash('md5')
    .update(text)
    .digest('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

export function object(apiVersion, kind, name, namespace, { metadata, ...rest } = {}) {
  const identity = { name, namespace, uid: uidOf(`${kind} ${namespace} ${name}`), creationTimestamp: ago(30 * DAY) };
  return { apiVersion, kind, metadata: { ...identity, ...metadata }, ...rest };
}

export const namespace = (name, labels) =>
  object('v1', 'Namespace', name, undefined, {
    metadata: { labels: { 'kubernetes.io/metadata.name': name, ...labels } },
    status: { phase: 'Active' },
  });

export const taint = (text) => {
  const [, key, value, effect = 'NoSchedule'] = /^([^=:]+)(?:=([^:]*))?(?::(.+))?$/.exec(text);
  return { key, value, effect };
};

/** `down` is how many seconds it has been not Ready. */
export function node(
  name,
  { cpu = 8, memory = `${cpu * 4}Gi`, room, zone = 'a', labels, annotations, taints = [], cordoned, down, status } = {},
) {
  const allocatable = { cpu: `${cpu}`, memory, pods: '110', ...room };
  const all = [
    ...taints,
    ...(cordoned ? ['node.kubernetes.io/unschedulable'] : []),
    ...(down ? ['node.kubernetes.io/unreachable'] : []),
  ];
  return object('v1', 'Node', name, undefined, {
    metadata: { labels: { [HOST]: name, [ZONE]: zone ?? undefined, ...labels }, annotations },
    spec: { unschedulable: cordoned, taints: all.length > 0 ? all.map(taint) : undefined },
    status: {
      allocatable,
      capacity: allocatable,
      conditions: [{ type: 'Ready', status: down ? 'Unknown' : 'True', lastTransitionTime: ago(down ?? DAY) }],
      ...status,
    },
  });
}

/** n1, n2 and so on, one in each zone given. */
export const zones = (...names) => names.map((zone, i) => node(`n${i + 1}`, { zone }));

export const nodes = (count, options) => Array.from({ length: count }, (_, i) => node(`n${i + 1}`, options));

/** Memory is 4 GiB a core unless given, as on the nodes. A `cpu` of 0 requests nothing. */
export function container({
  name = 'app',
  image = 'registry.example/app:1',
  cpu = 0.1,
  memory,
  requests,
  ...rest
} = {}) {
  const basic = cpu
    ? { cpu: `${Math.round(cpu * 1000)}m`, memory: memory ?? `${Math.round(cpu * 4096)}Mi` }
    : { memory };
  return { name, image, resources: { requests: { ...basic, ...requests }, limits: requests }, ...rest };
}

const podSpec = ({ cpu, memory, requests, priority = 0, spec }) => ({
  priority,
  terminationGracePeriodSeconds: 30,
  containers: [container({ cpu, memory, requests })],
  ...spec,
});

/** `state` is the first container's. `terminating` is how many seconds ago the grace period ended, or -30 for just now. */
export function pod(name, nodeName, options = {}) {
  const {
    namespace = 'apps',
    owner = name.replace(/-\d+$/, ''),
    kind = 'ReplicaSet',
    labels,
    annotations,
    age = 2 * HOUR,
  } = options;
  const {
    phase = nodeName ? 'Running' : 'Pending',
    state,
    restarts = 0,
    terminating,
    ready = phase === 'Running' && !state,
  } = options;
  const spec = { nodeName, ...podSpec(options) };
  const apiVersion = { Job: 'batch/v1', Node: 'v1', ReplicationController: 'v1' }[kind] ?? 'apps/v1';
  const statusOf = ({ name, image }, i) => ({
    name,
    image,
    imageID: '',
    ready,
    restartCount: i === 0 ? restarts : 0,
    state: (i === 0 && state) || { running: {} },
  });
  return object('v1', 'Pod', name, namespace, {
    metadata: {
      creationTimestamp: ago(age),
      labels: { app: owner || name, ...labels },
      annotations,
      ownerReferences: owner
        ? [{ apiVersion, kind, name: owner, uid: uidOf(`${kind} ${namespace} ${owner}`), controller: true }]
        : undefined,
      ...(terminating !== undefined && { deletionTimestamp: ago(terminating), deletionGracePeriodSeconds: 30 }),
      ...options.metadata,
    },
    spec,
    status: {
      phase,
      startTime: nodeName && ago(age),
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: ago(age) }],
      containerStatuses: nodeName && spec.containers.map(statusOf),
      ...options.status,
    },
  });
}

/** `template` changes the pod spec of its template alone, and `ownerSpec` its own spec. */
export function controller(name, replicas, options = {}) {
  const { namespace = 'apps', kind = 'ReplicaSet', labels, annotations, template, ownerSpec } = options;
  return object('apps/v1', kind, name, namespace, {
    metadata: { generation: 1 },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name, ...labels }, annotations },
        spec: { ...podSpec(options), ...template },
      },
      ...ownerSpec,
    },
    status: { replicas },
  });
}

/** A controller and its pods, named NAME-0 and so on. Each place is a node's name, or [name, options for that pod]. */
export function workload(name, places, options = {}) {
  const pods = places.map((place, i) => {
    const [nodeName, own] = [place].flat();
    return pod(`${name}-${i}`, nodeName, { owner: name, ...options, ...own });
  });
  const hasController = ['ReplicaSet', 'StatefulSet'].includes(options.kind ?? 'ReplicaSet');
  const live = pods.filter(
    ({ metadata, status }) => !metadata.deletionTimestamp && !['Failed', 'Succeeded'].includes(status.phase),
  );
  return [...(hasController ? [controller(name, options.replicas ?? live.length, options)] : []), ...pods];
}

/** `count` places on one node. */
export const on = (place, count) => Array.from({ length: count }, () => place);

/** An ownerless pod that takes up room and is never evicted. */
export const ballast = (nodeName, cpu, options) =>
  pod(`ballast-${nodeName}`, nodeName, { cpu, owner: false, namespace: 'ballast', age: 0, ...options });

export const crashing = { state: { waiting: { reason: 'CrashLoopBackOff' } }, restarts: 20 };
export const failed = (reason = 'Error', exitCode = 1) => ({
  phase: 'Failed',
  state: { terminated: { reason, exitCode } },
});
export const pending = (reason = 'ContainerCreating') => ({ phase: 'Pending', state: { waiting: { reason } } });

export const unreadyFor = (seconds) => ({
  ready: false,
  status: { conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: ago(seconds) }] },
});
export const starting = { ready: false, age: 20 };

const annotated = (name, value = 'true') => ({ annotations: { [`descheduler.alpha.kubernetes.io/${name}`]: value } });
export const invited = annotated('evict');
export const shy = annotated('prefer-no-eviction');
export const migratable = annotated('request-evict-only', '');
export const migrating = {
  annotations: { ...migratable.annotations, ...annotated('eviction-in-progress', '').annotations },
};

export function budget(
  app,
  allowed,
  { name = app, namespace = 'apps', healthy = 3, desired = healthy - allowed, spec, generation = 1 } = {},
) {
  return object('policy/v1', 'PodDisruptionBudget', name, namespace, {
    metadata: { generation },
    spec: { minAvailable: desired, selector: { matchLabels: { app } }, ...spec },
    status: {
      observedGeneration: 1,
      disruptionsAllowed: allowed,
      currentHealthy: healthy,
      desiredHealthy: desired,
      expectedPods: healthy,
    },
  });
}

export const quota = (hard, used, { namespace = 'apps', spec } = {}) =>
  object('v1', 'ResourceQuota', 'quota', namespace, { spec: { hard, ...spec }, status: { hard, used } });

/** A sample of the metrics server, for a node or for a pod of the namespace "apps". */
export function usageOf(kind, name, cpu) {
  const usage = { cpu: `${cpu * 1e9}n`, memory: '1Gi' };
  return kind === 'Node'
    ? object('metrics.k8s.io/v1beta1', 'NodeMetrics', name, undefined, { usage })
    : object('metrics.k8s.io/v1beta1', 'PodMetrics', name, 'apps', { containers: [{ usage }] });
}

export const priorityClass = (name, value) =>
  object('scheduling.k8s.io/v1', 'PriorityClass', name, undefined, { value });

export const service = (name, selector, namespace = 'apps') =>
  object('v1', 'Service', name, namespace, { spec: { selector, clusterIP: 'None', clusterIPs: ['None'] } });

export const onLabel = (key, ...values) => ({ matchExpressions: [{ key, operator: 'In', values }] });

export const DRIVER = 'disk.example.com';

/** A bound claim and its volume. `reach` is a node selector term. */
export function storage(
  name,
  { namespace = 'apps', storageClass = 'net', mode = 'ReadWriteOnce', reach, labels, metadata } = {},
) {
  const common = { accessModes: [mode], storageClassName: storageClass };
  const volumeName = `pv-${namespace}-${name}`;
  const claim = object('v1', 'PersistentVolumeClaim', name, namespace, {
    metadata: { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' }, ...metadata },
    spec: { ...common, volumeName, resources: { requests: { storage: '1Gi' } } },
    status: { phase: 'Bound' },
  });
  const volume = object('v1', 'PersistentVolume', volumeName, undefined, {
    metadata: { labels },
    spec: {
      ...common,
      capacity: { storage: '1Gi' },
      csi: { driver: DRIVER, volumeHandle: volumeName },
      claimRef: { namespace, name, uid: claim.metadata.uid },
      nodeAffinity: reach && { required: { nodeSelectorTerms: [reach] } },
    },
    status: { phase: 'Bound' },
  });
  return [claim, volume];
}

export const storageClass = (name, zones) =>
  object('storage.k8s.io/v1', 'StorageClass', name, undefined, {
    provisioner: DRIVER,
    volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: zones && [{ matchLabelExpressions: [{ key: ZONE, values: zones }] }],
  });

export const attachLimit = (nodeName, count) =>
  object('storage.k8s.io/v1', 'CSINode', nodeName, undefined, {
    spec: { drivers: [{ name: DRIVER, nodeID: nodeName, allocatable: { count } }] },
  });

export const attachment = (nodeName, persistentVolumeName) =>
  object('storage.k8s.io/v1', 'VolumeAttachment', `${persistentVolumeName}-${nodeName}`, undefined, {
    spec: { attacher: DRIVER, nodeName, source: { persistentVolumeName } },
  });

// Parts of a pod spec.
export const mounts = (...claims) => ({
  volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
});
export const scratch = { volumes: [{ name: 'tmp', emptyDir: {} }] };
/** A generic ephemeral volume. Its claim is named POD-work. */
export const ephemeral = (storageClassName) => {
  const spec = { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return { volumes: [{ name: 'work', ephemeral: { volumeClaimTemplate: { spec } } }] };
};
export const listensOn = (hostPort, options) => ({
  containers: [container({ ...options, ports: [{ containerPort: hostPort, hostPort }] })],
});
export const podTerm = (app, topologyKey = HOST, more) => ({
  topologyKey,
  labelSelector: { matchLabels: { app } },
  ...more,
});
export const avoids = (...term) => ({
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [podTerm(...term)] } },
});
export const ratherAvoids = (...term) => ({
  affinity: { podAntiAffinity: { [PREFERRED]: [{ weight: 100, podAffinityTerm: podTerm(...term) }] } },
});
export const requires = (term) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } },
});
export const prefers = (preference) => ({
  affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 50, preference }] } },
});
export const hard = (app, topologyKey = ZONE, more) => ({
  maxSkew: 1,
  whenUnsatisfiable: 'DoNotSchedule',
  ...podTerm(app, topologyKey, more),
});
export const soft = (app, topologyKey = ZONE, more) =>
  hard(app, topologyKey, { whenUnsatisfiable: 'ScheduleAnyway', ...more });
export const spreads = (...topologySpreadConstraints) => ({ topologySpreadConstraints });

export const SPREAD = 'RemovePodsViolatingTopologySpreadConstraint';
export const TAINTS = 'RemovePodsViolatingNodeTaints';
export const AFFINITY = 'RemovePodsViolatingNodeAffinity';
export const ANTI_AFFINITY = 'RemovePodsViolatingInterPodAntiAffinity';
export const RESTARTS = 'RemovePodsHavingTooManyRestarts';
export const STUCK = 'RemoveStuckTerminatingPods';
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

function profile({ nodeSelector, ...plugins }, i) {
  const at = (isBalance) =>
    Object.keys(plugins).filter(
      (name) => name !== 'DefaultEvictor' && /Utilization|Duplicates|Spread/.test(name) === isBalance,
    );
  return {
    name: `p${i + 1}`,
    ...(nodeSelector && { nodeSelector }),
    pluginConfig: Object.entries(plugins).map(([name, args]) => ({ name, args })),
    plugins: { deschedule: { enabled: at(false) }, balance: { enabled: at(true) } },
  };
}

/** `profiles` is one map from plugin to args (and `nodeSelector`), or a list of them. Everything else is as shipped. */
export const policy = (profiles, top) => ({
  apiVersion: 'descheduler/v1alpha2',
  kind: 'DeschedulerPolicy',
  ...top,
  profiles: [profiles].flat().map(profile),
});

/** Lets a whole workload go at once, for tests that are about something other than availability. */
export const LIFTED = { maxUnavailablePerWorkload: '100%' };
export const liftedPolicy = (profiles, top) => policy(profiles, { ...LIFTED, ...top });

/** Flattens objects, and adds the namespaces that they use. */
export function cluster(...given) {
  const objects = given.flat(Infinity).filter(Boolean);
  const declared = new Set(objects.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => metadata.name));
  const used = new Set(objects.map(({ metadata }) => metadata.namespace).filter((name) => name && !declared.has(name)));
  return [...[...used].map((name) => namespace(name)), ...objects];
}

export const asList = (...objects) => ({ apiVersion: 'v1', kind: 'List', items: cluster(...objects) });

/** Pods of the namespace "apps" go by their bare names in tests. */
export const shortName = ({ namespace, name }) => (namespace === 'apps' ? name : `${namespace}/${name}`);
