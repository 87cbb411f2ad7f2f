// What runs saw and wrote down for later ones. Workloads go by their key, and times are seconds since the epoch.
import { isMapping } from '../mapping.ts';

export const RECORD_VERSION = 1;
/** All the annotations of an object together may have 256 KiB. */
const MOST_CHARACTERS = 200_000;

/** A run was surging in this namespace, so a pod there may still be detached. */
export interface SurgeSite {
  readonly namespace: string;
}

/** The scheduler did not place a strategy's replacements as predicted. */
export interface Defiance {
  readonly strategy: string;
  /** What the predictions rested on. Others may well be right. */
  readonly basis: string;
  readonly missed: number;
  readonly landed: number;
  readonly until: number;
}

/** A workload that lost a pod to a run, and has not been seen at its old size since. */
export interface Awaited {
  readonly workload: string;
  readonly size: number;
  readonly until: number;
}

/** A pod was taken off a node for nothing: its replacement was no better off. */
export interface Return {
  readonly workload: string;
  readonly node: string;
  readonly strategy: string;
  readonly isMove: boolean;
  readonly until: number;
}

/** Pods were taken off a node, and it is not yet known whether their replacements come back to it. */
export interface Departure extends Return {
  /** How many pods the workload had. */
  readonly size: number;
  /** The UIDs of those that were to leave the node. */
  readonly victims: readonly string[];
  /** How many more it had on the node. */
  readonly others: number;
}

export interface RunRecord {
  readonly surges: readonly SurgeSite[];
  readonly defiances: readonly Defiance[];
  readonly awaited: readonly Awaited[];
  readonly returns: readonly Return[];
  readonly departures: readonly Departure[];
  /** Why the stored record could not be read, as a predicate. */
  readonly problem?: string;
}

type Section = Exclude<keyof RunRecord, 'problem'>;

export const EMPTY_RECORD: RunRecord = { surges: [], defiances: [], awaited: [], returns: [], departures: [] };

const RETURN_FIELDS = { workload: 'string', node: 'string', strategy: 'string', isMove: 'boolean', until: 'number' };

/** The type of each field of an entry. The sections that matter most come first. */
const SECTIONS: Record<Section, Record<string, string>> = {
  surges: { namespace: 'string' },
  defiances: { strategy: 'string', basis: 'string', missed: 'number', landed: 'number', until: 'number' },
  awaited: { workload: 'string', size: 'number', until: 'number' },
  returns: RETURN_FIELDS,
  departures: { ...RETURN_FIELDS, size: 'number', victims: 'array', others: 'number' },
};
const SECTION_NAMES = Object.keys(SECTIONS) as Section[];

const typeOf = (value: unknown) => (Array.isArray(value) ? 'array' : typeof value);

function isSection(name: Section, entries: unknown): boolean {
  const fields = Object.entries(SECTIONS[name]);
  const isEntry = (entry: unknown) => isMapping(entry) && fields.every(([key, type]) => typeOf(entry[key]) === type);
  return entries === undefined || (Array.isArray(entries) && entries.every(isEntry));
}

/** A record that cannot be read is empty, and has its `problem` set. */
export function parseRecord(text: string): RunRecord {
  const unreadable = (problem: string) => ({ ...EMPTY_RECORD, problem });
  let stored: unknown;
  try {
    stored = JSON.parse(text);
  } catch {
    return unreadable('is not JSON');
  }
  if (!isMapping(stored) || typeof stored.version !== 'number') return unreadable('has no version');
  if (stored.version > RECORD_VERSION) return unreadable('was written by a newer deschedule');
  const damaged = SECTION_NAMES.find((name) => !isSection(name, stored[name]));
  if (damaged) return unreadable(`has a damaged list of ${damaged}`);
  return { ...EMPTY_RECORD, ...Object.fromEntries(SECTION_NAMES.map((name) => [name, stored[name] ?? []])) };
}

/** Returns nothing for an empty record. If it is too long, the last entries of the last sections are left out. */
export function formatRecord(record: RunRecord): string | undefined {
  let room = MOST_CHARACTERS;
  const fits = (entry: object) => room > 0 && (room -= JSON.stringify(entry).length + 1) > 0;
  const sections = SECTION_NAMES.map((name) => [name, (record[name] as readonly object[]).filter(fits)] as const);
  const filled = sections.filter(([, entries]) => entries.length > 0);
  return filled.length > 0 ? JSON.stringify({ version: RECORD_VERSION, ...Object.fromEntries(filled) }) : undefined;
}
