import { isMapping, type Mapping } from '../mapping.ts';
import { parseDuration } from '../model/time.ts';
import type { Policy } from '../plan/policy.ts';
import { STRATEGIES } from '../strategies/index.ts';
import { argsIn, checkPolicy, enabledIn } from './check.ts';
import { parseDocuments } from './documents.ts';
import { EVICTOR, toEvictor, type EvictorArgs } from './evictor.ts';
import { findOne, type Sought } from './find.ts';
import { raiseErrors } from './findings.ts';
import { hintsFor } from './hints.ts';
import { normalize, supplyConfigs } from './normalize.ts';
import { type Path, type Problem } from './problems.ts';
import { schemaProblems } from './schema-errors.ts';
import { policySchema, V1ALPHA2, type PolicyDocument } from './schema.ts';
import { parseSelector } from './selector-string.ts';
import { fromV1alpha1, V1ALPHA1, type Conversion } from './v1alpha1.ts';
import { validatePolicy } from './validators.ts';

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

function toCurrent(given: Mapping): Conversion {
  const refuse = (path: Path, message: string) => ({
    document: { apiVersion: V1ALPHA2 },
    problems: [{ path, message }],
    originOf: () => path,
  });
  if (given.strategies && given.profiles)
    return refuse(['strategies'], 'both strategies (v1alpha1) and profiles (v1alpha2) are set; remove one of them');
  if (given.apiVersion === undefined)
    return refuse([], `apiVersion is missing; add apiVersion: ${given.strategies ? V1ALPHA1 : V1ALPHA2}`);
  if (given.apiVersion !== V1ALPHA1) return { document: given, problems: [], originOf: (path) => path };
  return given.profiles ? refuse(['profiles'], `profiles needs apiVersion: ${V1ALPHA2}`) : fromV1alpha1(given);
}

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
      evictor: toEvictor(argsIn(profile, EVICTOR) as EvictorArgs),
      strategies: enabledIn(profile).map((name) => ({ strategy: STRATEGIES.get(name)!, args: argsIn(profile, name) })),
    })),
  };
}

/** Finds, converts and validates the policy in a file's text. Throws an InputError that lists every fault. */
export function loadPolicy(text: string, file: string): LoadedPolicy {
  const found = findOne(parseDocuments(text, file), file, POLICY);
  const helmValues = found.parent?.[HELM_KEY] === found.value ? found.parent : undefined;
  const { document, problems: converting, originOf } = toCurrent(normalize(found.value as Mapping, helmValues));

  const filled = structuredClone(document);
  const configOrigin = supplyConfigs(filled);
  const faults = schemaProblems(validatePolicy, policySchema, filled, hintsFor(filled));
  const malformed = faults.filter(({ isMalformed }) => isMalformed).map(({ path }) => path);
  const validating: Problem[] = [...faults, ...checkPolicy(filled as PolicyDocument, malformed)];
  const problems = [
    ...converting,
    ...validating.map((problem) => ({ ...problem, path: originOf(configOrigin(problem.path)) })),
  ];

  const warnings = raiseErrors(problems, found.placeOf);
  return { policy: toPolicy(filled as PolicyDocument), document, warnings };
}
