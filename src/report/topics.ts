// The questions that a reviewer asks, each with its answer. The formats differ only in how they draw them.
import { count, groupBy, plural, someOf } from '../model/collections.ts';
import { fullName } from '../model/pod.ts';
import type { Eviction } from '../plan/outcome.ts';
import type { Held } from '../plan/result.ts';
import type { Comparison, Outlook, Report } from './report.ts';
import { byUrgency, heldByRule, marksOf, whyEvicted } from './summary.ts';
import { groupName, isTaken, workloadIn, workloadOf } from './totals.ts';
import { countStandings, type Moment } from './verdicts.ts';

export interface Topic {
  readonly title: string;
  readonly tone?: 'alarm' | 'caution';
  /** Only our own words and numbers. */
  readonly text: string;
  /** These may hold text from the cluster or the policy. */
  readonly items?: readonly string[];
  /** The items are short names, which may share a line. */
  readonly areNames?: boolean;
}

const present = (topics: readonly (Topic | false | undefined)[]) => topics.filter((topic) => !!topic);

const howTaken = (eviction: Eviction) => [eviction.strategy, ...marksOf(eviction)].join(', ');

function difference({ added, removed, changed, unchanged }: Comparison): Topic {
  const title = 'Against the baseline';
  if (added.length + removed.length + changed.length === 0)
    return { title, text: `No change. Both policies evict the same ${plural(unchanged, 'pod')}.` };
  const isNewOutage = ({ was, is }: Comparison['changed'][number]) => is.outage && !was.outage;
  const newOutages = count(added, ({ outage }) => outage) + count(changed, isNewOutage);
  const counts = `${plural(added.length, 'eviction')} added, ${removed.length} removed, ${changed.length} changed and ${unchanged} the same.`;
  const describe = (eviction: Eviction) => `${fullName(eviction.pod)} (${workloadOf(eviction)})`;
  const kinds = [
    byUrgency(added).map((it) => `+ ${describe(it)} now goes (${howTaken(it)}): it ${it.reason}`),
    removed.map(({ was, held }) => `- ${describe(was)} now stays: ${held ? `it ${held.reason}` : 'nothing wants it'}`),
    changed.map(({ was, is }) => `~ ${describe(is)} now goes by ${howTaken(is)}; before, by ${howTaken(was)}`),
  ];
  return {
    title,
    tone: newOutages > 0 ? 'alarm' : 'caution',
    text: newOutages > 0 ? `${counts} The change adds ${plural(newOutages, 'outage')}.` : counts,
    items: kinds.flat(),
  };
}

function outages({ evictions, dryRun }: Report): Topic {
  const taken = evictions.filter((eviction) => eviction.outage && isTaken(eviction));
  if (taken.length === 0) return { title: 'Outages', text: 'None.' };
  return {
    title: 'Outages',
    tone: 'alarm',
    text: `${plural(taken.length, 'workload')} ${dryRun ? 'would be' : 'went'} down until a replacement is Ready.`,
    items: taken.map((it) => `${workloadIn(it)}: its last serving pod, ${it.pod.name}, ${whyEvicted(it)}`),
  };
}

function forceDeletions({ evictions, dryRun }: Report): Topic {
  const taken = evictions.filter((eviction) => eviction.kind === 'force-delete' && isTaken(eviction));
  if (taken.length === 0) return { title: 'Force deletions', text: 'None.' };
  return {
    title: 'Force deletions',
    tone: 'alarm',
    text: `${plural(taken.length, 'pod')} ${dryRun ? 'would be deleted' : 'deleted'} with no grace period.`,
    items: taken.map((it) => `${fullName(it.pod)} on ${it.pod.nodeName} ${it.reason}`),
  };
}

function failures({ evictions }: Report): Topic | false {
  const failed = evictions.filter(({ outcome }) => outcome === 'failed');
  const items = failed.map(({ pod, detail, cause }) => `${fullName(pod)}: ${detail ?? cause}`);
  const text = `${plural(failed.length, 'eviction')} failed.`;
  return failed.length > 0 && { title: 'Failures', tone: 'alarm', text, items };
}

