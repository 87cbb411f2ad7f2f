import { setTimeout as sleep } from 'node:timers/promises';

export interface Patience {
  readonly forMs: number;
  readonly signal: AbortSignal;
  readonly everyMs?: number;
}

/** Waits for something that is known in memory, and says whether it came true in time. */
export async function until(isTrue: () => boolean, { forMs, signal, everyMs = 10 }: Patience): Promise<boolean> {
  const end = performance.now() + forMs;
  while (!isTrue()) {
    if (signal.aborted || performance.now() >= end) return false;
    await sleep(everyMs);
  }
  return true;
}
