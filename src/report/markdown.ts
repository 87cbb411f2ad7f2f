import { plural } from '../model/collections.ts';
import { fullName } from '../model/pod.ts';
import type { RunResult } from '../plan/outcome.ts';
import { clip, markdownCode } from './escape.ts';
import { byUrgency, destinationOf, headline, heldByRule, nodeLabeller, whyEvicted, whyHeld } from './summary.ts';

// With the table of rules, which is short, these add up to less than the 65,536 characters of a pull-request comment.
const ROOM = { warnings: 4000, strategies: 6000, evictions: 30_000, held: 16_000 };
const MAX_CELL_LENGTH = 400;

const code = (text: string) => markdownCode(clip(text, MAX_CELL_LENGTH));
const row = (cells: readonly (string | number)[]) => `| ${cells.join(' | ')} |`;
const header = (...titles: string[]) => [row(titles), row(titles.map(() => '---'))];

/** As many lines as fit the room, and then a line that says what was cut. */
function fit<T>(items: readonly T[], room: number, noun: string, render: (item: T) => string): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const line = render(item);
    if ((room -= Buffer.byteLength(line) + 1) < 0) break;
    lines.push(line);
  }
  const cut = items.length - lines.length;
  return cut ? [...lines, '', `_${plural(cut, `more ${noun}`)} cut to fit; \`--output json\` has them all._`] : lines;
}

export function renderMarkdown(result: RunResult): string {
  const { evictions, held, warnings, strategies } = result;
  const label = nodeLabeller(result);
  const groups = heldByRule(held);
  // One of each rule in turn, so that a rare rule is not crowded out by a common one.
  const examples = groups
    .flatMap(({ pods }) => pods.map((entry, turn) => ({ entry, turn })))
    .sort((a, b) => a.turn - b.turn);

  const sections = [
    ['## deschedule', '', `**${headline(result)}**`],
    result.stopped && [`Stopped early: ${code(result.stopped)}`],
    warnings.length > 0 && [
      '### Warnings',
      '',
      ...fit(warnings, ROOM.warnings, 'warning', (warning) => `- ${code(warning)}`),
    ],
    evictions.length > 0 && [
      '### Evictions',
      '',
      ...header('Pod', 'From', 'To', 'Strategy', 'Outcome', 'Why'),
      ...fit(byUrgency(evictions), ROOM.evictions, 'eviction', (eviction) => {
        const { pod, strategy, outcome } = eviction;
        return row([
          code(fullName(pod)),
          code(label(pod.nodeName)),
          code(destinationOf(eviction, label)),
          strategy,
          outcome,
          code(whyEvicted(eviction)),
        ]);
      }),
    ],
    held.length > 0 && [
      '### Held',
      '',
      ...header('Rule', 'Pods', 'Meaning'),
      ...groups.map(({ rule, pods, meaning }) => row([rule, pods.length, meaning])),
      '',
      '<details><summary>The held pods</summary>',
      '',
      ...header('Pod', 'Node', 'Strategy', 'Rule', 'Why'),
      ...fit(examples, ROOM.held, 'held pod', ({ entry }) =>
        row([
          code(fullName(entry.pod)),
          code(label(entry.pod.nodeName)),
          entry.strategy,
          entry.rule,
          code(whyHeld(entry)),
        ]),
      ),
      '',
      '</details>',
    ],
    strategies.length > 0 && [
      '### Strategies',
      '',
      ...header('Profile', 'Strategy', 'Evictions', 'Held', 'Note'),
      ...fit(strategies, ROOM.strategies, 'row', (summary) =>
        row([code(summary.profile), summary.strategy, summary.evictions, summary.held, code(summary.note ?? '')]),
      ),
    ],
  ];
  return `${sections.flatMap((lines) => (lines ? lines.join('\n') : [])).join('\n\n')}\n`;
}
