import { View, type Cluster } from '../model/cluster.ts';
import { compareText, getOrMake, increment, NONE } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { fullName, isOwnedBy, type Pod } from '../model/pod.ts';
import { DEFAULT_PROFILE, scoringBy, type FilterPlugin, type SchedulerProfile, type ScorePlugin } from './config.ts';
import { createLookups, type Lookups } from './lookups.ts';
import * as nodeRules from './node-rules.ts';
import { range, type Cycle, type Filter, type NodeTest, type Scorer } from './plugin.ts';
import { podAffinityFilter, podAffinityScore } from './pod-affinity.ts';
import { preemptionTarget } from './preemption.ts';
import { balanceScore, fitScore, resourceFilter } from './resources.ts';
import { ALWAYS_SOUGHT, hash, sampleSize, searchOrder } from './sampling.ts';
import { spreadFilter, spreadScore } from './spread.ts';
import { attachLimitFilter, exclusiveClaimFilter, volumeAffinityFilter, volumeZoneFilter } from './volumes.ts';

const FILTERS: Record<FilterPlugin, Filter> = {
  NodeUnschedulable: nodeRules.cordonFilter,
  TaintToleration: nodeRules.taintFilter,
  NodeAffinity: nodeRules.nodeAffinityFilter,
  NodePorts: nodeRules.portFilter,
  NodeResourcesFit: resourceFilter,
  VolumeRestrictions: exclusiveClaimFilter,
  NodeVolumeLimits: attachLimitFilter,
  VolumeBinding: volumeAffinityFilter,
  VolumeZone: volumeZoneFilter,
  PodTopologySpread: spreadFilter,
  InterPodAffinity: podAffinityFilter,
};

const SCORERS: Record<ScorePlugin, Scorer> = {
  TaintToleration: nodeRules.taintScore,
  NodeAffinity: nodeRules.nodeAffinityScore,
  PodTopologySpread: spreadScore,
  InterPodAffinity: podAffinityScore,
  NodeResourcesFit: fitScore,
  NodeResourcesBalancedAllocation: balanceScore,
  ImageLocality: nodeRules.imageScore,
};

/** kube-scheduler's filters and scores, asked about a new pod that is like a given one. */
export class Scheduler {
  readonly lookups: Lookups;
  readonly #cluster: Cluster;
  readonly #profiles: Map<string, SchedulerProfile>;
  readonly #order: readonly Node[];
  readonly #unsafe: readonly (string | undefined)[];
  #roomy = { version: 0, byRequests: new Map<string, Node[]>() };

