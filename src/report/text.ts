import { plural } from '../model/collections.ts';
import { fullName } from '../model/pod.ts';
import type { Outcome } from '../plan/outcome.ts';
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
import { flow, paragraph, table, type Cell, type Paint, type TextStyle } from './terminal.ts';
import { furtherTopics, leadingTopics, type Topic } from './topics.ts';
import { formatTotal, groupName, totalsOf, type GroupTotal } from './totals.ts';

/** How much is shown without `--all`. */
const MOST = { evictions: 25, heldPerRule: 3, items: 10, groups: 6 };

/** The first few, and a line that counts the rest. */
function firstOf<T>(items: readonly T[], most: number, style: TextStyle, render: (item: T) => string[]): string[] {
  const shown = style.all ? items : items.slice(0, most);
  const cut = items.length - shown.length;
  const rest = cut > 0 ? paragraph([`and ${cut} more; --all lists them`, style.chalk.dim], 4, style) : [];
  return [...shown.flatMap(render), ...rest];
}

function nameLines(names: readonly string[], most: number, indent: number, style: TextStyle): string[] {
  const shown = style.all ? names : names.slice(0, most);
  const rest = shown.length < names.length ? `and ${names.length - shown.length} more` : '';
  return flow([...shown, rest], indent, style, 0);
}

function topicLines({ title, tone, text, items = [], areNames }: Topic, style: TextStyle): string[] {
  const { chalk } = style;
  const paint = tone ? { alarm: chalk.red.bold, caution: chalk.yellow }[tone] : chalk.reset;
  return [
    ...paragraph([`${title}: ${text}`, paint], 0, style),
    ...(areNames
      ? nameLines(items, MOST.items, 4, style)
      : firstOf(items, MOST.items, style, (item) => paragraph(item, 4, style))),
  ];
}

function totalLines(report: Report, style: TextStyle): string[] {
  const { chalk } = style;
  const { strategies, namespaces, workloads, hasManyProfiles } = totalsOf(report);
  if (strategies.length === 0) return ['The policy enables no strategy.'];
  const verb = report.dryRun ? 'to evict' : 'evicted';
  const rows = strategies.map((total): Cell[] => {
    const counts = total.evictions + total.held > 0 && `${formatTotal(report, total)} ${verb}, ${total.held} held`;
    return [
      ...(hasManyProfiles ? [total.profile] : []),
      [total.strategy, chalk.cyan],
      [counts, total.note].filter(Boolean).join('; '),
    ];
  });
  const groupLines = (title: string, groups: readonly GroupTotal[]) => {
    const named = groups.map((group) => `${groupName(group)} (${formatTotal(report, group)})`);
    return groups.length > 0 ? [chalk.bold(title), ...nameLines(named, MOST.groups, 2, style)] : [];
  };
  return [
    chalk.bold('By strategy'),
    ...table(rows, style),
    ...groupLines('By namespace', namespaces),
    ...groupLines('By workload', workloads),
  ];
}

function evictionLines(report: Report, style: TextStyle): string[] {
  if (report.evictions.length === 0) return [];
  const { green, yellow, red, dim, cyan, bold } = style.chalk;
  const paints: Record<Outcome, Paint> = {
    planned: green,
    evicted: green,
    refused: yellow,
    gone: dim,
    failed: red,
    'not-attempted': yellow,
  };
  const label = nodeLabeller(report);
  const waveOf = waveLabeller(report);
  const lines = firstOf(byUrgency(report.evictions), MOST.evictions, style, (eviction) => {
    const { pod, outcome, strategy } = eviction;
    const destination = destinationOf(eviction, label);
    const wave = waveOf(eviction);
    const cells: Cell[] = [
      [fullName(pod), paints[outcome]],
      [report.dryRun ? '' : outcome, paints[outcome]],
      ...marksOf(eviction).map((mark): Cell => [mark.toUpperCase(), /outage|force/.test(mark) ? red.bold : cyan]),
      [wave ? `wave ${wave}` : '', cyan],
      pod.nodeName ? `from ${label(pod.nodeName)}` : '',
      destination && `to ${destination}`,
    ];
    return [...flow(cells, 2, style), ...paragraph([`${strategy}: it ${whyEvicted(eviction)}`, dim], 6, style)];
  });
  return [bold(report.dryRun ? 'Would evict' : 'Evictions'), ...lines];
}

function heldLines({ held }: Report, style: TextStyle): string[] {
  if (held.length === 0) return [];
  const { yellow, dim, bold } = style.chalk;
  const groups = heldByRule(held).flatMap(({ rule, meaning, total, listed }) => {
    const shown = style.all ? listed : listed.slice(0, MOST.heldPerRule);
    const settings = new Set(shown.flatMap(({ setting }) => setting ?? []));
    const size = `${plural(total, 'pod')}${listed.length === 0 ? ', not listed' : ''}`;
    return [
      ...paragraph([`${rule} (${size}): ${meaning}`, yellow], 2, style),
      ...firstOf(listed, MOST.heldPerRule, style, (it) => paragraph(`${fullName(it.pod)} ${whyHeld(it)}`, 4, style)),
      ...[...settings].flatMap((setting) => paragraph([`To release: ${setting}`, dim], 4, style)),
    ];
  });
  return [bold('Held'), ...groups];
}

export function renderText(report: Report, style: TextStyle): string {
  const { chalk } = style;
  const { policy, cluster } = report.about;
  // The log of a real run is its audit trail, so it leaves out no eviction.
  const ofEvictions = { ...style, all: style.all || (!report.dryRun && !style.isTerminal) };
  const verdict = paragraph([headline(report), chalk.bold], 0, style);
  const subject = [`Policy: ${policy}`, `Cluster: ${cluster}`, `Time: ${formatTime(report.now)}`];
  const sections = [
    [
      ...verdict,
      ...flow(
        subject.map((text): Cell => [text, chalk.dim]),
        0,
        style,
      ),
    ],
    leadingTopics(report).flatMap((topic) => topicLines(topic, ofEvictions)),
    totalLines(report, style),
    furtherTopics(report).flatMap((topic) => topicLines(topic, ofEvictions)),
    evictionLines(report, ofEvictions),
    heldLines(report, style),
    // The end is all that a terminal, or the tail of a log, still shows.
    verdict,
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}
