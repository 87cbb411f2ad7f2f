import protobuf from 'protobufjs/light.js';
import { memo } from '../model/collections.ts';
import { MESSAGES, parseType } from './messages.ts';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const MAGIC = Buffer.from('k8s\0');
/** etcd stores no object above 1.5 MiB unless told to. */
const MAX_ITEM_BYTES = 16 * 2 ** 20;

// 64-bit fields come out as numbers.
Object.assign(protobuf.util, { Long: undefined });
protobuf.configure();

const root = new protobuf.Root();

/** Builds a message's decoder on first use. As in JSON, a scalar that is not sent reads as undefined. */
const typeOf = memo((name: string): protobuf.Type => {
  const type = new protobuf.Type(name);
  const scalars: string[] = [];
  for (const [key, [id, text]] of Object.entries(MESSAGES[name]!)) {
    const { shape, of } = parseType(text);
    if (MESSAGES[of]) typeOf(of);
    else if (shape === 'one') scalars.push(key);
    type.add(
      shape === 'map'
        ? new protobuf.MapField(key, id, 'string', of)
        : new protobuf.Field(key, id, of, shape === 'list' ? 'repeated' : undefined),
    );
  }
  root.add(type);
  // The stock constructor makes every list and map, sent or not.
  type.ctor = function () {} as unknown as protobuf.Constructor<object>;
  // Defaults that can be enumerated would slow every comparison of two messages.
  const defaults = Object.entries(type.ctor.prototype).map(([key, value]) => [
    key,
    { value: scalars.includes(key) ? undefined : value, writable: true },
  ]);
  type.ctor.prototype = Object.create(Object.prototype, Object.fromEntries(defaults));
  return type;
});

const RECENT_TEXTS = 4096;
const LONGEST_RECENT_TEXT = 128;
const recentTexts = Array.from({ length: RECENT_TEXTS }, () => '');

/** Most strings of a list were in the item before too. Finding one again costs far less than making it. */
class Reader extends protobuf.BufferReader {
  override discardUnknown = true;

  override string(): string {
    const { buf, pos } = this;
    const length = buf[pos]!;
    const start = pos + 1;
    const end = start + length;
    if (length >= LONGEST_RECENT_TEXT || end > this.len) return super.string();
    this.pos = end;
    if (length === 0) return '';
    const slot = (length * 991 + buf[start]! * 131 + buf[start + (length >> 1)]! * 31 + buf[end - 1]!) % RECENT_TEXTS;
    const known = recentTexts[slot]!;
    let same = 0;
    if (known.length === length) while (same < length && known.charCodeAt(same) === buf[start + same]) same++;
    return same === length ? known : (recentTexts[slot] = (buf as Buffer).toString('utf8', start, end));
  }
}

/** Decodes a whole reply that holds one object. */
export function decodeObject<T>(name: string, body: Buffer): T {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('it is not Kubernetes protobuf');
  const { type, raw } = typeOf('Envelope').decode(new Reader(body.subarray(MAGIC.length))) as {
    type?: { kind?: string };
    raw?: Uint8Array;
  };
  if (type?.kind !== name || !raw) throw new Error(`it is not a ${name}`);
  return typeOf(name).decode(new Reader(raw)) as T;
}

export interface ListMeta {
  readonly resourceVersion?: string | null;
  readonly continue?: string | null;
}

/**
 * Hands each item to protobufjs as soon as its bytes are there, so the list is never held whole.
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
    chunk.copy(this.#buffer, this.#filled);
    this.#filled = needed;
    const reader = new Reader(this.#buffer);
    while (this.#readField(reader));
    this.#buffer.copyWithin(0, reader.pos, this.#filled);
    this.#filled -= reader.pos;
  }

  end(): ListMeta {
    if (this.#stage !== 'trailer' || this.#filled > 0 || !this.#meta) throw new Error('the list ended early');
    return this.#meta;
  }

  /** Returns false, and leaves the reader where it was, if the next field has not arrived in full. */
  #readField(reader: protobuf.Reader): boolean {
    const buffer = this.#buffer;
    const start = reader.pos;
    if (this.#stage === 'magic') {
      if (this.#filled < MAGIC.length) return false;
      if (!buffer.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('it is not Kubernetes protobuf');
      reader.pos = MAGIC.length;
      this.#stage = 'envelope';
      return true;
    }

    // The list's own length can pass 2^32, which the library's reader would cut.
    let length = 0;
    let at = start + 1;
    for (let scale = 1, more = true; more; scale *= 128, at++) {
      if (at >= this.#filled) return false;
      if (at - start > 7) throw new Error('a length is corrupt');
      length += (buffer[at]! & 127) * scale;
      more = buffer[at]! > 127;
    }
    const tag = buffer[start]!;
    const field = tag >> 3;
    const inList = this.#stage === 'list';
    if ((tag & 7) !== 2 || field < 1 || field > (inList ? 2 : 4)) throw new Error('a field is corrupt');

    if (!inList && field === 2) {
      if (this.#stage !== 'envelope' || this.#listKind !== `${this.#kind}List`)
        throw new Error(`it is not a ${this.#kind}List`);
      this.#stage = 'list';
      this.#listBytes = length;
      reader.pos = at;
      return true;
    }
    const size = at - start + length;
    if (length > MAX_ITEM_BYTES || (inList && size > this.#listBytes)) throw new Error('a length is corrupt');
    if (at + length > this.#filled) return false;

    reader.pos = at;
    if (inList && field === 2) this.#onItem(typeOf(this.#kind).decode(reader, length) as T);
    else if (inList) {
      if (this.#meta) throw new Error('a field is corrupt');
      this.#meta = typeOf('ListMeta').decode(reader, length) as ListMeta;
      this.#onMeta?.(this.#meta);
    } else if (field === 1) this.#listKind = (typeOf('TypeMeta').decode(reader, length) as { kind?: string }).kind;
    reader.pos = at + length;
    if (inList && (this.#listBytes -= size) === 0) this.#stage = 'trailer';
    return true;
  }
}
