import { distance } from 'fastest-levenshtein';

export type Path = readonly (string | number)[];

export interface Problem {
  readonly path: Path;
  readonly message: string;
  readonly warning?: boolean;
}

export const under = (prefix: Path, problems: readonly Problem[]): Problem[] =>
  problems.map((problem) => ({ ...problem, path: [...prefix, ...problem.path] }));

export const isWithin = (path: Path, prefix: Path): boolean => prefix.every((step, i) => `${step}` === `${path[i]}`);

export const quote = (value: unknown): string => {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 80 ? `${text.slice(0, 80)}…` : text;
};

export const isOneSlipFrom = (word: string, option: string): boolean =>
  distance(word.slice(0, 100).toLowerCase(), option.toLowerCase()) <= 1;

/** The option that `word` is most likely a misspelling of. */
export function likelyMeant(word: string, options: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  const [best] = options
    .map((option) => ({ option, edits: distance(typed, option.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, typed.length / 4) ? best.option : undefined;
}

export function suggest(word: string, options: readonly string[]): string {
  const meant = likelyMeant(word, options);
  return meant ? `did you mean ${meant}?` : `use one of ${options.join(', ')}`;
}
