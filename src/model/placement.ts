// Where every pod is, kept current as a plan grows, with undo. Only the planner holds it: others read a `Cluster`.
import { isMigrating } from './annotations.ts';
import { NONE } from './collections.ts';
import type { Inventory } from './inventory.ts';
import type { Node } from './node.ts';
import type { Owner, Pod, PodSpec } from './pod.ts';
import type { Labels } from './selector.ts';
import { Presence, sees, type View } from './view.ts';

/** Pods with the same namespace, labels, spec and controller. Selectors are matched against cohorts, not pods. */
export interface Cohort {
  readonly namespace: string;
  readonly labels: Labels;
  readonly spec: PodSpec;
  readonly controller?: Owner;
  /** With the predicted replacements, whose requests may be larger. */
  readonly pods: readonly Pod[];
}

/** Is told of each pod that comes into its view, with a change of 1, or goes out of it, with -1. */
export interface Watcher {
  readonly view: View;
  onChange(pod: Pod, node: Node, change: number): void;
}

interface OwnCohort extends Cohort {
  readonly pods: Pod[];
  watchers?: Watcher[];
}

const belongsTo = (cohort: Cohort, { namespace, labels, spec, controller }: Pod) =>
  cohort.spec === spec &&
  cohort.labels === labels &&
  cohort.namespace === namespace &&
  cohort.controller === controller;

function presenceAsListed(pod: Pod, node: Node, now: number): Presence {
  if (!pod.deletion) return isMigrating(pod.annotations) ? Presence.leaving : Presence.live;
  return node.ready && pod.deletion.deadline >= now ? Presence.leaving : Presence.stuck;
}

export class Placement {
  readonly nodesByName: ReadonlyMap<string, Node>;
  readonly cohorts: OwnCohort[] = [];
  /** Names the current placement: it changes with every move, and an undo brings the old one back. */
  version = 0;
  /** The ids from here on are those of predicted pods. */
  readonly firstPredictedId: number;

  // These three are indexed by pod id.
  readonly #presence: Presence[];
  readonly #nodeOf: (Node | undefined)[];
  readonly #cohortOf: OwnCohort[];
  readonly #podsOn: Pod[][];
  readonly #watchers: Watcher[] = [];
  readonly steered = new Set<Node>();
  /** The same by node index, as 1 or 0. */
  readonly steeringTaints: Uint8Array;
  #versions = 0;
  #undo?: (() => void)[];

  /** `now` is in seconds since the epoch. */
  constructor({ nodes, pods }: Pick<Inventory, 'nodes' | 'pods'>, now: number) {
    const length = pods.reduce((highest, { id }) => Math.max(highest, id), -1) + 1;
    this.firstPredictedId = length;
    this.nodesByName = new Map(nodes.map((node) => [node.name, node]));
    this.steeringTaints = new Uint8Array(nodes.length);
    this.#podsOn = nodes.map(() => []);
    this.#presence = Array.from({ length }, () => Presence.absent);
    this.#nodeOf = Array.from({ length });
    this.#cohortOf = Array.from({ length });

    let cohort: OwnCohort | undefined;
    for (const pod of pods) {
      const { namespace, labels, spec, controller } = pod;
      if (!cohort || !belongsTo(cohort, pod)) {
        cohort = { namespace, labels, spec, controller, pods: [], watchers: undefined };
        this.cohorts.push(cohort);
      }
      cohort.pods.push(pod);
      const node = this.nodesByName.get(pod.nodeName ?? '');
      this.#cohortOf[pod.id] = cohort;
      this.#nodeOf[pod.id] = node;
      if (!node || pod.state.finished) continue;
      this.#podsOn[node.index]!.push(pod);
      this.#presence[pod.id] = presenceAsListed(pod, node, now);
    }
  }

  /** How many predicted pods there are. */
  get seats(): number {
    return this.#presence.length - this.firstPredictedId;
  }

  nodeOf(pod: Pod): Node | undefined {
    return this.#nodeOf[pod.id];
  }

  cohortOf(pod: Pod): Cohort {
    return this.#cohortOf[pod.id]!;
  }

  sees(view: View, pod: Pod): boolean {
    return sees(view, pod, this.#presence[pod.id]!);
  }

  podsOn(node: Node, view: View): Pod[] {
    return this.#podsOn[node.index]!.filter((pod) => this.sees(view, pod));
  }

  /** From now on, for the pods of one cohort or else for all. */
  watch(watcher: Watcher, cohort?: Cohort): void {
    if (cohort) ((cohort as OwnCohort).watchers ??= []).push(watcher);
    else this.#watchers.push(watcher);
  }

  setPresence(pod: Pod, presence: Presence): void {
    const before = this.#presence[pod.id]!;
    this.#change(pod, presence);
    this.#changed(() => this.#change(pod, before));
  }

  /** Reserves room on a node for a pod like this one. */
  seat(like: Pod, node: Node): void {
    const pod = { ...like, id: this.#presence.length, nodeName: node.name };
    const cohort = this.#cohortOf[like.id]!;
    const lists = [this.#presence, this.#nodeOf, this.#cohortOf, cohort.pods, this.#podsOn[node.index]!];
    this.#presence.push(Presence.absent);
    this.#nodeOf.push(node);
    this.#cohortOf.push(cohort);
    cohort.pods.push(pod);
    this.#podsOn[node.index]!.push(pod);
    this.onUndo(() => lists.forEach((list) => list.pop()));
    this.setPresence(pod, Presence.live);
  }

  /** Gives a node the steering taint. */
  steer(node: Node): void {
    if (this.steered.has(node)) return;
    this.#setSteered(node, true);
    this.#changed(() => this.#setSteered(node, false));
  }

  unsteer(node: Node): void {
    if (!this.steered.has(node)) return;
    this.#setSteered(node, false);
    this.#changed(() => this.#setSteered(node, true));
  }

  /** Ties a change made elsewhere to the current attempt, if there is one. */
  onUndo(step: () => void): void {
    this.#undo?.push(step);
  }

  /** Runs `changes`, and undoes them unless `keep` likes the result. Attempts nest. */
  attempt<T>(changes: () => T, keep: (result: T) => boolean = () => false): T {
    const outer = this.#undo;
    const steps: (() => void)[] = [];
    this.#undo = steps;
    const result = changes();
    this.#undo = outer;
    if (keep(result)) for (const step of steps) outer?.push(step);
    else for (const step of steps.reverse()) step();
    return result;
  }

  #setSteered(node: Node, isSteered: boolean): void {
    if (isSteered) this.steered.add(node);
    else this.steered.delete(node);
    this.steeringTaints[node.index] = Number(isSteered);
  }

  #changed(undo: () => void): void {
    const { version } = this;
    this.version = ++this.#versions;
    this.onUndo(() => {
      undo();
      this.version = version;
    });
  }

  #change(pod: Pod, after: Presence): void {
    const before = this.#presence[pod.id]!;
    const node = this.nodeOf(pod)!;
    this.#presence[pod.id] = after;
    for (const watchers of [this.#watchers, this.#cohortOf[pod.id]!.watchers ?? NONE])
      for (const watcher of watchers) {
        const isSeen = sees(watcher.view, pod, after);
        if (isSeen !== sees(watcher.view, pod, before)) watcher.onChange(pod, node, isSeen ? 1 : -1);
      }
  }
}
