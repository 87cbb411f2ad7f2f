import { fullName } from '../model/pod.ts';
import type { Eviction, RunResult } from '../plan/outcome.ts';
import type { Held } from '../plan/result.ts';
import type { Comparison } from './report.ts';

const byPod = <T extends Eviction | Held>(entries: readonly T[]) =>
  new Map(entries.map((entry) => [fullName(entry.pod), entry]));

const isAlike = (a: Eviction, b: Eviction) =>
  a.strategy === b.strategy && a.kind === b.kind && a.outage === b.outage && a.surge === b.surge;

export function compare(baseline: readonly Eviction[], result: RunResult, baselineFile: string): Comparison {
  const before = byPod(baseline);
  const after = byPod(result.evictions);
  const held = byPod(result.held);
  const shared = [...after].flatMap(([name, is]) => {
    const was = before.get(name);
    return was ? [{ was, is }] : [];
  });
  const changed = shared.filter(({ was, is }) => !isAlike(was, is));
  return {
    policy: baselineFile,
    added: result.evictions.filter(({ pod }) => !before.has(fullName(pod))),
    removed: [...before].filter(([name]) => !after.has(name)).map(([name, was]) => ({ was, held: held.get(name) })),
    changed,
    unchanged: shared.length - changed.length,
  };
}
