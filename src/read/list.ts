import { isMapping } from '../mapping.ts';
import type { Kind, Objects } from '../model/api.ts';
import type { ObjectSink } from '../model/inventory-builder.ts';
import { PREFER_PROTOBUF, type BodyReader, type Client } from '../http/client.ts';
import { JsonListReader } from '../wire/json-list.ts';
import { ProtobufListDecoder, type ListMeta } from '../wire/protobuf.ts';
import { addJson } from '../wire/prune.ts';
import { hasCode, RequestError } from '../http/request-error.ts';
import { pathOf, RESOURCES, resourceName } from '../wire/resources.ts';
import { retrying } from '../http/retry.ts';

const PROBE_SIZE = 100;
const PAGE_SIZE = 1000;
const MOST_RESTARTS = 2;

function jsonListReader(kind: Kind, sink: ObjectSink): BodyReader<ListMeta> {
  let meta: ListMeta | undefined;
  const reader = new JsonListReader({
    onItem: (item) => addJson(sink, kind, item),
    onDocument(list) {
      if (!isMapping(list) || list.kind !== `${kind}List` || !('items' in list))
        throw new Error(`it is not a ${kind}List`);
      meta = list.metadata ?? {};
    },
  });
  return {
    write: (chunk) => reader.write(chunk),
    end() {
      if (!meta) throw new Error('the list ended early');
      return meta;
    },
  };
}

/** Protobuf sends a list's metadata ahead of its items. */
type OnMeta = (meta: ListMeta) => void;
type Addition = Parameters<ObjectSink['add']>;

/** The resourceVersions between which a change may be missing from a list that came from the cache. */
export interface Lag {
  readonly listed: number;
  readonly current: number;
}

/** The point from which a watch goes on where a list ended. */
export interface ListEnd {
  /** Absent if the list was of the whole cluster. */
  readonly namespace?: string;
  readonly resourceVersion: string;
}

export interface Listed {
  readonly ends: readonly ListEnd[];
  /** Absent if the list was read in pages. */
  readonly lag?: Lag;
}

const endOf = ({ resourceVersion }: ListMeta, namespace?: string): ListEnd => ({
  namespace,
  resourceVersion: resourceVersion ?? '',
});

/** Reads all the objects of one kind into a sink, or throws. */
export class Lister {
  readonly #client: Client;
  readonly #kind: Kind;
  readonly #sink: ObjectSink;
  readonly #signal: AbortSignal;

  constructor(client: Client, kind: Kind, sink: ObjectSink, signal: AbortSignal) {
    this.#client = client;
    this.#kind = kind;
    this.#sink = sink;
    this.#signal = signal;
  }

  /**
   * The quick way first. Slow links, broken replies and stale caches get small, consistent pages.
   * `notOlderThan` is a resourceVersion that the cache must have reached.
   */
  async list(namespaces?: readonly string[], notOlderThan = '0'): Promise<Listed> {
    const { namespaced, uncached } = RESOURCES[this.#kind];
    const scopes = (namespaced && namespaces) || [undefined];
    const [first] = scopes;
    const quick = uncached || scopes.length > 1 ? undefined : await this.#fromCache(first, notOlderThan);
    if (quick) return quick;
    for (let restarts = 0; ; restarts++) {
      this.#sink.discard(this.#kind);
      try {
        const ends = [];
        for (const namespace of scopes) ends.push(await this.#inPages(namespace));
        return { ends };
      } catch (error) {
        // The revision of the first page was compacted away, and later pages would not agree with it.
        if (!hasCode(error, 410) || restarts >= MOST_RESTARTS) throw error;
      }
    }
  }

  /**
   * Asks storage for a first page, which for most kinds is all there is. A longer list comes from the cache, several
   * times faster, and must be at least as new as everything on that page.
   */
  async #fromCache(namespace: string | undefined, resourceVersion: string): Promise<Listed | undefined> {
    let whole: Promise<ListMeta> | undefined;
    const askIfLonger = ({ continue: more }: ListMeta) => {
      if (!more || whole) return;
      whole = this.#get(namespace, { resourceVersion }, this.#sink);
      // Its failure is dealt with once the first page is in.
      whole.catch(() => {});
    };
    const probe = await this.#page(namespace, PROBE_SIZE, undefined, askIfLonger);
    askIfLonger(probe.meta);
    const current = Number(probe.meta.resourceVersion);
    if (!whole) {
      for (const addition of probe.additions) this.#sink.add(...addition);
      return { ends: [endOf(probe.meta, namespace)], lag: { listed: current, current } };
    }
    const newest = Math.max(...probe.additions.map(([, object]) => Number(object.metadata?.resourceVersion)));
    try {
      const meta = await whole;
      const listed = Number(meta.resourceVersion);
      if (meta.continue || listed < newest) return undefined;
      return { ends: [endOf(meta, namespace)], lag: { listed, current } };
    } catch (error) {
      if (error instanceof RequestError && error.facts.isTransient) return undefined;
      throw error;
    }
  }

  async #inPages(namespace: string | undefined): Promise<ListEnd> {
    let page = await this.#page(namespace, PAGE_SIZE);
    for (;;) {
      for (const addition of page.additions) this.#sink.add(...addition);
      if (!page.meta.continue) return endOf(page.meta, namespace);
      page = await this.#page(namespace, page.size, page.meta.continue);
    }
  }

  /** A page is handed on only when it is whole. One that broke off is asked for again at half the size. */
  #page(namespace: string | undefined, size: number, token?: string, onMeta?: OnMeta) {
    return retrying(this.#signal, async () => {
      const additions: Addition[] = [];
      const query = { limit: `${size}`, ...(token && { continue: token }) };
      const buffer: ObjectSink = { add: (...addition) => additions.push(addition), discard() {} };
      try {
        const meta = await this.#get(namespace, query, buffer, onMeta);
        return { meta, additions, size };
      } catch (error) {
        if (error instanceof RequestError && !error.facts.code) size = Math.max(PROBE_SIZE / 2, size >> 1);
        throw error;
      }
    });
  }

  #get(
    namespace: string | undefined,
    query: Record<string, string>,
    sink: ObjectSink,
    onMeta?: OnMeta,
  ): Promise<ListMeta> {
    const kind = this.#kind;
    const resource = RESOURCES[kind];
    const request = {
      action: `list ${resourceName(resource)}`,
      path: `${pathOf(resource, namespace)}?${new URLSearchParams(query)}`,
      headers: PREFER_PROTOBUF,
      signal: this.#signal,
    };
    return this.#client.send(request, (isProtobuf) =>
      isProtobuf
        ? new ProtobufListDecoder<Objects[Kind]>(kind, (item) => sink.add(kind, item), onMeta)
        : jsonListReader(kind, sink),
    );
  }
}
