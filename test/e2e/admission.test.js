// The admission policies let the account's own patches through, and no others.
import { beforeAll, describe, expect, test } from 'vitest';
import { MOVING_SUFFIX, STEERING_TAINT, TEMPLATE_HASH_LABEL } from '../../src/model/marks.ts';
import { apply, awaitConfinement, helm, kustomize, tokenOf, tryPatch } from '../support/manifests.js';
import { describeOnCluster } from '../support/needs.js';
import * as k8s from '../support/objects.js';

const POLICY = k8s.policy({ RemoveDuplicates: {} }, { execution: { surge: true, steer: true } });
const INSTALLS = {
  'the chart': () => helm({ deschedulerPolicy: POLICY, serviceAccount: { name: 'ours' }, namespaceOverride: 'ops' }),
  'a renamed overlay': () =>
    kustomize('cronjob', { components: ['surge', 'steer'], namespace: 'team', namePrefix: 'a-' }),
};

const HASH = '5d4f';
const MOVING = HASH + MOVING_SUFFIX;
const owner = (kind, name, more) => ({ apiVersion: 'apps/v1', kind, name, uid: k8s.uidOf(name), ...more });
const CONTROLS = { controller: true, blockOwnerDeletion: true };
const [REPLICA_SET, BYSTANDER] = [owner('ReplicaSet', 'web'), owner('Backup', 'nightly')];
const KEPT = { annotations: { note: 'a' }, finalizers: ['example.com/keep'] };
const pod = (name, hash, ownerReferences) =>
  k8s.pod(name, 'plain', { labels: hash && { [TEMPLATE_HASH_LABEL]: hash }, metadata: { ...KEPT, ownerReferences } });

const steer = (value = '1800000000', effect = 'PreferNoSchedule') => ({ key: STEERING_TAINT, value, effect });
const THEIRS = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };

const CLUSTER = [
  k8s.node('plain'),
  k8s.node('tainted', { taints: ['gpu=yes'] }),
  k8s.node('cordoned', { cordoned: true }),
  k8s.node('steered', { taints: ['gpu=yes', `${STEERING_TAINT}=1700000000:PreferNoSchedule`] }),
  k8s.node('only-steered', { taints: [`${STEERING_TAINT}=1700000000:PreferNoSchedule`] }),
  pod('serving', HASH, [{ ...REPLICA_SET, ...CONTROLS }, BYSTANDER]),
  pod('detached', MOVING, [REPLICA_SET, BYSTANDER]),
  pod('orphaned', MOVING),
  pod('stateful', HASH, [owner('StatefulSet', 'db', CONTROLS)]),
  pod('unlabelled', undefined, [{ ...REPLICA_SET, ...CONTROLS }]),
];
const isNode = (name) => CLUSTER.find(({ metadata }) => metadata.name === name).kind === 'Node';
const pathOf = (name) => `${isNode(name) ? 'nodes' : 'namespaces/apps/pods'}/${name}`;

const relabel = (hash, { labels, ...metadata } = {}, spec) => ({
  metadata: { labels: { [TEMPLATE_HASH_LABEL]: hash, ...labels }, ...metadata },
  spec,
});
const detach = (metadata, spec) => relabel(MOVING, { ownerReferences: [REPLICA_SET, BYSTANDER], ...metadata }, spec);
const taints = (...list) => ({ spec: { taints: list } });
const steerAnd = ({ spec, metadata }) => ({ metadata, spec: { taints: [steer()], ...spec } });

const ALLOWED = [
  ['a detach', 'serving', detach()],
  ['a detach sent again', 'detached', detach()],
  ['an undo', 'detached', relabel(HASH)],
  [
    'an undo that restores the controller',
    'detached',
    relabel(HASH, { ownerReferences: [{ ...REPLICA_SET, ...CONTROLS }, BYSTANDER] }),
  ],
  ['an undo of a pod that has lost its owner', 'orphaned', relabel(HASH)],
  ['a first taint', 'plain', taints(steer())],
  ["a taint beside another's", 'tainted', taints(THEIRS, steer())],
  ['a renewal', 'steered', taints(THEIRS, steer())],
  ['lifting the taint', 'steered', taints(THEIRS)],
  ['lifting the only taint', 'only-steered', taints()],
];

