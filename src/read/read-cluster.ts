import type { Client, Pace } from '../http/client.ts';
import { hasCode, type RequestError } from '../http/request-error.ts';
import { retrying } from '../http/retry.ts';
import type { Kind, Objects } from '../model/api.ts';
import type { Listing, ObjectSink } from '../model/inventory-builder.ts';
import { RECORD_ANNOTATION } from '../model/marks.ts';
import { parseRecord, type RunRecord } from '../model/record.ts';
import type { Needs } from '../plan/needs.ts';
import type { PrometheusProvider } from '../plan/policy.ts';
import { addJson } from '../wire/prune.ts';
import { resourceName, RESOURCES } from '../wire/resources.ts';
import { Lister, type Listed } from './list.ts';
import { readLease, type ObjectName } from './one.ts';
import { queryPrometheus } from './prometheus.ts';
import { isMissingRight, MissingRights, refusedUser } from './rights.ts';

export interface Reading {
  /** An optional kind is left out if it is not served, or, with a warning, if it is forbidden or down. */
  readonly needs: Pick<Needs, 'kinds' | 'namespaces' | 'prometheusQueries' | 'optionalKinds'>;
  readonly prometheus?: PrometheusProvider;
  /** The Lease that holds the record of earlier runs. */
  readonly lease: ObjectName;
  /** That record, if the caller has it already. */
  readonly record?: RunRecord;
  /** For some kinds, a resourceVersion that their list must have reached. */
  readonly notOlderThan?: Partial<Record<Kind, string>>;
  readonly pace: Pace;
  readonly signal: AbortSignal;
}

export interface LiveListing extends Listing {
  readonly lists: ReadonlyMap<Kind, Listed>;
}

/** The version picks a scoring formula, for which the kubelets' version will also do. */
async function readVersion(client: Client, signal: AbortSignal): Promise<string | undefined> {
  const request = { action: 'get /version', path: '/version', signal };
  const info = await retrying(signal, () => client.json<{ gitVersion?: string } | null>(request), 2).catch(() => null);
  return info ? `${info.gitVersion}` : undefined;
}

/** Lists every needed kind at once. It returns only if all of them are whole. */
export async function readCluster(client: Client, sink: ObjectSink, reading: Reading): Promise<LiveListing> {
  const { needs, prometheus, lease, notOlderThan, pace, signal } = reading;
  const warnings: string[] = [];
  const lists = new Map<Kind, Listed>();
  const forbidden = new Map<Kind, RequestError>();

  async function list(kind: Kind, namespaces: readonly string[] | undefined): Promise<void> {
    try {
      lists.set(kind, await new Lister(client, kind, sink, signal).list(namespaces, notOlderThan?.[kind]));
    } catch (error) {
      if (needs.optionalKinds?.includes(kind) && hasCode(error, 403, 404, 503)) {
        if (error.facts.code !== 404) warnings.push(`${kind} is left out: ${error.message}`);
      } else if (isMissingRight(error)) forbidden.set(kind, error);
      else throw error;
    }
  }

  async function readRecord(): Promise<RunRecord | undefined> {
    try {
      const object = await retrying(signal, () => readLease<Objects['Lease']>(client, lease, signal));
      const text = object?.metadata?.annotations?.[RECORD_ANNOTATION];
      if (text === undefined) return undefined;
      addJson(sink, 'Lease', object!);
      return parseRecord(text);
    } catch (error) {
      if (!hasCode(error, 403, 404)) throw error;
      warnings.push(`${error.message}; without it, what earlier runs recorded is not taken into account`);
      return undefined;
    }
  }

  async function listAll(record: Promise<RunRecord | undefined> | RunRecord): Promise<void> {
    // A pod that an earlier run left detached must be found, whatever this policy looks at.
    const surges = (needs.namespaces && (await record)?.surges) ?? [];
    const namespaces = needs.namespaces && [...new Set([...needs.namespaces, ...surges.map((it) => it.namespace)])];
    await Promise.all(needs.kinds.filter((kind) => kind !== 'Lease').map((kind) => list(kind, namespaces)));
  }

  const record = reading.record ?? readRecord();
  const queries = prometheus ? needs.prometheusQueries : [];
  const [, serverVersion, samples] = await Promise.all([
    listAll(record),
    readVersion(client, signal),
    queries.length > 0 ? queryPrometheus(client, prometheus!, queries, { pace, signal, warnings }) : undefined,
    record,
  ]);
  const [refusal] = forbidden.values();
  if (refusal) {
    const actions = [...forbidden.keys()].map((kind) => `list ${resourceName(RESOURCES[kind])}`);
    throw new MissingRights(actions.sort(), refusedUser(refusal));
  }
  return {
    kinds: needs.kinds.filter((kind) => kind === 'Lease' || lists.has(kind)),
    partial: needs.namespaces !== undefined,
    serverVersion,
    samples,
    warnings: warnings.sort(),
    lists,
  };
}