  constructor(cluster: Cluster, profiles: readonly SchedulerProfile[] = NONE, lookups = createLookups(cluster)) {
    this.lookups = lookups;
    this.#cluster = cluster;
    this.#profiles = new Map([DEFAULT_PROFILE, ...profiles].map((profile) => [profile.schedulerName, profile]));
    this.#order = searchOrder(cluster.nodes);
    // Without a pod's containers, how much room it takes is unknown.
    const unreadable = cluster.total('unreadable', View.draining, (pod) => +(!!pod.problem && !pod.spec.images.length));
    this.#unsafe = cluster.nodes.map(({ ready, index }) => {
      if (!ready) return 'node(s) were not Ready';
      return unreadable[index] ? 'node(s) held a pod that could not be read' : undefined;
    });
  }

  /** The same scheduler, but spreading where this one packs, and packing where it does not. */
  withOppositeScoring(): Scheduler {
    const flipped = [...this.#profiles.values()].map((profile) =>
      scoringBy(profile.scoring.type === 'LeastAllocated' ? 'MostAllocated' : 'LeastAllocated', profile),
    );
    return new Scheduler(this.#cluster, flipped, this.lookups);
  }

  /** What the pod depends on that is not modelled, if anything. */
  unknownOf(pod: Pod): string | undefined {
    if (pod.spec.hasResourceClaims) return 'device claims';
    if (pod.volumes.unmodelled[0]) return `the ephemeral or in-tree volume ${pod.volumes.unmodelled[0]}`;
    const unresolved = this.lookups.storage.mountsOf(pod).find(({ volume }) => !volume);
    return unresolved && `the claim ${unresolved.name}, whose volume is unknown`;
  }

  /** Prepares every filter. The test holds until the cluster changes. */
  filter(pod: Pod, view: View): NodeTest {
    const cycle = this.#cycle(pod, view);
    const tests = cycle.profile.filters.flatMap((name) => FILTERS[name](cycle) ?? NONE);
    const pinnedTo = isOwnedBy(pod, ['DaemonSet'])
      ? pod.nodeName
      : this.#cluster.workloads.controllerOf(pod)?.nodeName;
    if (pinnedTo)
      tests.unshift((node) => (node.name === pinnedTo ? undefined : "node(s) didn't match the requested node name"));
    const unsafe = this.#unsafe;
    return (node) => {
      for (let i = 0; i < tests.length; i++) {
        const refusal = tests[i]!(node);
        if (refusal) return refusal;
      }
      return unsafe[node.index];
    };
  }

  /**
   * On a large cluster that is nearly full, the few nodes that the pod could get, which spares asking all the others.
   * Ask before taking the pod off its node, so that a run of refusals shares one answer.
   */
  shortlist(pod: Pod): Node[] | undefined {
    const cycle = this.#cycle(pod, View.settled);
    const { nodes, version } = this.#cluster;
    if (nodes.length <= ALWAYS_SOUGHT || !cycle.profile.filters.includes('NodeResourcesFit')) return undefined;
    if (this.#roomy.version !== version) this.#roomy = { version, byRequests: new Map() };
    const roomy = getOrMake(
      this.#roomy.byRequests,
      `${cycle.profile.schedulerName} ${this.lookups.idOf(pod.spec.requests)}`,
      () => {
        const lacksRoom = resourceFilter(cycle)!;
        const found: Node[] = [];
        for (const node of nodes) if (!lacksRoom(node) && found.push(node) >= ALWAYS_SOUGHT) break;
        return found;
      },
    );
    const own = this.#cluster.nodeOf(pod);
    return roomy.length >= ALWAYS_SOUGHT ? undefined : own && !roomy.includes(own) ? [own, ...roomy] : roomy;
  }

  /**
   * The feasible nodes that the scheduler would score. On a large cluster it stops early, from a start that cannot be
   * known. So the two views start half the list apart, and the pod's own node is always among them.
   */
  sample(pod: Pod, view: View, test: NodeTest = this.filter(pod, view), order = this.#order): Node[] {
    const sought = sampleSize(this.#order.length, this.#cycle(pod, view).profile.percentageOfNodesToScore);
    const start = hash(fullName(pod)) + (view === View.settled ? order.length >> 1 : 0);
    const own = this.#cluster.nodeOf(pod);
    const found = own && !test(own) ? [own] : [];
    for (let tried = 0, at = start % order.length; tried < order.length && found.length < sought; tried++, at++) {
      const node = order[at < order.length ? at : at - order.length]!;
      if (node !== own && !test(node)) found.push(node);
    }
    return found;
  }

  /** Each node's total. Another scheduler's scores are unknown, so for its pods all nodes tie. */
  score(pod: Pod, view: View, nodes: readonly Node[]): Float64Array {
    const totals = new Float64Array(nodes.length);
    if (nodes.length < 2 || !this.#profiles.has(pod.spec.schedulerName)) return totals;
    const cycle = this.#cycle(pod, view);
    for (const [name, weight] of Object.entries(cycle.profile.weights)) {
      const scores = weight > 0 ? SCORERS[name as ScorePlugin](cycle, nodes) : undefined;
      if (scores) for (let i = 0; i < totals.length; i++) totals[i]! += weight * scores[i]!;
    }
    return totals;
  }

  /** The nodes tied for the best score. */
  best(pod: Pod, view: View, nodes: readonly Node[] = this.sample(pod, view)): Node[] {
    const totals = this.score(pod, view, nodes);
    const { max } = range(totals);
    return nodes.filter((_, i) => totals[i] === max);
  }

  preemptionTarget(pod: Pod): Node | undefined {
    return preemptionTarget(this.#cycle(pod, View.draining));
  }

  /** Counts the refusals as the scheduler's own message does. */
  describe(test: NodeTest, shortlist = this.#cluster.nodes): string {
    const total = this.#cluster.nodes.length;
    const refusals = new Map<string | undefined, { nodes: number }>();
    const none = () => ({ nodes: 0 });
    for (const node of shortlist) getOrMake(refusals, test(node), none).nodes++;
    const reasons = new Map<string, number>();
    increment(reasons, 'node(s) had too little room', total - shortlist.length);
    for (const [joined, { nodes }] of refusals)
      for (const reason of joined?.split('\n') ?? NONE) increment(reasons, reason, nodes);
    const counted = [...reasons].map(([reason, nodes]) => `${nodes} ${reason}`).sort(compareText);
    const available = `${refusals.get(undefined)?.nodes ?? 0}/${total} nodes are available`;
    return counted.length > 0 ? `${available}: ${counted.join(', ')}` : available;
  }

  #cycle(pod: Pod, view: View): Cycle {
    const profile = this.#profiles.get(pod.spec.schedulerName) ?? DEFAULT_PROFILE;
    return { pod, view, profile, cluster: this.#cluster, lookups: this.lookups };
  }
}
