import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from './processes.js';

const SHUTDOWN_MS = 1000;

/** Stands in for every node's kubelet: it starts bound pods, and takes a second to stop a terminating one. */
export class Kubelets {
  /** The UIDs of all the pods that were ever seen terminating, with when. */
  stopped = new Map();
  #plane;
  #pods = [];
  #rounds = 0;
  #running = true;
  #loop;

  constructor(plane) {
    this.#plane = plane;
    this.#loop = this.#tend();
  }

  /** The pods, once there are `expected` of them and all that can be placed are running. */
  async settled(expected) {
    const after = this.#rounds + 2;
    const isCalm = ({ metadata, status }) =>
      !metadata.deletionTimestamp && (status.phase === 'Running' || status.conditions?.[0]?.reason === 'Unschedulable');
    await waitFor(
      'the pods to settle',
      () => this.#rounds > after && this.#pods.length === expected && this.#pods.every(isCalm),
    );
    // A pod that did not fit is tried again, with a back-off, once the room it needs is free.
    await waitFor('', () => this.#pods.every(({ status }) => status.phase === 'Running'), { seconds: 12 }).catch(
      () => {},
    );
    await waitFor(
      'the budgets to recover',
      async () => {
        const { items } = await this.#plane.api('GET', '/apis/policy/v1/poddisruptionbudgets');
        return items.every(({ status }) => status.currentHealthy >= status.expectedPods);
      },
      { seconds: 5 },
    ).catch(() => {});
    return this.#pods;
  }

  stop() {
    this.#running = false;
    return this.#loop;
  }

  async #tend() {
    for (; this.#running; this.#rounds++, await sleep(150)) {
      const { items } = await this.#plane.api('GET', '/api/v1/pods?resourceVersion=0');
      await Promise.allSettled(items.map((pod) => this.#tendTo(pod)));
      this.#pods = items;
    }
  }

  async #tendTo({ metadata: { namespace, name, uid, deletionTimestamp }, spec, status }) {
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    if (deletionTimestamp) {
      if (!this.stopped.has(uid)) this.stopped.set(uid, Date.now());
      if (Date.now() - this.stopped.get(uid) >= SHUTDOWN_MS)
        await this.#plane.api('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } });
    } else if (spec.nodeName && status.phase === 'Pending') {
      const running = {
        phase: 'Running',
        startTime: new Date().toISOString(),
        conditions: [{ type: 'Ready', status: 'True' }],
      };
      await this.#plane.api('PATCH', `${path}/status`, { status: running });
    }
  }
}
