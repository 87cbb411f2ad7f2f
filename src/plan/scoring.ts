// Which scheduler each strategy's landings are predicted for.
import { memo } from '../model/collections.ts';
import type { Cohort } from '../model/placement.ts';
import { isTenant } from '../model/pod.ts';
import { DEFAULT_PROFILE, scoringBy, type ScoringType } from '../scheduler/config.ts';
import { createLookups } from '../scheduler/lookups.ts';
import { Scheduler } from '../scheduler/scheduler.ts';
import type { Strategy } from '../strategy-kit/strategy.ts';
import type { Stage } from './stage.ts';

const packingAssumption = (strategy: string) =>
  `${strategy} assumes that the scheduler packs pods onto the fullest nodes (MostAllocated), which the default ` +
  'kube-scheduler does not. A real run moves a few pods first, and stops for a day if they land elsewhere. ' +
  'To need no assumption, set execution.steer or pass --scheduler-config.';

export class Scoring {
  readonly assumptions: readonly string[];
  readonly #assumesPacking: boolean;
  readonly #schedulerFor: (type: ScoringType) => Scheduler;

  constructor({ policy, options: { schedulerProfiles }, cluster }: Stage) {
    const lookups = createLookups(cluster);
    this.#schedulerFor = memo((type) => new Scheduler(cluster, schedulerProfiles ?? [scoringBy(type)], lookups));
    const packer = policy.profiles
      .flatMap(({ strategies }) => strategies)
      .find(({ strategy }) => strategy.utilizationGoal === 'packed');
    this.#assumesPacking = packer !== undefined && !schedulerProfiles && !policy.execution.steer;
    const restsOnIt = ({ spec, pods }: Cohort) =>
      spec.schedulerName === DEFAULT_PROFILE.schedulerName && isTenant(pods[0]!);
    this.assumptions =
      this.#assumesPacking && cluster.cohorts.some(restsOnIt) ? [packingAssumption(packer!.strategy.name)] : [];
  }

  /** Without a strategy, the one for Pending pods. */
  schedulerFor(strategy?: Strategy): Scheduler {
    const packs = this.#assumesPacking && strategy?.utilizationGoal !== 'even';
    return this.#schedulerFor(packs ? 'MostAllocated' : 'LeastAllocated');
  }

  /** The scheduler that the cluster has if the strategy's assumption is wrong. Undefined if it makes none. */
  rivalOf(strategy: Strategy): Scheduler | undefined {
    return this.#assumesPacking && strategy.utilizationGoal === 'packed'
      ? this.#schedulerFor('LeastAllocated')
      : undefined;
  }
}
