// Reads single objects as the server has them now.
import { objectReader, PREFER_PROTOBUF, type Client } from '../http/client.ts';
import { hasCode } from '../http/request-error.ts';
import { retrying } from '../http/retry.ts';
import type { Kind, Objects } from '../model/api.ts';
import { PodReader } from '../model/pod-reader.ts';
import type { Pod } from '../model/pod.ts';
import { pathOf, resourceName, RESOURCES } from '../wire/resources.ts';

export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

/** A 404 from a proxy says nothing about the object, so only the API server's own counts. */
function ignoreNotFound(error: unknown): undefined {
  if (hasCode(error, 404) && error.facts.status) return undefined;
  throw error;
}

/** Returns nothing if no pod has that name. */
export function readPod(client: Client, { namespace, name }: Pod, signal: AbortSignal): Promise<Pod | undefined> {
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
  return retrying(signal, () => client.send(request, read)).catch(ignoreNotFound);
}

export function readLease<T>(client: Client, { namespace, name }: ObjectName, signal: AbortSignal) {
  const action = `get ${resourceName(RESOURCES.Lease)} in ${namespace}`;
  return client.json<T>({ action, path: pathOf(RESOURCES.Lease, namespace, name), signal }).catch(ignoreNotFound);
}

/** The whole object as JSON. It is asked for as a list of one, which needs no right that a dry run lacks. */
export async function readByName<T>(
  client: Client,
  kind: Kind,
  { namespace, name }: { readonly namespace?: string; readonly name: string },
  signal: AbortSignal,
): Promise<T | undefined> {
  const resource = RESOURCES[kind];
  const query = new URLSearchParams({ fieldSelector: `metadata.name=${name}` });
  const request = { action: `list ${resourceName(resource)}`, path: `${pathOf(resource, namespace)}?${query}`, signal };
  const list = await retrying(signal, () => client.json<{ items?: T[] | null } | null>(request));
  return list?.items?.[0];
}
