// Keeps a run from repeating what went wrong in an earlier one.
import { groupBy } from '../model/collections.ts';
import { RECORD_ANNOTATION } from '../model/marks.ts';
import type { Pod } from '../model/pod.ts';
import type { Awaited, Defiance, Return, RunRecord } from '../model/record.ts';
import type { Objection } from '../model/rules.ts';
import { formatDuration } from '../model/time.ts';
import type { Workloads } from '../model/workloads.ts';
import type { PlanOptions, Policy } from './policy.ts';
import { review } from './record-review.ts';

export interface BackOff {
  readonly warnings: readonly string[];
  objection(pod: Pod, kind: 'move' | 'removal' | 'force-delete', strategyName: string): Objection | undefined;
}

const NO_BACK_OFF: BackOff = { warnings: [], objection: () => undefined };
const FORGETTING = `remove the annotation ${RECORD_ANNOTATION} from the Lease`;
const BETTER_BASIS = "describe the cluster's scheduler with --scheduler-config, or set execution.steer";

/** Names what landings are predicted from. A scheduler that defied one basis says nothing about another. */
export function basisOf({ execution }: Pick<Policy, 'execution'>, { schedulerProfiles }: PlanOptions = {}): string {
  const scoring = schedulerProfiles?.map((profile) => profile.scoring.type).join() ?? 'assumed';
  return execution.steer ? `${scoring}, steered` : scoring;
}

export const evidenceOf = ({ strategy, missed, landed }: Defiance): string =>
  `the scheduler put ${missed} of ${landed} replacements for ${strategy} where they were no better off`;

/** `now` is in seconds since the epoch, and `basis` is from `basisOf`. */
export function backOffIn(
  stored: RunRecord | undefined,
  workloads: Workloads,
  now: number,
  basis = 'assumed',
): BackOff {
  if (!stored) return NO_BACK_OFF;
  const { problem } = stored;
  if (problem) return { ...NO_BACK_OFF, warnings: [`the record of earlier runs ${problem}, so it is left aside`] };

  const record = review(stored, { workloads, podsOf: (key) => workloads.podsOf(key) }, now);
  const defiances = record.defiances.filter((defiance) => defiance.basis === basis);
  const awaited = new Map(record.awaited.map((entry) => [entry.workload, entry]));
  const returns = groupBy(record.returns, ({ workload }) => workload);
  const rest = ({ until }: { until: number }) => formatDuration((until - now) * 1000);

  const notReplaced = (entry: Awaited, name: string): Objection => ({
    rule: 'not-replaced',
    reason: `belongs to ${name}, which has not got back a pod that was evicted; it loses no other for up to ${rest(entry)}`,
    setting: FORGETTING,
  });
  const cameBack = (entry: Return, name: string): Objection => ({
    rule: 'back-off',
    reason: `belongs to ${name}, whose last eviction from ${entry.node} gained nothing; it is left alone for ${rest(entry)}`,
    setting: FORGETTING,
  });
  const defied = (entry: Defiance): Objection => ({
    rule: 'back-off',
    reason: `is not moved for ${rest(entry)}, since ${evidenceOf(entry)}`,
    setting: BETTER_BASIS,
  });

  return {
    warnings: defiances.map((entry) => `${evidenceOf(entry)}, so it moves no pod for ${rest(entry)}; ${BETTER_BASIS}`),
    objection(pod, kind, strategyName) {
      const workload = workloads.nameOf(pod);
      if (!workload || kind === 'force-delete' || pod.state.finished) return undefined;
      const missing = awaited.get(workload.key);
      if (missing) return notReplaced(missing, workload.name);
      const isRepeatOf = ({ node, isMove, strategy }: Return) =>
        node === pod.nodeName && (kind === 'move' ? isMove : !isMove && strategy === strategyName);
      const earlier = returns.get(workload.key)?.find(isRepeatOf);
      if (earlier) return cameBack(earlier, workload.name);
      const defiance = kind === 'move' ? defiances.find(({ strategy }) => strategy === strategyName) : undefined;
      return defiance && defied(defiance);
    },
  };
}
