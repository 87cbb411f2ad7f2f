// What every command that plans starts from.
import { InputError } from '../errors.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Needs } from '../plan/needs.ts';
import type { PlanOptions, Policy } from '../plan/policy.ts';
import { loadPolicy } from '../policy/load.ts';
import { loadSchedulerConfig } from '../policy/scheduler-config.ts';
import { readText, STDIN } from '../text.ts';
import type { Context } from './context.ts';
import { within } from './deadline.ts';
import type { SourceFlags } from './options.ts';
import { readPolicy } from './policy-commands.ts';
import { tuneForShortRun } from './tuning.ts';

export interface Inputs {
  readonly policy: Policy;
  readonly options: PlanOptions;
  readonly warnings: readonly string[];
}

export interface Observation {
  readonly inventory: Inventory;
  readonly now: number;
  /** The name of the cluster, or of the snapshot's file. */
  readonly cluster: string;
}

/** The default protections, and no strategy. */
const NO_POLICY = '{ apiVersion: descheduler/v1alpha2, kind: DeschedulerPolicy, profiles: [{ name: default }] }';

export async function readInputs(
  flags: SourceFlags & { policy?: string; baseline?: string },
  context: Context,
): Promise<Inputs> {
  const file = flags['scheduler-config'];
  if (flags.now !== undefined && flags.snapshot === undefined) throw new InputError('--now works only with --snapshot');
  if ([flags.policy, flags.baseline, flags.snapshot, file].filter((name) => name === STDIN).length > 1)
    throw new InputError('only one file can come from standard input');
  const { policy, warnings } =
    flags.policy === undefined
      ? { policy: loadPolicy(NO_POLICY, 'the default policy').policy, warnings: [] }
      : await within(flags.timeout, readPolicy(flags.policy, context));
  const scheduler =
    file === undefined ? undefined : loadSchedulerConfig(await within(flags.timeout, readText(file)), file);
  return {
    policy,
    options: { schedulerProfiles: scheduler?.profiles, evictionsInBackground: flags['feature-gates'] },
    warnings: [...warnings, ...(scheduler?.warnings ?? [])],
  };
}

/** The cluster as a snapshot or the API server has it. It makes no write. */
export async function observe(
  flags: SourceFlags,
  policy: Policy,
  needs: Needs,
  { log }: Context,
): Promise<Observation> {
  if (flags.snapshot === undefined) {
    const session = await (await import('./session.ts')).Session.open(flags, log);
    const { inventory, now } = await session.takeInventory(needs, policy);
    return { inventory, now, cluster: session.client.name };
  }
  const { readSnapshot } = await import('../snapshot/reader.ts');
  tuneForShortRun();
  const { inventory, takenAt } = await within(flags.timeout, readSnapshot(flags.snapshot, needs));
  return { inventory, now: flags.now ?? takenAt ?? Date.now(), cluster: `snapshot ${flags.snapshot}` };
}
