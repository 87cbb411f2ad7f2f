// One verdict for each node, out of how the utilization strategies see it.
import { count } from '../model/collections.ts';
import type { RunResult } from '../plan/outcome.ts';
import type { NodeStanding, NodeSummary, Standing, Thresholds } from '../plan/result.ts';

export type Moment = 'before' | 'after';

/** Where strategies differ on a node, the first of these wins. */
const BY_IMPORTANCE: readonly Standing[] = ['over', 'under', 'between', 'unmeasured'];

export const standingOf = ({ verdicts }: NodeSummary, moment: Moment): Standing | undefined =>
  BY_IMPORTANCE.find((standing) => verdicts.some((verdict) => verdict[moment] === standing));

export type StandingCounts = Readonly<Record<'over' | 'under', Readonly<Record<Moment, number>>>>;

/** Undefined if no strategy of the policy has thresholds. */
export function countStandings(nodes: readonly NodeSummary[]): StandingCounts | undefined {
  if (nodes.every(({ verdicts }) => verdicts.length === 0)) return undefined;
  const counted = (standing: Standing) => ({
    before: count(nodes, (node) => standingOf(node, 'before') === standing),
    after: count(nodes, (node) => standingOf(node, 'after') === standing),
  });
  return { over: counted('over'), under: counted('under') };
}

export const thresholdsOf = ({ strategies }: RunResult, { profile, strategy }: NodeStanding): Thresholds | undefined =>
  strategies.find((summary) => summary.profile === profile && summary.strategy === strategy)?.thresholds;
