// Lays text out within a width. It is escaped and wrapped first, and only then coloured.
import type { ChalkInstance } from 'chalk';
import wrapAnsi from 'wrap-ansi';
import { plain } from './escape.ts';

export interface TextStyle {
  readonly chalk: ChalkInstance;
  readonly columns: number;
  /** Off a terminal a long name is never split, so that a search of the log finds it. */
  readonly isTerminal: boolean;
  /** List every pod, however many there are. */
  readonly all?: boolean;
}

export type Paint = (text: string) => string;
export type Cell = string | readonly [text: string, paint: Paint];

const GAP = '  ';
const NARROWEST = 20;

const textOf = (cell: Cell) => plain(typeof cell === 'string' ? cell : cell[0]);
const painted = (cell: Cell, text: string) => (typeof cell === 'string' ? text : cell[1](text));

function wrap(text: string, width: number, { isTerminal }: TextStyle): string[] {
  return text.length <= width ? [text] : wrapAnsi(text, Math.max(width, NARROWEST), { hard: isTerminal }).split('\n');
}

/** Lines after the first are indented further. */
export function paragraph(cell: Cell, indent: number, style: TextStyle): string[] {
  const text = textOf(cell);
  const fits = indent + text.length <= style.columns;
  const lines = fits ? [text] : wrap(text, style.columns - indent - GAP.length, style);
  return lines.map((line, i) => ' '.repeat(indent) + (i > 0 ? GAP : '') + painted(cell, line));
}

/** Cells one after another, on as few lines as hold them. Lines after the first are indented by `hang` more. */
export function flow(cells: readonly Cell[], indent: number, style: TextStyle, hang = 4): string[] {
  const lines: string[] = [];
  let room = 0;
  for (const cell of cells.filter(textOf)) {
    const text = textOf(cell);
    if (GAP.length + text.length <= room) {
      lines.push(lines.pop() + GAP + painted(cell, text));
      room -= GAP.length + text.length;
    } else {
      const start = lines.length > 0 ? indent + hang : indent;
      lines.push(...paragraph(cell, start, style));
      room = style.columns - start - text.length;
    }
  }
  return lines;
}

/** Aligned columns, of which the last may wrap. Where that leaves it too little room, each row flows instead. */
export function table(rows: readonly (readonly Cell[])[], style: TextStyle): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, textOf(cell).length)));
  const lastWidth = widths.pop() ?? 0;
  const start = widths.reduce((sum, width) => sum + width + GAP.length, GAP.length);
  const room = style.columns - start;
  const fits = (row: readonly Cell[]) =>
    textOf(row.at(-1)!)
      .split(' ')
      .every((word) => word.length <= room);
  if (room < Math.min(lastWidth, NARROWEST) || !rows.every(fits))
    return rows.flatMap((row) => flow(row, GAP.length, style));

  return rows.flatMap((row) => {
    const cells = widths.map(
      (width, i) => painted(row[i]!, textOf(row[i]!)) + ' '.repeat(width - textOf(row[i]!).length),
    );
    const last = row.at(-1)!;
    const lead = ['', ...cells, ''].join(GAP);
    return wrap(textOf(last), room, style).map((line, i) =>
      ((i > 0 ? ' '.repeat(start) : lead) + painted(last, line)).trimEnd(),
    );
  });
}
