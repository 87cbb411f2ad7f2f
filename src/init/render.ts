// Prints a proposal as YAML with comments.
import { dump } from 'js-yaml';
import wrapAnsi from 'wrap-ansi';
import { plural } from '../model/collections.ts';
import { plain } from '../report/escape.ts';
import { formatTime } from '../report/summary.ts';
import { aboutExecution, aboutMeshes, effectOf, findings, furtherChoices } from './comments.ts';
import * as draft from './draft.ts';
import type { Proposal } from './propose.ts';

const COLUMNS = 100;

const EXECUTION = [
  '# execution:',
  '#   waves: true # wait for the replacements, and go on until the job is done or a limit is reached',
  '#   surge: true # start the replacement first, so that an only replica can move too',
  '#   steer: true # taint the nodes being relieved for a moment, so that pods do not return to them',
];

/** Text from the cluster cannot end the comment, since `plain` leaves no line break in it. */
function comment(paragraphs: readonly string[], indent = 0): string[] {
  return paragraphs.flatMap((paragraph) => {
    const hang = paragraph.startsWith('- ') ? '  ' : '';
    const lines = wrapAnsi(plain(paragraph), COLUMNS - indent - '# '.length - hang.length).split('\n');
    return lines.map((line, i) => `${' '.repeat(indent)}# ${i > 0 ? hang : ''}${line}`.trimEnd());
  });
}

const yaml = (value: object, indent = 0) =>
  dump(value, { lineWidth: -1 })
    .trimEnd()
    .split('\n')
    .map((line) => ' '.repeat(indent) + line);

function profileLines(profile: draft.ProfileName, parts: readonly draft.Part[], proposal: Proposal): string[] {
  const evictor = draft.evictorConfigOf(proposal.draft);
  return [
    ...yaml([profile], 2),
    '    pluginConfig:',
    ...(evictor.length > 0 ? [...comment([aboutMeshes(proposal)], 6), ...yaml(evictor, 6), ''] : []),
    ...parts.flatMap((part) => [
      ...comment([part.purpose, ...effectOf(part, proposal)], 6),
      ...yaml([draft.configOf(part)], 6),
      '',
    ]),
    ...yaml({ plugins: draft.pluginsOf(parts) }, 4),
    '',
  ];
}

export function renderProposal(proposal: Proposal, cluster: string, now: number): string {
  const { podCount, nodes } = proposal.plan;
  const size = `${plural(podCount, 'pod')} on ${plural(nodes.length, 'node')}`;
  const lines = [
    ...comment([`Written by deschedule init for ${cluster} (${size}) at ${formatTime(now)}.`, '']),
    ...comment([...findings(proposal), 'To see each pod and the reason: deschedule --policy THIS_FILE --dry-run']),
    ...yaml(draft.HEADER),
    '',
    ...comment(['The last Ready pod of a workload is never evicted.']),
    ...yaml(draft.NO_OUTAGE),
    '',
    ...comment(['The most that one run evicts. What is left waits for the next run.']),
    ...yaml(draft.limitsOf(proposal.draft)),
    '',
    ...comment([aboutExecution(proposal)]),
    ...EXECUTION,
    '',
    'profiles:',
    ...[...draft.profilesOf(proposal.draft)].flatMap(([profile, parts]) => profileLines(profile, parts, proposal)),
    ...comment(furtherChoices(proposal)),
  ];
  return `${lines.join('\n')}\n`;
}
