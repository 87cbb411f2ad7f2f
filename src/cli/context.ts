import type { Io } from './io.ts';
import type { Log } from './log.ts';

export const EXIT = { ok: 0, failed: 1, badInput: 2, evictions: 3 } as const;

/** What every command is given beside its flags. */
export interface Context extends Io {
  readonly log: Log;
}
