// A cluster of any size with 30 pods a node, and objects as heavy as production's.
import * as k8s from '../test/support/objects.js';
import { dice, times } from '../test/support/random.js';

const { DAY, HOST, ZONE } = k8s;
const PODS_PER_NODE = 30;
const ZONES = ['a', 'b', 'c'];

/** Each changes one thing about the plain fleet. */
export const SHAPES = ['plain', 'constrained', 'giant', 'singles', 'budgets', 'full', 'volumes', 'history'];

function ownedFields(value) {
  if (typeof value !== 'object' || !value) return {};
  if (Array.isArray(value))
    return Object.fromEntries(
      value.flatMap((item) => (item.name ? [[`k:{"name":"${item.name}"}`, ownedFields(item)]] : [])),
    );
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[`f:${key}`, ownedFields(item)]])),
  );
}

function withManagedFields(object) {
  const entry = (manager, part) => ({
    manager,
    operation: 'Update',
    apiVersion: object.apiVersion,
    time: k8s.ago(60),
    fieldsType: 'FieldsV1',
    fieldsV1: ownedFields({ [part]: object[part] }),
  });
  object.metadata.managedFields = [entry('kube-controller-manager', 'spec'), entry('kubelet', 'status')];
  return object;
}

function appContainer(name, app, cpu, variables) {
  const probe = { httpGet: { path: '/ready', port: 8080 }, periodSeconds: 10, timeoutSeconds: 2, failureThreshold: 3 };
  return k8s.container({
    name,
    cpu,
    memory: `${Math.round(cpu * 2048)}Mi`,
    image: `registry.example/${app}/${name}:1.0`,
    env: times(variables, (i) => ({ name: `OPTION_NUMBER_${i}`, value: k8s.uidOf(`${app}${i}`) })),
    ports: [{ name: 'http', containerPort: 8080 }],
    readinessProbe: probe,
    livenessProbe: probe,
    volumeMounts: [{ name: 'token', mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', readOnly: true }],
  });
}

const TOKEN_VOLUME = {
  name: 'token',
  projected: {
    sources: [
      { serviceAccountToken: { path: 'token', expirationSeconds: 3600 } },
      { configMap: { name: 'kube-root-ca.crt' } },
    ],
  },
};
const USUAL_TOLERATIONS = ['not-ready', 'unreachable'].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 300,
}));

function heavyPod(name, nodeName, options) {
  const pod = k8s.pod(name, nodeName, options);
  const { conditions, containerStatuses, startTime } = pod.status;
  for (const type of ['Initialized', 'ContainersReady', 'PodScheduled', 'PodReadyToStartContainers'])
    conditions.push({ type, status: 'True', lastTransitionTime: startTime });
  // Since Kubernetes 1.33 the kubelet also reports each container's resources.
  pod.spec.containers.forEach(({ image, resources }, i) =>
    Object.assign(containerStatuses[i], {
      resources,
      allocatedResources: resources.requests,
      containerID: `containerd://${k8s.uidOf(name + i)}`,
      imageID: `${image}@${k8s.uidOf(image)}`,
    }),
  );
  return withManagedFields(pod);
}

function rulesFor(d, app, replicas, shape) {
  if (shape === 'constrained') return { ...k8s.avoids(app), ...k8s.spreads(k8s.hard(app), k8s.soft(app, HOST)) };
  if (replicas > 1000) return k8s.spreads(k8s.hard(app), k8s.soft(app, HOST));
  const placement = d.oneOf(
    k8s.avoids(app),
    k8s.prefers(k8s.onLabel('disk', 'ssd')),
    k8s.requires(k8s.onLabel('generation', 'new')),
    ...times(17, () => ({})),
  );
  return { ...placement, ...(replicas > 2 && d.odds(0.2) && k8s.spreads(k8s.hard(app))) };
}

