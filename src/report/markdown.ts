import { plural } from '../model/collections.ts';
import { fullName } from '../model/pod.ts';
import { clip, markdownCode } from './escape.ts';
import type { Report } from './report.ts';
import {
  byUrgency,
  destinationOf,
  formatTime,
  headline,
  heldByRule,
  marksOf,
  nodeLabeller,
  waveLabeller,
  whyEvicted,
  whyHeld,
} from './summary.ts';
import { furtherTopics, leadingTopics, warningTopics, type Topic } from './topics.ts';
import { formatTotal, groupName, totalsOf, workloadOf, type GroupTotal } from './totals.ts';

// In bytes. With the headings and the table of rules, these add up to less than the 65,536 of a pull-request comment.
const ROOM = { topics: 15_000, strategies: 5000, groups: 1000, evictions: 22_000, held: 11_000 };
const MAX_CELL_LENGTH = 400;
const SIGNS = { alarm: '🔴 ', caution: '🟡 ' };

const code = (text: string) => markdownCode(clip(text, MAX_CELL_LENGTH));
const row = (cells: readonly (string | number)[]) => `| ${cells.join(' | ')} |`;
const header = (...titles: string[]) => [row(titles), row(titles.map(() => '---'))];

/** As many lines as fit the room, and then a line that says what was cut. */
function fit<T>(items: readonly T[], room: number, noun: string, render: (item: T) => string): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const line = render(item);
    room -= Buffer.byteLength(line) + 1;
    if (room < 0) break;
    lines.push(line);
  }
  const cut = items.length - lines.length;
  return cut ? [...lines, '', `_${plural(cut, `more ${noun}`)} cut to fit; \`--output json\` has them all._`] : lines;
}

function topicLines({ title, tone, text, items = [] }: Topic, room: number): string[] {
  const lead = `${tone ? SIGNS[tone] : ''}**${title}:** ${text}`;
  return items.length > 0 ? [lead, '', ...fit(items, room, 'line', (item) => `- ${code(item)}`)] : [lead];
}

function totalSections(report: Report): string[][] {
  const { strategies, namespaces, workloads } = totalsOf(report);
  if (strategies.length === 0) return [['The policy enables no strategy.']];
  const verb = report.dryRun ? 'To evict' : 'Evicted';
  const groupLines = (noun: string, title: string, groups: readonly GroupTotal[]) =>
    groups.length === 0
      ? []
      : [
          ...header(title, verb, 'Outages'),
          ...fit(groups, ROOM.groups, noun, (it) => row([code(groupName(it)), formatTotal(report, it), it.outages])),
        ];
  return [
    ['### Totals'],
    [
      ...header('Profile', 'Strategy', verb, 'Held', 'Note'),
      ...fit(strategies, ROOM.strategies, 'row', (it) =>
        row([code(it.profile), it.strategy, formatTotal(report, it), it.held, code(it.note ?? '')]),
      ),
    ],
    groupLines('namespace', 'Namespace', namespaces),
    groupLines('workload', 'Workload', workloads),
  ];
}

function evictionLines(report: Report): string[] {
  if (report.evictions.length === 0) return [];
  const label = nodeLabeller(report);
  const waveOf = waveLabeller(report);
  return [
    '### Evictions',
    '',
    ...header('Pod', 'Workload', 'From', 'To', 'Strategy', 'Outcome', 'Why'),
    ...fit(byUrgency(report.evictions), ROOM.evictions, 'eviction', (eviction) => {
      const { pod, strategy, outcome } = eviction;
      const wave = waveOf(eviction);
      const marks = marksOf(eviction).map((mark) => `**${mark}**`);
      return row([
        code(fullName(pod)),
        code(workloadOf(eviction)),
        code(label(pod.nodeName)),
        code(destinationOf(eviction, label)),
        strategy,
        [outcome, ...marks, ...(wave ? [`wave ${wave}`] : [])].join(', '),
        code(whyEvicted(eviction)),
      ]);
    }),
  ];
}

function heldSections(report: Report): string[][] {
  if (report.held.length === 0) return [];
  const label = nodeLabeller(report);
  const groups = heldByRule(report.held);
  const rules = [
    '### Held',
    '',
    ...header('Rule', 'Pods', 'Meaning'),
    ...groups.map(({ rule, total, meaning, listed }) =>
      row([rule, total, listed.length > 0 ? meaning : `${meaning} (not listed)`]),
    ),
  ];
  // One of each rule in turn, so that a rare rule is not crowded out by a common one.
  const examples = groups
    .flatMap(({ listed }) => listed.map((held, turn) => ({ held, turn })))
    .sort((a, b) => a.turn - b.turn);
  if (examples.length === 0) return [rules];
  const pods = [
    ...header('Pod', 'Node', 'Strategy', 'Rule', 'Why', 'To release'),
    ...fit(examples, ROOM.held, 'held pod', ({ held }) => {
      const { pod, strategy, rule, setting = '' } = held;
      return row([code(fullName(pod)), code(label(pod.nodeName)), strategy, rule, code(whyHeld(held)), code(setting)]);
    }),
  ];
  return [rules, ['<details><summary>The held pods</summary>'], pods, ['</details>']];
}

export function renderMarkdown(report: Report): string {
  const { about, baseline } = report;
  const leading = leadingTopics(report);
  const further = [...furtherTopics(report), ...warningTopics(report)];
  const lists = [...leading, ...further].filter(({ items }) => items?.length);
  const section = (topic: Topic) => topicLines(topic, ROOM.topics / lists.length);
  const against = baseline ? `, against ${code(baseline.policy)},` : '';
  const sections = [
    ['## deschedule'],
    [`**${headline(report)}**`],
    [`Policy ${code(about.policy)}${against} on ${code(about.cluster)} at ${formatTime(report.now)}.`],
    ...leading.map(section),
    ...totalSections(report),
    ...further.map(section),
    evictionLines(report),
    ...heldSections(report),
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}
