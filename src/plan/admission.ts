// The steps before the landing: scope, protections, the pod's state, back-off, limits and availability.
import { isMigrating } from '../model/annotations.ts';
import type { Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import type { Horizon, Proposal } from '../strategy-kit/strategy.ts';
import { Availability, FREE, type Cost } from './availability.ts';
import { Budgets } from './budgets.ts';
import { Limits } from './limits.ts';
import { objectionOfState } from './pod-state.ts';
import { objectionsTo } from './protections.ts';
import type { Stage } from './stage.ts';
import { Surges } from './surge.ts';
import type { Turn } from './turn.ts';

/** How a pod may go, provided that its landing is good. */
export interface Terms {
  readonly cost: Cost;
  readonly isSurge: boolean;
  /** What holds the pod if the surge turns out to have no place. */
  readonly objectionWithoutSurge?: Objection;
  readonly whyNoSurge?: string;
}

const FORCED: Terms = { cost: FREE, isSurge: false };

/** A hold that suggests `execution.surge`, which is right only if the replacement has a place beside the pod. */
export interface SurgeHint extends Objection {
  readonly withoutHint: Objection;
}

export const isSurgeHint = (objection: Objection): objection is SurgeHint => 'withoutHint' in objection;

const suggestingSurge = (objection: Objection): SurgeHint => ({
  withoutHint: objection,
  ...objection,
  reason: `${objection.reason}; a surge would start its replacement first`,
  setting: 'set execution.surge to true',
});

/** The terms for a pod that a surge would help, but that does not suit one. */
export function withoutSurge({ cost, objectionWithoutSurge: objection }: Terms, whyNoSurge: string): Terms | Objection {
  if (!objection) return { cost, isSurge: false, whyNoSurge };
  return { ...objection, reason: `${objection.reason}, and cannot surge since it ${whyNoSurge}` };
}

export class Admission {
  readonly budgets: Budgets;
  readonly availability: Availability;
  readonly #stage: Stage;
  readonly #limits: Limits;
  readonly #surges: Surges;

  constructor(stage: Stage) {
    const { policy, cluster, placement, spent, options } = stage;
    this.#stage = stage;
    this.#limits = new Limits(policy, placement);
    this.budgets = new Budgets(cluster, placement);
    this.availability = new Availability(stage, this.budgets);
    this.#surges = new Surges(cluster, placement, this.availability, this.budgets);

    for (const { pod } of spent.evictions) this.#limits.spend(pod);
    if (cluster.inventory.kinds.has('PodDisruptionBudget')) for (const pod of stage.lingering) this.budgets.spend(pod);
    if (options.evictionsInBackground)
      for (const pod of cluster.inventory.pods)
        if (isMigrating(pod.annotations) && !pod.state.finished && !stage.takenEarlier.has(pod.uid))
          this.#limits.spend(pod);
  }

  termsFor(turn: Turn, proposal: Proposal, horizon: Horizon): Terms | Objection {
    const { pod, kind } = proposal;
    const binding = (objection?: Objection) => (objection && this.#binds(objection, horizon) ? objection : undefined);
    const objection =
      this.#objectionToPod(turn, proposal) ??
      binding(proposal.objection) ??
      this.#stage.backOff.objection(pod, kind, turn.strategy.name) ??
      binding(this.#limits.objection(pod)) ??
      binding(this.#objectionOfEarlierWaves(pod));
    if (objection) return objection;
    if (kind === 'force-delete') return FORCED;

    const cost = this.availability.costOf(pod, kind);
    const objectionWithoutSurge = cost.objections.find(binding);
    if (!cost.surgeWouldHelp) return objectionWithoutSurge ?? { cost, isSurge: false };
    if (this.#stage.policy.execution.surge) {
      const terms = { cost, isSurge: true, objectionWithoutSurge };
      const whyNoSurge = this.#surges.whyUnsuited(pod);
      return whyNoSurge ? withoutSurge(terms, whyNoSurge) : terms;
    }
    if (!objectionWithoutSurge) return { cost, isSurge: false };
    return this.#surges.whyUnsuited(pod) ? objectionWithoutSurge : suggestingSurge(objectionWithoutSurge);
  }

  spend(pod: Pod, { isSurge }: Terms): void {
    this.#limits.spend(pod);
    this.availability.spend(pod, isSurge);
    if (isSurge) this.#surges.reserveQuota(pod);
  }

  #binds({ until }: Objection, horizon: Horizon): boolean {
    if (until === undefined || horizon === 'now') return true;
    return horizon === 'this run' && !(until === 'next-wave' && this.#stage.policy.execution.waves);
  }

  #objectionToPod({ whyNoCandidate, profile, facts }: Turn, proposal: Proposal): Objection | undefined {
    const { cluster, now } = this.#stage;
    const outside = whyNoCandidate(proposal.pod);
    if (outside) return { rule: 'out-of-scope', reason: outside };
    const isForced = proposal.kind === 'force-delete';
    if (isForced && !proposal.pod.deletion) return { rule: 'out-of-scope', reason: 'is not terminating' };
    const protection = objectionsTo(proposal.pod, profile.evictor, facts, isForced).next().value;
    return protection ?? (isForced ? undefined : objectionOfState(proposal, cluster, now));
  }

  #objectionOfEarlierWaves(pod: Pod): Objection | undefined {
    const { cluster, spent } = this.#stage;
    const workload = pod.state.finished ? undefined : cluster.workloads.nameOf(pod);
    if (!workload) return undefined;
    const whyStopped = spent.stoppedWorkloads.get(workload.key);
    if (whyStopped) return { rule: 'workload-stopped', reason: whyStopped };
    if (!spent.waitingWorkloads?.has(workload.key)) return undefined;
    const reason = `must wait until the replacements in ${workload.name} are Ready`;
    return { rule: 'workload-availability', reason, until: 'next-wave' };
  }
}
