import { readFile } from 'node:fs/promises';
import { ClusterError } from '../errors.ts';
import { someOf } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import type { PrometheusProvider } from '../plan/policy.ts';
import { Client, type Pace } from '../http/client.ts';
import { pathOf } from '../wire/resources.ts';
import { retrying } from '../http/retry.ts';
import { SERVICE_ACCOUNT_TOKEN } from '../http/service-account.ts';

const TOKEN_KEY = 'prometheusAuthToken';

interface Answer {
  readonly data?: {
    readonly resultType?: string;
    readonly result?: { metric?: { instance?: string }; value?: [number, string] }[];
  };
}

interface Context {
  readonly pace: Pace;
  readonly signal: AbortSignal;
  readonly warnings: string[];
}

async function tokenFor(
  cluster: Client,
  { secret }: PrometheusProvider,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!secret) return readFile(SERVICE_ACCOUNT_TOKEN, 'utf8').catch(() => undefined);
  const path = pathOf({ apiVersion: 'v1', plural: 'secrets' }, secret.namespace, secret.name);
  const action = `get secrets named ${secret.name} in ${secret.namespace}`;
  const { data } = await retrying(signal, () =>
    cluster.json<{ data?: Record<string, string> }>({ action, path, signal }),
  );
  if (!data?.[TOKEN_KEY])
    throw new ClusterError(`the Secret ${secret.namespace}/${secret.name} has no key ${TOKEN_KEY}`);
  return Buffer.from(data[TOKEN_KEY], 'base64').toString();
}

function toSamples(answer: Answer | null, warnings: string[]): Map<string, number> {
  const { resultType, result } = answer?.data ?? {};
  if (resultType !== 'vector' || !Array.isArray(result))
    throw new ClusterError('the Prometheus query must give an instant vector');
  const samples = new Map<string, number>();
  const doubtful = new Set<string>();
  for (const { metric, value } of result) {
    const node = metric?.instance;
    const share = Number(value?.[1]);
    if (!node)
      throw new ClusterError("every sample of the Prometheus query must have a node's name in the label instance");
    if (share < 0 || share > 1)
      throw new ClusterError(`the Prometheus query gives ${share} for ${node}; values must be from 0 to 1`);
    if (Number.isNaN(share) || samples.has(node)) doubtful.add(node);
    samples.set(node, share);
  }
  for (const node of doubtful) samples.delete(node);
  if (doubtful.size > 0)
    warnings.push(`the Prometheus query gives NaN or several values for ${someOf([...doubtful].sort())}`);
  return samples;
}

export async function queryPrometheus(
  cluster: Client,
  provider: PrometheusProvider,
  queries: readonly string[],
  { pace, signal, warnings }: Context,
): Promise<Inventory['samples']> {
  const url = new URL(provider.url);
  const token = (await tokenFor(cluster, provider, signal))?.trim();
  if (token && url.protocol === 'http:')
    warnings.push(`the token for Prometheus is sent to ${url.host} over plain http`);
  const prometheus = new Client({ url, headers: token ? { authorization: `Bearer ${token}` } : {} }, pace);
  const ask = async (query: string) => {
    const request = { action: 'query Prometheus', path: `/api/v1/query?${new URLSearchParams({ query })}`, signal };
    return [query, toSamples(await retrying(signal, () => prometheus.json<Answer | null>(request)), warnings)] as const;
  };
  return new Map(await Promise.all(queries.map(ask)));
}
