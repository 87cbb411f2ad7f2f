// Tells the API server's answers to an eviction apart.
import type { Eviction } from '../plan/outcome.ts';
import type { RequestError } from '../http/request-error.ts';

export interface Verdict extends Pick<Eviction, 'outcome' | 'cause' | 'detail'> {
  /** A request went unanswered, so the pod may leave whatever the outcome says. */
  readonly mayBeEvicted?: boolean;
}

export interface Refusal extends Verdict {
  /**
   * `harmless`: nothing was done, and it may work later. `unknown`: the eviction may have happened.
   * `conflict`: the pod is not as the preconditions say.
   */
  readonly retry?: 'harmless' | 'unknown' | 'conflict';
}

/** Someone's deliberate "no" for some pods. It says nothing about the others, so it never stops the run. */
export const DENIALS = ['webhook', 'admission-policy'];

export const EVICTED: Verdict = { outcome: 'evicted' };
export const DELETED: Verdict = { outcome: 'gone', cause: 'deleted', detail: 'the pod no longer exists' };
export const REPLACED: Verdict = { outcome: 'gone', cause: 'replaced', detail: 'another pod has taken its name' };

/** KubeVirt's webhook answers an eviction by migrating the virtual machine. */
export const EVACUATING = 'evacuating';

/** The run chose to keep a pod that it had planned to evict. */
export const skipped = (cause: string, detail: string): Verdict => ({ outcome: 'not-attempted', cause, detail });

/** Asked at the last moment before a request, after any wait for the rate limit. A verdict keeps the pod. */
export type Veto = () => Promise<Verdict | undefined>;

export class Vetoed extends Error {
  readonly verdict: Verdict;

  constructor(verdict: Verdict) {
    super(verdict.detail);
    this.verdict = verdict;
  }
}

/** Makes a request's `beforeSend`. */
export const enforcing = (veto: Veto) => async () => {
  const verdict = await veto();
  if (verdict) throw new Vetoed(verdict);
};

export function classify({ facts, why, message: full }: RequestError): Refusal {
  const { code, status, isUnsent, isTransient } = facts;
  const message = status?.message ?? '';
  const causes = status?.details?.causes?.map(({ reason }) => reason) ?? [];
  const isAboutBudget = /^poddisruptionbudget/i.test(status?.details?.kind ?? '');
  const refused = (cause: string, detail: string): Refusal => ({ outcome: 'refused', cause, detail });
  const failed = (cause: string, retry?: Refusal['retry']): Refusal => ({
    outcome: 'failed',
    cause,
    detail: why,
    retry,
  });

  if (!code)
    return isUnsent ? failed('connection', isTransient ? 'harmless' : undefined) : failed('unknown-outcome', 'unknown');
  // A webhook chooses its own code and causes, so it comes first.
  if (code === 429 && message.includes('Eviction triggered evacuation')) return failed(EVACUATING);
  if (code === 429 && message.includes('Evacuation in progress'))
    return refused(EVACUATING, 'the virtual machine is already migrating');
  if (message.startsWith('admission webhook "')) return failed('webhook');
  if (message.includes('ValidatingAdmissionPolicy')) return failed('admission-policy');
  if (message.includes('more than one PodDisruptionBudget'))
    return refused('several-budgets', 'more than one PodDisruptionBudget covers the pod');
  if (causes.includes('NamespaceTerminating'))
    return refused('namespace-terminating', 'the namespace is being deleted');
  if (causes.includes('DisruptionBudget'))
    return facts.retryAfterMs
      ? refused('stale-budget', "the PodDisruptionBudget's status is out of date")
      : refused('disruption-budget', 'the PodDisruptionBudget allows no disruption now');
  if (isAboutBudget) return { ...refused('disruption-budget', why), retry: code === 403 ? undefined : 'harmless' };
  if (code === 404 && /^pods?$/i.test(status?.details?.kind ?? '')) return DELETED;
  if (code === 409) return message.includes('UID') ? REPLACED : failed('conflict', 'conflict');
  if (code === 429) return failed('throttled', 'harmless');
  if (code === 401 || code === 403) return { ...failed(code === 401 ? 'unauthorized' : 'forbidden'), detail: full };
  return isTransient
    ? failed(code === 504 || code === 408 ? 'unknown-outcome' : 'server-error', 'unknown')
    : failed('rejected');
}
