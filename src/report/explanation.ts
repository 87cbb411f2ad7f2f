import { someOf } from '../model/collections.ts';
import { fullName } from '../model/pod.ts';
import type { NodeExplanation, PodExplanation } from '../plan/result.ts';
import { formatPercent } from '../strategy-kit/usage.ts';
import { plain } from './escape.ts';
import { placeOf, whyHeld } from './summary.ts';
import { table, type Cell, type TextStyle } from './text.ts';

const line = (text: string) => `  ${plain(text)}`;

function podSections(pod: PodExplanation, { chalk }: TextStyle): [string, string[]][] {
  const paints = { evicts: chalk.green, held: chalk.yellow, leaves: chalk.dim };
  const { landing } = pod;
  return [
    [`Pod ${fullName(pod)}`, [line(pod.node ? `It is on ${pod.node}.` : 'It is not on a node.')]],
    ...pod.profiles.flatMap(({ name, strategies, protections }): [string, string[]][] => [
      [
        `Profile ${name}: strategies`,
        table(
          strategies.map(({ strategy, verdict, rule, reason }): Cell[] => [
            [strategy, chalk.cyan],
            [rule ? `${verdict} (${rule})` : verdict, paints[verdict]],
            `it ${reason}`,
          ]),
        ),
      ],
      [
        `Profile ${name}: protections`,
        protections.length > 0
          ? table(
              protections.map(({ rule, reason, setting }): Cell[] => [
                [rule, chalk.yellow],
                `it ${reason} (to change that: ${setting})`,
              ]),
            )
          : [line('None objects.')],
      ],
    ]),
    ['Budget', [line(`It ${pod.budget}.`)]],
    [
      'Landing',
      landing
        ? [
            line(landing.message),
            ...(landing.landsOn.length > 0 ? [line(`A replacement would go to ${someOf(landing.landsOn, 10)}.`)] : []),
          ]
        : [line('It has finished, so it needs no place.')],
    ],
  ];
}

function nodeSections(
  { node, facts, utilization, leaving, arriving, held }: NodeExplanation,
  { chalk }: TextStyle,
): [string, string[]][] {
  const requests = Object.entries(node.before).map(([resource, percent]) => [
    resource,
    `${percent}%`,
    `${node.after[resource]}%`,
  ]);
  const heading = (...titles: string[]) => titles.map((title): Cell => [title, chalk.dim]);
  return [
    [`Node ${node.name}`, [...(placeOf(node) ? [`It is in ${placeOf(node)}.`] : []), ...facts].map(line)],
    ['Requests', table([heading('RESOURCE', 'NOW', 'AFTER THE PLAN'), ...requests])],
    ...utilization.map(({ profile, strategy, verdict, resources }): [string, string[]] => [
      `Profile ${profile}: ${strategy}`,
      [
        line(`It is ${verdict}.`),
        ...table([
          heading('RESOURCE', 'USED', 'THRESHOLD', 'TARGET', ''),
          ...resources.map(({ resource, percent, low, high, decides }): Cell[] => [
            resource,
            formatPercent(percent),
            formatPercent(low),
            high === undefined ? '-' : formatPercent(high),
            [decides ? 'decides' : '', chalk.yellow],
          ]),
        ]),
      ],
    ]),
    ['Leaving', leaving.map(({ pod, reason }) => line(`${fullName(pod)} ${reason}`))],
    ['May arrive', arriving.map(({ pod }) => line(`${fullName(pod)}, from ${pod.nodeName}`))],
    ['Held', held.map((entry) => line(`${fullName(entry.pod)} ${whyHeld(entry)} (${entry.rule})`))],
  ];
}

export function renderExplanation(explanation: PodExplanation | NodeExplanation, style: TextStyle): string {
  const sections = explanation.kind === 'pod' ? podSections(explanation, style) : nodeSections(explanation, style);
  const shown = sections.filter(([, lines], i) => i === 0 || lines.length > 0);
  return `${shown.map(([title, lines]) => [style.chalk.bold(plain(title)), ...lines].join('\n')).join('\n\n')}\n`;
}
