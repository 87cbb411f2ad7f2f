import { PbfReader } from 'pbf';
import { DECODERS } from './decoders.ts';

const RECENT_TEXTS = 4096;
const LONGEST_RECENT_TEXT = 128;
const recentTexts = Array.from({ length: RECENT_TEXTS }, () => '');

/** Decodes the protobuf messages of `messages.ts` from one buffer. */
export class MessageReader extends PbfReader {
  declare buf: Buffer;

  read<T>(name: string, start = 0, end = this.length): T {
    this.pos = start;
    return DECODERS[`read${name}`]!(this, end) as T;
  }

  /** The library would let a field run past the end of its message. */
  override nextField(end: number): number {
    const field = super.nextField(end);
    if (field === 0 && this.pos !== end) throw new Error('a field is corrupt');
    return field;
  }

  /** Most strings of a list were in the item before too. Finding one again costs far less than making it. */
  override readString(): string {
    const length = this.readVarint();
    if (length === 0) return '';
    const { buf, pos: start } = this;
    const end = (this.pos += length);
    const slot = (length * 991 + buf[start]! * 131 + buf[start + (length >> 1)]! * 31 + buf[end - 1]!) % RECENT_TEXTS;
    const known = recentTexts[slot] ?? '';
    let same = 0;
    if (known.length === length) while (same < length && known.charCodeAt(same) === buf[start + same]) same++;
    if (same === length) return known;
    const text = buf.toString('utf8', start, end);
    // Only in ASCII is a byte a character.
    if (text.length === length && length <= LONGEST_RECENT_TEXT) recentTexts[slot] = text;
    return text;
  }
}
