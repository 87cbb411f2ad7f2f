// The build replaces this module with pbf's compiled output, so that a run never loads the compiler.
import type { PbfReader } from 'pbf';
import { compile, type ProtoField, type ProtoSchema } from 'pbf/compile';
import { MESSAGES, parseType, type Field } from './messages.ts';

function toField([name, [tag, type]]: [string, Field]): ProtoField {
  const { shape, of } = parseType(type);
  if (shape === 'map') return { name, tag, type: 'map', map: { from: 'string', to: of }, options: {} };
  // A number that was not sent must differ from 0. pbf turns a default that is no number into null.
  return { name, tag, type: of, repeated: shape === 'list', options: of.startsWith('int') ? { default: 'null' } : {} };
}

export const PROTO_SCHEMA: ProtoSchema = {
  syntax: 2,
  messages: Object.entries(MESSAGES).map(([name, fields]) => ({ name, fields: Object.entries(fields).map(toField) })),
};

/** `readPod` and so on, one for each message. */
export const DECODERS: Readonly<Record<string, (reader: PbfReader, end: number) => unknown>> = compile(PROTO_SCHEMA);
