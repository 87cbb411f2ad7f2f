// The rights that a real run needs beyond its lists. They are asked about while the cluster is being listed.
import type { Client } from '../http/client.ts';
import type { Needs } from '../plan/needs.ts';
import type { Policy } from '../plan/policy.ts';
import type { Plan, PlannedEviction } from '../plan/result.ts';
import { actionOf, deniedAmong, MissingRights, type Right } from '../read/rights.ts';

const WATCH_NODES: Right = { verb: 'watch', resource: 'nodes' };
const WATCH_PODS: Right = { verb: 'watch', resource: 'pods' };
const PATCH_NODES: Right = { verb: 'patch', resource: 'nodes' };
const PATCH_PODS: Right = { verb: 'patch', resource: 'pods' };
const DELETE_PODS: Right = { verb: 'delete', resource: 'pods' };
const EVICT: Right = { verb: 'create', resource: 'pods', subresource: 'eviction' };

/** A Role in each victim's namespace is as good as a ClusterRole for these. */
const NEEDED_BY = new Map<Right, (eviction: PlannedEviction) => boolean>([
  [EVICT, ({ kind }) => kind !== 'force-delete'],
  [DELETE_PODS, ({ kind }) => kind === 'force-delete'],
  [PATCH_PODS, ({ surge }) => surge],
]);

const describe = (right: Right) => `${actionOf(right)}${right.namespace ? ` in ${right.namespace}` : ''}`;

export class RightsCheck {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #denied: Promise<Right[]>;

  constructor(client: Client, { execution, profiles }: Policy, { namespaces }: Needs, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
    const forceDeletes = profiles.some(({ strategies }) =>
      strategies.some(({ strategy }) => strategy.reaches === 'terminating'),
    );
    const rights = [
      WATCH_NODES,
      ...(namespaces?.map((namespace) => ({ ...WATCH_PODS, namespace })) ?? [WATCH_PODS]),
      EVICT,
      ...(forceDeletes ? [DELETE_PODS] : []),
      ...(execution.surge ? [PATCH_PODS] : []),
      ...(execution.steer ? [PATCH_NODES] : []),
    ];
    this.#denied = deniedAmong(client, rights, signal);
  }

  /** If lists were forbidden, the error that is returned names all else that is missing too. */
  async complete(error: unknown): Promise<unknown> {
    if (!(error instanceof MissingRights)) return error;
    return new MissingRights([...error.actions, ...(await this.#denied).map(describe)], error.user);
  }

  /** Throws unless the plan can be carried out. */
  async require({ evictions }: Plan): Promise<void> {
    const missing = await Promise.all((await this.#denied).map((right) => this.#whereMissing(right, evictions)));
    if (missing.some((actions) => actions.length > 0)) throw new MissingRights(missing.flat());
  }

  /** For a run with nothing to do. Rights that a Role could give are left out, since no pod shows where to ask. */
  async warnings(): Promise<string[]> {
    const denied = (await this.#denied).filter((right) => !NEEDED_BY.has(right));
    return denied.length > 0
      ? [`a run that has pods to evict will need the right to ${denied.map(describe).join(', ')}`]
      : [];
  }

  async #whereMissing(right: Right, evictions: readonly PlannedEviction[]): Promise<string[]> {
    const isNeededBy = NEEDED_BY.get(right);
    if (!isNeededBy) return [describe(right)];
    const namespaces = new Set(evictions.filter(isNeededBy).map(({ pod }) => pod.namespace));
    const local = [...namespaces].map((namespace) => ({ ...right, namespace }));
    const denied = await deniedAmong(this.#client, local, this.#signal);
    return denied.length > 0 && denied.length === local.length ? [describe(right)] : denied.map(describe);
  }
}
