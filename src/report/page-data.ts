// The rows of the HTML page's tables. The page's script draws, searches and sorts them.
import { getOrMake } from '../model/collections.ts';
import type { Held, NodeSummary, PlannedEviction, Standing } from '../plan/result.ts';
import { plain } from './escape.ts';
import type { Gauge } from './gauges.ts';
import type { Report } from './report.ts';
import { byUrgency, isFixture, landingsOf, marksOf, placeOf, waveLabeller, whyEvicted, whyHeld } from './summary.ts';
import { workloadOf } from './totals.ts';
import { standingOf, type Moment } from './verdicts.ts';

const VERDICTS: Record<Standing, string> = {
  over: 'overused',
  under: 'underused',
  between: 'balanced',
  unmeasured: 'unmeasured',
};

function verdictOf(node: NodeSummary, moment: Moment): string {
  if (!node.ready) return 'not-ready';
  const standing = standingOf(node, moment);
  if (standing === 'between' && node.verdicts.every(({ usable }) => usable === false)) return 'takes-no-pods';
  return standing ? VERDICTS[standing] : 'no-thresholds';
}

const subject = (decision: Held | PlannedEviction) => ({
  namespace: decision.pod.namespace,
  name: decision.pod.name,
  workload: workloadOf(decision),
  node: decision.pod.nodeName ?? '',
  strategy: decision.strategy,
});

/** Enough to recognise a pod that is counted and not listed: how its name starts, and why it stays. */
function fixturesOf({ held }: Report) {
  const entries = held.filter(isFixture).map(({ pod, rule, reason }) => {
    const start = rule === 'daemon-set' ? `${pod.owners[0]?.name}-` : pod.name;
    return [`${pod.namespace}/${start}`, { namespace: pod.namespace, start, reason }] as const;
  });
  return [...new Map(entries).values()];
}

function pageData(report: Report, gauges: readonly Gauge[]) {
  const waveOf = waveLabeller(report);
  const added = new Set(report.baseline?.added);
  const emptied = new Set(report.emptiedNodes);
  const steered = new Set(report.steering.map(({ node }) => node));

  // Replicas tend to have the same landings, so each list is stored once, as places in the list of nodes.
  const places = new Map(report.nodes.map(({ name }, index) => [name, index]));
  const landings: number[][] = [];
  const known = new Map<string, number>();
  const landingsId = (names: readonly string[]) => {
    const list = names.flatMap((name) => places.get(name) ?? []).sort((a, b) => a - b);
    return getOrMake(known, list.join(), () => landings.push(list) - 1);
  };

  const evictions = byUrgency(report.evictions).map((eviction) => ({
    landings: landingsId(landingsOf(eviction)),
    isPredicted: eviction.landedOn === undefined,
    outcome: eviction.outcome,
    marks: [...marksOf(eviction), ...(added.has(eviction) ? ['added'] : [])],
    wave: waveOf(eviction),
    why: whyEvicted(eviction),
    ...subject(eviction),
  }));
  const held = report.held
    .filter((entry) => !isFixture(entry))
    .map((entry) => ({ rule: entry.rule, why: whyHeld(entry), setting: entry.setting, ...subject(entry) }));
  const nodes = report.nodes.map((node, index) => {
    const marks = { cordoned: node.cordoned, emptied: emptied.has(node.name), steered: steered.has(node.name) };
    return {
      index,
      name: node.name,
      place: placeOf(node),
      before: verdictOf(node, 'before'),
      after: verdictOf(node, 'after'),
      marks: Object.entries(marks).flatMap(([mark, applies]) => (applies ? [mark] : [])),
    };
  });
  const unlisted = report.held.length - held.length;
  return {
    policy: report.about.policy,
    evictions,
    landings,
    held,
    unlisted,
    fixtures: fixturesOf(report),
    nodes,
    gauges,
  };
}

/** JSON that can stand inside a script element. */
export const renderPageData = (report: Report, gauges: readonly Gauge[]): string =>
  JSON.stringify(pageData(report, gauges), (_, value) => (typeof value === 'string' ? plain(value) : value)).replaceAll(
    '<',
    '\\u003c',
  );
