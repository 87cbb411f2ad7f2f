import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { decodeObject, PROTOBUF } from '../wire/protobuf.ts';

const MAX_OBJECT_BYTES = 32 * 2 ** 20;
const INFLATED_CHUNK_BYTES = 2 ** 18;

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
      size += chunk.length;
      if (size > MAX_OBJECT_BYTES) throw new Error('it is larger than 32 MiB');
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

/** Iterating a stream gives all that has arrived as one chunk. */
async function* inLargeChunks(reply: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield* reply;
}

/**
 * Every chunk into or out of zlib costs a trip to another thread, and the API server sends chunks of 2 KiB.
 * The room for two chunks lets that thread inflate the next while this one is decoded.
 */
function inflate(reply: IncomingMessage): Readable {
  const sizes = { chunkSize: INFLATED_CHUNK_BYTES, readableHighWaterMark: 2 * INFLATED_CHUNK_BYTES };
  return pipeline(reply, inLargeChunks, createGunzip(sizes), () => {});
}

/** Listeners cost a small reply far less than an iterator would. */
function drain(body: Readable, reader: BodyReader<unknown>): Promise<void> {
  const take = (chunk: Buffer) => {
    try {
      reader.write(chunk);
    } catch (error) {
      body.off('data', take).destroy(error as Error);
    }
  };
  return finished(body.on('data', take));
}

export async function readBody<T>(reply: IncomingMessage, read: (isProtobuf: boolean) => BodyReader<T>): Promise<T> {
  const reader = read(reply.headers['content-type']?.startsWith(PROTOBUF) ?? false);
  await drain(reply.headers['content-encoding'] === 'gzip' ? inflate(reply) : reply, reader);
  return reader.end();
}
