import type { Cluster, Measure } from '../model/cluster.ts';
import { compareText, getOrMake, increment, memo, NONE, plural, rememberingLast } from '../model/collections.ts';
import { indexesOf, type Node } from '../model/node.ts';
import { fullName, isOwnedBy, type Amounts, type NodeSelection, type Pod } from '../model/pod.ts';
import { View } from '../model/view.ts';
import {
  DEFAULT_PROFILE,
  GKE_PACKING_PROFILE,
  type FilterPlugin,
  type SchedulerProfile,
  type ScorePlugin,
} from './config.ts';
import { createLookups, type Lookups } from './lookups.ts';
import * as nodeRules from './node-rules.ts';
import type { Cycle, Filter, NodeTest, Scorer } from './plugin.ts';
import { podAffinityFilter, podAffinityScore } from './pod-affinity.ts';
import { balanceScore, fitScore, resourceFilter } from './resources.ts';
import { ALWAYS_SOUGHT, hash, sampleSize, searchOrder } from './sampling.ts';
import { addWeighted, range } from './scores.ts';
import { spreadFilter, spreadScore } from './spread.ts';
import { CACHED_RULES } from './usable-nodes.ts';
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

/** A cluster of many tainted pools would give a reason for each. */
const MOST_REASONS = 10;

/** Without a pod's containers, how much room it takes is unknown. */
const UNREADABLE: Measure = { ofPod: ({ problem, spec }) => (problem && spec.images.length === 0 ? 1 : 0) };

/** kube-scheduler's filters and scores, asked about a new pod that is like a given one. */
export class Scheduler {
  readonly lookups: Lookups;
  readonly #cluster: Cluster;
  readonly #profiles: Map<string, SchedulerProfile>;
  readonly #order: readonly Node[];
  readonly #unsafe?: NodeTest;
  /** By profile and requests, the first nodes with room in one placement. */
  #roomy = { version: 0, nodes: new Map<SchedulerProfile, Map<Amounts, Node[]>>() };

  constructor(cluster: Cluster, profiles: readonly SchedulerProfile[] = NONE, lookups = createLookups(cluster)) {
    this.lookups = lookups;
    this.#cluster = cluster;
    this.#profiles = new Map([DEFAULT_PROFILE, GKE_PACKING_PROFILE, ...profiles].map((it) => [it.schedulerName, it]));
    this.#order = searchOrder(cluster.nodes);
    const unreadable = cluster.total(UNREADABLE, View.draining);
    const unsafe = cluster.nodes.map(({ ready, index }) => {
      if (!ready) return 'node(s) were not Ready';
      return unreadable[index] ? 'node(s) held a pod that could not be read' : undefined;
    });
    if (unsafe.some(Boolean)) this.#unsafe = ({ index }) => unsafe[index];
  }

  /** Another scheduler's scores are unknown, so for its pods all nodes that fit tie. */
  knowsScoringOf(pod: Pod): boolean {
    return this.#profiles.has(pod.spec.schedulerName);
  }

  profileOf(pod: Pod): SchedulerProfile {
    return this.#profiles.get(pod.spec.schedulerName) ?? DEFAULT_PROFILE;
  }

  /** What the pod depends on that is not modelled, if anything. */
  unknownOf(pod: Pod): string | undefined {
    if (pod.spec.hasResourceClaims) return 'device claims';
    if (pod.volumes.unmodelled[0]) return `the in-tree volume ${pod.volumes.unmodelled[0]}`;
    const { storage } = this.lookups;
    for (const { name, storageClass, isBoundToNodes } of storage.scratchOf(pod)) {
      if (!storageClass) return `the ephemeral volume ${name}, whose storage class is unknown`;
      if (isBoundToNodes && !storageClass.waitsForPod && !storageClass.selection.terms)
        return `the ephemeral volume ${name}, which is made in any zone before the pod is scheduled`;
    }
    const unresolved = storage.mountsOf(pod).find(({ volume }) => !volume);
    return unresolved && `the claim ${unresolved.name}, whose volume is unknown`;
  }

  /** Prepares every filter. The test holds until the cluster changes, and gives the scheduler's own first refusal. */
  filter(pod: Pod, view: View): NodeTest {
    const tests = this.#tests(pod, view);
    return (node) => {
      for (let i = 0; i < tests.length; i++) {
        const refusal = tests[i]!(node);
        if (refusal) return refusal;
      }
      return undefined;
    };
  }

