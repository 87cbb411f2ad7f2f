// Asks the API server what this account may do, so that all that is missing can be named at once.
import { ClusterError } from '../errors.ts';
import type { Client } from '../http/client.ts';
import { hasCode, type RequestError } from '../http/request-error.ts';

/** A right on a resource of the core group. */
export interface Right {
  readonly verb: string;
  readonly resource: 'pods' | 'nodes';
  readonly subresource?: string;
  /** Absent for the whole cluster. */
  readonly namespace?: string;
}

/** As in a refusal: "create pods/eviction". */
export const actionOf = ({ verb, resource, subresource }: Right): string =>
  `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;

export class MissingRights extends ClusterError {
  readonly actions: readonly string[];
  readonly user?: string;

  constructor(actions: readonly string[], user?: string) {
    super(`forbidden (403); grant the right to ${actions.join(', ')}${user ? ` to ${user}` : ''}`);
    this.actions = actions;
    this.user = user;
  }
}

/** The account's name in quotes, if the refusal gives it. */
export const refusedUser = ({ facts }: RequestError): string | undefined =>
  /User ("[^"]*")/.exec(facts.status?.message ?? '')?.[1];

/** RBAC said no, and not a proxy or a webhook. */
export const isMissingRight = (error: unknown): error is RequestError =>
  hasCode(error, 403) && error.why.includes('grant the right');

/** A review that fails proves nothing, and the request itself will tell. */
async function isDenied(client: Client, right: Right, signal: AbortSignal): Promise<boolean> {
  const review = await client
    .json<{ status?: { allowed?: boolean } } | null>({
      action: 'create selfsubjectaccessreviews.authorization.k8s.io',
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      body: {
        apiVersion: 'authorization.k8s.io/v1',
        kind: 'SelfSubjectAccessReview',
        spec: { resourceAttributes: right },
      },
      signal,
    })
    .catch(() => null);
  return review?.status?.allowed === false;
}

export async function deniedAmong(client: Client, rights: readonly Right[], signal: AbortSignal): Promise<Right[]> {
  const denials = await Promise.all(rights.map((right) => isDenied(client, right, signal)));
  return rights.filter((_, i) => denials[i]);
}
