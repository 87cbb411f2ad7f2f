// Keeps a LiveCluster current by watching pods and nodes, and knows whether it can be trusted.
import type { Client } from '../http/client.ts';
import type { Kind, Objects } from '../model/api.ts';
import { readNode } from '../model/node-reader.ts';
import type { Node } from '../model/node.ts';
import { PodReader } from '../model/pod-reader.ts';
import type { Pod } from '../model/pod.ts';
import { toAmounts } from '../model/requests.ts';
import type { Listed } from '../read/list.ts';
import { Watch, type Change } from '../read/watch.ts';
import type { LiveCluster } from './live-cluster.ts';
import { until } from './waiting.ts';

/** A new watch first sends what has happened since the list. A pause this long shows that it has caught up. */
const CAUGHT_UP_AFTER_MS = 10;
/** A busy cluster never pauses. */
const LONGEST_CATCH_UP_MS = 1000;
/** Our own evictions must show in the watch within this time, or it is asked for again. */
const OVERDUE_MS = 2000;
const LONGEST_OVERDUE_MS = 15_000;

/** A capacity that cannot be read counts as none. */
function toNode(object: Objects['Node']): Node {
  const readable = (list: Parameters<typeof toAmounts>[0]) => {
    try {
      return toAmounts(list);
    } catch {
      return {};
    }
  };
  return { index: -1, ...readNode(object, readable) };
}

export class Follower {
  readonly #live: LiveCluster;
  readonly #onPod: (pod: Pod, isNew: boolean) => void;
  readonly #podWatches: readonly Watch<'Pod'>[];
  readonly #nodeWatches: readonly Watch<'Node'>[];
  readonly #reader = new PodReader();
  readonly #closing = new AbortController();
  readonly #failure = new AbortController();
  /** Pods that we evicted and have not seen terminating, with when, oldest first. */
  readonly #unseen = new Map<Pod, number>();
  /** The pod watches that have shown one of our own evictions, and so all that came before it. */
  readonly #proven = new Set<Watch<'Pod'>>();
  #connectedAt = 0;
  #heardAt = 0;
  #isCatchingUp = true;

  constructor(
    client: Client,
    live: LiveCluster,
    lists: ReadonlyMap<Kind, Listed>,
    onPod: (pod: Pod, isNew: boolean) => void,
  ) {
    this.#live = live;
    this.#onPod = onPod;
    const onConnected = () => {
      this.#connectedAt = this.#heardAt = performance.now();
      this.#isCatchingUp = true;
      this.#proven.clear();
    };
    const common = { client, signal: this.#closing.signal, onConnected };
    this.#podWatches = lists
      .get('Pod')!
      .ends.map((from) => new Watch({ ...common, kind: 'Pod', from, onObject: (...event) => this.#takePod(...event) }));
    this.#nodeWatches = lists
      .get('Node')!
      .ends.map(
        (from) => new Watch({ ...common, kind: 'Node', from, onObject: (...event) => this.#takeNode(...event) }),
      );
    for (const watch of this.#watches) watch.run().catch((error: Error) => this.#fail(error.message));
  }

  /** Aborted once the cluster can no longer be followed. */
  get broken(): AbortSignal {
    return this.#failure.signal;
  }

  /** What a later list must have reached to hold all that was seen. */
  get versions(): Partial<Record<Kind, string>> {
    return { Pod: this.#podWatches[0]?.resourceVersion, Node: this.#nodeWatches[0]?.resourceVersion };
  }

  /** A watch that hangs looks like a quiet cluster. Our own evictions tell the two apart. */
  expectToLeave(pod: Pod): void {
    this.#unseen.set(pod, performance.now());
  }

  /** Whether the pod is as it was listed, by a watch that is known to have caught up. */
  showsUnchanged(listed: Pod): boolean {
    const isUnchanged = this.#live.pod(listed)?.resourceVersion === listed.resourceVersion;
    return isUnchanged && this.#checkCurrent() && this.#proven.has(this.#watchOf(listed));
  }

  /** Resolves once the live cluster can be trusted, or `stop` is aborted. `stop` must follow `broken`. */
  async whenCurrent(stop: AbortSignal): Promise<void> {
    await until(() => this.#checkCurrent(), { forMs: Infinity, signal: stop, everyMs: 2 });
  }

  close(): void {
    this.#closing.abort();
  }

  get #watches() {
    return [...this.#podWatches, ...this.#nodeWatches];
  }

  #watchOf(pod: Pod): Watch<'Pod'> {
    return this.#podWatches.find(({ namespace = pod.namespace }) => namespace === pod.namespace)!;
  }

  #checkCurrent(): boolean {
    const now = performance.now();
    const unseenSince = this.#oldestUnseen() ?? now;
    const isConnected = this.#watches.every((watch) => watch.isConnected);
    if (now - unseenSince > OVERDUE_MS) {
      // A watch that is merely behind is still delivering, and starting again would not help it.
      const isSilent = isConnected && now - this.#heardAt > OVERDUE_MS;
      if (isSilent) for (const watch of this.#watches) watch.reconnect();
      if (now - unseenSince > LONGEST_OVERDUE_MS) this.#fail("the watch does not show this run's own evictions");
      return false;
    }
    if (!isConnected) return false;
    if (now - this.#heardAt >= CAUGHT_UP_AFTER_MS || now - this.#connectedAt >= LONGEST_CATCH_UP_MS)
      this.#isCatchingUp = false;
    return !this.#isCatchingUp;
  }

  #oldestUnseen(): number | undefined {
    for (const [pod, evictedAt] of this.#unseen) {
      if (!this.#live.hasLeft(pod)) return evictedAt;
      this.#unseen.delete(pod);
      this.#proven.add(this.#watchOf(pod));
    }
    return undefined;
  }

  #fail(why: string): void {
    this.#failure.abort(new Error(`the cluster can no longer be followed: ${why}`));
  }

  #takePod(object: Objects['Pod'], change: Change): void {
    this.#heardAt = performance.now();
    if (change === 'DELETED') return this.#live.deletePod(object.metadata?.uid ?? '');
    const pod = this.#reader.read(0, object);
    this.#live.putPod(pod, change === 'ADDED');
    this.#onPod(pod, change === 'ADDED');
  }

  #takeNode(object: Objects['Node'], change: Change): void {
    if (this.#isCatchingUp) this.#heardAt = performance.now();
    if (change === 'DELETED') this.#live.deleteNode(object.metadata?.name ?? '');
    else this.#live.putNode(toNode(object));
  }
}
