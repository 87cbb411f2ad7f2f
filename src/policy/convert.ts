import { dump } from 'js-yaml';
import type { Mapping } from '../mapping.ts';
import { EVICTOR, listFor, OLDER_SWITCHES } from './evictor.ts';

interface Config {
  name: string;
  args?: Mapping & { podProtections?: Record<string, string[]>; metricsUtilization?: Mapping };
}

function modernizeArgs({ name, args }: Config): void {
  if (!args) return;
  if (args.metricsUtilization?.metricsServer) args.metricsUtilization = { source: 'KubernetesMetrics' };
  if (name !== EVICTOR) return;
  for (const [key, protection] of Object.entries(OLDER_SWITCHES)) {
    if (args[key]) ((args.podProtections ??= {})[listFor(protection)] ??= []).push(protection);
    delete args[key];
  }
}

/** Prints a valid policy as bare v1alpha2, with the older spellings replaced by the current ones. */
export function toCurrentYaml(document: Mapping): string {
  const { metricsCollector, ...policy } = structuredClone(document);
  if ((metricsCollector as Mapping | undefined)?.enabled)
    policy.metricsProviders = [...((policy.metricsProviders ?? []) as Mapping[]), { source: 'KubernetesMetrics' }];
  for (const profile of (policy.profiles ?? []) as { pluginConfig?: Config[] }[])
    profile.pluginConfig?.forEach(modernizeArgs);
  return dump(policy, { noRefs: true, lineWidth: -1 });
}
