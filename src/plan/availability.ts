// What an eviction would cost its workload, and whether the workload can afford it.
import { invitesEviction, migratesLive } from '../model/annotations.ts';
import { count, memo, NONE, plural } from '../model/collections.ts';
import { isBroken, isServing, readyChangedAt } from '../model/health.ts';
import { fullName, runsToCompletion, type Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import type { Workload } from '../model/workloads.ts';
import { bypassesBudgets, type Budgets } from './budgets.ts';
import { Counter } from './counter.ts';
import { liftsWorkloadRule } from './needs.ts';
import { OrderedReady } from './ordered-ready.ts';
import type { Stage } from './stage.ts';

export interface Cost {
  /** To evicting the pod before its replacement serves. */
  readonly objections: readonly Objection[];
  /** The pod is the last one of its workload that serves. */
  readonly isOutage: boolean;
  /** A replacement that served first would avoid the outage and answer every objection. */
  readonly surgeWouldHelp: boolean;
}

export const FREE: Cost = { objections: NONE, isOutage: false, surgeWouldHelp: false };

/** Nothing is down while these are away. */
const isNoService = (pod: Pod) => migratesLive(pod.annotations) || runsToCompletion(pod) || pod.spec.isPlaceholder;

export class Availability {
  readonly #stage: Stage;
  readonly #budgets: Budgets;
  readonly #taken: Counter<Workload>;
  readonly #servingTaken: Counter<Workload>;
  /** The keys of the workloads that lost a pod in an earlier wave. */
  readonly #hitEarlier: ReadonlySet<string | undefined>;
  readonly #orderedReady = new OrderedReady((pod) => this.#isAvailable(pod));

  constructor(stage: Stage, budgets: Budgets) {
    this.#stage = stage;
    this.#budgets = budgets;
    this.#taken = new Counter(stage.placement);
    this.#servingTaken = new Counter(stage.placement);
    this.#hitEarlier = new Set(stage.spent.evictions.map(({ workload }) => workload?.key));
  }

  costOf(pod: Pod, kind: 'move' | 'removal'): Cost {
    if (pod.state.finished) return FREE;
    const workload = this.#workloadOf(pod);
    const budget = this.#budgets.refusal(pod);
    const isOutage = this.#serves(pod) && !isNoService(pod) && (!workload || this.#serving(workload) <= 1);
    const others = workload ? [this.#orderObjection(pod, workload), this.#shareObjection(pod, workload)] : [];
    const until = budget?.isSpent ? 'next-wave' : this.#untilRecovered(workload);
    const objections: (Objection | undefined)[] = [
      budget && { rule: 'disruption-budget', reason: budget.reason, setting: budget.setting, until },
      ...others,
      isOutage ? this.#outageObjection(pod, kind, workload) : undefined,
    ];
    const wouldAnswerAll = !others.some(Boolean) && (budget ? !!budget.opensWithExtraPod : isOutage);
    return {
      objections: objections.filter((objection) => objection !== undefined),
      isOutage,
      surgeWouldHelp: wouldAnswerAll && this.#serves(pod),
    };
  }

  /** A surge spends nothing of a budget, since it adds a healthy pod first. */
  spend(pod: Pod, isSurge: boolean): void {
    if (pod.state.finished || pod.deletion) return;
    if (!isSurge) this.#budgets.spend(pod);
    const workload = this.#workloadOf(pod);
    if (workload) this.#taken.add(workload);
    if (workload && this.#serves(pod)) this.#servingTaken.add(workload);
  }

  liveReplicas(pod: Pod): number | undefined {
    const workload = this.#workloadOf(pod);
    return workload && workload.live - this.#taken.of(workload);
  }

  isAtFullStrength(workload: Workload): boolean {
    return this.#serving(workload) >= workload.replicas;
  }

  /** How many other pods of the workload must still be serving when this one is evicted. Ask before `spend`. */
  siblingsNeeded(pod: Pod, { isOutage }: Cost, isSurge: boolean): number {
    const workload = this.#workloadOf(pod);
    if (!workload || !this.#serves(pod)) return 0;
    if (isSurge) return workload.replicas - 1;
    const mayBeLast = isOutage || isNoService(pod) || this.#stage.policy.allowOutage === 'Always';
    const forShare = this.#hasShare(pod) ? workload.replicas - this.#mostDown(workload) : 0;
    return Math.max(forShare, mayBeLast ? 0 : 1);
  }

  /** The pods that must be serving for the owner to make this one again. */
  predecessorsOf(pod: Pod): readonly Pod[] {
    const workload = pod.state.finished || pod.deletion ? undefined : this.#workloadOf(pod);
    return workload && OrderedReady.governs(workload) ? this.#orderedReady.predecessorsOf(pod, workload) : NONE;
  }

  /** A predicate on what evicting the pod would cost. */
  describe(pod: Pod): string {
    const { objections, isOutage } = this.costOf(pod, 'removal');
    if (objections[0]) return objections[0].reason;
    if (bypassesBudgets(pod))
      return `${migratesLive(pod.annotations) ? 'migrates live' : 'is not running'}, so no budget applies`;
    const [budget] = this.#budgets.covering(pod);
    const workload = this.#workloadOf(pod);
    const last = isOutage ? '; it is the last pod of its workload that serves' : '';
    if (budget) return `is covered by ${fullName(budget)}, which allows ${plural(budget.allowed, 'disruption')}${last}`;
    const share =
      workload && this.#hasShare(pod) ? `; ${this.#describeShare(workload)}` : ', and no workload rule applies';
    return `has no PodDisruptionBudget${share}${last}`;
  }

  #workloadOf(pod: Pod): Workload | undefined {
    return this.#stage.cluster.workloads.of(pod);
  }

  /** A list may still show a victim of an earlier wave as serving. */
  #serves(pod: Pod): boolean {
    return isServing(pod, this.#stage.cluster.nodeOf(pod)) && !this.#stage.takenEarlier.has(pod.uid);
  }

  #isAvailable(pod: Pod): boolean {
    const { cluster, now } = this.#stage;
    const minReadySeconds = cluster.workloads.controllerOf(pod)?.minReadySeconds ?? 0;
    return this.#serves(pod) && (minReadySeconds === 0 || now - (readyChangedAt(pod) ?? 0) >= minReadySeconds);
  }

  readonly #servingAtFirst = memo(({ pods }: Workload) => count(pods, (pod) => this.#serves(pod)));
  readonly #hasBrokenPod = memo(({ pods }: Workload) =>
    pods.some((pod) => !pod.deletion && isBroken(pod, this.#stage.now)),
  );

  #serving(workload: Workload): number {
    return this.#servingAtFirst(workload) - this.#servingTaken.of(workload);
  }

  /** Set if the run has taken a pod of it, whose replacement may yet serve. */
  #untilRecovered(workload: Workload | undefined): Objection['until'] {
    if (!workload) return undefined;
    const isRecovering =
      this.#taken.of(workload) > 0 || (this.#hitEarlier.has(workload.key) && !this.#hasBrokenPod(workload));
    return isRecovering ? 'next-wave' : undefined;
  }

  /** One pod at a time, or the replacement of a later one would wait for that of an earlier one. */
  #orderObjection(pod: Pod, workload: Workload): Objection | undefined {
    if (!OrderedReady.governs(workload)) return undefined;
    const blocker = this.#orderedReady.blockerOf(pod, workload);
    if (!blocker && this.#taken.of(workload) === 0) return undefined;
    return {
      rule: 'ordered-ready',
      reason: blocker
        ? `would not be made again until ${blocker} is Ready`
        : `must wait: ${workload.name} makes its pods one at a time, and one is leaving`,
      until: blocker && this.#hasBrokenPod(workload) ? undefined : this.#untilRecovered(workload),
    };
  }

  /** A workload with a budget is ruled by that alone. */
  #hasShare(pod: Pod): boolean {
    return this.#serves(pod) && !liftsWorkloadRule(this.#stage.policy) && this.#budgets.covering(pod).length === 0;
  }

  #mostDown({ replicas }: Workload): number {
    const most = this.#stage.policy.maxUnavailablePerWorkload;
    return 'count' in most ? most.count : Math.max(1, Math.floor((replicas * most.percent) / 100));
  }

  #describeShare(workload: Workload): string {
    const down = `${workload.replicas - this.#serving(workload)} of ${plural(workload.replicas, 'replica')}`;
    return `${workload.name} has ${down} down or leaving, and may have ${this.#mostDown(workload)}`;
  }

  #shareObjection(pod: Pod, workload: Workload): Objection | undefined {
    if (!this.#hasShare(pod) || workload.replicas - this.#serving(workload) < this.#mostDown(workload))
      return undefined;
    return {
      rule: 'workload-availability',
      reason: `must wait: ${this.#describeShare(workload)}`,
      setting: 'raise maxUnavailablePerWorkload',
      until: this.#untilRecovered(workload),
    };
  }

  #outageObjection(pod: Pod, kind: 'move' | 'removal', workload: Workload | undefined): Objection | undefined {
    const { allowOutage, execution } = this.#stage.policy;
    if (allowOutage === 'Always' || invitesEviction(pod.annotations)) return undefined;
    const isAllowed = allowOutage === 'Removals' && kind === 'removal';
    // A run that is asked to finish the job without an outage waits for the other replicas.
    const canWait = (execution.waves || execution.surge) && (workload?.replicas ?? 1) > 1;
    if (isAllowed && !canWait) return undefined;
    return {
      rule: 'outage',
      reason: `is the last serving pod of ${workload?.name ?? 'its workload'}`,
      setting: `set allowOutage to ${kind === 'removal' && !isAllowed ? 'Removals' : 'Always'}`,
      until: this.#untilRecovered(workload),
    };
  }
}
