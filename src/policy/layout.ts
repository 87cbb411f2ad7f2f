// Mistakes in a policy's outline. Each would cause many errors further in, none of which names the cause.
import { isMapping, type Mapping } from '../mapping.ts';
import type { Problem } from './problems.ts';
import { PLUGIN_SCHEMAS, policySchema, V1ALPHA2 } from './schema.ts';
import { V1ALPHA1 } from './v1alpha1-keys.ts';

const PROFILE_KEYS = Object.keys(policySchema.properties!.profiles!.items!.properties!);

const isPlugin = (name: unknown): name is string => typeof name === 'string' && PLUGIN_SCHEMAS.has(name);

/** A real profile may be named after its plugin, but it then has no args of its own. */
function isPluginEntry(profile: unknown): profile is Mapping {
  if (!isMapping(profile) || !isPlugin(profile.name)) return false;
  if ('args' in profile) return true;
  const hasForeignKey = Object.keys(profile).some((key) => !PROFILE_KEYS.includes(key));
  return hasForeignKey && !profile.plugins && !profile.pluginConfig;
}

function pluginsAsProfiles(profiles: unknown): string[] {
  if (isMapping(profiles)) return Object.keys(profiles).filter(isPlugin);
  if (!Array.isArray(profiles)) return [];
  return profiles.map((profile) => (isPluginEntry(profile) ? profile.name : profile)).filter(isPlugin);
}

export function layoutProblem({ apiVersion, strategies, profiles }: Mapping): Problem | undefined {
  if (strategies && profiles)
    return {
      path: ['strategies'],
      message: 'both strategies (v1alpha1) and profiles (v1alpha2) are set; remove one of them',
    };
  if (apiVersion === undefined)
    return { path: [], message: `apiVersion is missing; add apiVersion: ${strategies ? V1ALPHA1 : V1ALPHA2}` };
  if (apiVersion === V1ALPHA1 && profiles)
    return { path: ['profiles'], message: `profiles needs apiVersion: ${V1ALPHA2}` };
  if (apiVersion !== V1ALPHA1 && strategies)
    return { path: ['strategies'], message: `strategies needs apiVersion: ${V1ALPHA1}` };

  const plugins = [...new Set(pluginsAsProfiles(profiles))];
  if (plugins.length === 0) return undefined;
  const cause =
    plugins.length === 1
      ? `${plugins[0]} is a plugin, not a profile; it belongs`
      : `${plugins.join(', ')} are plugins, not profiles; they belong`;
  return {
    path: ['profiles'],
    message: `${cause} under a profile's pluginConfig, as in profiles: [{ name: default, pluginConfig: [{ name: ${plugins[0]}, args: {...} }], plugins: {...} }]`,
  };
}
