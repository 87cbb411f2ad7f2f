// Waits until the owners of a wave's victims are as well off as before, so that the next wave may take from them again.
import { count, groupBy } from '../model/collections.ts';
import { isStarting } from '../model/health.ts';
import { runsToCompletion, type Pod } from '../model/pod.ts';
import type { Objects } from '../model/api.ts';
import type { Plan, PlannedEviction } from '../plan/result.ts';
import { readByName, type ObjectName } from '../read/one.ts';
import { backOff } from '../http/retry.ts';
import { expectsReplacement } from './expectations.ts';
import { availablePodsOf, diagnose, readOwner, stayingPodsOf } from './owners.ts';
import type { Run } from './run.ts';
import { until } from './waiting.ts';

/** How often an owner with too few or too many pods is asked how many it wants now. */
export const OWNER_POLL_MS = 2000;
export const POD_POLL_MS = 50;
const MOST_POLL_DOUBLINGS = 4;
/** A budget's status follows its pods by a moment, and until then a plan would hold them. */
const LONGEST_BUDGET_LAG_MS = 5000;
const MOST_STALLED = 3;

/** Stops the eviction's workload, and the whole run if it is the third. Returns what is wrong. */
export async function noteStall(run: Run, eviction: PlannedEviction): Promise<string> {
  const { ledger } = run;
  const trouble = await diagnose(run, eviction.pod);
  const [namespace, workload] = [eviction.pod.namespace, eviction.workload!.name];
  ledger.stopWorkload(eviction, `belongs to ${workload}, whose replacement did not get Ready: ${trouble.detail}`);
  if (!ledger.stalled.some((other) => other.namespace === namespace && other.workload === workload))
    ledger.stalled.push({ namespace, workload, ...trouble });
  if (ledger.stalled.length >= MOST_STALLED)
    run.halt(`the replacements of ${ledger.stalled.length} workloads did not get Ready`);
  return trouble.detail;
}

type BudgetStatus = NonNullable<Objects['PodDisruptionBudget']['status']>;

/** Asks about a budget, less and less often, until its status is as wanted or the time is `end`. */
export async function awaitBudget(
  run: Run,
  name: ObjectName,
  isAsWanted: (status: BudgetStatus) => boolean,
  end: number,
) {
  const { client, stop } = run;
  for (let poll = 0; performance.now() < end && !stop.aborted; poll++) {
    const reading = readByName<Objects['PodDisruptionBudget']>(client, 'PodDisruptionBudget', name, stop);
    const status = (await reading.catch(() => undefined))?.status;
    if (!status || isAsWanted(status)) return;
    await backOff(Math.min(poll, MOST_POLL_DOUBLINGS), stop);
  }
}

interface OwnerBefore {
  readonly listed: readonly Pod[];
  readonly minReadySeconds: number;
  /** The plan holds other pods of the workload until this wave is over. */
  readonly hasMoreToGo: boolean;
}

async function awaitOwner(run: Run, eviction: PlannedEviction, { listed, minReadySeconds, hasMoreToGo }: OwnerBefore) {
  const { stop, policy } = run;
  const { namespace, controller } = eviction.pod;
  const owner = controller!;
  const present = listed.filter((pod) => !pod.deletion && !pod.state.finished);
  // A broken victim's replacement must exist, but it need not do better.
  const ready = count(present, (pod) => pod.state.ready && run.live.node(pod.nodeName)?.ready === true);
  let replicas = Infinity;
  const hasAllPods = () => stayingPodsOf(run, owner).length >= Math.min(present.length, replicas);
  const isWhole = () =>
    hasAllPods() && availablePodsOf(run, owner, minReadySeconds).length >= Math.min(ready, replicas);

  const end = performance.now() + policy.execution.readyTimeoutMs + minReadySeconds * 1000;
  for (;;) {
    const forMs = Math.min(OWNER_POLL_MS, end - performance.now());
    if (await until(isWhole, { forMs, signal: stop, everyMs: POD_POLL_MS })) break;
    if (!hasAllPods()) replicas = (await readOwner(run, namespace, owner))?.replicas ?? replicas;
    if (stop.aborted) return;
    if (performance.now() >= end && !isWhole()) {
      await noteStall(run, eviction);
      return;
    }
  }
  if (!hasMoreToGo) return;
  const hasSettled = () => !stayingPodsOf(run, owner).some((pod) => isStarting(pod, run.client.now() / 1000));
  await until(hasSettled, { forMs: end - performance.now(), signal: stop, everyMs: POD_POLL_MS });
  if (!eviction.budget || !eviction.pod.state.ready) return;
  const budget = { namespace, name: eviction.budget.slice(namespace.length + 1) };
  await awaitBudget(run, budget, (status) => !!status.disruptionsAllowed, performance.now() + LONGEST_BUDGET_LAG_MS);
}

/** Starts one wait for each owner that lost a pod. A surge has waited already, and a Job's pod need never be Ready. */
export function awaitRecovery(run: Run, { evictions, held }: Plan): void {
  const awaited = evictions.filter(
    (eviction) =>
      run.ledger.outcomeOf(eviction.pod.uid) === 'evicted' &&
      expectsReplacement(eviction) &&
      !eviction.surge &&
      !runsToCompletion(eviction.pod),
  );
  const { inventory } = run.stock;
  const listed = groupBy(inventory.pods, (pod) => pod.controller?.uid);
  const withMoreToGo = new Set(held.filter((it) => it.until === 'next-wave').map(({ workload }) => workload?.key));
  for (const [uid, [eviction]] of groupBy(awaited, ({ pod }) => pod.controller!.uid)) {
    const minReadySeconds = inventory.controllers.get(uid)?.minReadySeconds ?? 0;
    const before = {
      listed: listed.get(uid)!,
      minReadySeconds,
      hasMoreToGo: withMoreToGo.has(eviction!.workload!.key),
    };
    run.ledger.waitFor(eviction!, awaitOwner(run, eviction!, before));
  }
}
