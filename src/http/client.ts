import http from 'node:http';
import https from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { VERSION } from '../version.ts';
import { decodeObject, PROTOBUF } from '../wire/protobuf.ts';
import { breakdown, refusal, RequestError, type Status } from './request-error.ts';
import { rateLimiter } from './retry.ts';

export interface Endpoint {
  readonly url: URL;
  readonly agent?: http.Agent | boolean;
  readonly auth?: string | null;
  readonly headers: Readonly<Record<string, string>>;
}

export interface Pace {
  readonly qps: number;
  readonly burst: number;
  /** How long the server may stay silent, before or during a reply. */
  readonly silenceMs: number;
}

export interface Request {
  /** What is being done, as RBAC would grant it: "list pods". */
  readonly action: string;
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  /** Text is sent as it is, anything else as JSON. */
  readonly body?: object | string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal: AbortSignal;
  /** Once this is aborted the request is not begun, though one under way goes on. */
  readonly unless?: AbortSignal;
  /** Overrides the client's `silenceMs`, as a watch must. Zero lets the server stay silent for ever. */
  readonly silenceMs?: number;
}

/** Takes a reply's body as it arrives. */
export interface BodyReader<T> {
  write(chunk: Buffer): void;
  end(): T;
}

export const PREFER_PROTOBUF = { accept: `${PROTOBUF}, application/json` };
const MAX_OBJECT_BYTES = 32 * 2 ** 20;
const TOLERATED_SKEW_MS = 2000;

export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);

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

async function readBody<T>(reply: http.IncomingMessage, read: (isProtobuf: boolean) => BodyReader<T>): Promise<T> {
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

function whenConnected(outgoing: http.ClientRequest, notify: () => void): void {
  if (outgoing.reusedSocket) notify();
  else
    outgoing.on('socket', (socket) =>
      socket.once(outgoing.protocol === 'https:' ? 'secureConnect' : 'connect', notify),
    );
}

/** One attempt at a time, within the rate limit. Every failure is a RequestError. */
export class Client {
  readonly isLocal: boolean;
  /** The server's clock at its latest reply, to the second, in milliseconds since the epoch. */
  serverTime?: number;
  readonly #endpoint: Endpoint;
  readonly #silenceMs: number;
  readonly #takeTurn: (signal: AbortSignal) => Promise<void>;
  #skewMs?: number;

  constructor(endpoint: Endpoint, { qps, burst, silenceMs }: Pace) {
    this.isLocal = isLoopback(endpoint.url);
    this.#endpoint = endpoint;
    this.#silenceMs = silenceMs;
    this.#takeTurn = rateLimiter(qps, burst);
  }

  /** Our own clock, unless it is plainly off from the server's, by which pods are dated. */
  now(): number {
    return Date.now() + (Math.abs(this.#skewMs ?? 0) > TOLERATED_SKEW_MS ? this.#skewMs! : 0);
  }

  json<T>(request: Request): Promise<T> {
    return this.send(request, () => objectReader<T>('', false));
  }

  async send<T>(request: Request, read: (isProtobuf: boolean) => BodyReader<T>): Promise<T> {
    const { action, signal, unless = signal, silenceMs = this.#silenceMs } = request;
    await this.#takeTurn(unless);
    const stop = [unless, signal].find(({ aborted }) => aborted);
    if (stop) throw new RequestError(action, stop.reason.message, { isTransient: false, isUnsent: true });

    let outgoing: http.ClientRequest | undefined;
    let silence: Error | undefined;
    let wasConnected = false;
    const abort = () => outgoing?.destroy(signal.reason);
    signal.addEventListener('abort', abort);
    try {
      const reply = await new Promise<http.IncomingMessage>((resolve, reject) => {
        outgoing = this.#open(request, silenceMs).on('response', resolve).on('error', reject);
        whenConnected(outgoing, () => (wasConnected = true));
        outgoing.on('timeout', () =>
          outgoing!.destroy((silence = new Error(`it was silent for ${silenceMs / 1000}s`))),
        );
      });
      this.#noteClock(reply);
      if (reply.statusCode! < 300) return await readBody(reply, read);
      const body = await readBody(reply, (isProtobuf) => objectReader<Status | null>('Status', isProtobuf)).catch(
        () => null,
      );
      throw refusal(action, reply, typeof body?.message === 'string' ? body : undefined);
    } catch (error) {
      if (error instanceof RequestError) throw error;
      if (signal.aborted) throw new RequestError(action, signal.reason.message, { isTransient: false });
      throw breakdown(action, this.#endpoint.url.host, silence ?? error, wasConnected);
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }

  #open({ method, path, body, headers }: Request, silenceMs: number): http.ClientRequest {
    const { url, agent, auth } = this.#endpoint;
    const payload = typeof body === 'object' ? JSON.stringify(body) : body;
    const outgoing = (url.protocol === 'http:' ? http : https).request(url, {
      method,
      path: url.pathname.replace(/\/$/, '') + path,
      agent,
      ...(auth && { auth }),
      timeout: silenceMs,
      headers: {
        'user-agent': `deschedule/${VERSION}`,
        accept: 'application/json',
        ...(payload && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(payload) }),
        ...this.#endpoint.headers,
        ...headers,
      },
    });
    return outgoing.end(payload);
  }

  #noteClock({ headers }: http.IncomingMessage): void {
    const time = Date.parse(headers.date ?? '');
    if (!time) return;
    this.serverTime = time;
    // A reply can only be late, so the largest difference is the truest.
    this.#skewMs = Math.max(this.#skewMs ?? -Infinity, time - Date.now());
  }
}
