// Owners with their pods, complete enough that the real controllers take them as they are.
import * as k8s from './objects.js';

const HASH = 'pod-template-hash';
const revision = (number) => ({ 'deployment.kubernetes.io/revision': `${number}` });
export const ROLLING = { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } };

/**
 * `revisions` has a list of places for each ReplicaSet, oldest first. Places and options are those of k8s.workload,
 * and `options.rollout` goes into the Deployment's spec.
 */
export function deployment(app, revisions, options = {}) {
  const { namespace = 'apps', labels, rollout } = options;
  const replicas = revisions.flat().length;
  const annotationsOf = (i) => ({ 'example.com/release': `${i + 1}` });
  const parent = k8s.controller(app, replicas, {
    ...options,
    kind: 'Deployment',
    annotations: annotationsOf(revisions.length - 1),
  });
  parent.metadata.annotations = revision(revisions.length);
  Object.assign(parent.spec, { strategy: ROLLING, ...rollout });
  const ready = { readyReplicas: replicas, availableReplicas: replicas };
  Object.assign(parent.status, { observedGeneration: 1, updatedReplicas: revisions.at(-1).length, ...ready });

  const sets = revisions.flatMap((places, i) => {
    const selected = { app, [HASH]: k8s.uidOf(`${namespace} ${app} ${i}`).slice(0, 8) };
    const own = { ...options, labels: { ...labels, ...selected }, annotations: annotationsOf(i) };
    const [set, ...pods] = k8s.workload(`${app}-${selected[HASH]}`, places, own);
    const owner = { apiVersion: 'apps/v1', kind: 'Deployment', name: app, uid: parent.metadata.uid, controller: true };
    Object.assign(set.metadata, { labels: own.labels, annotations: revision(i + 1), ownerReferences: [owner] });
    set.spec.selector.matchLabels = selected;
    return [set, ...pods];
  });
  return [parent, ...sets];
}

export function statefulSet(app, places, options) {
  const [set, ...pods] = k8s.workload(app, places, { ...options, kind: 'StatefulSet' });
  // The pods carry no revision, so a rolling update would replace them all.
  Object.assign(set.spec, { serviceName: app, updateStrategy: { type: 'OnDelete' } });
  return [set, ...pods];
}

/** It fails for good if it loses a pod. */
export function job(app, places, options) {
  const once = { ...options, kind: 'Job', spec: { ...options.spec, restartPolicy: 'Never' } };
  const { selector, template } = k8s.controller(app, 0, once).spec;
  const spec = { selector, template, manualSelector: true, backoffLimit: 0, parallelism: places.length };
  const owner = k8s.object('batch/v1', 'Job', app, options.namespace ?? 'apps', { spec });
  return [owner, ...k8s.workload(app, places, once)];
}
