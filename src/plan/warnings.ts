// What in a policy or a cluster is valid, but surely not meant.
import type { Cluster } from '../model/cluster.ts';
import { plural, someOf } from '../model/collections.ts';
import { listedIn } from '../model/name-pattern.ts';
import { fullName, type Pod } from '../model/pod.ts';
import { formatSelector, matches, type Labels, type Selector } from '../model/selector.ts';
import type { ScopeArgs } from '../schema/args.ts';
import type { Evictor } from './policy.ts';
import { namespacesOf, strategySelector } from './scope.ts';

export function doubtfulPods(cluster: Cluster): string[] {
  const mention = (what: string, detailOf: (pod: Pod) => string | false | undefined) => {
    const named = cluster.inventory.pods.filter(detailOf).map((pod) => `${fullName(pod)} (${detailOf(pod)})`);
    return named.length > 0 ? [`${plural(named.length, 'pod')} ${what} and will be kept: ${someOf(named)}`] : [];
  };
  return [
    ...mention('could not be read', (pod) => pod.problem),
    ...mention('named a node that is not in the cluster', (pod) => !cluster.nodeOf(pod) && pod.nodeName),
  ];
}

function unmatched(setting: string, selector: Selector, noun: string, among: () => readonly { labels: Labels }[]) {
  if (selector.length === 0 || among().some(({ labels }) => matches(selector, labels))) return [];
  return [`${setting} ${formatSelector(selector)} matches no ${noun}`];
}

export const unmatchedNodeSelector = ({ nodes }: Cluster, selector: Selector): string[] =>
  unmatched('nodeSelector', selector, 'node', () => nodes);

export const unmatchedInEvictor = (cluster: Cluster, evictor: Evictor): string[] => [
  ...unmatched('labelSelector', evictor.labelSelector, 'pod', () => cluster.cohorts),
  ...unmatchedNodeSelector(cluster, evictor.nodeSelector),
  ...unmatched('namespaceLabelSelector', evictor.namespaceLabelSelector, 'namespace', () =>
    [...cluster.inventory.namespaces.values()].map((labels) => ({ labels })),
  ),
];

export function unmatchedInScope({ cohorts }: Cluster, args: ScopeArgs): string[] {
  const { include } = namespacesOf(args);
  const inUse = include.length > 0 ? [...new Set(cohorts.map(({ namespace }) => namespace))] : [];
  return [
    ...unmatched('labelSelector', strategySelector(args), 'pod', () => cohorts),
    ...include
      .filter((entry) => !inUse.some(listedIn([entry])))
      .map((entry) => `namespaces.include names ${entry}, which has no pod`),
  ];
}
