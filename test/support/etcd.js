import { freePort, serve, tempFolder, waitFor } from './processes.js';
import { program } from './programs.js';

const encode = (text) => Buffer.from(text).toString('base64');
const KEYS_PER_PAGE = 25_000;
const OPERATIONS_PER_TRANSACTION = 120;

const ODD_FOLDERS = { Node: 'minions', Service: 'services/specs', ReplicationController: 'controllers' };
const folderOf = (kind) => ODD_FOLDERS[kind] ?? `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;

const rangeOf = (kind) => ({
  key: encode(`/registry/${folderOf(kind)}/`),
  range_end: encode(`/registry/${folderOf(kind)}0`),
});

/** Objects written straight into etcd keep their age and status, which the API would reset. */
export class Etcd {
  async start() {
    this.url = `http://127.0.0.1:${await freePort()}`;
    const peer = `http://127.0.0.1:${await freePort()}`;
    const flags = {
      'data-dir': tempFolder(),
      'listen-client-urls': this.url,
      'advertise-client-urls': this.url,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
      'quota-backend-bytes': 8e9,
      'max-request-bytes': 1e7,
      'unsafe-no-fsync': true,
    };
    this.stop = serve(
      program('etcd'),
      Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    );
    await waitFor('etcd', () => this.#transact([]));
  }

  async put(objects) {
    let batch = [];
    for (const object of objects) {
      const { namespace, name } = object.metadata;
      const key = `/registry/${folderOf(object.kind)}/${namespace ? `${namespace}/` : ''}${name}`;
      batch.push({ requestPut: { key: encode(key), value: encode(JSON.stringify(object)) } });
      if (batch.length < OPERATIONS_PER_TRANSACTION) continue;
      await this.#transact(batch);
      batch = [];
    }
    await this.#transact(batch);
  }

  /** The revision at which each object of a kind was last written, by "namespace/name". */
  async revisions(kind) {
    const revisions = new Map();
    for (let range = rangeOf(kind), more = true; more;) {
      const page = await this.#call('range', { ...range, keys_only: true, limit: KEYS_PER_PAGE });
      for (const { key, mod_revision } of page.kvs ?? [])
        revisions.set(atob(key).split('/').slice(3).join('/'), mod_revision);
      more = page.more;
      if (more) range = { ...range, key: encode(`${atob(page.kvs.at(-1).key)}\0`) };
    }
    return revisions;
  }

  clear(kinds) {
    return this.#transact(kinds.map((kind) => ({ requestDeleteRange: rangeOf(kind) })));
  }

  #transact(success) {
    return this.#call('txn', { success });
  }

  async #call(method, request) {
    const reply = await fetch(`${this.url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(request) });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
}
