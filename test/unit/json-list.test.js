import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonListReader, ListSyntaxError } from '../../src/wire/json-list.ts';
import { forAll } from '../support/property.js';

/** Feeds the text as bytes, in pieces of one size. */
function read(text, size = 2 ** 16) {
  const found = { items: [], listKinds: new Set(), documents: [] };
  const reader = new JsonListReader({
    onItem(item, list) {
      found.items.push(item);
      found.listKinds.add(list.kind);
    },
    onDocument: (document) => found.documents.push(document),
  });
  const bytes = Buffer.from(text);
  for (let i = 0; i < bytes.length; i += size) reader.write(bytes.subarray(i, i + size));
  reader.end();
  return found;
}

function faultIn(text, size) {
  try {
    read(text, size);
  } catch (error) {
    if (error instanceof ListSyntaxError) return error;
    throw error;
  }
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const awkwardText = fc.string({ unit: fc.constantFrom(...'"\\{}[],:\n é😀', '"items":['), maxLength: 8 });
const item = fc.oneof(fc.object({ key: awkwardText, values: [awkwardText, fc.nat()], maxDepth: 2 }), awkwardText);
const pieceSize = fc.integer({ min: 1, max: 200 });
const LIST = JSON.stringify({ kind: 'List', items: [{ a: 'é' }, { b: [1, '\\'] }, { c: {} }], metadata: {} });

test('any layout, in pieces of any size, gives what JSON.parse gives', () =>
  forAll(fc.array(item, { maxLength: 5 }), fc.nat(4), pieceSize, (items, indent, size) => {
    const document = { kind: 'PodList', items, metadata: { notes: ['x'] } };
    const text = JSON.stringify(document, null, indent);
    const rest = { ...document, items: [] };
    expect(read(`${text}\n${text}`, size)).toEqual({
      items: [...items, ...items],
      listKinds: new Set(items.length > 0 ? ['PodList'] : []),
      documents: [rest, rest],
    });
    expect(read(JSON.stringify(items, null, indent), size).items).toEqual(items);
  }));

test('a changed character is refused exactly when JSON.parse refuses it', () =>
  forAll(fc.nat(LIST.length - 1), fc.constantFrom(...'"\\{}[],:x0', ''), pieceSize, (at, character, size) => {
    const text = LIST.slice(0, at) + character + LIST.slice(at + 1);
    expect(faultIn(text, size) === undefined).toBe(isJson(text));
  }));

test('a list that is cut off at any character is refused', () => {
  for (let length = 1; length < LIST.length; length++)
    expect(() => read(LIST.slice(0, length), 5)).toThrow('is cut off');
});

test('items that follow another array are not lost', () =>
  expect(read('{"notes": [1], "items": [2]}').items).toEqual([2]));

test.each([
  ['a missing comma', (line) => line.replace(',', '')],
  ['a lost quote', (line) => line.replace('2"', '2')],
  ['a lost bracket', (line) => line.replace('}', '')],
  ['a bare word', (line) => line.replace('"hunter2"', 'hunter2')],
])('%s is placed, and not quoted', (_, spoil) => {
  const line = '{"é": "hunter2", "b": 1},\n';
  const before = `{"items": [\n${line.repeat(5000)}`;
  const text = `${before}${spoil(line)}${line.repeat(5000)}{}]}`;
  const { message } = faultIn(text);
  const [, byte] = /^is not valid JSON near byte (\d+)$/.exec(message);
  expect(Math.abs(byte - Buffer.byteLength(before))).toBeLessThanOrEqual(Buffer.byteLength(line));
});
