// How a pod's controller is doing: how many pods it wants, how many it has, and what is wrong with them.
import type { ContainerState, Owner, Pod } from '../model/pod.ts';
import type { StalledWorkload } from '../plan/outcome.ts';
import { readByName } from '../read/one.ts';
import type { Run } from './run.ts';

const SIZED_KINDS = ['ReplicaSet', 'StatefulSet', 'ReplicationController'] as const;
const IMAGE_TROUBLE = /Image/;

interface Conditions {
  readonly status?: { readonly conditions?: readonly { readonly type?: string; readonly message?: string }[] };
}

interface OwnerObject extends Conditions {
  readonly metadata?: { readonly uid?: string; readonly deletionTimestamp?: string };
  readonly spec?: { readonly replicas?: number; readonly minReadySeconds?: number };
}

export interface OwnerState {
  /** Zero if it is gone. */
  readonly replicas: number;
  readonly minReadySeconds: number;
  /** Why it cannot make a pod. */
  readonly failure?: string;
}

const messageOf = (object: Conditions | undefined, type: string) =>
  object?.status?.conditions?.find((condition) => condition.type === type)?.message;

/** The kind of an owner whose size can be listed. */
export const sizedKindOf = (owner: Owner | undefined) => SIZED_KINDS.find((kind) => kind === owner?.kind);

/** Returns nothing if the owner is of another kind, or cannot be read. */
export async function readOwner(run: Run, namespace: string, owner: Owner): Promise<OwnerState | undefined> {
  const kind = sizedKindOf(owner);
  if (!kind) return undefined;
  const reading = readByName<OwnerObject>(run.client, kind, { namespace, name: owner.name }, run.stop);
  const object = await reading.catch(() => 'unreadable' as const);
  if (object === 'unreadable') return undefined;
  if (object?.metadata?.uid !== owner.uid || object.metadata.deletionTimestamp)
    return { replicas: 0, minReadySeconds: 0 };
  return {
    replicas: object.spec?.replicas ?? 1,
    minReadySeconds: object.spec?.minReadySeconds ?? 0,
    failure: messageOf(object, 'ReplicaFailure'),
  };
}

/** The owner's pods that are not finished and not on their way out. */
export const stayingPodsOf = ({ live, ledger }: Run, owner: Owner): Pod[] =>
  live.podsOfController(owner.uid).filter((pod) => !pod.deletion && !pod.state.finished && !ledger.isLeaving(pod));

/** Those of them that have been serving for `minReadySeconds`. */
export function availablePodsOf(run: Run, owner: Owner, minReadySeconds: number): Pod[] {
  const latest = minReadySeconds > 0 ? run.client.now() / 1000 - minReadySeconds : Infinity;
  const readySince = ({ state, conditionTimes }: Pod) =>
    conditionTimes[state.conditions.findIndex(({ type }) => type === 'Ready')] ?? 0;
  return stayingPodsOf(run, owner).filter((pod) => run.live.isServing(pod) && readySince(pod) <= latest);
}

type Trouble = Pick<StalledWorkload, 'cause' | 'detail'>;

const hasCrashed = ({ restarts, exitCode, waiting }: ContainerState) =>
  restarts > 0 || Boolean(exitCode) || waiting === 'CrashLoopBackOff';

async function troubleOf(run: Run, pod: Pod): Promise<Trouble> {
  const { name, nodeName, state } = pod;
  if (!nodeName) {
    const object = await readByName<Conditions>(run.client, 'Pod', pod, run.stop).catch(() => undefined);
    const why = messageOf(object, 'PodScheduled');
    return { cause: 'pending', detail: `${name} has no node${why ? `: ${why}` : ''}` };
  }
  const waiting = state.containers.map((container) => container.waiting).filter((reason) => reason !== undefined);
  const pulling = waiting.find((reason) => IMAGE_TROUBLE.test(reason));
  if (pulling) return { cause: 'image-pull', detail: `${name} cannot pull its image (${pulling})` };
  if (state.containers.some(hasCrashed)) return { cause: 'crash', detail: `${name} keeps crashing` };
  return { cause: 'not-ready', detail: `${name} is not Ready${waiting[0] ? ` (${waiting[0]})` : ''}` };
}

/** Says why an owner has not got a working pod in place of `victim`. */
export async function diagnose(run: Run, victim: Pod): Promise<Trouble> {
  const owner = victim.controller!;
  const failure = (await readOwner(run, victim.namespace, owner))?.failure;
  if (failure) return { cause: failure.includes('quota') ? 'quota' : 'not-created', detail: failure };
  const [newest] = stayingPodsOf(run, owner)
    .filter((pod) => !run.live.isServing(pod))
    .sort((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0));
  if (newest) return troubleOf(run, newest);
  return { cause: 'not-created', detail: `${owner.kind} ${owner.name} has made no pod in place of ${victim.name}` };
}
