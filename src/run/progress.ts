import { count, someOf } from '../model/collections.ts';
import type { PlannedEviction } from '../plan/result.ts';
import type { Run } from './run.ts';

function stageOf({ replacements }: Run, { pod, workload, surge }: PlannedEviction): string {
  const node = replacements.landingOf(pod);
  const unbound = replacements.existsFor(pod) ? 'has no node yet' : 'has no new pod yet';
  return `${workload?.name} (${surge ? 'surge, ' : ''}${node ? `starting on ${node}` : unbound})`;
}

/** One line for a terminal. `wave` holds the evictions of the latest plan that had any. */
export function describeProgress(run: Run, wave: readonly PlannedEviction[]): string {
  const { ledger, policy } = run;
  const done = count(wave, ({ pod }) => ledger.outcomeOf(pod.uid) !== undefined);
  const title = policy.execution.waves ? `Wave ${wave[0]?.wave ?? 1}` : 'Evicting';
  const stages = ledger.waitingFor.map((eviction) => stageOf(run, eviction));
  return `${title}: ${done} of ${wave.length}${stages.length > 0 ? `; waiting for ${someOf(stages, 2)}` : ''}`;
}
