import { PbfReader } from 'pbf';
import { DECODERS } from './decoders.ts';

const RECENT_TEXTS = 4096;
const LONGEST_RECENT_TEXT = 128;
const recentTexts = Array.from({ length: RECENT_TEXTS }, () => '');

/** A cheap hash: the length, and the first, middle and last byte. */
function slotOf(bytes: Buffer, start: number, length: number): number {
  const first = bytes[start]!;
  const middle = bytes[start + (length >> 1)]!;
  const last = bytes[start + length - 1]!;
  return (length * 991 + first * 131 + middle * 31 + last) % RECENT_TEXTS;
}

function isAt(bytes: Buffer, start: number, text: string): boolean {
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) !== bytes[start + i]) return false;
  return true;
}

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
    this.pos += length;
    const slot = slotOf(buf, start, length);
    const known = recentTexts[slot] ?? '';
    if (known.length === length && isAt(buf, start, known)) return known;
    const text = buf.toString('utf8', start, this.pos);
    // Only in ASCII is a byte a character.
    if (text.length === length && length <= LONGEST_RECENT_TEXT) recentTexts[slot] = text;
    return text;
  }
}
