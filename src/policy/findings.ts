import { InputError } from '../errors.ts';
import { formatPlace, type Place } from './documents.ts';
import type { Path, Problem } from './problems.ts';

const MOST_SHOWN = 100;

/** Throws all the errors at once, if there are any. Otherwise returns the warnings. Each line starts with its place. */
export function raiseErrors(problems: readonly Problem[], placeOf: (path: Path) => Place): string[] {
  const errors = problems.filter(({ warning }) => !warning);
  const shown = errors.length > 0 ? errors : problems;
  const placed = shown.slice(0, MOST_SHOWN).map(({ path, message }) => ({ ...placeOf(path), message }));
  placed.sort((a, b) => a.line - b.line || a.column - b.column);
  const lines = [...new Set(placed.map((finding) => `${formatPlace(finding)}: ${finding.message}`))];
  if (shown.length > MOST_SHOWN) lines.push(`and ${shown.length - MOST_SHOWN} more`);
  if (errors.length > 0) throw new InputError(lines);
  return lines;
}
