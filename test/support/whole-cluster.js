// A small cluster with every kind that a snapshot holds, and a secret wherever people put one.
import { RECORD_ANNOTATION } from '../../src/model/marks.ts';
import {
  attachLimit,
  attachment,
  budget,
  clock,
  container,
  controller,
  DAY,
  DRIVER,
  mounts,
  namespace,
  nodes,
  object,
  pod,
  priorityClass,
  service,
  storage,
  uidOf,
  workload,
  ZONE,
} from './objects.js';

export const SECRET = 'hunter2';

const leaky = { env: [{ name: 'PASSWORD', value: SECRET }], command: [`--key=${SECRET}`], args: [SECRET] };
const spec = { containers: [container(leaky)], initContainers: [container({ name: 'init', ...leaky })] };
const old = { age: 2 * DAY, annotations: { note: SECRET }, spec };

/** A Deployment in mid-rollout, with two pods in each of its ReplicaSets. */
function rollout(name) {
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'Deployment', name, uid: uidOf(`Deployment apps ${name}`), controller: true },
  ];
  const sets = ['old', 'new'].map((hash) => {
    const [set, ...pods] = workload(`${name}-${hash}`, ['n1', 'n2'], { ...old, labels: { 'pod-template-hash': hash } });
    return [{ ...set, metadata: { ...set.metadata, ownerReferences } }, pods];
  });
  return [controller(name, 4, { ...old, kind: 'Deployment' }), sets];
}

function parallelSet(name) {
  const options = { ...old, kind: 'StatefulSet', spec: { ...spec, ...mounts('data') } };
  const [set, ...pods] = workload(
    name,
    [
      ['n1', { ready: false }],
      ['n2', { spec }],
    ],
    options,
  );
  return [{ ...set, spec: { ...set.spec, podManagementPolicy: 'Parallel' } }, pods];
}

export function wholeCluster() {
  const record = {
    version: 1,
    awaited: [{ workload: 'apps/ReplicaSet/queue', size: 3, until: clock.now / 1000 + DAY }],
  };
  const objects = [
    namespace('apps'),
    nodes(3),
    rollout('web'),
    workload('api', ['n1', 'n2', 'n3'], old),
    budget('api', 1),
    workload('queue', ['n1', 'n2'], { ...old, replicas: 3 }),
    parallelSet('db'),
    pod('driver', 'n3', { ...old, kind: 'SparkApplication', spec: { ...spec, restartPolicy: 'Never' } }),
    object('v1', 'ReplicationController', 'legacy', 'apps', {
      spec: { replicas: 1, selector: { app: 'legacy' }, template: { spec } },
    }),
    object('v1', 'ResourceQuota', 'team', 'apps', {
      status: { hard: { 'requests.cpu': '10', pods: '50' }, used: { 'requests.cpu': '1', pods: '10' } },
    }),
    object('storage.k8s.io/v1', 'StorageClass', 'net', undefined, {
      provisioner: DRIVER,
      parameters: { key: SECRET },
      volumeBindingMode: 'WaitForFirstConsumer',
      allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['a'] }] }],
    }),
    object('coordination.k8s.io/v1', 'Lease', 'descheduler', 'kube-system', {
      metadata: { annotations: { [RECORD_ANNOTATION]: JSON.stringify(record) } },
      spec: { holderIdentity: SECRET },
    }),
    storage('data'),
    attachLimit('n1', 0),
    attachment('n1', 'pv-apps-data'),
    service('api', { app: 'api' }),
    priorityClass('high', 1000),
  ].flat(Infinity);
  const applied = { 'kubectl.kubernetes.io/last-applied-configuration': SECRET };
  for (const { metadata } of objects) metadata.annotations = { ...metadata.annotations, ...applied };
  return objects;
}
