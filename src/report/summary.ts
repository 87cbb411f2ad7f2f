// The words that every format uses for a run, an eviction and a held pod.
import { count, groupBy, plural } from '../model/collections.ts';
import { RULES } from '../model/rules.ts';
import type { Eviction, Outcome, RunResult } from '../plan/outcome.ts';
import type { Held, NodeSummary, PlannedEviction, Rule } from '../plan/result.ts';

export const OUTCOMES: readonly Outcome[] = ['planned', 'evicted', 'refused', 'gone', 'failed', 'not-attempted'];

export const countOutcomes = ({ evictions }: RunResult) =>
  Object.fromEntries(OUTCOMES.map((name) => [name, count(evictions, ({ outcome }) => outcome === name)])) as Record<
    Outcome,
    number
  >;

/** Nobody would move a DaemonSet's pod or a static one, so reports for people count these and do not list them. */
export const isFixture = ({ rule }: Held): boolean => rule === 'daemon-set' || rule === 'static-pod';

export function headline(result: RunResult): string {
  const { planned, evicted, ...others } = countOutcomes(result);
  const main = result.dryRun
    ? `Dry run: ${plural(planned, 'pod')} would be evicted`
    : `${result.leaseHeld ? 'Skipped, as another run holds the lease: ' : ''}${plural(evicted, 'pod')} evicted`;
  const rest = Object.entries(others).flatMap(([outcome, pods]) =>
    pods ? [`${pods} ${outcome.replace('-', ' ')}`] : [],
  );
  const size = `${plural(result.podCount, 'pod')} on ${plural(result.nodes.length, 'node')}`;
  return `${[main, ...rest, `${result.held.length} held`].join(', ')}, of ${size}.`;
}

export const formatTime = (now: number): string => new Date(now).toISOString().replace(/\.\d+/, '');

/** Whatever went wrong comes first, and then whatever hurts, so that no cut can hide it. */
export function byUrgency(evictions: readonly Eviction[]): Eviction[] {
  const trouble = ({ outcome }: Eviction) => ['not-attempted', 'gone', 'refused', 'failed'].indexOf(outcome);
  const harm = ({ outage, kind }: Eviction) => (outage ? 2 : kind === 'force-delete' ? 1 : 0);
  return evictions.toSorted((a, b) => trouble(b) - trouble(a) || harm(b) - harm(a));
}

export interface HeldGroup {
  readonly rule: Rule;
  readonly meaning: string;
  readonly total: number;
  readonly listed: readonly Held[];
}

/** The commonest rule first, and those whose pods are only counted last. */
export function heldByRule(held: readonly Held[]): HeldGroup[] {
  const groups = [...groupBy(held, ({ rule }) => rule)].map(([rule, pods]) => ({
    rule,
    meaning: RULES[rule],
    total: pods.length,
    listed: pods.filter((entry) => !isFixture(entry)),
  }));
  return groups.sort((a, b) => b.listed.length - a.listed.length);
}

export const placeOf = ({ region, zone }: NodeSummary): string => [region, zone].filter(Boolean).join('/');

/** Names a node together with its region and zone. */
export function nodeLabeller({ nodes }: Pick<RunResult, 'nodes'>): (name?: string) => string {
  const places = new Map(nodes.map((node) => [node.name, placeOf(node)]));
  return (name = '') => (places.get(name) ? `${name} (${places.get(name)})` : name);
}

/** The node that the replacement got, or else those that it may get. A pod that stayed has no replacement. */
export function landingsOf({ outcome, landedOn, landsOn }: Eviction): readonly string[] {
  if (landedOn) return [landedOn];
  return outcome === 'planned' || outcome === 'evicted' ? landsOn : [];
}

export function destinationOf(eviction: Eviction, label: (name: string) => string): string {
  const landings = landingsOf(eviction);
  return landings.length <= 2
    ? landings.map((name) => label(name)).join(' or ')
    : `${landings[0]}, ${landings[1]} or ${landings.length - 2} more`;
}

/** What sets an eviction apart from an ordinary one. */
export function marksOf({ outage, kind, surge, probe }: PlannedEviction): string[] {
  const marks = { outage, 'force-delete': kind === 'force-delete', surge, trial: probe };
  return Object.entries(marks).flatMap(([mark, applies]) => (applies ? [mark] : []));
}

/** Such as "2 (forecast)". Undefined in a run of one wave. */
export function waveLabeller({ evictions, dryRun }: RunResult): (eviction: Eviction) => string | undefined {
  if (evictions.every(({ wave }) => wave === 1)) return () => undefined;
  return ({ wave }) => (dryRun && wave > 1 ? `${wave} (forecast)` : `${wave}`);
}

export const whyEvicted = ({ reason, whyNoSurge, detail }: PlannedEviction & Partial<Eviction>): string =>
  [reason, whyNoSurge && `no surge, as it ${whyNoSurge}`, detail].filter(Boolean).join('; ');

export const whyHeld = ({ wanted, reason }: Held): string => `${wanted}, but ${reason}`;
