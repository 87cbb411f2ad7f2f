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

/** Where in `text` a syntax error is, and its likely cause. It quotes no value, since the text may hold secrets. */
export function explainYamlError({ reason, mark }: YAMLException, text: string): { offset: number; why: string } {
  const position = mark?.position ?? 0;
  const lineStart = text.lastIndexOf('\n', position - 1) + 1;
  if (reason.includes('duplicated'))
    return { offset: position, why: `${/^[^:\n]{0,80}/.exec(text.slice(position))![0]} is given twice; keep one` };

  // Some faults are reported at the very start, wherever they are.
  const from = position === 0 ? 0 : text.lastIndexOf('\n', lineStart - 2) + 1;
  const nearby = position === 0 ? text : text.slice(from, position + 200);
  for (const [slip, why] of SLIPS) {
    const found = nearby.search(slip);
    if (found >= 0) return { offset: from + found, why };
  }
  return { offset: position, why: `not valid YAML: ${reason}` };
}
