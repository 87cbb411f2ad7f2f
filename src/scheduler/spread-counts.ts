// Which topology spread constraints bind a pod, and how many pods each of their domains holds.
import type { Cluster } from '../model/cluster.ts';
import { lazy, memo, memoByValue, NONE } from '../model/collections.ts';
import { toSpreadConstraint } from '../model/constraints.ts';
import { selectorsByNamespace } from '../model/label-index.ts';
import { blockingTaint, HOSTNAME, indexesOf, selects, ZONE, type Node } from '../model/node.ts';
import type { Cohort } from '../model/placement.ts';
import type { NodeSelection, Pod, SpreadConstraint, Toleration } from '../model/pod.ts';
import { fromLabels, matches, type Selector } from '../model/selector.ts';
import type { Tally, Topology } from '../model/tally.ts';
import { Presence, View } from '../model/view.ts';
import type { SchedulerProfile } from './config.ts';
import { NodeSet } from './node-set.ts';

const SYSTEM_DEFAULTS = [
  { topologyKey: HOSTNAME, maxSkew: 3, whenUnsatisfiable: 'ScheduleAnyway' },
  { topologyKey: ZONE, maxSkew: 5, whenUnsatisfiable: 'ScheduleAnyway' },
];
const SPREAD_OWNERS = ['ReplicaSet', 'StatefulSet', 'ReplicationController'];
const PER_POD_LABELS = [
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
  'controller-revision-hash',
];

/** Which nodes take part in a constraint: those with all of `keys` that pass the policies that it honours. */
interface Participation {
  readonly topologyKey: string;
  readonly keys: readonly string[];
  readonly selection?: NodeSelection;
  readonly tolerations?: readonly Toleration[];
}

/** The same object for all constraints in which the same nodes take part. */
export interface Domains {
  readonly topology: Topology;
  takesPart(node: Node): boolean;
  size(): number;
}

export interface CountedSpread {
  readonly constraint: SpreadConstraint;
  readonly domains: Domains;
  readonly tally: Tally;
  readonly selectsItself: boolean;
}

/** Under the system's defaults, a node that lacks a label only skips that constraint. */
export const isLenient = ({ spec }: Pick<Pod, 'spec'>, profile: SchedulerProfile): boolean =>
  spec.spread.length === 0 && profile.defaultConstraints === 'System';

export class SpreadCounts {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** A pod's hard constraints, or its soft ones. They never count terminating pods, whatever the view. */
  of(pod: Pod, kind: 'hard' | 'soft', profile: SchedulerProfile, view: View = View.live): readonly CountedSpread[] {
    const hasNone = pod.spec.spread.length === 0 && kind === 'hard' && profile.defaultConstraints === 'System';
    if (hasNone) return NONE;
    return this.#known(profile)(this.#liveView(view))(kind)(this.#cluster.cohortOf(pod));
  }

  readonly #liveView = memo(({ includes }: View): View => (includes ? { upTo: Presence.live, includes } : View.live));

  readonly #known = memo((profile: SchedulerProfile) =>
    memo((view: View) =>
      memo((kind: 'hard' | 'soft') => memo((cohort: Cohort) => this.#count(cohort, kind === 'hard', profile, view))),
    ),
  );

  #count(cohort: Cohort, hard: boolean, profile: SchedulerProfile, view: View): CountedSpread[] {
    const { namespace, labels, spec } = cohort;
    const constraints = this.#constraintsOf(cohort, profile).filter((constraint) => constraint.hard === hard);
    const keys = isLenient(cohort, profile) ? NONE : constraints.map(({ topologyKey }) => topologyKey);
    return constraints.map((constraint) => {
      const { topologyKey, selector, honorsAffinity, honorsTaints } = constraint;
      const selection = honorsAffinity ? spec.selection : undefined;
      const tolerations = honorsTaints ? spec.tolerations : undefined;
      const domains = this.#domains({ topologyKey, keys, selection, tolerations });
      const tally = this.#tallies(view)(domains)({ namespace, selector });
      return { constraint, domains, tally, selectsItself: matches(selector, labels) };
    });
  }

  /** A pod with no constraints of its own is spread among the pods of its Services and its owner. */
  #constraintsOf(cohort: Cohort, { defaultConstraints }: SchedulerProfile): readonly SpreadConstraint[] {
    if (cohort.spec.spread.length > 0) return cohort.spec.spread;
    const selector = [...this.#services()(cohort).flatMap((it) => it.selector), ...this.#ownerSelector(cohort)];
    if (selector.length === 0) return NONE;
    const defaults = defaultConstraints === 'System' ? SYSTEM_DEFAULTS : defaultConstraints;
    return defaults.map((constraint) => ({ ...toSpreadConstraint(constraint, cohort.labels), selector }));
  }

  readonly #services = lazy(() => selectorsByNamespace(this.#cluster.inventory.services));

  /** A snapshot may lack the owner. Its selector is then taken to be the labels that replicas share. */
  #ownerSelector({ controller, labels, pods }: Cohort): Selector {
    if (!SPREAD_OWNERS.includes(controller?.kind ?? '')) return NONE;
    const known = this.#cluster.workloads.controllerOf(pods[0]!)?.selector;
    return known ?? fromLabels(labels).filter(({ key }) => !PER_POD_LABELS.includes(key));
  }

  readonly #domains = memoByValue(({ topologyKey, keys, selection, tolerations }: Participation): Domains => {
    const cluster = this.#cluster;
    const topology = cluster.topology(topologyKey);
    const required = keys.map(cluster.topology);
    const passes = (node: Node) =>
      required.every((other) => other.domainOf(node) >= 0) &&
      (!selection || selects(selection, node)) &&
      (!tolerations || !blockingTaint(tolerations, node));
    const members = new NodeSet(cluster.nodes, passes);
    const takesPart = (node: Node) => members.has(node);
    return { topology, takesPart, size: lazy(() => topology.countDomains(indexesOf(cluster.nodes.filter(takesPart)))) };
  });

  readonly #tallies = memo((view: View) =>
    memo(({ topology, takesPart }: Domains) =>
      memoByValue(({ namespace, selector }: { namespace: string; selector: Selector }) => {
        // Unlike everywhere else, an empty selector counts no pods.
        const cohorts = selector.length > 0 ? this.#cluster.matching(selector, namespace) : NONE;
        return this.#cluster.tally({ cohorts, topology, view, takesPart });
      }),
    ),
  );
}
