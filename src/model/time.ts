import type { Time } from './api.ts';
import { rememberingLast } from './collections.ts';

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
// Both micro signs are escaped: a bundle that is all ASCII loads faster.
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|[u\u00b5\u03bc]s|ms|s|m|h)/gy;
const MAX_LENGTH = 64;

/** A Go duration such as `1h30m`, in milliseconds; undefined if it is not one. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  if (unsigned === '' || unsigned.length > MAX_LENGTH) return undefined;
  let total = 0;
  let read = 0;
  for (const [part, amount, unit] of unsigned.matchAll(PART)) {
    total += Number(amount) * UNIT_MS[unit!]!;
    read += part.length;
  }
  if (read < unsigned.length) return undefined;
  return text.startsWith('-') ? -total : total;
}

const DISPLAY_UNITS = [
  ['d', 86400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** The two largest units, for people to read: `3d4h`, `1h30m`, `45s`. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const first = DISPLAY_UNITS.findIndex(([, size]) => seconds >= size);
  if (first < 0) return '0s';
  const [unit, size] = DISPLAY_UNITS[first]!;
  const [smallUnit, smallSize] = DISPLAY_UNITS[first + 1] ?? ['', Infinity];
  const rest = Math.floor((seconds % size) / smallSize);
  return `${Math.floor(seconds / size)}${unit}${rest ? `${rest}${smallUnit}` : ''}`;
}

/** In milliseconds since the epoch. Dates are slow, and an object often has the same one several times in a row. */
export const parseTime = rememberingLast((text: string) => Date.parse(text));

/** Seconds since the epoch, which is all the precision Kubernetes keeps; undefined if unset or unreadable. */
export function toSeconds(time: Time | null | undefined): number | undefined {
  const seconds = typeof time === 'string' ? Math.floor(parseTime(time) / 1000) : time?.seconds;
  return seconds || undefined;
}
