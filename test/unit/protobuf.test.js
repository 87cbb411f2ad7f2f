import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MessageReader } from '../../src/wire/message-reader.ts';
import { ProtobufListDecoder } from '../../src/wire/protobuf.ts';
import { forAll } from '../support/property.js';

const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >> 7)]);
const field = (id, ...parts) => {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([...varint((id << 3) | 2), ...varint(body.length)]), body]);
};
const number = (id, value) => Buffer.from([...varint(id << 3), ...varint(value)]);
const read = (name, ...fields) => new MessageReader(Buffer.concat(fields)).read(name);

describe('messages', () => {
  test('a number that is not sent differs from 0', () => {
    expect([read('AttachLimit').count, read('AttachLimit', number(1, 0)).count]).toEqual([null, 0]);
  });

  test('a negative number keeps its sign', () => {
    const minusTen = Buffer.from([...varint(25 << 3), 0xf6, ...Array(8).fill(0xff), 1]);
    expect(read('PodSpec', minusTen).priority).toBe(-10);
  });

  test('a field that runs past the end of its message is refused', () => {
    const metadata = Buffer.from([10, 2, 10, 3]);
    expect(() => read('Node', metadata, field(2, 'x'), field(3))).toThrow('a field is corrupt');
  });

  test('any bytes give a message or an error', () =>
    forAll(fc.uint8Array({ maxLength: 40 }), (bytes) => {
      try {
        expect(read('Pod', field(2, bytes))).toHaveProperty('spec.containers');
      } catch (error) {
        expect(error.message).toMatch(/corrupt|varint|Unimplemented type/);
      }
    }));
});

describe('list framing', () => {
  const listOf = (names, kind = 'NodeList') =>
    Buffer.concat([
      Buffer.from('k8s\0'),
      field(1, field(2, kind)),
      field(2, field(1, field(2, '7')), ...names.map((name) => field(2, field(1, field(1, name))))),
      field(3),
      field(4),
    ]);

  function decode(bytes, size = bytes.length) {
    const names = [];
    const decoder = new ProtobufListDecoder('Node', (node) => names.push(node.metadata?.name));
    for (let i = 0; i < bytes.length; i += size) decoder.write(bytes.subarray(i, i + size));
    decoder.end();
    return names;
  }
  const NAMES = ['a', 'é'.repeat(200), 'abc', 'axc'];

  test('pieces of any size give the same items', () =>
    forAll(
      fc.array(fc.string({ unit: 'grapheme', maxLength: 100, size: 'max' })),
      fc.integer({ min: 1, max: 300 }),
      (names, size) => {
        expect(decode(listOf(names), size)).toEqual(names);
      },
    ));

  test('a list of many batches loses no item, the last included', () => {
    const names = Array.from({ length: 20_000 }, (_, i) => `node-${i}`);
    expect(decode(listOf(names), 4096)).toEqual(names);
  });

  test('an item larger than the buffer is read whole', () =>
    expect(decode(listOf(['x'.repeat(1e6)]), 16384)[0]).toHaveLength(1e6));

  test('a list cut at any byte of its items is refused', () => {
    const bytes = listOf(NAMES);
    for (let length = 0; length < bytes.length - 4; length++)
      expect(() => decode(bytes.subarray(0, length), 7)).toThrow('ended early');
  });

  test('a list of another kind is refused', () =>
    expect(() => decode(listOf(NAMES, 'Status'))).toThrow('not a NodeList'));

  test('a changed byte never loses an item unnoticed', () =>
    forAll(fc.nat(listOf(NAMES).length - 1), fc.nat(255), (at, byte) => {
      let names = NAMES;
      try {
        names = decode(listOf(NAMES).fill(byte, at, at + 1), 50);
      } catch (error) {
        expect(error).toBeInstanceOf(Error);
      }
      expect(names).toHaveLength(NAMES.length);
    }));
});
