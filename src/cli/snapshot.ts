import { ClusterError } from '../errors.ts';
import { KINDS } from '../wire/resources.ts';
import { KINDS_SINCE_FORMAT_2 } from '../snapshot/format.ts';
import { SnapshotWriter } from '../snapshot/writer.ts';
import { needsOf } from '../plan/needs.ts';
import { describeFileError } from '../text.ts';
import { EXIT, type Context } from './context.ts';
import { printAll } from './io.ts';
import type { ClusterFlags } from './options.ts';
import { readPolicy } from './policy-commands.ts';
import { Session } from './session.ts';

export async function snapshot(flags: ClusterFlags & { policy?: string }, context: Context): Promise<number> {
  const policy = flags.policy === undefined ? undefined : (await readPolicy(flags.policy, context)).policy;
  const session = await Session.open(flags, context.log);
  const writer = new SnapshotWriter();
  const listing = await session.read(writer, {
    needs: {
      kinds: KINDS,
      prometheusQueries: policy ? needsOf(policy).prometheusQueries : [],
      optionalKinds: ['NodeMetrics', 'PodMetrics', ...KINDS_SINCE_FORMAT_2],
    },
    prometheus: policy?.prometheus,
  });
  for (const warning of listing.warnings ?? []) context.log.warn(warning);
  await printAll(context.stdout, writer.pieces(listing, session.client.now())).catch((error) => {
    throw new ClusterError(`the snapshot cannot be written: ${describeFileError(error)}`);
  });
  return EXIT.ok;
}
