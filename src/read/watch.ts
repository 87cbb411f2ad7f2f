import { PREFER_PROTOBUF, type BodyReader, type Client } from '../http/client.ts';
import { RequestError, type Status } from '../http/request-error.ts';
import { backOff, MOST_ATTEMPTS } from '../http/retry.ts';
import type { Objects } from '../model/api.ts';
import { JsonListReader } from '../wire/json-list.ts';
import { MessageReader } from '../wire/message-reader.ts';
import { decodeObject } from '../wire/protobuf.ts';
import { prune } from '../wire/prune.ts';
import { pathOf, RESOURCES } from '../wire/resources.ts';
import type { ListEnd } from './list.ts';

/** The server ends each watch after this long, so a longer silence means that the connection is dead. */
const WATCH_SECONDS = 30;
const LONGEST_SILENCE_MS = (WATCH_SECONDS + 10) * 1000;
/** A connection that ends sooner, and brought nothing, did not work. */
const SHORTEST_WORKING_MS = 500;
/** Some proxies hold a reply back until it ends. Behind one, a series of short watches takes the place of a long one. */
const LONGEST_WAIT_FOR_HEADERS_MS = 3000;
const SHORT_WATCH_SECONDS = 1;
const LENGTH_BYTES = 4;
const MAX_EVENT_BYTES = 16 * 2 ** 20;

type WatchedKind = 'Pod' | 'Node';
export type Change = 'ADDED' | 'MODIFIED' | 'DELETED';
type OnEvent = (type: string, object: unknown) => void;

/** Each event is a WatchEvent message after its length. */
function protobufEvents(kind: WatchedKind, onEvent: OnEvent): BodyReader<void> {
  let unread: Buffer = Buffer.alloc(0);
  return {
    write(chunk) {
      unread = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
      while (unread.length >= LENGTH_BYTES) {
        const end = LENGTH_BYTES + unread.readUInt32BE(0);
        if (end > MAX_EVENT_BYTES) throw new Error('a length is corrupt');
        if (end > unread.length) return;
        const event = new MessageReader(unread).read<{ type: string; object: { raw: Buffer } }>(
          'WatchEvent',
          LENGTH_BYTES,
          end,
        );
        onEvent(event.type, decodeObject(event.type === 'ERROR' ? 'Status' : kind, event.object.raw));
        unread = unread.subarray(end);
      }
    },
    end() {},
  };
}

function jsonEvents(kind: WatchedKind, onEvent: OnEvent): BodyReader<void> {
  return new JsonListReader({
    onItem() {},
    onDocument(document) {
      const { type, object } = document as { type: string; object: unknown };
      onEvent(type, type === 'ERROR' ? object : prune(kind, object));
    },
  });
}

export interface WatchSettings<K extends WatchedKind> {
  readonly client: Client;
  readonly kind: K;
  readonly from: ListEnd;
  readonly signal: AbortSignal;
  onObject(object: Objects[K], change: Change): void;
  onConnected(): void;
}

/** Hands over every change to the objects of a list, in order. It resumes where a connection ended. */
export class Watch<K extends WatchedKind> {
  /** Of the latest change that was handed over. */
  resourceVersion: string;
  readonly #settings: WatchSettings<K>;
  readonly #action: string;
  #connection = new AbortController();
  #isStreaming = false;
  #isHeldBack = false;
  /** When the server last ended a watch in good order. */
  #completedAt = -Infinity;

  constructor(settings: WatchSettings<K>) {
    this.#settings = settings;
    this.#action = `watch ${RESOURCES[settings.kind].plural}`;
    this.resourceVersion = settings.from.resourceVersion;
  }

  /** Absent if it watches the whole cluster. */
  get namespace(): string | undefined {
    return this.#settings.from.namespace;
  }

  /** Changes are arriving as they happen, or within a second or two. */
  get isConnected(): boolean {
    return (
      this.#isStreaming || (this.#isHeldBack && performance.now() - this.#completedAt < LONGEST_WAIT_FOR_HEADERS_MS)
    );
  }

  /** Resolves once the signal is aborted. Rejects if the watch cannot be kept up. */
  async run(): Promise<void> {
    const { signal } = this.#settings;
    signal.addEventListener('abort', () => this.reconnect());
    let failures = 0;
    while (!signal.aborted) {
      const [versionBefore, began] = [this.resourceVersion, performance.now()];
      const error = await this.#connect();
      const lasted = this.#isStreaming && performance.now() - began > SHORTEST_WORKING_MS;
      this.#isStreaming = false;
      if (this.#connection.signal.aborted) continue;
      if (!error.facts.isTransient) throw error;
      failures = lasted || this.resourceVersion !== versionBefore ? 0 : failures + 1;
      if (failures >= MOST_ATTEMPTS) throw error;
      if (failures > 0) await backOff(failures - 1, signal, error.facts.retryAfterMs);
    }
  }

  /** Gives up the present connection for a new one. */
  reconnect(): void {
    this.#isStreaming = false;
    this.#completedAt = -Infinity;
    this.#connection.abort(new Error('the watch was closed'));
  }

  /** Returns why the connection ended. */
  async #connect(): Promise<RequestError> {
    const { client, kind, from, onConnected } = this.#settings;
    const query = new URLSearchParams({
      watch: 'true',
      resourceVersion: this.resourceVersion,
      allowWatchBookmarks: 'true',
      timeoutSeconds: `${this.#isHeldBack ? SHORT_WATCH_SECONDS : WATCH_SECONDS}`,
    });
    this.#connection = new AbortController();
    const request = {
      action: this.#action,
      path: `${pathOf(RESOURCES[kind], from.namespace)}?${query}`,
      headers: PREFER_PROTOBUF,
      silenceMs: LONGEST_SILENCE_MS,
      signal: this.#connection.signal,
    };
    const headersDue = setTimeout(() => this.#shortenIfHeldBack(), LONGEST_WAIT_FOR_HEADERS_MS);
    try {
      await client.send(request, (isProtobuf) => {
        this.#isStreaming = true;
        onConnected();
        return (isProtobuf ? protobufEvents : jsonEvents)(kind, (type, object) => this.#take(type, object));
      });
      this.#completedAt = performance.now();
      return new RequestError(this.#action, 'the server keeps ending the watch', { isTransient: true });
    } catch (error) {
      if (error instanceof RequestError) return error;
      throw error;
    } finally {
      clearTimeout(headersDue);
    }
  }

  #shortenIfHeldBack(): void {
    if (this.#isStreaming || this.#isHeldBack) return;
    this.#isHeldBack = true;
    this.reconnect();
  }

  #take(type: string, given: unknown): void {
    if (type === 'ERROR') {
      const { reason, message } = given as Status;
      const hasMissedChanges = reason === 'Expired' || reason === 'Gone';
      throw new RequestError(this.#action, `the server ended the watch: ${message}`, {
        isTransient: !hasMissedChanges,
      });
    }
    const object = given as Objects[K];
    const resourceVersion = object.metadata?.resourceVersion;
    if (!resourceVersion) throw new Error('an event has no resourceVersion');
    if (type !== 'BOOKMARK') this.#settings.onObject(object, type as Change);
    this.resourceVersion = resourceVersion;
  }
}
