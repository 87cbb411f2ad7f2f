// The envelope that Kubernetes puts around a protobuf message.
import { MessageReader } from './message-reader.ts';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const MAGIC = Buffer.from('k8s\0');
/** etcd stores no object above 1.5 MiB unless told to. */
const MAX_ITEM_BYTES = 16 * 2 ** 20;
/** Decoding a run of items is quicker than going back and forth between the socket and the decoder. */
const BATCH_BYTES = 2 ** 16;

const ENVELOPE_FIELDS = { type: 1, list: 2, last: 4 };
const LIST_FIELDS = { metadata: 1, item: 2, last: 2 };
/** The wire type of a field that is a length and that many bytes. */
const LENGTH_DELIMITED = 2;
const MOST_LENGTH_BYTES = 7;

/** Decodes a whole reply that holds one object. */
export function decodeObject<T>(name: string, body: Buffer): T {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('it is not Kubernetes protobuf');
  const envelope = new MessageReader(body).read<{ type?: { kind: string }; raw?: Buffer }>('Envelope', MAGIC.length);
  if (envelope.type?.kind !== name || !envelope.raw) throw new Error(`it is not a ${name}`);
  return new MessageReader(envelope.raw).read(name);
}

export interface ListMeta {
  readonly resourceVersion?: string | null;
  readonly continue?: string | null;
}

/**
 * Decodes the items as their bytes arrive, so the list is never held whole.
 * `end` throws unless all of it came.
 * All the fields around the items are a one-byte tag, a length and that many bytes.
 */
export class ProtobufListDecoder<T> {
  readonly #kind: string;
  readonly #onItem: (item: T) => void;
  readonly #onMeta?: (meta: ListMeta) => void;
  #buffer = Buffer.allocUnsafe(2 ** 17);
  #filled = 0;
  #stage: 'magic' | 'envelope' | 'list' | 'trailer' = 'magic';
  /** How many bytes of the list are still to come. */
  #listBytes = 0;
  #listKind?: string;
  #meta?: ListMeta;

  constructor(kind: string, onItem: (item: T) => void, onMeta?: (meta: ListMeta) => void) {
    this.#onMeta = onMeta;
    this.#kind = kind;
    this.#onItem = onItem;
  }

  write(chunk: Buffer): void {
    const needed = this.#filled + chunk.length;
    if (needed > this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], needed * 2);
    this.#buffer.set(chunk, this.#filled);
    this.#filled = needed;
    if (needed >= BATCH_BYTES || !this.#meta) this.#readWholeFields();
  }

  end(): ListMeta {
    this.#readWholeFields();
    if (this.#stage !== 'trailer' || this.#filled > 0 || !this.#meta) throw new Error('the list ended early');
    return this.#meta;
  }

  #readWholeFields(): void {
    const reader = new MessageReader(this.#buffer);
    let hasRead = true;
    while (hasRead) hasRead = this.#readField(reader);
    this.#buffer.copyWithin(0, reader.pos, this.#filled);
    this.#filled -= reader.pos;
  }

  /** Returns false, and leaves the reader where it was, if the next field has not arrived in full. */
  #readField(reader: MessageReader): boolean {
    const buffer = this.#buffer;
    const start = reader.pos;
    if (this.#stage === 'magic') {
      if (this.#filled < MAGIC.length) return false;
      if (!buffer.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('it is not Kubernetes protobuf');
      reader.pos = MAGIC.length;
      this.#stage = 'envelope';
      return true;
    }

    // The length is a varint, of seven bits a byte. The library's reader cannot tell that one has arrived only in part.
    let length = 0;
    let at = start + 1;
    for (let scale = 1, more = true; more; scale *= 128, at++) {
      if (at >= this.#filled) return false;
      if (at - start > MOST_LENGTH_BYTES) throw new Error('a length is corrupt');
      length += (buffer[at]! & 127) * scale;
      more = buffer[at]! > 127;
    }
    const field = buffer[start]! >> 3;
    const wireType = buffer[start]! & 7;
    const inList = this.#stage === 'list';
    const lastField = inList ? LIST_FIELDS.last : ENVELOPE_FIELDS.last;
    if (wireType !== LENGTH_DELIMITED || field < 1 || field > lastField) throw new Error('a field is corrupt');

    if (!inList && field === ENVELOPE_FIELDS.list) {
      if (this.#stage !== 'envelope' || this.#listKind !== `${this.#kind}List`)
        throw new Error(`it is not a ${this.#kind}List`);
      this.#stage = 'list';
      this.#listBytes = length;
      reader.pos = at;
      return true;
    }
    const size = at - start + length;
    if (length > MAX_ITEM_BYTES || (inList && size > this.#listBytes)) throw new Error('a length is corrupt');
    const end = at + length;
    if (end > this.#filled) return false;

    if (inList && field === LIST_FIELDS.item) this.#onItem(reader.read(this.#kind, at, end));
    else if (inList) {
      if (this.#meta) throw new Error('a field is corrupt');
      this.#meta = reader.read<ListMeta>('ListMeta', at, end);
      this.#onMeta?.(this.#meta);
    } else if (field === ENVELOPE_FIELDS.type) this.#listKind = reader.read<{ kind: string }>('TypeMeta', at, end).kind;
    reader.pos = end;
    if (inList) this.#listBytes -= size;
    if (inList && this.#listBytes === 0) this.#stage = 'trailer';
    return true;
  }
}
