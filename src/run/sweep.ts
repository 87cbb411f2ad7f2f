// Finishes or undoes what an earlier run left.
import pLimit from 'p-limit';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { detachedPodsIn, foundPod, foundTaint } from '../plan/leftovers.ts';
import type { Leftover } from '../plan/outcome.ts';
import { readOwner, stayingPodsOf } from './owners.ts';
import type { Run } from './run.ts';
import { lift } from './steering.ts';
import { evictDetached, undoDetach } from './surge.ts';
import { until } from './waiting.ts';

const CONCURRENCY = 8;
/** For a ReplicaSet to adopt a pod and delete the one that it then has too many. */
const LONGEST_SETTLING_MS = 3000;

async function sweepPod(run: Run, pod: Pod): Promise<Leftover> {
  const { live, stop } = run;
  const owner = pod.owners.find(({ kind }) => kind === 'ReplicaSet');
  const state = owner && (await readOwner(run, pod.namespace, owner));
  const verdict = state && (await evictDetached(run, pod, owner, state, 'an unfinished surge'));
  const patience = { forMs: LONGEST_SETTLING_MS, signal: stop };
  if (verdict?.outcome === 'evicted' || verdict?.outcome === 'gone') {
    await until(() => live.hasLeft(pod), patience);
    return { ...foundPod(pod), outcome: 'finished', detail: 'its replacement was Ready, so it was evicted' };
  }

  const failure = await undoDetach(run, pod);
  if (failure) return { ...foundPod(pod), outcome: 'failed', detail: failure };
  const isAdopted = () => live.hasLeft(pod) || live.pod(pod)?.controller !== undefined;
  if (state) await until(() => isAdopted() && stayingPodsOf(run, owner).length <= state.replicas, patience);
  return { ...foundPod(pod), outcome: 'undone', detail: 'it was given back to its ReplicaSet' };
}

async function sweepNode(run: Run, node: Node): Promise<Leftover> {
  const failure = await lift(run, node.name);
  return { ...foundTaint(node), outcome: failure ? 'failed' : 'undone', detail: failure ?? 'the taint was lifted' };
}

/** Deals with every detached pod of the listing, and lifts the steering taint from the nodes that are given. */
export async function sweep(run: Run, tainted: readonly Node[]): Promise<Leftover[]> {
  const limit = pLimit(CONCURRENCY);
  return Promise.all([
    ...detachedPodsIn(run.stock.inventory).map((pod) => limit(sweepPod, run, pod)),
    ...tainted.map((node) => limit(sweepNode, run, node)),
  ]);
}
