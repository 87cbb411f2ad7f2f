// The args that the two utilization strategies share.
import { namespaces, problemIf, warningIf, type ArgsProblem } from '../schema/args.ts';
import type { Percents } from './usage.ts';

export const percentages = (description: string) =>
  ({
    type: 'object',
    title: 'percentages by resource, such as { cpu: 20, memory: 20 }',
    description,
    minProperties: 1,
    additionalProperties: { type: 'number', minimum: 0, maximum: 100 },
  }) as const;

export const utilizationArgs = {
  numberOfNodes: { type: 'integer', default: 0, description: 'Act only when more than this many nodes are underused.' },
  evictableNamespaces: { ...namespaces, description: 'Pods in the namespaces under exclude stay, but count as usage.' },
} as const;

const STANDARD_RESOURCE =
  /^(cpu|memory|pods|ephemeral-storage|MetricResource|(hugepages|attachable-volumes)-.+|.+\/.+)$/;

export const checkUtilization = (args: {
  thresholds: Percents;
  evictableNamespaces?: { include: readonly string[] };
}): ArgsProblem[] => [
  ...problemIf(
    args.evictableNamespaces?.include.length,
    ['evictableNamespaces', 'include'],
    'evictableNamespaces takes only exclude, not include',
  ),
  ...Object.keys(args.thresholds).flatMap((resource) =>
    warningIf(
      !STANDARD_RESOURCE.test(resource),
      ['thresholds', resource],
      `no node will have a resource named ${resource}; use cpu, memory, pods or a name such as example.com/gpu`,
    ),
  ),
];
