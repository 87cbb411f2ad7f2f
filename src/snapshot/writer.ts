import type * as api from '../model/api.ts';
import { append } from '../model/collections.ts';
import type { Listing, ObjectSink } from '../model/inventory-builder.ts';
import { prune } from '../wire/prune.ts';
import { KINDS, RESOURCES } from '../wire/resources.ts';
import { SNAPSHOT_ANNOTATIONS, SNAPSHOT_VERSION } from './format.ts';

const LINES_PER_PIECE = 500;

/** Collects objects as lines of JSON. Nothing is written until every list is whole. */
export class SnapshotWriter implements ObjectSink {
  readonly #lines = new Map<api.Kind, Buffer[]>();

  add<K extends api.Kind>(kind: K, object: api.Objects[K]): void {
    const line = JSON.stringify({ apiVersion: RESOURCES[kind].apiVersion, kind, ...prune(kind, object) });
    append(this.#lines, kind, Buffer.from(`,\n${line}`));
  }

  discard(kind: api.Kind): void {
    this.#lines.delete(kind);
  }

  /** A List with one item to a line, so that two snapshots can be compared with diff. */
  *pieces({ kinds, serverVersion, samples }: Listing, now: number): Generator<string | Buffer> {
    const queries = [...(samples ?? [])].map(([query, values]) => [query, Object.fromEntries(values)]);
    const annotations = {
      [SNAPSHOT_ANNOTATIONS.version]: `${SNAPSHOT_VERSION}`,
      [SNAPSHOT_ANNOTATIONS.takenAt]: new Date(now).toISOString(),
      [SNAPSHOT_ANNOTATIONS.serverVersion]: serverVersion,
      [SNAPSHOT_ANNOTATIONS.kinds]: [...kinds].join(),
      [SNAPSHOT_ANNOTATIONS.samples]: queries.length > 0 ? JSON.stringify(Object.fromEntries(queries)) : undefined,
    };
    yield `{"apiVersion":"v1","kind":"List","metadata":${JSON.stringify({ annotations })},"items":[`;
    const lines = KINDS.flatMap((kind) => this.#lines.get(kind) ?? []);
    for (let i = 0; i < lines.length; i += LINES_PER_PIECE) {
      const piece = Buffer.concat(lines.slice(i, i + LINES_PER_PIECE));
      // Each line starts with a comma, which the first must not have.
      yield i === 0 ? piece.subarray(1) : piece;
    }
    yield '\n]}\n';
  }
}
