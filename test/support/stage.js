// A cluster in motion: the real scheduler and controllers, with stand-in kubelets.
import { afterEach, beforeAll } from 'vitest';
import { isServing, Kubelets } from './kubelets.js';
import { describeOnCluster } from './needs.js';
import { deschedule, waitFor } from './processes.js';

export const LEASE = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/descheduler';
export const appOf = ({ metadata }) => metadata.labels.app;
export const isDetached = ({ metadata }) => !!metadata.labels['pod-template-hash']?.endsWith('-moving');

class Stage {
  /** The apps that at some moment lost their last serving pod. */
  outages;
  kubelets;
  #plane;
  #stopControllers;

  constructor(plane) {
    this.#plane = plane;
  }

  /** Loads the objects, and sets them in motion. `controllers` are more of them, and the rest is for the kubelets. */
  async set(objects, { controllers, ...pace } = {}) {
    await this.#plane.load(objects);
    this.outages = new Set();
    const onChange = (pod, before) => {
      if (before && isServing(before) && this.nodesOf(appOf(pod)).length === 0) this.outages.add(appOf(pod));
    };
    this.kubelets = await Kubelets.start(this.#plane, { ...pace, onChange });
    this.#stopControllers = this.#plane.startControllers(controllers);
    await this.#plane.awaitControllers();
  }

  async clear() {
    this.kubelets?.stop();
    await this.#stopControllers?.();
  }

  /** Those that are not terminating. */
  podsOf(app) {
    return this.kubelets.pods.filter((pod) => appOf(pod) === app && !pod.metadata.deletionTimestamp);
  }

  /** The nodes of the app's serving pods, sorted. */
  nodesOf(app) {
    return this.podsOf(app)
      .filter(isServing)
      .map(({ spec }) => spec.nodeName)
      .sort();
  }

  /** Until the app has just this many pods, all serving and each with its controller. Returns their nodes. */
  async whole(app, count) {
    const isSound = (pod) => isServing(pod) && !isDetached(pod) && pod.metadata.ownerReferences[0].controller;
    await waitFor(`${count} sound pods of ${app}`, async () => {
      const pods = (await this.#plane.pods()).filter((pod) => appOf(pod) === app && !pod.metadata.deletionTimestamp);
      return [pods, this.podsOf(app)].every((seen) => seen.length === count && seen.every(isSound));
    });
    return this.nodesOf(app);
  }

  patchDeployment(app, spec) {
    return this.#plane.api('PATCH', `/apis/apps/v1/namespaces/apps/deployments/${app}`, { spec });
  }

  patchNode(name, spec) {
    return this.#plane.api('PATCH', `/api/v1/nodes/${name}`, { spec });
  }

  cleanup(...flags) {
    return deschedule(['cleanup', '--kubeconfig', this.#plane.kubeconfig, ...flags]);
  }

  /** Spares a test the wait for a killed run's lease to expire. */
  expireLease() {
    return this.#plane.api('PATCH', LEASE, { spec: { renewTime: '2000-01-01T00:00:00.000000Z' } }).catch(() => {});
  }
}

/** `body(stage, plane)`. The controllers start anew for each test, since they would act on a half-loaded cluster. */
export function describeOnStage(title, body) {
  const suite = (plane) => {
    const stage = new Stage(plane);
    beforeAll(() => (plane.startScheduler(), plane.awaitScheduler()));
    afterEach(() => stage.clear());
    body(stage, plane);
  };
  describeOnCluster(title, suite, ['kube-scheduler', 'kube-controller-manager']);
}
