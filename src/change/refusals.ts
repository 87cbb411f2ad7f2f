// Tells the API server's answers to an eviction apart.
import type { Eviction } from '../plan/outcome.ts';
import type { RequestError } from '../http/request-error.ts';

export type Verdict = Pick<Eviction, 'outcome' | 'cause' | 'detail'>;

export interface Refusal extends Verdict {
  /**
   * `harmless`: nothing was done, and it may work later. `unknown`: the eviction may have happened.
   * `conflict`: the pod is not as the preconditions say.
   */
  readonly retry?: 'harmless' | 'unknown' | 'conflict';
}

/** Someone's deliberate "no" for some pods. It says nothing about the others, so it never stops the run. */
export const DENIALS = ['webhook', 'admission-policy'];

export const DELETED: Verdict = { outcome: 'gone', cause: 'deleted', detail: 'the pod no longer exists' };
export const REPLACED: Verdict = { outcome: 'gone', cause: 'replaced', detail: 'another pod has taken its name' };

export const EVACUATING = 'evacuating';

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
