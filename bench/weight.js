// What makes objects as heavy as production's: managed fields, env, probes and a kubelet's full status.
import * as k8s from '../test/support/objects.js';
import { times } from '../test/support/random.js';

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

const PROBE = { httpGet: { path: '/ready', port: 8080 }, periodSeconds: 10, timeoutSeconds: 2, failureThreshold: 3 };

const heavyContainer = (container) => ({
  env: times(8, (i) => ({ name: `OPTION_NUMBER_${i}`, value: k8s.uidOf(container.image + i) })),
  ports: [{ name: 'http', containerPort: 8080 }],
  readinessProbe: PROBE,
  livenessProbe: PROBE,
  volumeMounts: [{ name: 'token', mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', readOnly: true }],
  ...container,
});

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

const IMAGES = times(25, (i) => ({
  names: [`registry.example/base-${i}:1`, `registry.example/base-${i}@${k8s.uidOf(`${i}`)}`],
  sizeBytes: 6e7,
}));

const heavySpec = (spec) => ({
  ...spec,
  containers: spec.containers.map(heavyContainer),
  volumes: [TOKEN_VOLUME, ...(spec.volumes ?? [])],
  tolerations: [...USUAL_TOLERATIONS, ...(spec.tolerations ?? [])],
});

function addKubeletStatus({ metadata, spec, status: { conditions, containerStatuses, startTime } }) {
  for (const type of ['Initialized', 'ContainersReady', 'PodScheduled', 'PodReadyToStartContainers'])
    conditions.push({ type, status: 'True', lastTransitionTime: startTime });
  // Since Kubernetes 1.33 the kubelet also reports each container's resources.
  spec.containers.forEach(({ image, resources }, i) =>
    Object.assign(containerStatuses[i], {
      resources,
      allocatedResources: resources.requests,
      containerID: `containerd://${k8s.uidOf(metadata.name + i)}`,
      imageID: `${image}@${k8s.uidOf(image)}`,
    }),
  );
}

export function* withWeight(objects) {
  for (const object of objects) {
    const { kind, spec, status } = object;
    if (kind === 'Node') status.images = IMAGES;
    if (kind === 'Pod') object.spec = heavySpec(spec);
    if (kind === 'Pod' && spec.nodeName) addKubeletStatus(object);
    if (spec?.template) spec.template = { ...spec.template, spec: heavySpec(spec.template.spec) };
    yield kind === 'Pod' || spec?.template ? withManagedFields(object) : object;
  }
}
