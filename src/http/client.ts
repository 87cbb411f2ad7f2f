import http from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { VERSION } from '../version.ts';
import { PROTOBUF } from '../wire/protobuf.ts';
import { objectReader, readBody, type BodyReader } from './body.ts';
import { isSameCredential, type Credential, type Credentials } from './credentials.ts';
import { breakdown, hasCode, proxyFailure, refusal, RequestError, type Status } from './request-error.ts';
import { rateLimiter } from './retry.ts';
import { ServerClock } from './server-clock.ts';

export { ignoreBody, objectReader, type BodyReader } from './body.ts';

export interface Endpoint {
  readonly url: URL;
  /** The kubeconfig's context, if one led here. */
  readonly context?: string;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly credentials?: Credentials;
  /** The proxy that the credentials' agent goes through. */
  readonly proxy?: URL;
  readonly disableCompression?: boolean;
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
  /**
   * Awaited after every wait for the rate limit or for credentials, just before the request is sent or sent again.
   * What it throws reaches the caller unchanged.
   */
  readonly beforeSend?: () => Promise<void> | void;
  /** Overrides the client's `silenceMs`, as a watch must. Zero lets the server stay silent for ever. */
  readonly silenceMs?: number;
}

type ReaderFor<T> = (isProtobuf: boolean) => BodyReader<T>;

export const PREFER_PROTOBUF = { accept: `${PROTOBUF}, application/json` };

const CONCURRENCY = { least: 8, most: 32 };
const USUAL_REPLY_SECONDS = 0.1;

function whenConnected(outgoing: http.ClientRequest, notify: () => void): void {
  outgoing.on('socket', (socket) => {
    if (outgoing.reusedSocket) notify();
    else if (outgoing.protocol === 'https:') socket.once('secureConnect', notify);
    else if (socket.connecting) socket.once('connect', notify);
    else notify();
  });
}

/** One attempt at a time, within the rate limit. Every failure is a RequestError. */
export class Client {
  /** For reports: the context and the server's origin, which holds no password. */
  readonly name: string;
  /** How many requests of one sort are worth having under way at once. More would only wait for the rate limit. */
  readonly usefulConcurrency: number;
  readonly #endpoint: Endpoint;
  readonly #origin: http.RequestOptions;
  readonly #silenceMs: number;
  readonly #takeTurn: (signal: AbortSignal) => Promise<void>;
  readonly #clock = new ServerClock();

  constructor(endpoint: Endpoint, { qps, burst, silenceMs }: Pace) {
    const { context, url } = endpoint;
    this.name = context ? `${context} (${url.origin})` : url.origin;
    this.usefulConcurrency = Math.min(
      CONCURRENCY.most,
      Math.max(CONCURRENCY.least, Math.ceil(qps * USUAL_REPLY_SECONDS)),
    );
    this.#endpoint = endpoint;
    this.#origin = urlToHttpOptions(url);
    this.#silenceMs = silenceMs;
    this.#takeTurn = rateLimiter(qps, burst);
  }

  /** The time by which the server dates its objects, in milliseconds since the epoch. */
  now(): number {
    return this.#clock.now();
  }

  json<T>(request: Request): Promise<T> {
    return this.send(request, () => objectReader<T>('', false));
  }

  /** A request that got a 401 was not carried out, so it is sent once more if there are newer credentials. */
  async send<T>(request: Request, read: ReaderFor<T>): Promise<T> {
    await this.#takeTurn(request.unless ?? request.signal);
    const credential = await this.#signIn(request);
    await request.beforeSend?.();
    try {
      return await this.#exchange(request, credential, read);
    } catch (error) {
      if (!credential || !hasCode(error, 401)) throw error;
      this.#endpoint.credentials!.forget(credential);
      const renewed = await this.#signIn(request);
      if (isSameCredential(renewed!, credential)) throw error;
      await request.beforeSend?.();
      return this.#exchange(request, renewed, read);
    }
  }

  async #signIn({ action, signal, unless = signal }: Request): Promise<Credential | undefined> {
    try {
      return await this.#endpoint.credentials?.current(unless);
    } catch (error) {
      throw new RequestError(action, (error as Error).message, { isTransient: false, isUnsent: true });
    }
  }

  async #exchange<T>(request: Request, credential: Credential | undefined, read: ReaderFor<T>): Promise<T> {
    const { action, signal, unless = signal, silenceMs = this.#silenceMs } = request;
    const stop = [unless, signal].find(({ aborted }) => aborted);
    if (stop) throw new RequestError(action, stop.reason.message, { isTransient: false, isUnsent: true });

    const sentAt = Date.now();
    let outgoing: http.ClientRequest | undefined;
    let silence: Error | undefined;
    let wasConnected = false;
    let abort = () => {};
    try {
      const reply = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const opened = this.#open(request, credential, silenceMs).on('response', resolve).on('error', reject);
        outgoing = opened;
        whenConnected(opened, () => (wasConnected = true));
        opened.on('timeout', () => {
          silence = new Error(`it was silent for ${silenceMs / 1000}s`);
          opened.destroy(silence);
        });
        abort = () => {
          opened.destroy(signal.reason);
          // While a proxy has yet to answer, there is no socket to report the error.
          reject(signal.reason);
        };
        signal.addEventListener('abort', abort);
      });
      this.#clock.note(reply.headers.date, sentAt, Date.now());
      if (reply.statusCode! < 300) return await readBody(reply, read);
      const readStatus = (isProtobuf: boolean) => objectReader<Status | null>('Status', isProtobuf);
      throw refusal(action, reply, await readBody(reply, readStatus).catch(() => null));
    } catch (error) {
      if (error instanceof RequestError) throw error;
      if (signal.aborted) throw new RequestError(action, signal.reason.message, { isTransient: false });
      const { url, proxy } = this.#endpoint;
      if (proxy && outgoing && !outgoing.socket) throw proxyFailure(action, url.host, proxy.host, error);
      throw breakdown(action, url.host, silence ?? error, wasConnected);
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }

  #open({ method, path, body, headers }: Request, credential: Credential | undefined, silenceMs: number) {
    const { url, disableCompression } = this.#endpoint;
    const payload = typeof body === 'object' ? JSON.stringify(body) : body;
    const { hostname, port, auth } = this.#origin;
    const outgoing = (url.protocol === 'http:' ? http : https).request({
      hostname,
      port,
      auth,
      method,
      path: url.pathname.replace(/\/$/, '') + path,
      agent: credential?.agent,
      timeout: silenceMs,
      headers: {
        'user-agent': `deschedule/${VERSION}`,
        accept: 'application/json',
        ...(payload && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(payload) }),
        ...(credential?.authorization && { authorization: credential.authorization }),
        ...this.#endpoint.headers,
        ...headers,
        'accept-encoding': disableCompression ? 'identity' : 'gzip',
      },
    });
    // As text, the body would be written together with the headers, and those would be encoded as UTF-8 a second time.
    return outgoing.end(payload && Buffer.from(payload));
  }
}
