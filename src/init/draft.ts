// The policy that init proposes, as data, and the document that it stands for.
import { groupBy } from '../model/collections.ts';
import type { Policy } from '../plan/policy.ts';
import { loadPolicy } from '../policy/load.ts';
import { V1ALPHA2 } from '../policy/schema.ts';
import { STRATEGIES } from '../strategies/index.ts';

export interface ProfileName {
  readonly name: string;
  readonly nodeSelector?: string;
}

export const DEFAULT_PROFILE: ProfileName = { name: 'default' };

/** One strategy in one profile. */
export interface Part {
  readonly profile: ProfileName;
  readonly strategy: string;
  readonly args: object;
  /** What it is for, in a sentence or two. */
  readonly purpose: string;
}

export interface Draft {
  readonly limits: { readonly total: number; readonly perNode: number };
  readonly ignoredVolumes: readonly string[];
  /** Within a phase, the earlier ones have the first claim on the limits. */
  readonly parts: readonly Part[];
}

export const HEADER = { apiVersion: V1ALPHA2, kind: 'DeschedulerPolicy' };
export const NO_OUTAGE = { allowOutage: 'Never' };

export const limitsOf = ({ limits }: Draft) => ({
  maxNoOfPodsToEvictTotal: limits.total,
  maxNoOfPodsToEvictPerNode: limits.perNode,
});

export const profilesOf = ({ parts }: Draft): Map<ProfileName, Part[]> => groupBy(parts, ({ profile }) => profile);

export function evictorConfigOf({ ignoredVolumes }: Draft) {
  const args = { podProtections: { config: { PodsWithLocalStorage: { ignoredVolumes } } } };
  return ignoredVolumes.length > 0 ? [{ name: 'DefaultEvictor', args }] : [];
}

export const configOf = ({ strategy: name, args }: Part) => (Object.keys(args).length > 0 ? { name, args } : { name });

export function pluginsOf(parts: readonly Part[]) {
  const names = parts.map(({ strategy }) => strategy);
  const phases = groupBy(names, (name) => STRATEGIES.get(name)!.phase);
  return Object.fromEntries([...phases].map(([phase, enabled]) => [phase, { enabled }]));
}

/** The draft goes through the same loading as a user's file. */
export function policyOf(draft: Draft): Policy {
  const profiles = [...profilesOf(draft)].map(([profile, parts]) => ({
    ...profile,
    pluginConfig: [...evictorConfigOf(draft), ...parts.map(configOf)],
    plugins: pluginsOf(parts),
  }));
  const document = { ...HEADER, ...NO_OUTAGE, ...limitsOf(draft), profiles };
  return loadPolicy(JSON.stringify(document), 'the proposed policy').policy;
}