/** A budget's refusal, or a change in the cluster since the plan, is no failure. */
function skipped({ evictions, leaseHeld }: Report): Topic | false {
  const kept = evictions.filter(({ outcome }) => outcome === 'refused' || outcome === 'not-attempted');
  const items = [...groupBy(kept, ({ outcome, cause }) => cause ?? outcome)].map(([cause, [first, ...others]]) => {
    const pods = `${fullName(first!.pod)}${others.length > 0 ? ` and ${others.length} more` : ''}`;
    return `${cause} (${pods})${first!.detail ? `: ${first!.detail}` : ''}`;
  });
  const text = `${plural(kept.length, 'pod')} that the plan would have evicted stayed in place.`;
  return kept.length > 0 && !leaseHeld && { title: 'Skipped', tone: 'caution', text, items };
}

function stop({ stopped, leaseHeld }: Report): Topic | false {
  const items = stopped ? [stopped] : [];
  if (leaseHeld)
    return { title: 'Lease held', tone: 'caution', text: 'This run was skipped, and evicted nothing.', items };
  return !!stopped && { title: 'Stopped early', tone: 'alarm', text: 'The run did not finish.', items };
}

function stalledWorkloads({ stalled = [] }: Report): Topic | false {
  const text = `${plural(stalled.length, 'workload')} lost no more pods, because a replacement did not get Ready.`;
  const items = stalled.map((workload) => `${groupName(workload)} (${workload.cause}): ${workload.detail}`);
  return stalled.length > 0 && { title: 'Stalled', tone: 'alarm', text, items };
}

/** What comes before the totals. */
export const leadingTopics = (report: Report): Topic[] =>
  present([
    report.baseline && difference(report.baseline),
    stop(report),
    outages(report),
    forceDeletions(report),
    failures(report),
    stalledWorkloads(report),
    skipped(report),
  ]);

/** Undefined if no strategy has thresholds. One that only empties nodes calls none overused. */
function describeNodes(report: Report, end: Pick<Outlook, 'nodes' | 'emptiedNodes'>, moment: Moment) {
  const counts = countStandings(end.nodes);
  if (!counts) return undefined;
  const over = report.strategies.some(({ thresholds }) => thresholds?.high)
    ? `${counts.over[moment]} overused and `
    : '';
  const empty = moment === 'after' && end.emptiedNodes.length > 0 ? ` (${end.emptiedNodes.length} emptied)` : '';
  return `${over}${counts.under[moment]} underused${empty}`;
}

function balance(report: Report): Topic | false {
  const [before, after] = [describeNodes(report, report, 'before'), describeNodes(report, report, 'after')];
  const text = `${before} before; ${after} after the ${report.dryRun ? 'plan' : 'run'}.`;
  return before !== undefined && { title: 'Node balance', text };
}

function emptied({ emptiedNodes, dryRun }: Report): Topic | false {
  const items = emptiedNodes.toSorted();
  const text = `${plural(items.length, 'node')} ${dryRun ? 'would be left' : 'left'} with only DaemonSet and static pods.`;
  return items.length > 0 && { title: 'Empty nodes', text, items, areNames: true };
}

function waves({ evictions, dryRun }: Report): Topic | false {
  const sizes = [...groupBy(evictions, ({ wave }) => wave).values()].map((wave) => `${wave.length}`);
  const certainty = dryRun ? ' The first wave is exact, and the later ones are a forecast.' : '';
  const text = `${sizes.length}. Evictions in each: ${someOf(sizes, 20)}.${certainty}`;
  return sizes.length > 1 && { title: 'Waves', text };
}

const waitsForNextRun = ({ until }: Held) => until === 'next-run';

