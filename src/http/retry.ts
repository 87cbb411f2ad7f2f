import { setTimeout as sleep } from 'node:timers/promises';
import { RequestError } from './request-error.ts';

export const MOST_ATTEMPTS = 6;
const FIRST_DELAY_MS = 200;

/** Waits before attempt `attempt + 1`: as long as the server asked, or exponentially, and with jitter. */
export async function backOff(attempt: number, signal: AbortSignal, askedMs = 0): Promise<void> {
  const delay = askedMs + FIRST_DELAY_MS * 2 ** attempt * (0.5 + Math.random() / 2);
  await sleep(delay, undefined, { signal }).catch(() => {});
}

/** Repeats `action` while it fails for a passing cause. When time runs out, that cause is the error. */
export async function retrying<T>(
  signal: AbortSignal,
  action: (attempt: number) => Promise<T>,
  attempts = MOST_ATTEMPTS,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await action(attempt);
    } catch (error) {
      if (!(error instanceof RequestError && error.facts.isTransient) || attempt + 1 >= attempts) throw error;
      await backOff(attempt, signal, error.facts.retryAfterMs);
      if (signal.aborted) throw error;
    }
  }
}

/** A token bucket. Callers are served in the order in which they ask. */
export function rateLimiter(qps: number, burst: number): (signal: AbortSignal) => Promise<void> {
  let tokens = burst;
  let countedAt = performance.now();
  return async (signal) => {
    const now = performance.now();
    tokens = Math.min(burst, tokens + ((now - countedAt) / 1000) * qps) - 1;
    countedAt = now;
    if (tokens < 0) await sleep((-tokens / qps) * 1000, undefined, { signal }).catch(() => {});
  };
}
