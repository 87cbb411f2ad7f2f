import type { YAMLException } from 'js-yaml';

/** What people leave in a file by mistake. js-yaml often stumbles only a line later, and in its own terms. */
const SLIPS: readonly (readonly [RegExp, string])[] = [
  [/\0/, 'this is not a text file'],
  [/^```/m, 'this is a Markdown code fence; remove it'],
  [/\{\{/, 'this is an unrendered template; render it first, with helm template for example'],
  [/^ *\t/m, 'this line is indented with a tab; use spaces'],
  [/\u00a0/, 'this is a no-break space; use a plain one'],
  [/^ *\/\//m, 'comments start with #, not //, and JSON has none'],
];

export interface YamlFault {
  readonly offset: number;
  readonly why: string;
}

/** A common slip near a syntax error, or on the first line. It quotes nothing, since the text may hold secrets. */
export function findSlip(text: string, position: number): YamlFault | undefined {
  const lineStart = text.lastIndexOf('\n', position - 1) + 1;
  const lineBefore = text.lastIndexOf('\n', lineStart - 2) + 1;
  // Some faults are reported at the very start, wherever they are.
  const nearby = position === 0 ? [0, text.length] : [lineBefore, position + 200];
  for (const [from, to] of [nearby, [0, text.indexOf('\n') + 1]])
    for (const [slip, why] of SLIPS) {
      const found = text.slice(from, to).search(slip);
      if (found >= 0) return { offset: from! + found, why };
    }
  return undefined;
}

/** Where in `text` a syntax error is, and its likely cause. It may quote a key, an alias or a tag, but no value. */
export function explainYamlError({ reason, mark }: YAMLException, text: string): YamlFault {
  const position = mark?.position ?? 0;
  if (reason.includes('duplicated'))
    return { offset: position, why: `${/^[^:\n]{0,80}/.exec(text.slice(position))![0]} is given twice; keep one` };
  if (/unidentified alias|name of an alias/.test(reason))
    return {
      offset: position,
      why: 'YAML reads this * as an alias, which has no anchor; if it is a pattern, put it in quotes',
    };
  return findSlip(text, position) ?? { offset: position, why: `not valid YAML: ${reason}` };
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;
