import { isMapping, type Mapping } from '../mapping.ts';
import { parseDuration } from '../model/time.ts';
import type { Policy } from '../plan/policy.ts';
import { STRATEGIES } from '../strategies/index.ts';
import { argsIn, enabledIn } from './check.ts';
import { parseDocuments } from './documents.ts';
import { EVICTOR, toEvictor, type EvictorArgs } from './evictor.ts';
import { findOne, type Sought } from './find.ts';
import { raiseErrors } from './findings.ts';
import { normalize } from './normalize.ts';
import type { PolicyDocument } from './schema.ts';
import { parseSelector } from './selector-string.ts';
import { validate } from './validate.ts';

export interface LoadedPolicy {
  readonly policy: Policy;
  /** The same policy as bare v1alpha2, without defaults. */
  readonly document: Mapping;
  readonly warnings: readonly string[];
}

const HELM_KEY = 'deschedulerPolicy';

const POLICY: Sought = {
  what: 'policy',
  marker: /deschedulerPolicy"?\s*:|kind"?\s*:\s*["']?DeschedulerPolicy|apiVersion"?\s*:\s*["']?descheduler\//,
  hint: `expected a DeschedulerPolicy, a ConfigMap that holds one, or a ${HELM_KEY} key`,
  recognizes(value, key) {
    if (!isMapping(value)) return false;
    if (key === HELM_KEY) return true;
    const saysSo = Object.entries(value).some(
      ([name, text]) =>
        /^(apiVersion|kind)$/i.test(name) && typeof text === 'string' && /^descheduler(\/|Policy$)/i.test(text),
    );
    return (
      saysSo ||
      (key === undefined && !value.kind && !(HELM_KEY in value) && ('profiles' in value || 'strategies' in value))
    );
  },
};

function toPolicy(document: PolicyDocument): Policy {
  const most = document.maxUnavailablePerWorkload as number | string;
  const prometheus = document.metricsProviders.find(({ source }) => source === 'Prometheus')?.prometheus;
  const { waves = false, surge = false, steer = false, readyTimeout = '5m' } = document.execution ?? {};
  return {
    nodeSelector: parseSelector(document.nodeSelector)!,
    limits: {
      perNode: document.maxNoOfPodsToEvictPerNode,
      perNamespace: document.maxNoOfPodsToEvictPerNamespace,
      total: document.maxNoOfPodsToEvictTotal,
    },
    maxUnavailablePerWorkload: typeof most === 'number' ? { count: most } : { percent: parseInt(most) },
    allowOutage: document.allowOutage ?? (most === '100%' ? 'Always' : 'Removals'),
    execution: { waves, surge, steer, readyTimeoutMs: parseDuration(readyTimeout)! },
    gracePeriodSeconds: document.gracePeriodSeconds,
    evictionFailureEventNotification: document.evictionFailureEventNotification,
    prometheus: prometheus && { url: prometheus.url, secret: prometheus.authToken?.secretReference },
    profiles: document.profiles.map((profile, i) => ({
      name: profile.name || `#${i + 1}`,
      nodeSelector: parseSelector(profile.nodeSelector)!,
      evictor: toEvictor(argsIn(profile, EVICTOR) as EvictorArgs),
      strategies: enabledIn(profile).map((name) => ({ strategy: STRATEGIES.get(name)!, args: argsIn(profile, name) })),
    })),
  };
}

/** Finds, converts and validates the policy in a file's text. Throws an InputError that lists every fault. */
export function loadPolicy(text: string, file: string): LoadedPolicy {
  const found = findOne(parseDocuments(text, file), file, POLICY);
  const helmValues = found.parent?.[HELM_KEY] === found.value ? found.parent : undefined;
  const { document, filled, problems } = validate(normalize(found.value as Mapping, helmValues));
  const warnings = raiseErrors(problems, found.placeOf);
  return { policy: toPolicy(filled as PolicyDocument), document, warnings };
}
