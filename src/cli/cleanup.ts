// Finishes or undoes what earlier runs left, and evicts nothing else.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Lease } from '../change/lease.ts';
import { ClusterError } from '../errors.ts';
import { detachedPodsIn, foundPod, foundTaint, steeredNodesIn } from '../plan/leftovers.ts';
import type { Leftover } from '../plan/outcome.ts';
import { plain } from '../report/escape.ts';
import { Run } from '../run/run.ts';
import { sweep } from '../run/sweep.ts';
import { EXIT, type Context } from './context.ts';
import { print } from './io.ts';
import type { CleanupFlags } from './options.ts';
import { Session } from './session.ts';

const NEEDS = { kinds: ['Pod', 'Node'], prometheusQueries: [] } as const;
const LEASE_POLL_MS = 1000;
const NO_POLICY = {
  execution: { waves: false, surge: false, steer: false, readyTimeoutMs: 0 },
  evictionFailureEventNotification: false,
};

/** A run that was killed a moment ago still holds the lease, but does not renew it. */
async function awaitLease(lease: Lease, durationMs: number, { deadline }: Session, { log }: Context): Promise<void> {
  const end = performance.now() + durationMs + LEASE_POLL_MS;
  for (;;) {
    const rival = await lease.acquire(deadline.stop);
    if (!rival) return;
    if (performance.now() > end) throw new ClusterError(`${rival}; try again once it has ended`);
    log.progress(() => 'Waiting for the lease');
    await sleep(LEASE_POLL_MS);
  }
}

async function find(session: Session): Promise<Leftover[]> {
  const { inventory } = await session.takeInventory(NEEDS, {});
  return [...detachedPodsIn(inventory).map(foundPod), ...steeredNodesIn(inventory).map(foundTaint)];
}

async function clear(session: Session, durationMs: number, context: Context): Promise<Leftover[]> {
  const lease = session.lease(durationMs);
  let run: Run | undefined;
  try {
    await awaitLease(lease, durationMs, session, context);
    const stock = await session.takeInventory(NEEDS, {}, { record: lease.recordAtStart });
    run = new Run({ client: session.client, lease, policy: NO_POLICY, ...session.deadline }, stock);
    return await sweep(run, steeredNodesIn(stock.inventory));
  } finally {
    run?.close();
    await lease.release();
  }
}

export async function cleanup(flags: CleanupFlags, context: Context): Promise<number> {
  const session = await Session.open(flags, context.log);
  const leftovers = await (flags['dry-run']
    ? find(session)
    : clear(session, flags['leader-elect-lease-duration'], context));
  const lines = leftovers.map(({ kind, name, outcome, detail }) =>
    plain(
      `${outcome}: ${kind === 'detached-pod' ? 'the detached pod' : 'the steering taint on'} ${name}${detail ? `: ${detail}` : ''}`,
    ),
  );
  context.log.endProgress();
  await print(context.stdout, `${lines.join('\n') || 'Nothing was left to clean up.'}\n`);
  return leftovers.some(({ outcome }) => outcome === 'failed') ? EXIT.failed : EXIT.ok;
}