  /** The same, but it gives any refusal. It asks first the filter that refused last, as one mostly refuses them all. */
  quickFilter(pod: Pod, view: View): NodeTest {
    const tests = this.#tests(pod, view);
    return (node) => {
      for (let i = 0; i < tests.length; i++) {
        const test = tests[i]!;
        const refusal = test(node);
        if (!refusal) continue;
        tests[i] = tests[0]!;
        tests[0] = test;
        return refusal;
      }
      return undefined;
    };
  }

  #tests(pod: Pod, view: View): NodeTest[] {
    const cycle = this.#cycle(pod, view);
    const pinnedTo = isOwnedBy(pod, ['DaemonSet']) ? pod.nodeName : this.#cluster.workloads.controllerOf(pod)?.nodeName;
    const tests: NodeTest[] = [];
    if (pinnedTo)
      tests.push((node) => (node.name === pinnedTo ? undefined : "node(s) didn't match the requested node name"));
    for (const name of cycle.profile.filters) {
      const test = FILTERS[name](cycle);
      if (test) tests.push(test);
    }
    if (this.#unsafe) tests.push(this.#unsafe);
    return tests;
  }

  /** Refuses the nodes that the pod's volumes can never be attached to. */
  volumeReach(pod: Pod): NodeTest | undefined {
    if (pod.volumes.claims.length === 0) return undefined;
    const cycle = this.#cycle(pod, View.settled);
    const [byAffinity, byZone] = [volumeAffinityFilter(cycle), volumeZoneFilter(cycle)];
    return (node) => byAffinity?.(node) ?? byZone?.(node);
  }