const REFUSED = [
  ['another hash', 'serving', relabel('other'), 'may only add -moving'],
  ['removing the hash', 'serving', relabel(null), 'may only add -moving'],
  ['a hash on a pod that has none', 'unlabelled', relabel(MOVING), 'may only add -moving'],
  ['a second suffix', 'detached', relabel(MOVING + MOVING_SUFFIX), 'may only add -moving'],
  [
    'releasing a pod without marking it',
    'serving',
    relabel(HASH, { ownerReferences: [REPLICA_SET, BYSTANDER] }),
    'may only add -moving',
  ],
  ['a new label', 'serving', detach({ labels: { tier: 'x' } }), 'other labels'],
  ['a changed label', 'serving', detach({ labels: { app: 'x' } }), 'other labels'],
  ['a removed label', 'detached', relabel(HASH, { labels: { app: null } }), 'other labels'],
  ['an annotation', 'serving', detach({ annotations: { note: 'b' } }), 'annotations'],
  ['an annotation alone', 'serving', { metadata: { annotations: null } }, 'annotations'],
  ['dropping a finalizer', 'serving', detach({ finalizers: [] }), 'finalizers'],
  [
    'an image',
    'serving',
    detach({}, { containers: [k8s.container({ image: 'registry.example/other:1' })] }),
    "pod's spec",
  ],
  ['a deadline', 'detached', relabel(HASH, {}, { activeDeadlineSeconds: 1 }), "pod's spec"],
  ['dropping the owners', 'serving', detach({ ownerReferences: [] }), "pod's owners"],
  [
    'another ReplicaSet',
    'serving',
    detach({ ownerReferences: [owner('ReplicaSet', 'other'), BYSTANDER] }),
    "pod's owners",
  ],
  [
    'another controller',
    'serving',
    detach({ ownerReferences: [REPLICA_SET, { ...BYSTANDER, ...CONTROLS }] }),
    "pod's owners",
  ],
  ['a detach that keeps the controller', 'serving', relabel(MOVING), 'clearing controller'],
  ["a StatefulSet's pod", 'stateful', relabel(MOVING), 'that a ReplicaSet controls'],
  ['NoSchedule', 'plain', taints(steer('1', 'NoSchedule')), 'no taint but'],
  ['NoExecute', 'steered', taints(THEIRS, steer('1', 'NoExecute')), 'no taint but'],
  ['another soft taint', 'plain', taints({ ...steer(), key: 'other' }), 'no taint but'],
  ["removing another's taint", 'tainted', taints(steer()), 'no taint but'],
  ["changing another's taint", 'steered', taints({ ...THEIRS, value: 'no' }, steer()), 'no taint but'],
  ['a taint with no expiry', 'plain', taints(steer('never')), 'its expiry'],
  ['a cordon', 'plain', steerAnd({ spec: { unschedulable: true } }), 'cordon'],
  ['lifting a cordon', 'cordoned', { spec: { unschedulable: null } }, 'cordon'],
  ['a provider ID', 'plain', steerAnd({ spec: { providerID: 'x' } }), 'rest of its spec'],
  ['a node label', 'plain', steerAnd({ metadata: { labels: { pool: 'x' } } }), "node's labels"],
  ['a node annotation', 'plain', steerAnd({ metadata: { annotations: KEPT.annotations } }), "node's labels"],
  ['a node finalizer', 'plain', steerAnd({ metadata: { finalizers: KEPT.finalizers } }), "node's labels"],
  ['a node owner', 'plain', steerAnd({ metadata: { ownerReferences: [BYSTANDER] } }), "node's labels"],
];

describeOnCluster(
  'the admission policies',
  (plane) => {
    beforeAll(async () => {
      await plane.load(CLUSTER);
      // These pods went straight into etcd. An empty patch gives them the tolerations that admission gives a real one.
      for (const { metadata } of await plane.pods())
        await plane.api('PATCH', `/api/v1/namespaces/apps/pods/${metadata.name}`, {});
    });

    describe.each(Object.keys(INSTALLS))('of %s', (install) => {
      let token;
      beforeAll(async () => {
        token = await tokenOf(plane, await apply(plane, await INSTALLS[install]()));
        await awaitConfinement(plane, token, pathOf('plain'), pathOf('serving'));
      });

      test.each(ALLOWED)('allow %s', async (_, name, patch) =>
        expect(await tryPatch(plane, token, pathOf(name), patch)).toBe('allowed'),
      );

      test.each(REFUSED)('refuse %s, though not to other users', async (_, name, patch, reason) => {
        expect(await tryPatch(plane, token, pathOf(name), patch)).toContain(reason);
        expect(await tryPatch(plane, plane.token, pathOf(name), patch)).toBe('allowed');
      });
    });
  },
  ['helm', 'kustomize', 'kubectl'],
);