export function* fleet(size, shape = 'plain', seed = 1) {
  const d = dice(seed);
  const namespaces = times(Math.ceil(size / 25), (i) => `team-${i}`);
  for (const name of namespaces) yield k8s.namespace(name);
  const images = times(25, (i) => ({
    names: [`registry.example/base-${i}:1`, `registry.example/base-${i}@${k8s.uidOf(`${i}`)}`],
    sizeBytes: 6e7,
  }));
  // One node in ten is nearly idle and one in ten is overloaded.
  const nodes = times(size, (i) => ({
    name: `node-${i}`,
    zone: ZONES[i % 3],
    pods: 0,
    appeal: d.oneOf(1, 12, ...times(8, () => 6)),
  }));
  const lottery = nodes.flatMap((node) => times(node.appeal, () => node));
  const agent = {
    namespace: namespaces[0],
    kind: 'DaemonSet',
    spec: {
      containers: [appContainer('agent', 'agent', 0.1, 5)],
      volumes: [TOKEN_VOLUME],
      tolerations: [{ operator: 'Exists' }],
    },
  };
  for (const owner of ['logs', 'network'])
    for (const node of nodes)
      yield heavyPod(`${owner}-${node.name}`, node.name, {
        ...agent,
        owner,
        spec: {
          ...agent.spec,
          ...k8s.requires({ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node.name] }] }),
        },
      });

  for (let left = size * (PODS_PER_NODE - 2), n = 0; left > 0; n++) {
    const owner = `service-${n}`;
    const namespace = d.oneOf(...namespaces);
    const usual = shape === 'singles' ? 1 : d.oneOf(1, 2, 2, 3, 3, 4, 6, 8, 12, 25, 50);
    const replicas = Math.min(left, shape === 'giant' && n === 0 ? 5000 : usual);
    const cpu = d.oneOf(0.05, 0.1, 0.2, 0.25, 0.5, 0.5, 1);
    const containers = [
      appContainer('app', owner, cpu, d.between(4, 12)),
      ...(d.odds(0.3) ? [appContainer('proxy', 'mesh', 0.02, 6)] : []),
    ];
    const spec = {
      containers,
      tolerations: USUAL_TOLERATIONS,
      volumes: [TOKEN_VOLUME, ...(d.odds(0.1) ? k8s.scratch.volumes : [])],
      ...rulesFor(d, owner, replicas, shape),
    };
    const options = {
      namespace,
      owner,
      spec,
      labels: { 'pod-template-hash': k8s.uidOf(owner).slice(0, 8), 'app.kubernetes.io/part-of': namespace },
    };
    yield withManagedFields(k8s.controller(owner, replicas, options));
    if (shape === 'history')
      for (let old = 0; old < 10; old++) yield withManagedFields(k8s.controller(`${owner}-old-${old}`, 0, options));
    if (d.odds(shape === 'budgets' ? 0.8 : 0.25) && replicas > 1)
      yield k8s.budget(owner, Math.ceil(replicas / 4), { namespace, healthy: replicas });

    for (let i = 0; i < replicas; i++, left--) {
      const node = lottery[d.between(0, lottery.length - 1)];
      const name = `${owner}-${i}`;
      node.pods++;
      if (shape === 'volumes') yield* k8s.storage(name, { namespace, reach: k8s.onLabel(ZONE, node.zone) });
      const volumes = shape === 'volumes' ? [...spec.volumes, ...k8s.mounts(name).volumes] : spec.volumes;
      const trouble = d.odds(0.003) ? k8s.failed() : d.odds(0.003) ? { ...k8s.crashing, restarts: 200 } : {};
      yield heavyPod(name, node.name, {
        ...options,
        spec: { ...spec, volumes },
        age: d.odds(0.005) ? 40 * DAY : d.between(600, 7 * DAY),
        ...trouble,
      });
    }
  }

  for (const [i, { name, zone, pods }] of nodes.entries()) {
    const labels = { disk: i % 20 ? 'ssd' : 'hdd', generation: i % 19 ? 'new' : 'old' };
    const room = shape === 'full' ? { pods: `${pods}` } : {};
    yield k8s.node(name, {
      cpu: 20,
      zone,
      labels,
      room,
      taints: i % 100 === 50 ? ['retiring'] : [],
      status: { images },
    });
    if (shape === 'volumes') yield k8s.attachLimit(name, 64);
  }
}

export const STRATEGIES = {
  PodLifeTime: { maxPodLifeTimeSeconds: 30 * DAY + 3600 },
  RemoveFailedPods: {},
  [k8s.RESTARTS]: { podRestartThreshold: 100 },
  LowNodeUtilization: {
    thresholds: { cpu: 25, memory: 25, pods: 25 },
    targetThresholds: { cpu: 75, memory: 75, pods: 75 },
  },
  [k8s.SPREAD]: {},
  [k8s.TAINTS]: {},
  [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED, k8s.PREFERRED] },
  [k8s.ANTI_AFFINITY]: {},
  RemoveDuplicates: {},
  HighNodeUtilization: { thresholds: { cpu: 20 } },
};

const five = Object.fromEntries(Object.entries(STRATEGIES).slice(0, 5));

export const POLICIES = {
  lifetime: k8s.policy({ PodLifeTime: STRATEGIES.PodLifeTime }),
  five: k8s.policy(five),
  'five-nodefit': k8s.policy({ DefaultEvictor: { nodeFit: true }, ...five }),
};
