import type { Kind } from '../model/api.ts';
import type { Listing, ObjectSink } from '../model/inventory-builder.ts';
import type { Needs } from '../plan/needs.ts';
import type { PrometheusProvider } from '../plan/policy.ts';
import type { Client, Pace } from '../http/client.ts';
import { Lister, type Lag } from './list.ts';
import { queryPrometheus } from './prometheus.ts';
import { hasCode } from '../http/request-error.ts';
import { retrying } from '../http/retry.ts';

export interface Reading {
  readonly needs: Pick<Needs, 'kinds' | 'namespaces' | 'prometheusQueries'>;
  /** Kinds to go without if they are not served, or, with a warning, forbidden or down. */
  readonly optional?: readonly Kind[];
  readonly prometheus?: PrometheusProvider;
  readonly pace: Pace;
  readonly signal: AbortSignal;
}

/** Lists every needed kind at once. It returns only if all of them are whole. */
export async function readCluster(
  client: Client,
  sink: ObjectSink,
  reading: Reading,
): Promise<Listing & { podLag?: Lag }> {
  const { needs, optional = [], prometheus, pace, signal } = reading;
  const warnings: string[] = [];
  const lags = new Map<Kind, Lag | undefined>();

  async function list(kind: Kind): Promise<void> {
    try {
      lags.set(kind, await new Lister(client, kind, sink, signal).list(needs.namespaces));
    } catch (error) {
      if (!optional.includes(kind) || !hasCode(error, 403, 404, 503)) throw error;
      else if (error.facts.code !== 404) warnings.push(`${kind} is left out: ${error.message}`);
    }
  }

  // The version picks a scoring formula, for which the kubelets' version will also do.
  const version = retrying(
    signal,
    () => client.json<{ gitVersion?: string } | null>({ action: 'get /version', path: '/version', signal }),
    2,
  );
  const queries = prometheus ? needs.prometheusQueries : [];
  const [serverVersion, samples] = await Promise.all([
    version.then(
      (info) => `${info?.gitVersion}`,
      () => undefined,
    ),
    queries.length > 0 ? queryPrometheus(client, prometheus!, queries, { pace, signal, warnings }) : undefined,
    ...needs.kinds.map(list),
  ]);
  return {
    kinds: needs.kinds.filter((kind) => lags.has(kind)),
    partial: needs.namespaces !== undefined,
    serverVersion,
    samples,
    warnings: warnings.sort(),
    podLag: lags.get('Pod'),
  };
}
