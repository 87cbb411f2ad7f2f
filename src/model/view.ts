import type { Pod, PodSpec } from './pod.ts';

/** How far a pod is from being gone. */
export const Presence = { live: 0, stuck: 1, leaving: 2, absent: 3 } as const;
export type Presence = (typeof Presence)[keyof typeof Presence];

/** Which pods count. Totals are kept for each view object, so make each one once. */
export interface View {
  readonly upTo: Presence;
  readonly includes: ((spec: PodSpec) => boolean) | undefined;
}

const isNoPlaceholder = (spec: PodSpec) => !spec.isPlaceholder;

export const View = {
  /** No terminating pods, as topology spread counts. */
  live: { upTo: Presence.live, includes: undefined },
  /** What utilization counts: the room of a placeholder is free. */
  load: { upTo: Presence.live, includes: isNoPlaceholder },
  /** Once every pod that is shutting down has gone. Those past their grace period are assumed to stay. */
  settled: { upTo: Presence.stuck, includes: undefined },
  /** While they are all still there. */
  draining: { upTo: Presence.leaving, includes: undefined },
  /** Those two, once the placeholders have been preempted. */
  settledWithoutPlaceholders: { upTo: Presence.stuck, includes: isNoPlaceholder },
  drainingWithoutPlaceholders: { upTo: Presence.leaving, includes: isNoPlaceholder },
} satisfies Record<string, View>;

export const sees = ({ upTo, includes }: View, pod: Pod, presence: Presence): boolean =>
  presence <= upTo && (includes === undefined || includes(pod.spec));