  /** The topology spread filter alone. */
  spreadFilter(pod: Pod): NodeTest | undefined {
    return spreadFilter(this.#cycle(pod, View.live));
  }

  /**
   * On a large cluster that is nearly full, the few nodes that the pod could get, which spares asking all the others.
   * Ask before taking the pod off its node, so that a run of refusals shares one answer.
   */
  shortlist(pod: Pod): Node[] | undefined {
    const cycle = this.#cycle(pod, View.settled);
    const { nodes, version } = this.#cluster;
    if (nodes.length <= ALWAYS_SOUGHT || !cycle.profile.filters.includes('NodeResourcesFit')) return undefined;
    if (this.#roomy.version !== version) this.#roomy = { version, nodes: new Map() };
    const byRequests = getOrMake(this.#roomy.nodes, cycle.profile, () => new Map());
    const roomy: Node[] = getOrMake(byRequests, pod.spec.requests, () => {
      const lacksRoom = resourceFilter(cycle)!;
      const found: Node[] = [];
      for (let i = 0; i < nodes.length && found.length < ALWAYS_SOUGHT; i++)
        if (!lacksRoom(nodes[i]!)) found.push(nodes[i]!);
      return found;
    });
    const own = this.#cluster.nodeOf(pod);
    if (roomy.length >= ALWAYS_SOUGHT) return undefined;
    return own && !roomy.includes(own) ? [own, ...roomy] : roomy;
  }

  /**
   * The feasible nodes that the scheduler would score. On a large cluster it stops early, from a start that cannot be
   * known. So the two views start half the list apart, and the pod's own node is always among them.
   */
  sample(pod: Pod, view: View, test: NodeTest = this.quickFilter(pod, view), among?: readonly Node[]): Node[] {
    const sought = this.sampleSizeFor(pod);
    const order = among ?? this.#poolOf(pod) ?? this.#order;
    const start = hash(fullName(pod)) + (view === View.settled ? order.length >> 1 : 0);
    const own = this.#cluster.nodeOf(pod);
    const found = own && !test(own) ? [own] : [];
    for (let tried = 0, at = start % order.length; tried < order.length && found.length < sought; tried++, at++) {
      const node = order[at < order.length ? at : at - order.length]!;
      if (node !== own && !test(node)) found.push(node);
    }
    return found;
  }

  /** The nodes that the pod selects, if the scheduler would go through all of them whatever its start. */
  #poolOf(pod: Pod): readonly Node[] | undefined {
    const { selector, terms } = pod.spec.selection;
    if ((selector.length === 0 && !terms) || !this.profileOf(pod).filters.includes('NodeAffinity')) return undefined;
    return this.#smallPools(this.sampleSizeFor(pod))(pod.spec.selection) || undefined;
  }

  readonly #smallPools = memo((sought: number) =>
    memo((selection: NodeSelection) => {
      const selected = this.lookups.selected(selection);
      const pool: Node[] = [];
      for (const node of this.#order) if (selected.has(node) && pool.push(node) >= sought) return false;
      return pool;
    }, CACHED_RULES),
  );

  sampleSizeFor(pod: Pod): number {
    return sampleSize(this.#order.length, this.profileOf(pod).percentageOfNodesToScore);
  }

  /** Each node's total. */
  score(pod: Pod, view: View, nodes: readonly Node[]): Float64Array {
    const totals = new Float64Array(nodes.length);
    if (nodes.length < 2 || !this.knowsScoringOf(pod)) return totals;
    const cycle = this.#cycle(pod, view);
    const indexes = indexesOf(nodes);
    for (const [name, weight] of Object.entries(cycle.profile.weights)) {
      const scores = weight > 0 ? SCORERS[name as ScorePlugin](cycle, indexes) : undefined;
      if (scores) addWeighted(totals, scores, weight);
    }
    return totals;
  }

  /** The nodes tied for the best score, by name. */
  best(pod: Pod, view: View, nodes: readonly Node[] = this.sample(pod, view)): Node[] {
    return this.contenders(pod, view, nodes, 0).best;
  }

  /** Those, and the runners-up within some points of them. */
  contenders(pod: Pod, view: View, nodes: readonly Node[], margin: number): { best: Node[]; close: Node[] } {
    const totals = this.score(pod, view, nodes);
    const { max } = range(totals);
    const best: Node[] = [];
    const close: Node[] = [];
    for (let i = 0; i < totals.length; i++) {
      if (totals[i] === max) best.push(nodes[i]!);
      else if (totals[i]! >= max - margin) close.push(nodes[i]!);
    }
    return { best: best.sort((a, b) => a.index - b.index), close };
  }

  /**
   * For a pod that fits nowhere: a node that would pass every filter once the pods of lower priority were gone.
   * The scheduler would preempt them there.
   */
  preemptionTarget(pod: Pod): Node | undefined {
    const { priority = 0, preempts } = pod.spec;
    if (!preempts || priority <= this.lookups.lowestPriority()) return undefined;
    const refusal = this.quickFilter(pod, this.lookups.fromPriority(priority));
    return this.#cluster.nodes.find((node) => !refusal(node));
  }

  /** Placeholders have a negative priority so that any ordinary pod takes their room. */
  mayDisplacePlaceholders({ spec }: Pod): boolean {
    return spec.preempts && (spec.priority ?? 0) >= 0 && this.lookups.anyPlaceholder();
  }

  /** The view in which the pod has the most room that it can get without harm to another. */
  roomViewFor(pod: Pod): View {
    return this.mayDisplacePlaceholders(pod) ? View.settledWithoutPlaceholders : View.settled;
  }

  /** Counts the refusals as the scheduler's own message does. */
  describe(test: NodeTest, shortlist = this.#cluster.nodes): string {
    const total = this.#cluster.nodes.length;
    const refusals = new Map<string | undefined, { nodes: number }>();
    const countOf = rememberingLast((refusal: string | undefined) =>
      getOrMake(refusals, refusal, () => ({ nodes: 0 })),
    );
    for (const node of shortlist) countOf(test(node)).nodes++;
    const reasons = new Map<string, number>();
    increment(reasons, 'node(s) had too little room', total - shortlist.length);
    for (const [joined, { nodes }] of refusals)
      for (const reason of joined?.split('\n') ?? NONE) increment(reasons, reason, nodes);
    const commonest = [...reasons].sort((a, b) => b[1] - a[1]).slice(0, MOST_REASONS);
    const counted = commonest.map(([reason, nodes]) => `${nodes} ${reason}`).sort(compareText);
    if (reasons.size > MOST_REASONS) counted.push(`and ${plural(reasons.size - MOST_REASONS, 'more reason')}`);
    const available = `${refusals.get(undefined)?.nodes ?? 0}/${total} nodes are available`;
    return counted.length > 0 ? `${available}: ${counted.join(', ')}` : available;
  }

  #cycle(pod: Pod, view: View): Cycle {
    return { pod, view, profile: this.profileOf(pod), cluster: this.#cluster, lookups: this.lookups };
  }
}
