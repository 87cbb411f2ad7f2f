import { someOf } from '../model/collections.ts';
import { fullName } from '../model/pod.ts';
import type { NodeExplanation, PodExplanation } from '../plan/result.ts';
import { formatPercent } from '../strategy-kit/usage.ts';
import { marksOf, placeOf, whyEvicted, whyHeld } from './summary.ts';
import { paragraph, table, type Cell, type TextStyle } from './terminal.ts';

/** A title, and under it sentences and then the rows of a table. */
interface Section {
  readonly title: string;
  readonly sentences?: readonly string[];
  readonly rows?: readonly (readonly Cell[])[];
}

function podSections(pod: PodExplanation, { chalk }: TextStyle): Section[] {
  const paints = { evicts: chalk.green, held: chalk.yellow, leaves: chalk.dim };
  const { landing } = pod;
  const destinations = landing?.landsOn.length ? [`A replacement would go to ${someOf(landing.landsOn, 10)}.`] : [];
  return [
    { title: `Pod ${fullName(pod)}`, sentences: [pod.node ? `It is on ${pod.node}.` : 'It is not on a node.'] },
    ...pod.profiles.flatMap(({ name, strategies, protections }): Section[] => [
      {
        title: `Profile ${name}: strategies`,
        rows: strategies.map(({ strategy, verdict, rule, reason }) => [
          [strategy, chalk.cyan],
          [rule ? `${verdict} (${rule})` : verdict, paints[verdict]],
          `it ${reason}`,
        ]),
      },
      {
        title: `Profile ${name}: protections`,
        sentences: protections.length > 0 ? [] : ['None objects.'],
        rows: protections.map(({ rule, reason, setting }) => [
          [rule, chalk.yellow],
          setting ? `it ${reason} (to change that: ${setting})` : `it ${reason}`,
        ]),
      },
    ]),
    { title: 'Budget', sentences: [`It ${pod.budget}.`] },
    {
      title: 'Landing',
      sentences: landing ? [landing.message, ...destinations] : ['It has finished, so it needs no place.'],
    },
  ];
}

function nodeSections(
  { node, facts, utilization, leaving, arriving, held }: NodeExplanation,
  { chalk }: TextStyle,
): Section[] {
  const isChanged = leaving.length + arriving.length > 0;
  const requests = Object.entries(node.before).map(([resource, percent]) => [
    resource,
    `${percent}%`,
    isChanged ? `${node.after[resource]}%` : '',
  ]);
  const heading = (...titles: string[]) => titles.map((title): Cell => [title, chalk.dim]);
  return [
    { title: `Node ${node.name}`, sentences: [...(placeOf(node) ? [`It is in ${placeOf(node)}.`] : []), ...facts] },
    { title: 'Requests', rows: [heading('RESOURCE', 'NOW', isChanged ? 'AFTER THE PLAN' : ''), ...requests] },
    ...utilization.map(({ profile, strategy, verdict, resources }): Section => ({
      title: `Profile ${profile}: ${strategy}`,
      sentences: [`It is ${verdict}.`],
      rows: [
        heading('RESOURCE', 'USED', 'THRESHOLD', 'TARGET', ''),
        ...resources.map(({ resource, percent, low, high, decides }): Cell[] => [
          resource,
          formatPercent(percent),
          formatPercent(low),
          high === undefined ? '-' : formatPercent(high),
          [decides ? 'decides' : '', chalk.yellow],
        ]),
      ],
    })),
    {
      title: 'Leaving',
      sentences: leaving.map((it) =>
        [fullName(it.pod), whyEvicted(it), ...marksOf(it).map((mark) => `(${mark})`)].join(' '),
      ),
    },
    { title: 'May arrive', sentences: arriving.map(({ pod }) => `${fullName(pod)}, from ${pod.nodeName}`) },
    { title: 'Held', sentences: held.map((it) => `${fullName(it.pod)} ${whyHeld(it)} (${it.rule})`) },
  ];
}

export function renderExplanation(
  explanation: PodExplanation | NodeExplanation,
  style: TextStyle,
  note?: string,
): string {
  const sections = explanation.kind === 'pod' ? podSections(explanation, style) : nodeSections(explanation, style);
  const blocks = sections.flatMap(({ title, sentences = [], rows = [] }, i) => {
    const lines = [...sentences.flatMap((sentence) => paragraph(sentence, 2, style)), ...table(rows, style)];
    return i === 0 || lines.length > 0 ? [...paragraph([title, style.chalk.bold], 0, style), ...lines].join('\n') : [];
  });
  if (note) blocks.push(paragraph([note, style.chalk.dim], 0, style).join('\n'));
  return `${blocks.join('\n\n')}\n`;
}
