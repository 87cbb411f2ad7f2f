import { setMaxListeners } from 'node:events';
import { formatDuration } from '../model/time.ts';

/** Well within the 30 seconds that a kubelet gives a pod by default. */
const SIGNAL_GRACE_MS = 10_000;
const LONGEST_WIND_DOWN_MS = 5000;
/** The API server gives up on an eviction after 34 seconds. */
const LONGEST_SILENCE_MS = 40_000;

/** A run ends in two steps: first nothing new starts, then what is under way is given up. */
export interface Deadline {
  readonly stop: AbortSignal;
  readonly abort: AbortSignal;
  /** How long one request may go unanswered, so that there is time to try again. */
  readonly silenceMs: number;
}

export function startDeadline(timeoutMs: number): Deadline {
  const stop = new AbortController();
  const abort = new AbortController();
  setMaxListeners(0, stop.signal, abort.signal);
  const after = (ms: number, controller: AbortController, reason: Error) =>
    setTimeout(() => controller.abort(reason), ms);

  const timedOut = new Error(
    `the run reached its --timeout of ${timeoutMs < 1000 ? `${timeoutMs}ms` : formatDuration(timeoutMs)}`,
  );
  after(timeoutMs - Math.min(LONGEST_WIND_DOWN_MS, timeoutMs / 10), stop, timedOut);
  after(timeoutMs, abort, timedOut);
  for (const name of ['SIGINT', 'SIGTERM'] as const)
    process.on(name, () => {
      const interrupted = new Error(`the run was interrupted by ${name}`);
      after(stop.signal.aborted ? 0 : SIGNAL_GRACE_MS, abort, interrupted);
      stop.abort(interrupted);
    });
  return { stop: stop.signal, abort: abort.signal, silenceMs: Math.min(LONGEST_SILENCE_MS, timeoutMs / 3) };
}
