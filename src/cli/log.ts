import { clip, plain, toJson } from '../report/escape.ts';
import type { Io } from './io.ts';

const PROGRESS_INTERVAL_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** Progress, warnings and errors, on stderr. */
export class Log {
  format: 'text' | 'json' = 'text';
  verbosity = 0;
  readonly #stream: Io['stderr'];
  readonly #warned = new Set<string>();
  #progressAt = 0;

  constructor(stream: Io['stderr']) {
    this.#stream = stream;
  }

  error(message: string): void {
    this.#write('error', message);
  }

  /** Says each warning once. */
  warn(message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.#write('warning', message);
  }

  /** JSON logs are read by machines, so they have level 1 without being asked. */
  shows(level: number): boolean {
    return level <= Math.max(this.verbosity, this.format === 'json' ? 1 : 0);
  }

  info(level: number, message: string, fields?: object): void {
    if (this.shows(level)) this.#write('info', message, fields);
  }

  /** A line that keeps being overwritten, on a terminal only. */
  progress(describe: () => string): void {
    if (!this.#stream.isTTY || this.format === 'json' || performance.now() - this.#progressAt < PROGRESS_INTERVAL_MS)
      return;
    this.#progressAt = performance.now();
    // A line that wrapped could not be cleared.
    this.#stream.write(CLEAR_LINE + clip(plain(describe()), (this.#stream.columns || Infinity) - 1));
  }

  endProgress(): void {
    if (this.#progressAt) this.#stream.write(CLEAR_LINE);
    this.#progressAt = 0;
  }

  #write(level: string, msg: string, fields?: object): void {
    this.endProgress();
    const line =
      this.format === 'json'
        ? toJson({ ts: new Date().toISOString(), level, msg, ...fields })
        : plain(`${level}: ${msg}`);
    this.#stream.write(`${line}\n`);
  }
}
