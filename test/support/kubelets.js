import readline from 'node:readline';
import { waitFor } from './processes.js';

export const isServing = ({ metadata, status }) =>
  !metadata.deletionTimestamp && !!status.conditions?.some((it) => it.type === 'Ready' && it.status === 'True');

const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;

/** Calls `onEvent(type, object)` for every object there is, and then for every change. Returns what ends it. */
export async function watch(plane, path, onEvent) {
  const { metadata, items } = await plane.api('GET', path);
  for (const object of items) onEvent('ADDED', object);
  const request = plane.request({ path: `${path}?watch=1&resourceVersion=${metadata.resourceVersion}` });
  const onLine = (line) => {
    if (request.destroyed) return;
    const { type, object } = JSON.parse(line);
    onEvent(type, object);
  };
  const read = (reply) =>
    readline
      .createInterface(reply)
      .on('error', () => {})
      .on('line', onLine);
  request
    .on('response', read)
    .on('error', () => {})
    .end();
  return () => request.destroy();
}

/** Stands in for every node's kubelet: a bound pod takes a while to start, and a terminating one a while to stop. */
export class Kubelets {
  /** The UIDs of all the pods that were ever seen terminating. */
  stopped = new Set();
  /** Gives a pod that starts nothing, to make it Ready, or else the reason for which its container waits. */
  troubleOf = () => undefined;
  #plane;
  #options;
  #pods = new Map();
  #timers = new Set();
  #endWatch;

  /** `onChange(pod, before)` sees every change in order. A deleted pod has a deletionTimestamp. */
  static async start(plane, options = {}) {
    const kubelets = new Kubelets();
    kubelets.#plane = plane;
    kubelets.#options = { startMs: 200, stopMs: 200, ...options };
    kubelets.#endWatch = await watch(plane, '/api/v1/pods', (type, pod) => kubelets.#take(type, pod));
    return kubelets;
  }

  get pods() {
    return [...this.#pods.values()];
  }

  setReady(pod, isReady, waiting) {
    const now = new Date().toISOString();
    const state = waiting ? { waiting: { reason: waiting } } : { running: {} };
    const containerStatuses = pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: '',
      ready: isReady,
      restartCount: 0,
      state,
    }));
    const conditions = [{ type: 'Ready', status: isReady ? 'True' : 'False', lastTransitionTime: now }];
    const status = {
      phase: 'Running',
      startTime: pod.status.startTime ?? now,
      podIPs: [{ ip: '10.0.0.1' }],
      conditions,
      containerStatuses,
    };
    return this.#plane.api('PATCH', `${pathOf(pod)}/status`, { metadata: { uid: pod.metadata.uid }, status });
  }

  /** The pods, once there are `expected` of them and all that can be placed are running. */
  async settled(expected) {
    const isCalm = ({ metadata, status }) =>
      !metadata.deletionTimestamp && (status.phase === 'Running' || status.conditions?.[0]?.reason === 'Unschedulable');
    const whenAll = (test) => async () => {
      const pods = await this.#plane.pods();
      return pods.length === expected && pods.every(test);
    };
    await waitFor('the pods to settle', whenAll(isCalm), { everyMs: 200 });
    // A pod that did not fit is tried again, with a back-off, once the room it needs is free.
    const isRunning = ({ status }) => status.phase === 'Running';
    await waitFor('', whenAll(isRunning), { seconds: 12, everyMs: 200 }).catch(() => {});
    const haveBudgetsRecovered = async () => {
      const { items } = await this.#plane.api('GET', '/apis/policy/v1/poddisruptionbudgets');
      return items.every(({ status }) => status.currentHealthy >= status.expectedPods);
    };
    await waitFor('', haveBudgetsRecovered, { seconds: 5 }).catch(() => {});
    return this.#plane.pods();
  }

  stop() {
    this.#endWatch();
    for (const timer of this.#timers) clearTimeout(timer);
  }

  #later(ms, act) {
    this.#timers.add(setTimeout(() => act().catch(() => {}), ms));
  }

  #take(type, pod) {
    const { startMs, stopMs, onChange } = this.#options;
    const { uid } = pod.metadata;
    const before = this.#pods.get(uid);
    if (type === 'DELETED') {
      pod.metadata.deletionTimestamp ??= new Date().toISOString();
      this.#pods.delete(uid);
    } else this.#pods.set(uid, pod);

    if (pod.metadata.deletionTimestamp && !this.stopped.has(uid)) {
      this.stopped.add(uid);
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      this.#later(stopMs, () => this.#plane.api('DELETE', pathOf(pod), options));
    } else if (pod.spec.nodeName && !before?.spec.nodeName && pod.status.phase === 'Pending')
      this.#later(startMs, () => {
        const trouble = this.troubleOf(pod);
        return this.setReady(pod, !trouble, trouble);
      });
    onChange?.(pod, before);
  }
}
