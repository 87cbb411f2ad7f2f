import type { IncomingMessage } from 'node:http';
import { ClusterError } from '../errors.ts';

/** The body of an API server's refusal. */
export interface Status {
  readonly message?: string;
  readonly reason?: string;
  readonly details?: { readonly kind?: string; readonly causes?: readonly { readonly reason?: string }[] } | null;
}

interface Facts {
  /** Absent if no whole reply came. */
  readonly code?: number;
  /** Absent if the body was not a Status, as flow control's is not. */
  readonly status?: Status;
  readonly retryAfterMs?: number;
  /** Asking again may help. */
  readonly isTransient: boolean;
  /** The request never reached the server. */
  readonly isUnsent?: boolean;
}

export class RequestError extends ClusterError {
  readonly facts: Facts;
  /** The cause alone, without what was being done. */
  readonly why: string;

  constructor(action: string, why: string, facts: Facts) {
    super(`cannot ${action}: ${why}`);
    this.why = why;
    this.facts = facts;
  }
}

export const hasCode = (error: unknown, ...codes: number[]): error is RequestError =>
  error instanceof RequestError && codes.includes(error.facts.code ?? 0);

const MAX_RETRY_AFTER_SECONDS = 30;

/** Kubernetes explains a refusal in the body's `message`, and Prometheus in its `error`. */
export function refusal(
  action: string,
  reply: IncomingMessage,
  body: (Status & { error?: unknown }) | null,
): RequestError {
  const status = typeof body?.message === 'string' ? body : undefined;
  const explanation = status?.message ?? (typeof body?.error === 'string' ? body.error : undefined);
  const code = reply.statusCode!;
  const seconds = Number(reply.headers['retry-after']);
  const said = `${explanation ?? reply.statusMessage}`.slice(0, 500);
  const isRbac = code === 403 && (!status?.message || /cannot \w+ (resource|path)/.test(said));
  let why = `the server answered ${code}: ${said}`;
  if (code === 401) why = 'the server did not accept the credentials (401 Unauthorized); they may have expired';
  const user = /User ("[^"]*")/.exec(said)?.[1];
  if (isRbac) why = `forbidden (403); grant the right to ${action}${user ? ` to ${user}` : ''}`;
  return new RequestError(action, why, {
    code,
    status,
    retryAfterMs: seconds > 0 ? Math.min(seconds, MAX_RETRY_AFTER_SECONDS) * 1000 : undefined,
    isTransient: code === 429 || code === 408 || code >= 500,
  });
}

const UNSENT: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'refused the connection',
  ENOTFOUND: 'has a name that does not resolve',
  EAI_AGAIN: 'has a name that does not resolve',
  EHOSTUNREACH: 'cannot be reached',
  ENETUNREACH: 'cannot be reached',
};

/** The proxy opened no tunnel. */
export function proxyFailure(action: string, host: string, proxy: string, error: unknown): RequestError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  const why = UNSENT[code] ?? `opened no tunnel to ${host}: ${message.split('\n')[0]}`;
  return new RequestError(action, `the proxy ${proxy} ${why}`, { isTransient: true, isUnsent: true });
}

/** The connection failed, or the reply could not be read. */
export function breakdown(action: string, host: string, error: unknown, wasConnected: boolean): RequestError {
  const { code = '', message } = error as NodeJS.ErrnoException;
  const isTls = /CERT|SSL|TLS|SIGNATURE|EPROTO/.test(code);
  // Past the handshake, only the server's own TLS alert proves that it did not read the request.
  if (isTls && (!wasConnected || /\balert\b/.test(message)))
    return new RequestError(action, `no trusted TLS connection to ${host}: ${message.split('\n')[0]}`, {
      isTransient: false,
      isUnsent: true,
    });
  if (UNSENT[code] && !wasConnected)
    return new RequestError(action, `${host} ${UNSENT[code]}`, { isTransient: true, isUnsent: true });
  const why = isTls || code === 'ECONNRESET' || code === 'EPIPE' ? 'the connection broke' : message;
  return new RequestError(action, `no whole reply from ${host}: ${why}`, { isTransient: true });
}
