import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { decodeObject, PROTOBUF } from '../wire/protobuf.ts';

const MAX_OBJECT_BYTES = 32 * 2 ** 20;

/** Takes a reply's body as it arrives. */
export interface BodyReader<T> {
  write(chunk: Buffer): void;
  end(): T;
}

/** Reads one object, as the protobuf message `name` or as JSON. */
export function objectReader<T>(name: string, isProtobuf: boolean): BodyReader<T> {
  const chunks: Buffer[] = [];
  let size = 0;
  return {
    write(chunk) {
      if ((size += chunk.length) > MAX_OBJECT_BYTES) throw new Error('it is larger than 32 MiB');
      chunks.push(chunk);
    },
    end() {
      const body = Buffer.concat(chunks);
      if (isProtobuf) return decodeObject(name, body);
      try {
        return JSON.parse(body.toString());
      } catch {
        throw new Error('it is not JSON');
      }
    },
  };
}

export const ignoreBody = (): BodyReader<void> => ({ write() {}, end() {} });

export async function readBody<T>(reply: IncomingMessage, read: (isProtobuf: boolean) => BodyReader<T>): Promise<T> {
  const reader = read(reply.headers['content-type']?.startsWith(PROTOBUF) ?? false);
  const body: Readable =
    reply.headers['content-encoding'] === 'gzip'
      ? pipeline(reply, createGunzip({ chunkSize: 2 ** 16 }), () => {})
      : reply;
  body.on('data', (chunk: Buffer) => {
    try {
      if (!body.destroyed) reader.write(chunk);
    } catch (error) {
      body.destroy(error as Error);
    }
  });
  await finished(body);
  return reader.end();
}
