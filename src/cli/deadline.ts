import { setMaxListeners } from 'node:events';
import { ClusterError } from '../errors.ts';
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

export class TimedOut extends Error {}

const timedOutAt = (ms: number) =>
  new TimedOut(`the run reached its --timeout of ${ms < 1000 ? `${ms}ms` : formatDuration(ms)}`);

export function startDeadline(timeoutMs: number): Deadline {
  const stop = new AbortController();
  const abort = new AbortController();
  setMaxListeners(0, stop.signal, abort.signal);
  const after = (ms: number, controller: AbortController, reason: Error) =>
    setTimeout(() => controller.abort(reason), ms);

  const timedOut = timedOutAt(timeoutMs);
  const leftMs = timeoutMs - performance.now();
  after(leftMs - Math.min(LONGEST_WIND_DOWN_MS, timeoutMs / 10), stop, timedOut);
  after(leftMs, abort, timedOut);
  for (const name of ['SIGINT', 'SIGTERM'] as const)
    process.on(name, () => {
      const interrupted = new Error(`the run was interrupted by ${name}`);
      after(stop.signal.aborted ? 0 : SIGNAL_GRACE_MS, abort, interrupted);
      stop.abort(interrupted);
    });
  return { stop: stop.signal, abort: abort.signal, silenceMs: Math.min(LONGEST_SILENCE_MS, timeoutMs / 3) };
}

/** For reads that no signal can reach, such as standard input. The time counts from the start of the process. */
export function within<T>(timeoutMs: number, reading: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const expire = () => reject(new ClusterError(`${timedOutAt(timeoutMs).message} while reading its input`));
    const timer = setTimeout(expire, timeoutMs - performance.now());
    reading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