function laterWork({ unit, rounds, evictions, outages: down, comesToRest, stillHeld }: Outlook, { held }: Report) {
  if (unit === 'wave' && !comesToRest) return 'Work is left after the waves shown.';
  if (unit === 'wave' && stillHeld.some(waitsForNextRun)) return "The policy's limits leave work for the next run.";
  if (unit === 'wave' || rounds === 0) return 'No further run is needed.';
  const work = `${plural(evictions, 'more eviction')}${down > 0 ? ` and ${plural(down, 'outage')}` : ''}`;
  const runs = `${comesToRest ? '' : 'at least '}${plural(rounds, 'more run')}`;
  const means = `execution.waves${held.some(waitsForNextRun) ? ' and higher limits' : ''}`;
  return `The job will take ${runs}, with ${work}. With ${means}, one run does it all.`;
}

/** How later runs leave the cluster. The rest of the report already says how this one does. */
function endOf(outlook: Outlook, report: Report): string {
  const rules = heldByRule(outlook.stillHeld).map(({ rule, total }) => `${total} ${rule}`);
  const held = `${plural(outlook.stillHeld.length, 'pod')} held${rules.length > 0 ? ` (${rules.join(', ')})` : ''}`;
  const emptiedNodes = outlook.emptiedNodes.length > 0 && `${outlook.emptiedNodes.length} emptied`;
  const nodes = describeNodes(report, outlook, 'after') ?? emptiedNodes;
  return `${outlook.comesToRest ? 'In the end' : 'By then'}: ${held}${nodes ? `; of the nodes, ${nodes}` : ''}.`;
}

function forecast(report: Report): Topic | false {
  const { outlook } = report;
  if (!outlook || report.evictions.length === 0) return false;
  const hasLaterRuns = outlook.unit === 'run' && outlook.rounds > 0;
  return {
    title: 'Forecast',
    tone: hasLaterRuns && outlook.outages > 0 ? 'caution' : undefined,
    text: laterWork(outlook, report) + (hasLaterRuns ? ` ${endOf(outlook, report)}` : ''),
  };
}

function surges({ evictions }: Report): Topic | false {
  const surged = evictions.filter((eviction) => eviction.surge && isTaken(eviction));
  const text = `For ${plural(surged.length, 'pod')}, the replacement serves before the old pod goes.`;
  return surged.length > 0 && { title: 'Surges', text, items: [...new Set(surged.map(workloadIn))], areNames: true };
}

function steered({ steering, evictions }: Report): Topic | false {
  const text = `A temporary PreferNoSchedule taint on ${plural(steering.length, 'node')} keeps the replacements away.`;
  const items = steering.map(({ node, purpose }) => `${node} (to ${purpose} it)`);
  return steering.length > 0 && evictions.some(isTaken) && { title: 'Steering', text, items, areNames: true };
}

function assumed({ assumptions: items }: Report): Topic | false {
  return items.length > 0 && { title: 'Assumptions', tone: 'caution', text: 'The plan rests on these.', items };
}

function leftBehind({ leftovers = [] }: Report): Topic | false {
  const isOpen = leftovers.some(({ outcome }) => outcome === 'found' || outcome === 'failed');
  const advice = isOpen ? ' The next real run, or deschedule cleanup, deals with what remains.' : '';
  const text = `An earlier run left ${plural(leftovers.length, 'change')} unfinished.${advice}`;
  const items = leftovers.map(
    ({ kind, name, outcome, detail }) => `${kind.replace('-', ' ')} ${name}: ${outcome}${detail ? `; ${detail}` : ''}`,
  );
  return leftovers.length > 0 && { title: 'Leftovers', tone: isOpen ? 'caution' : undefined, text, items };
}

/** What comes after the totals. */
export const furtherTopics = (report: Report): Topic[] =>
  present([balance, emptied, waves, forecast, surges, steered, assumed, leftBehind].map((topic) => topic(report)));

/** For the formats that are read away from the log, which has the warnings too. */
export const warningTopics = ({ warnings: items }: Report): Topic[] =>
  present([
    items.length > 0 && {
      title: 'Warnings',
      tone: 'caution',
      text: `The run gave ${plural(items.length, 'warning')}.`,
      items,
    },
  ]);
