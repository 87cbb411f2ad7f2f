/** Each `*` stands for any text. A regular expression would backtrack for ever on a pattern with many of them. */
function matchesPieces([first = '', ...rest]: readonly string[], name: string): boolean {
  const last = rest.pop()!;
  let matched = first.length;
  for (const piece of rest) {
    const start = name.indexOf(piece, matched);
    if (start < 0) return false;
    matched = start + piece.length;
  }
  return name.startsWith(first) && name.endsWith(last) && matched + last.length <= name.length;
}

export const isPattern = (entry: string): boolean => entry.includes('*');

/** Whether a name is one of the entries, or matches one of them as a whole. */
export function listedIn(entries: readonly string[]): (name: string) => boolean {
  const names = new Set(entries);
  const patterns = entries.filter(isPattern).map((pattern) => pattern.split('*'));
  return (name) => names.has(name) || patterns.some((pieces) => matchesPieces(pieces, name));
}
