// Makes one result of a run's waves.
import type { RunResult } from '../plan/outcome.ts';
import type { Plan } from '../plan/result.ts';
import type { Run } from './run.ts';

const distinct = <T>(values: readonly T[]) => [...new Set(values)];

/** The nodes are as the first plan has them, and what is held is as the last one has it. */
export function resultOf({ ledger, replacements }: Run, plans: readonly Plan[], now: number): RunResult {
  const [first, last] = [plans[0]!, plans.at(-1)!];
  const evictions = ledger.evictions.map((eviction) => ({
    landedOn: eviction.outcome === 'evicted' ? replacements.landingOf(eviction.pod) : undefined,
    ...eviction,
  }));
  const held = last.held.filter(({ pod }) => ledger.outcomeOf(pod.uid) === undefined);
  const strategies = first.strategies.map((summary) => {
    const isOwn = ({ profile, strategy }: typeof summary | (typeof held | typeof evictions)[number]) =>
      profile === summary.profile && strategy === summary.strategy;
    const counts = { evictions: evictions.filter(isOwn).length, held: last.strategies.find(isOwn)!.held };
    const note = summary.note ?? (counts.evictions + counts.held > 0 ? undefined : last.strategies.find(isOwn)!.note);
    return { ...summary, ...counts, note };
  });
  return {
    ...first,
    dryRun: false,
    now,
    evictions,
    held,
    strategies,
    steering: [...new Map(plans.flatMap(({ steering }) => steering).map((it) => [it.node, it])).values()],
    emptiedNodes: distinct(plans.flatMap(({ emptiedNodes }) => emptiedNodes)),
    assumptions: distinct(plans.flatMap(({ assumptions }) => assumptions)),
    warnings: distinct([...plans.flatMap(({ warnings }) => warnings), ...ledger.warnings]),
    stalled: ledger.stalled,
  };
}
