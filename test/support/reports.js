import { shortName } from './objects.js';

const byPod = (entries, describe) => Object.fromEntries(entries.map((entry) => [shortName(entry), describe(entry)]));

export const victims = (report) => report.evictions.map(shortName).sort();

/** { 'web-0': 'evicted', 'web-1': 'refused: disruption-budget' } */
export const outcomes = (report) =>
  byPod(report.evictions, ({ outcome, cause }) => (cause ? `${outcome}: ${cause}` : outcome));

export const holds = (report) =>
  byPod(
    report.held.filter(({ namespace }) => namespace !== 'ballast'),
    ({ rule }) => rule,
  );
