// The two halves of a surge. Each patch names the pod's UID, and can safely be sent twice.
import { ignoreBody, type Client, type Request } from '../http/client.ts';
import { retrying } from '../http/retry.ts';
import { MOVING_SUFFIX, TEMPLATE_HASH_LABEL } from '../model/marks.ts';
import type { Pod } from '../model/pod.ts';
import { pathOf, RESOURCES } from '../wire/resources.ts';

type Conditions = Pick<Request, 'signal' | 'unless' | 'beforeSend'>;

function patchMetadata(client: Client, { namespace, name, uid }: Pod, metadata: object, conditions: Conditions) {
  const request: Request = {
    action: 'patch pods',
    method: 'PATCH',
    path: pathOf(RESOURCES.Pod, namespace, name),
    headers: { 'content-type': 'application/strategic-merge-patch+json' },
    body: { metadata: { uid, ...metadata } },
    ...conditions,
  };
  return retrying(conditions.unless ?? conditions.signal, () => client.send(request, ignoreBody));
}

function ownHash({ labels }: Pod): string {
  const hash = labels[TEMPLATE_HASH_LABEL]!;
  return hash.endsWith(MOVING_SUFFIX) ? hash.slice(0, -MOVING_SUFFIX.length) : hash;
}

/**
 * Takes the pod out of its ReplicaSet, which then makes another, while the pod goes on serving.
 * The owner reference stays, without control, so that the pod cannot outlive its Deployment.
 */
export function detach(client: Client, pod: Pod, conditions: Conditions): Promise<void> {
  const metadata = {
    labels: { [TEMPLATE_HASH_LABEL]: ownHash(pod) + MOVING_SUFFIX },
    ownerReferences: [{ uid: pod.controller!.uid, controller: null, blockOwnerDeletion: null }],
  };
  return patchMetadata(client, pod, metadata, conditions);
}

/** Undoes `detach`. The ReplicaSet adopts the pod again, and deletes whichever pod it then has too many. */
export function reattach(client: Client, pod: Pod, signal: AbortSignal): Promise<void> {
  return patchMetadata(client, pod, { labels: { [TEMPLATE_HASH_LABEL]: ownHash(pod) } }, { signal });
}
