import type { Cluster } from '../model/cluster.ts';
import { increment, plural } from '../model/collections.ts';
import type { Budget } from '../model/inventory.ts';
import { fullName, type Pod } from '../model/pod.ts';
import type { Workload } from '../model/workloads.ts';
import type { Objection } from '../model/rules.ts';
import { liftsWorkloadRule } from './needs.ts';
import type { Policy } from './policy.ts';

/** The API server refuses evictions once a budget lists more pods than this as disrupted. */
const MOST_DISRUPTED_PODS = 2000;

/** The API server does not consult budgets for these. */
const bypassesBudgets = ({ state, deletion }: Pod) => state.finished || state.phase === 'Pending' || !!deletion;

function isFreeUnder(budget: Budget, pod: Pod): boolean {
  const isMet = budget.currentHealthy >= budget.desiredHealthy && budget.desiredHealthy > 0;
  return !pod.state.ready && (budget.alwaysAllowsUnready || isMet);
}

/** What the run may still take: the policy's limits, disruption budgets and each workload's share. */
export class Allowances {
  readonly budgetsOf: (pod: Pod) => readonly Budget[];
  readonly #policy: Policy;
  readonly #cluster: Cluster;
  readonly #total = new Map<'all', number>();
  readonly #fromNode = new Map<string | undefined, number>();
  readonly #fromNamespace = new Map<string, number>();
  readonly #spent = new Map<Budget, number>();
  readonly #liveTaken = new Map<Workload, number>();
  readonly #readyTaken = new Map<Workload, number>();

  constructor(policy: Policy, cluster: Cluster, budgetsOf: Allowances['budgetsOf']) {
    this.#policy = policy;
    this.#cluster = cluster;
    this.budgetsOf = budgetsOf;
  }

  objection(pod: Pod): Objection | undefined {
    return this.#limitObjection(pod) ?? this.#availabilityObjection(pod);
  }

  /** Counts an eviction against the limits alone, as for one that was under way before the run. */
  count(pod: Pod): void {
    this.#charge(this.#total, 'all');
    this.#charge(this.#fromNode, pod.nodeName);
    this.#charge(this.#fromNamespace, pod.namespace);
  }

  spend(pod: Pod): void {
    this.count(pod);
    const [budget] = this.budgetsOf(pod);
    if (budget && !bypassesBudgets(pod) && !isFreeUnder(budget, pod)) this.#charge(this.#spent, budget);
    const workload = pod.state.finished || pod.deletion ? undefined : this.#cluster.workloads.of(pod);
    if (workload) this.#charge(this.#liveTaken, workload);
    if (workload && pod.state.ready) this.#charge(this.#readyTaken, workload);
  }

  liveReplicas(pod: Pod): number | undefined {
    const workload = this.#cluster.workloads.of(pod);
    return workload && workload.live - (this.#liveTaken.get(workload) ?? 0);
  }

  /** A predicate on what evicting the pod would cost. */
  describe(pod: Pod): string {
    const objection = this.#availabilityObjection(pod);
    if (objection) return objection.reason;
    if (bypassesBudgets(pod)) return 'is not running, so no budget applies';
    const [budget] = this.budgetsOf(pod);
    if (budget) return `is covered by ${fullName(budget)}, which allows ${plural(budget.allowed, 'disruption')}`;
    const share = this.#shareOf(pod);
    return `has no PodDisruptionBudget${share ? `; ${share.text}` : ', and no workload rule applies'}`;
  }

  #charge<K>(ledger: Map<K, number>, key: K): void {
    increment(ledger, key);
    this.#cluster.onUndo(() => increment(ledger, key, -1));
  }

  #limitObjection(pod: Pod): Objection | undefined {
    const { total = Infinity, perNode = Infinity, perNamespace = Infinity } = this.#policy.limits;
    if ((this.#total.get('all') ?? 0) >= total)
      return { rule: 'total-limit', reason: `is past the run's limit of ${plural(total, 'eviction')}` };
    if ((this.#fromNode.get(pod.nodeName) ?? 0) >= perNode)
      return { rule: 'node-limit', reason: `is past the limit of ${plural(perNode, 'eviction')} per node` };
    if ((this.#fromNamespace.get(pod.namespace) ?? 0) >= perNamespace)
      return {
        rule: 'namespace-limit',
        reason: `is past the limit of ${plural(perNamespace, 'eviction')} per namespace`,
      };
    return undefined;
  }

  #availabilityObjection(pod: Pod): Objection | undefined {
    if (bypassesBudgets(pod)) return undefined;
    const budgets = this.budgetsOf(pod);
    if (budgets.length > 0) {
      const reason = this.#budgetRefusal(pod, budgets);
      return reason ? { rule: 'disruption-budget', reason } : undefined;
    }
    const share = this.#shareOf(pod);
    return share?.isUsedUp ? { rule: 'workload-availability', reason: `must wait: ${share.text}` } : undefined;
  }

  /** The API server's own decision, in its order. */
  #budgetRefusal(pod: Pod, budgets: readonly Budget[]): string | undefined {
    if (budgets.length > 1)
      return `is covered by more than one budget: ${budgets
        .map(({ name }) => name)
        .sort()
        .join(', ')}`;
    const budget = budgets[0]!;
    if (isFreeUnder(budget, pod)) return undefined;
    const covered = `is covered by ${fullName(budget)}`;
    const spent = this.#spent.get(budget) ?? 0;
    if (budget.stale) return `${covered}, whose status is out of date`;
    if (budget.disruptedPods + spent > MOST_DISRUPTED_PODS) return `${covered}, which lists too many disrupted pods`;
    if (spent < budget.allowed) return undefined;
    return spent
      ? `${covered}, whose ${plural(spent, 'allowed disruption')} this run has spent`
      : `${covered}, which allows no disruption`;
  }

  #shareOf(pod: Pod): { isUsedUp: boolean; text: string } | undefined {
    const workload = pod.state.ready && !liftsWorkloadRule(this.#policy) && this.#cluster.workloads.of(pod);
    if (!workload) return undefined;
    const { replicas } = workload;
    const ready = workload.pods.filter((other) => other.state.ready && !other.deletion).length;
    const most = this.#policy.maxUnavailablePerWorkload;
    const allowed = 'count' in most ? most.count : Math.max(1, Math.floor((replicas * most.percent) / 100));
    const down = replicas - ready + (this.#readyTaken.get(workload) ?? 0);
    const { kind, name } = pod.owners[0]!;
    const text = `${kind} ${name} has ${down} of ${plural(replicas, 'replica')} down or leaving, and may have ${allowed}`;
    return { isUsedUp: down >= allowed, text };
  }
}
