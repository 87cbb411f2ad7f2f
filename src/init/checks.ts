// What init looks for besides uneven load. Each check is a strategy, and what it wants is what is wrong.
import { plural, someOf } from '../model/collections.ts';
import type { Held } from '../plan/result.ts';
import { workloadIn } from '../report/totals.ts';
import { DEFAULT_PROFILE, type Part } from './draft.ts';

export interface Check extends Part {
  /** It is in the policy even if it finds nothing today. */
  readonly isAlwaysOn: boolean;
  /** A line on the pods that the strategy wants. */
  describe(wanted: readonly Held[]): string;
}

const listing = (noun: string, names: readonly string[]) => {
  const distinct = [...new Set(names)];
  return `${plural(distinct.length, noun)} (${someOf(distinct, 2)})`;
};
const workloads = (wanted: readonly Held[]) => listing('workload', wanted.map(workloadIn));
const podsOf = (wanted: readonly Held[]) => `${plural(wanted.length, 'pod')} of ${workloads(wanted)}`;

const check = (own: Omit<Check, 'profile'>): Check => ({ ...own, profile: DEFAULT_PROFILE });

export const TAINTS = check({
  strategy: 'RemovePodsViolatingNodeTaints',
  args: { ignoreWellKnownTaints: true },
  purpose:
    'Moves pods off a node that has a taint which they do not tolerate. ' +
    'Without ignoreWellKnownTaints it also drains cordoned nodes.',
  isAlwaysOn: true,
  describe(wanted) {
    const nodes = wanted.map(({ pod }) => pod.nodeName!);
    return `Taints that are not tolerated: ${plural(wanted.length, 'pod')} on ${listing('node', nodes)}.`;
  },
});

export const CHECKS: readonly Check[] = [
  check({
    strategy: 'RemoveFailedPods',
    args: { minPodLifetimeSeconds: 3600 },
    purpose: 'Deletes failed pods that are at least an hour old. Their logs go with them.',
    isAlwaysOn: true,
    describe: (wanted) => `Failed pods: ${podsOf(wanted)}.`,
  }),
  check({
    strategy: 'RemovePodsHavingTooManyRestarts',
    args: { podRestartThreshold: 100, includingInitContainers: true },
    purpose: 'Replaces pods that have restarted 100 times, in case their node is the cause.',
    isAlwaysOn: false,
    describe: (wanted) => `100 restarts or more: ${podsOf(wanted)}.`,
  }),
  TAINTS,
  check({
    strategy: 'RemovePodsViolatingNodeAffinity',
    args: {
      nodeAffinityType: [
        'requiredDuringSchedulingIgnoredDuringExecution',
        'preferredDuringSchedulingIgnoredDuringExecution',
      ],
    },
    purpose: 'Moves pods to the nodes that their node affinity requires or prefers.',
    isAlwaysOn: false,
    describe: (wanted) => `Node affinity that is not met: ${podsOf(wanted)}.`,
  }),
  check({
    strategy: 'RemovePodsViolatingInterPodAntiAffinity',
    args: { includePreferred: true },
    purpose: 'Separates pods whose required or preferred anti-affinity asks for that.',
    isAlwaysOn: false,
    describe: (wanted) => `Pod anti-affinity that is not met: ${workloads(wanted)}.`,
  }),
  check({
    strategy: 'RemovePodsViolatingTopologySpreadConstraint',
    args: { constraints: ['DoNotSchedule', 'ScheduleAnyway'] },
    purpose: 'Brings workloads back within the maxSkew of their topology spread constraints.',
    isAlwaysOn: true,
    describe: (wanted) => `Broken spread constraints: ${workloads(wanted)}.`,
  }),
  check({
    strategy: 'RemoveDuplicates',
    args: {},
    purpose: 'Spreads replicas that share a node, so that one node failing takes fewer of them.',
    isAlwaysOn: false,
    describe: (wanted) => `Replicas stacked on one node: ${workloads(wanted)}.`,
  }),
];
