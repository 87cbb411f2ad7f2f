// Puts our one soft taint on a node, or takes it off.
import { ignoreBody, type Client } from '../http/client.ts';
import { hasCode } from '../http/request-error.ts';
import { retrying } from '../http/retry.ts';
import type { Objects, Taint } from '../model/api.ts';
import { STEERING_TAINT } from '../model/marks.ts';
import { readByName } from '../read/one.ts';
import { pathOf, RESOURCES } from '../wire/resources.ts';

const MOST_CONFLICTS = 5;

/** A patch replaces the whole list of taints. The resourceVersion proves that nobody else's has come or gone. */
async function tryToReplaceOurs(client: Client, name: string, ours: readonly Taint[], signal: AbortSignal) {
  const node = await readByName<Objects['Node']>(client, 'Node', { name }, signal);
  const taints = node?.spec?.taints ?? [];
  const others = taints.filter(({ key }) => key !== STEERING_TAINT);
  if (!node || (ours.length === 0 && others.length === taints.length)) return;
  const request = {
    action: 'patch nodes',
    method: 'PATCH',
    path: pathOf(RESOURCES.Node, undefined, name),
    headers: { 'content-type': 'application/merge-patch+json' },
    body: { metadata: { resourceVersion: node.metadata?.resourceVersion }, spec: { taints: [...others, ...ours] } },
    signal,
  } as const;
  await retrying(signal, () => client.send(request, ignoreBody));
}

async function replaceOurs(client: Client, name: string, ours: readonly Taint[], signal: AbortSignal): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      return await tryToReplaceOurs(client, name, ours, signal);
    } catch (error) {
      if (!hasCode(error, 404, 409) || conflicts >= MOST_CONFLICTS) throw error;
    }
  }
}

/** `until` is in seconds since the epoch. A node that no longer exists is no failure. */
export const addSteeringTaint = (client: Client, node: string, until: number, signal: AbortSignal): Promise<void> =>
  replaceOurs(client, node, [{ key: STEERING_TAINT, value: `${until}`, effect: 'PreferNoSchedule' }], signal);

export const liftSteeringTaint = (client: Client, node: string, signal: AbortSignal): Promise<void> =>
  replaceOurs(client, node, [], signal);
