// PodDisruptionBudgets, spent exactly as the API server spends them.
import { migratesLive } from '../model/annotations.ts';
import { lazy, memo, plural } from '../model/collections.ts';
import type { Cluster } from '../model/cluster.ts';
import type { Budget } from '../model/inventory.ts';
import { selectorsByNamespace } from '../model/label-index.ts';
import type { Cohort, Placement } from '../model/placement.ts';
import { fullName, type Pod } from '../model/pod.ts';
import { Counter } from './counter.ts';

/** The API server refuses evictions once a budget lists more pods than this as disrupted. */
const MOST_DISRUPTED_PODS = 2000;

/**
 * The API server does not consult budgets for pods that are not running. For a pod that migrates live, a webhook
 * answers before the budget is asked.
 */
export const bypassesBudgets = ({ state, deletion, annotations }: Pod): boolean =>
  state.finished || state.phase === 'Pending' || !!deletion || migratesLive(annotations);

function isFreeUnder(budget: Budget, pod: Pod): boolean {
  const isMet = budget.currentHealthy >= budget.desiredHealthy && budget.desiredHealthy > 0;
  return !pod.state.ready && (budget.alwaysAllowsUnready || isMet);
}

export interface BudgetRefusal {
  readonly reason: string;
  readonly setting?: string;
  /** It had room, which this plan has used. */
  readonly isSpent?: boolean;
  /** One more healthy pod would make room. */
  readonly opensWithExtraPod?: boolean;
}

export class Budgets {
  readonly #cluster: Cluster;
  readonly #spent: Counter<Budget>;

  constructor(cluster: Cluster, placement: Placement) {
    this.#cluster = cluster;
    this.#spent = new Counter(placement);
  }

  covering(pod: Pod): readonly Budget[] {
    return this.#covering(this.#cluster.cohortOf(pod));
  }

  readonly #index = lazy(() => selectorsByNamespace(this.#cluster.inventory.budgets));
  readonly #covering = memo((cohort: Cohort) => this.#index()(cohort));

  /** The API server's own decision, in its order. */
  refusal(pod: Pod): BudgetRefusal | undefined {
    if (bypassesBudgets(pod)) return undefined;
    const budgets = this.covering(pod);
    if (budgets.length > 1) {
      const names = budgets.map(({ name }) => name).sort();
      return { reason: `is covered by more than one budget: ${names.join(', ')}`, setting: 'leave the pod one budget' };
    }
    const [budget] = budgets;
    if (!budget || isFreeUnder(budget, pod)) return undefined;
    const covered = `is covered by ${fullName(budget)}`;
    const spent = this.#spent.of(budget);
    if (budget.stale) return { reason: `${covered}, whose status is out of date` };
    if (budget.disruptedPods + spent > MOST_DISRUPTED_PODS)
      return { reason: `${covered}, which lists too many disrupted pods` };
    if (spent < budget.allowed) return undefined;
    const setting = `allow more disruptions in the PodDisruptionBudget ${budget.name}`;
    if (spent > 0)
      return {
        reason: `${covered}, whose ${plural(spent, 'allowed disruption')} this run has spent`,
        setting,
        isSpent: true,
      };
    const opensWithExtraPod = budget.opensWithExtraPod && budget.currentHealthy >= budget.desiredHealthy;
    return { reason: `${covered}, which allows no disruption`, setting, opensWithExtraPod };
  }

  spend(pod: Pod): void {
    if (bypassesBudgets(pod)) return;
    const [budget] = this.covering(pod);
    if (budget && !isFreeUnder(budget, pod)) this.#spent.add(budget);
  }
}
