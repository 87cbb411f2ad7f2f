import type { ChalkInstance } from 'chalk';
import { plural } from '../model/collections.ts';
import { fullName } from '../model/pod.ts';
import type { Outcome, RunResult } from '../plan/outcome.ts';
import { plain } from './escape.ts';
import { byUrgency, destinationOf, headline, heldByRule, nodeLabeller, whyEvicted, whyHeld } from './summary.ts';

const MOST_EVICTIONS = 25;
const MOST_HELD_PER_RULE = 3;

export interface TextStyle {
  readonly chalk: ChalkInstance;
  /** List every pod, however many there are. */
  readonly all?: boolean;
  /** The terminal's width, if there is one. */
  readonly columns?: number;
}

type Paint = (text: string) => string;
export type Cell = string | readonly [text: string, paint: Paint];

const textOf = (cell: Cell) => plain(typeof cell === 'string' ? cell : cell[0]);

/** Aligned columns. If the last one does not fit the terminal, it goes on a line of its own under each row. */
export function table(rows: readonly (readonly Cell[])[], columns = Infinity): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, textOf(cell).length)));
  const wraps = widths.reduce((sum, width) => sum + width + 2, 0) > columns;
  return rows.map((row) => {
    const cells = row.map((cell, i) => {
      const padding = i < row.length - (wraps ? 2 : 1) ? ' '.repeat(widths[i]! - textOf(cell).length) : '';
      return (typeof cell === 'string' ? textOf(cell) : cell[1](textOf(cell))) + padding;
    });
    const last = cells.pop()!;
    return `  ${cells.join('  ')}${wraps && last ? '\n      ' : '  '}${last}`.trimEnd();
  });
}

function evictionLines(result: RunResult, { chalk, all, columns }: TextStyle): string[] {
  if (result.evictions.length === 0) return [];
  const { green, yellow, red, dim } = chalk;
  const paints: Record<Outcome, Paint> = {
    planned: green,
    evicted: green,
    refused: yellow,
    gone: dim,
    failed: red,
    'not-attempted': yellow,
  };
  const label = nodeLabeller(result);
  const shown = byUrgency(result.evictions).slice(0, all ? Infinity : MOST_EVICTIONS);
  const header = ['POD', 'FROM', 'TO', 'STRATEGY', ...(result.dryRun ? [] : ['OUTCOME']), 'WHY'].map((title): Cell => [
    title,
    dim,
  ]);
  const rows = shown.map((eviction): Cell[] => [
    [fullName(eviction.pod), paints[eviction.outcome]],
    label(eviction.pod.nodeName),
    destinationOf(eviction, label),
    [eviction.strategy, chalk.cyan],
    ...(result.dryRun ? [] : [[eviction.outcome, paints[eviction.outcome]] as const]),
    whyEvicted(eviction),
  ]);
  const cut = result.evictions.length - shown.length;
  return [
    chalk.bold(result.dryRun ? 'Would evict' : 'Evictions'),
    ...table([header, ...rows], columns),
    ...(cut ? [dim(`  and ${cut} more; --all lists them`)] : []),
    '',
  ];
}

function heldLines({ held }: RunResult, { chalk, all }: TextStyle): string[] {
  if (held.length === 0) return [];
  const groups = heldByRule(held).flatMap(({ rule, meaning, pods }) => {
    const shown = pods.slice(0, all ? Infinity : MOST_HELD_PER_RULE);
    return [
      `  ${chalk.yellow(rule)} ${chalk.dim(`(${plural(pods.length, 'pod')}): ${meaning}`)}`,
      ...shown.map((entry) => `    ${plain(`${fullName(entry.pod)} ${whyHeld(entry)}`)}`),
      ...(pods.length > shown.length ? [chalk.dim(`    and ${pods.length - shown.length} more`)] : []),
    ];
  });
  return [chalk.bold('Held'), ...groups, ''];
}

function strategyLines({ strategies, dryRun }: RunResult, { chalk }: TextStyle): string[] {
  if (strategies.length === 0) return ['The policy enables no strategy.', ''];
  const rows = strategies.map(({ profile, strategy, evictions, held, note }): Cell[] => [
    profile,
    [strategy, chalk.cyan],
    note ?? `${evictions} ${dryRun ? 'to evict' : 'planned'}, ${held} held`,
  ]);
  return [chalk.bold('Strategies'), ...table(rows), ''];
}

export function renderText(result: RunResult, style: TextStyle): string {
  const { chalk } = style;
  return [
    ...evictionLines(result, style),
    ...heldLines(result, style),
    ...strategyLines(result, style),
    ...(result.stopped ? [chalk.red(plain(`Stopped early: ${result.stopped}`))] : []),
    chalk.bold(headline(result)),
    '',
  ].join('\n');
}
