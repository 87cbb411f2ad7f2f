// What planning and explaining both start from.
import { InputError } from '../errors.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Needs } from '../plan/needs.ts';
import type { PlanOptions, Policy } from '../plan/policy.ts';
import { loadSchedulerConfig } from '../policy/scheduler-config.ts';
import { readText, STDIN } from '../text.ts';
import type { Context } from './context.ts';
import { within } from './deadline.ts';
import type { PlanFlags } from './options.ts';
import { readPolicy } from './policy-commands.ts';

export interface Inputs {
  readonly policy: Policy;
  readonly options: PlanOptions;
  readonly warnings: readonly string[];
}

export async function readInputs(flags: PlanFlags, context: Context): Promise<Inputs> {
  const file = flags['scheduler-config'];
  if (flags.now !== undefined && flags.snapshot === undefined) throw new InputError('--now works only with --snapshot');
  if ([flags.policy, flags.snapshot, file].filter((name) => name === STDIN).length > 1)
    throw new InputError('only one file can come from standard input');
  const { policy, warnings } = await within(flags.timeout, readPolicy(flags.policy, context));
  const scheduler =
    file === undefined ? undefined : loadSchedulerConfig(await within(flags.timeout, readText(file)), file);
  return {
    policy,
    options: { schedulerProfiles: scheduler?.profiles, evictionsInBackground: flags['feature-gates'] },
    warnings: [...warnings, ...(scheduler?.warnings ?? [])],
  };
}

export const openSession = async (flags: PlanFlags, { log }: Context) =>
  (await import('./session.ts')).Session.open(flags, log);

/** The cluster as a snapshot or the API server has it. It makes no write. */
export async function observe(
  flags: PlanFlags,
  policy: Policy,
  needs: Needs,
  context: Context,
): Promise<{ inventory: Inventory; now: number }> {
  if (flags.snapshot === undefined) return (await openSession(flags, context)).takeInventory(needs, policy);
  const { readSnapshot } = await import('../snapshot/reader.ts');
  const { inventory, takenAt } = await within(flags.timeout, readSnapshot(flags.snapshot, needs));
  return { inventory, now: flags.now ?? takenAt ?? Date.now() };
}
