// One eviction, from a last look at the pod to an outcome that can be trusted.
import type { Objects } from '../model/api.ts';
import { PodReader } from '../model/pod-reader.ts';
import type { Pod } from '../model/pod.ts';
import { equal } from '../model/pool.ts';
import type { PlannedEviction } from '../plan/result.ts';
import { ignoreBody, objectReader, PREFER_PROTOBUF, type Client } from '../http/client.ts';
import type { Lag } from '../read/list.ts';
import { classify, DELETED, REPLACED, type Verdict } from './refusals.ts';
import { hasCode, type RequestError } from '../http/request-error.ts';
import { pathOf, RESOURCES } from '../wire/resources.ts';
import { backOff, MOST_ATTEMPTS, retrying } from '../http/retry.ts';

export interface EvictionSettings {
  readonly client: Client;
  readonly gracePeriodSeconds?: number;
  readonly podLag?: Lag;
  /** No new eviction starts once this is aborted. */
  readonly stop: AbortSignal;
  /** Requests under way are given up once this is. */
  readonly abort: AbortSignal;
  /** Asked just before each request; it aborts `stop` if the plan may no longer be applied. */
  checkMandate(): Promise<void>;
}

export const STALE_CACHE = 'stale-cache';
const MOST_DOUBTFUL_ATTEMPTS = 3;
const EVICTED: Verdict = { outcome: 'evicted' };

/** The pod as the server has it now, or null if there is none of that name. */
function lookUp({ client }: EvictionSettings, { namespace, name }: Pod, signal: AbortSignal): Promise<Pod | null> {
  const request = {
    action: 'get pods',
    path: pathOf(RESOURCES.Pod, namespace, name),
    headers: PREFER_PROTOBUF,
    signal,
  };
  const read = (isProtobuf: boolean) => {
    const body = objectReader<Objects['Pod']>('Pod', isProtobuf);
    const end = () => {
      const pod = new PodReader().read(0, body.end());
      if (pod.name !== name || !pod.uid) throw new Error('it is not the pod');
      return pod;
    };
    return { write: body.write, end };
  };
  return retrying(signal, () => client.send(request, read)).catch((error) =>
    hasCode(error, 404) && error.facts.status ? null : Promise.reject(error),
  );
}

/** Whether the pod has gone the way that the eviction would send it. */
const hasLeft = ({ pod, kind }: PlannedEviction, current: Pod | null) =>
  current?.uid !== pod.uid || (kind === 'force-delete' ? current.deletion?.graceSeconds === 0 : !!current.deletion);

function whatChanged(planned: Pod, current: Pod): string | undefined {
  if (current.state.ready && !planned.state.ready) return 'has become Ready';
  if (current.state.phase !== planned.state.phase) return `is now ${current.state.phase}`;
  const part = (['labels', 'annotations', 'owners'] as const).find((key) => !equal(current[key], planned[key]));
  return part && `has other ${part}`;
}

/** Says why the pod, as it is now, should not be evicted after all. */
async function lastLook(settings: EvictionSettings, eviction: PlannedEviction): Promise<Verdict | undefined> {
  const { pod } = eviction;
  const current = await lookUp(settings, pod, settings.stop);
  if (!current) return DELETED;
  if (current.uid !== pod.uid) return REPLACED;
  const version = Number(current.resourceVersion);
  const { listed = Infinity, current: latest = 0 } = settings.podLag ?? {};
  const change = current.resourceVersion === pod.resourceVersion ? undefined : whatChanged(pod, current);
  if (change && version > listed && version <= latest)
    return {
      outcome: 'not-attempted',
      cause: STALE_CACHE,
      detail: "the API server's cache was out of date when the pods were listed",
    };
  if (eviction.kind !== 'force-delete' && current.deletion)
    return { outcome: 'gone', cause: 'terminating', detail: 'the pod is already terminating' };
  return change
    ? { outcome: 'not-attempted', cause: 'changed', detail: `the pod ${change} since it was listed` }
    : undefined;
}

function request(
  { client, gracePeriodSeconds, stop, abort }: EvictionSettings,
  { pod, kind, profile, strategy }: PlannedEviction,
  resourceVersion: string | undefined,
) {
  const { namespace, name, uid } = pod;
  const path = pathOf(RESOURCES.Pod, namespace, name);
  const preconditions = { uid, resourceVersion };
  const signals = { signal: abort, unless: stop };
  if (kind === 'force-delete') {
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', gracePeriodSeconds: 0, preconditions };
    return client.send({ action: 'delete pods', method: 'DELETE', path, body, ...signals }, ignoreBody);
  }
  const annotations = { reason: `triggered by ${profile}/${strategy}`, 'requested-by': 'deschedule' };
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name, annotations },
    deleteOptions: { gracePeriodSeconds, preconditions },
  };
  return client.send(
    { action: 'create pods/eviction', method: 'POST', path: `${path}/eviction`, body, ...signals },
    ignoreBody,
  );
}

/**
 * Evicts the pod only if it is still the one that was planned on. Returns nothing if the run was stopped first.
 * The listed resourceVersion, sent as a precondition, proves that without another request. But the server spends a
 * budget before it checks preconditions, so a pod under a budget is looked at first, as is one whose version has moved on.
 */
export async function evict(settings: EvictionSettings, eviction: PlannedEviction): Promise<Verdict | undefined> {
  const { stop, abort } = settings;
  let version = eviction.budget ? undefined : eviction.pod.resourceVersion;
  let mustLook = !version;
  // Once an attempt's outcome is unknown, no later refusal proves that the pod will stay.
  let doubt: Verdict | undefined;

  for (let attempt = 0; ; attempt++) {
    if (mustLook) {
      const change = await lastLook(settings, eviction).catch(whyUnseen);
      if (change) return change.outcome === 'failed' && stop.aborted ? doubt : (doubt ?? change);
    }
    await settings.checkMandate();
    const error = await request(settings, eviction, version).then(
      () => undefined,
      (failure: RequestError) => failure,
    );
    if (!error) return EVICTED;
    if (error.facts.isUnsent && stop.aborted) return doubt;

    const { retry, ...verdict } = classify(error);
    if (retry === 'unknown') doubt = { ...verdict, detail: `${verdict.detail}; the pod may still be evicted` };
    mustLook = retry === 'conflict';
    if (mustLook) version = undefined;
    const goesOn = retry && attempt + 1 < (doubt || mustLook ? MOST_DOUBTFUL_ATTEMPTS : MOST_ATTEMPTS);
    if (goesOn && !mustLook) await backOff(attempt, stop, error.facts.retryAfterMs);
    if (doubt) {
      const current = await lookUp(settings, eviction.pod, abort).catch(() => undefined);
      if (current === undefined) return doubt;
      if (hasLeft(eviction, current)) return EVICTED;
    }
    if (!goesOn) return doubt ?? verdict;
  }
}

/** A role without "get" still has the UID precondition. */
const whyUnseen = (error: RequestError): Verdict | undefined =>
  error.facts.code === 403 ? undefined : { outcome: 'failed', cause: 'unreadable', detail: error.message };
