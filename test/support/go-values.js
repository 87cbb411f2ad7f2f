// Values as a user of the Go descheduler's chart has them: every key of its v0.37, with the server's parts off.
import * as k8s from './objects.js';

/** A policy under Helm's key has no apiVersion or kind. */
export const inValues = ({ apiVersion: _apiVersion, kind: _kind, ...policy }) => policy;

export const GO_VALUES = {
  kind: 'CronJob',
  image: { repository: 'registry.example/deschedule', tag: '', pullPolicy: 'IfNotPresent' },
  imagePullSecrets: null,
  command: ['/bin/descheduler'],
  cmdOptions: { v: 3 },
  deschedulerPolicyAPIVersion: 'descheduler/v1alpha2',
  deschedulerPolicy: inValues(k8s.policy({ RemoveDuplicates: undefined, [k8s.TAINTS]: null })),
  cronJobApiVersion: 'batch/v1',
  schedule: '*/2 * * * *',
  suspend: false,
  deschedulingInterval: '5m',
  replicas: 1,
  revisionHistoryLimit: 10,
  leaderElection: {},
  resources: { limits: { cpu: '500m', memory: '256Mi' } },
  securityContext: { privileged: false, runAsNonRoot: true, runAsUser: 1000 },
  priorityClassName: 'system-cluster-critical',
  rbac: { create: true },
  serviceAccount: { create: true, name: null, annotations: {} },
  ports: [{ containerPort: 10258, protocol: 'TCP' }],
  livenessProbe: { httpGet: { path: '/healthz', port: 10258, scheme: 'HTTPS' }, periodSeconds: 20 },
  service: { enabled: false, ipFamilies: [] },
  serviceMonitor: { enabled: false, insecureSkipVerify: true, serverName: null },
  podDisruptionBudget: { enabled: false, minAvailable: 1, maxUnavailable: '' },
  hostUsers: null,
  ...Object.fromEntries([
    ...['nameOverride', 'fullnameOverride', 'namespaceOverride', 'schedulerName', 'runtimeClassName'].map((key) => [
      key,
      '',
    ]),
    ...['initContainers', 'tolerations', 'topologySpreadConstraints'].map((key) => [key, []]),
    ...['commonLabels', 'cronJobLabels', 'jobLabels', 'podLabels', 'nodeSelector', 'affinity', 'dnsConfig'].map(
      (key) => [key, {}],
    ),
    ...['deploymentAnnotations', 'cronJobAnnotations', 'jobAnnotations', 'podAnnotations', 'podSecurityContext'].map(
      (key) => [key, {}],
    ),
  ]),
};

/** A value for everything that goes into the pod's spec as it is. */
export const POD_SETTINGS = {
  ...k8s.requires(k8s.onLabel('pool', 'system')),
  ...k8s.spreads(k8s.soft('deschedule')),
  automountServiceAccountToken: false,
  dnsConfig: { options: [{ name: 'ndots', value: '2' }] },
  dnsPolicy: 'Default',
  hostUsers: false,
  imagePullSecrets: [{ name: 'registry' }],
  initContainers: [
    {
      name: 'wait',
      image: 'registry.example/wait:1',
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    },
  ],
  nodeSelector: { 'kubernetes.io/os': 'linux' },
  priorityClassName: 'system-cluster-critical',
  runtimeClassName: 'sandbox',
  schedulerName: 'second',
  tolerations: [{ key: 'system', operator: 'Exists' }],
};
