// What every rendering says about a run as a whole.
import { count, groupBy, plural, someOf } from '../model/collections.ts';
import type { Eviction, Outcome, RunResult } from '../plan/outcome.ts';
import type { Held, NodeSummary, Rule } from '../plan/result.ts';
import { RULES } from '../model/rules.ts';

export const OUTCOMES: readonly Outcome[] = ['planned', 'evicted', 'refused', 'gone', 'failed', 'not-attempted'];

export const countOutcomes = ({ evictions }: RunResult) =>
  Object.fromEntries(OUTCOMES.map((name) => [name, count(evictions, ({ outcome }) => outcome === name)])) as Record<
    Outcome,
    number
  >;

export function headline(result: RunResult): string {
  const { planned, evicted, ...others } = countOutcomes(result);
  const main = result.dryRun
    ? `Dry run: ${plural(planned, 'pod')} would be evicted`
    : `${plural(evicted, 'pod')} evicted`;
  const rest = Object.entries(others).flatMap(([outcome, pods]) =>
    pods ? [`${pods} ${outcome.replace('-', ' ')}`] : [],
  );
  const size = `${plural(result.podCount, 'pod')} on ${plural(result.nodes.length, 'node')}`;
  return `${[main, ...rest, `${result.held.length} held`].join(', ')}, of ${size}.`;
}

/** Whatever went wrong comes first, so that no cut can hide it. */
export function byUrgency(evictions: readonly Eviction[]): Eviction[] {
  const urgency = ({ outcome }: Eviction) => ['not-attempted', 'gone', 'refused', 'failed'].indexOf(outcome);
  return evictions.toSorted((a, b) => urgency(b) - urgency(a));
}

/** The commonest rule first. */
export function heldByRule(held: readonly Held[]): { rule: Rule; meaning: string; pods: Held[] }[] {
  const groups = [...groupBy(held, ({ rule }) => rule)].map(([rule, pods]) => ({ rule, meaning: RULES[rule], pods }));
  return groups.sort((a, b) => b.pods.length - a.pods.length);
}

export const placeOf = ({ region, zone }: NodeSummary): string => [region, zone].filter(Boolean).join('/');

/** Names a node together with its region and zone. */
export function nodeLabeller({ nodes }: Pick<RunResult, 'nodes'>): (name?: string) => string {
  const places = new Map(nodes.map((node) => [node.name, placeOf(node)]));
  return (name = '') => (places.get(name) ? `${name} (${places.get(name)})` : name);
}

export const destinationOf = ({ landsOn }: Pick<Eviction, 'landsOn'>, label: (name: string) => string): string =>
  landsOn.length === 1 ? label(landsOn[0]!) : someOf(landsOn, 2) || '-';

export const whyEvicted = ({ reason, detail }: Eviction): string => (detail ? `${reason}; ${detail}` : reason);

export const whyHeld = ({ wanted, reason }: Held): string => `${wanted}, but ${reason}`;
