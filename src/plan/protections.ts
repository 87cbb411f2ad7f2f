// The DefaultEvictor. Protections only object, so their order decides nothing but which reason is shown first.
import { invitesEviction, isSetTo, isStatic, POD_ANNOTATIONS } from '../model/annotations.ts';
import type { Inventory } from '../model/inventory.ts';
import { isOwnedBy, type Pod } from '../model/pod.ts';
import { formatSelector, matches } from '../model/selector.ts';
import { formatDuration } from '../model/time.ts';
import type { Objection, Rule } from '../model/rules.ts';
import type { Allowances } from './allowances.ts';
import type { Evictor, ProtectionName } from './policy.ts';

export const SYSTEM_CRITICAL_PRIORITY = 2_000_000_000;

export interface Facts {
  readonly inventory: Inventory;
  readonly allowances: Allowances;
  readonly now: number;
  /** The evictor's priorityThreshold, with a class name resolved. */
  readonly priorityThreshold?: number;
}

interface Protection {
  readonly rule: Rule;
  /** What would change it. */
  readonly setting: string;
  /** It applies only while this entry of podProtections is on. */
  readonly name?: ProtectionName;
  /** The evict annotation does not override it. */
  readonly absolute?: boolean;
  /** It is about keeping pods running, so it does not apply to one that is already terminating. */
  readonly runningOnly?: boolean;
  objection(pod: Pod, evictor: Evictor, facts: Facts): string | false | undefined;
}

const disable = (name: ProtectionName) => ({ name, setting: `add ${name} to podProtections.defaultDisabled` });
const unset = (name: ProtectionName) => ({ name, setting: `remove ${name} from podProtections.extraEnabled` });

const optOut = (key: string, value: 'true' | 'false'): Protection => ({
  rule: 'opt-out',
  setting: `remove the annotation ${key}`,
  objection: (pod) =>
    !pod.state.finished && isSetTo(pod.annotations, key, value) && `has the annotation ${key}: "${value}"`,
});

const PROTECTIONS: readonly Protection[] = [
  {
    rule: 'not-understood',
    setting: 'none',
    absolute: true,
    objection: ({ problem }) => problem && `could not be read: ${problem}`,
  },
  {
    rule: 'terminating',
    setting: 'none',
    absolute: true,
    runningOnly: true,
    objection: (pod) => pod.deletion && 'is terminating',
  },
  {
    rule: 'static-pod',
    setting: 'none',
    absolute: true,
    objection: (pod) => isStatic(pod.annotations) && 'is a static pod',
  },
  {
    rule: 'label-selector',
    setting: "DefaultEvictor's labelSelector",
    absolute: true,
    objection: (pod, { labelSelector }) =>
      !matches(labelSelector, pod.labels) && `does not match ${formatSelector(labelSelector)}`,
  },
  {
    rule: 'namespace-selector',
    setting: "DefaultEvictor's namespaceLabelSelector",
    absolute: true,
    objection(pod, { namespaceLabelSelector: selector }, { inventory }) {
      if (selector.length === 0) return false;
      const labels = inventory.namespaces.get(pod.namespace);
      if (!labels) return 'is in a namespace whose labels are unknown';
      return !matches(selector, labels) && `is in a namespace that does not match ${formatSelector(selector)}`;
    },
  },
  optOut(POD_ANNOTATIONS.evict, 'false'),
  optOut(POD_ANNOTATIONS.safeToEvict, 'false'),
  optOut(POD_ANNOTATIONS.doNotDisrupt, 'true'),
  {
    rule: 'opt-out',
    setting: 'set noEvictionPolicy to Preferred',
    objection: (pod, { noEvictionPolicy }) =>
      noEvictionPolicy === 'Mandatory' &&
      POD_ANNOTATIONS.preferNoEviction in pod.annotations &&
      `has the annotation ${POD_ANNOTATIONS.preferNoEviction}`,
  },
  {
    rule: 'no-owner',
    setting: `annotate the pod with ${POD_ANNOTATIONS.evict}`,
    objection: (pod) => pod.owners.length === 0 && pod.state.phase !== 'Failed' && 'has no owner to recreate it',
  },
  {
    rule: 'no-owner',
    ...disable('FailedBarePods'),
    objection: (pod) => pod.owners.length === 0 && pod.state.phase === 'Failed' && 'has failed and has no owner',
  },
  {
    rule: 'daemon-set',
    ...disable('DaemonSetPods'),
    objection: (pod) => isOwnedBy(pod, ['DaemonSet']) && 'belongs to a DaemonSet',
  },
  {
    rule: 'system-critical',
    ...disable('SystemCriticalPods'),
    objection: ({ spec: { priority = 0 } }) => priority >= SYSTEM_CRITICAL_PRIORITY && 'has a system-critical priority',
  },
  {
    rule: 'priority-threshold',
    setting: 'raise priorityThreshold',
    objection: ({ spec: { priority = -Infinity } }, _, { priorityThreshold = Infinity }) =>
      priority >= priorityThreshold && `has priority ${priority}, at or above the threshold of ${priorityThreshold}`,
  },
  {
    rule: 'local-storage',
    ...disable('PodsWithLocalStorage'),
    objection({ volumes, annotations }) {
      const safe = annotations[POD_ANNOTATIONS.safeLocalVolumes]?.split(',').map((name) => name.trim());
      const volume = volumes.local.find((name) => !safe?.includes(name));
      return volume !== undefined && `has the local volume ${volume}`;
    },
  },
  {
    rule: 'persistent-volume-claim',
    ...unset('PodsWithPVC'),
    objection({ volumes, namespace }, { protectedStorageClasses: classes }, { inventory }) {
      for (const name of volumes.claims) {
        if (classes.length === 0) return `has the claim ${name}`;
        const storageClass = inventory.claims.get(`${namespace}/${name}`)?.storageClass;
        if (!storageClass) return `has the claim ${name}, whose storage class is unknown`;
        if (classes.includes(storageClass)) return `has the claim ${name} of the protected class ${storageClass}`;
      }
      return false;
    },
  },
  {
    rule: 'no-disruption-budget',
    ...unset('PodsWithoutPDB'),
    objection: (pod, _, { allowances }) => allowances.budgetsOf(pod).length === 0 && 'has no PodDisruptionBudget',
  },
  {
    rule: 'resource-claims',
    ...unset('PodsWithResourceClaims'),
    objection: (pod) => pod.spec.hasResourceClaims && 'has resource claims',
  },
  {
    rule: 'min-replicas',
    setting: 'lower minReplicas',
    runningOnly: true,
    objection(pod, { minReplicas }, { allowances }) {
      const live = minReplicas > 1 ? allowances.liveReplicas(pod) : undefined;
      return (
        live !== undefined &&
        live < minReplicas &&
        `has ${live} of the ${minReplicas} live replicas that minReplicas asks for`
      );
    },
  },
  {
    rule: 'min-pod-age',
    setting: 'lower minPodAge',
    runningOnly: true,
    objection({ startedAt }, { minPodAgeMs }, { now }) {
      if (minPodAgeMs === undefined) return false;
      if (startedAt === undefined) return 'has not started, so its age is unknown';
      return (now - startedAt) * 1000 < minPodAgeMs && `started less than ${formatDuration(minPodAgeMs)} ago`;
    },
  },
];

export function* objectionsTo(
  pod: Pod,
  evictor: Evictor,
  facts: Facts,
  forced = false,
): Generator<Objection & { setting: string }, undefined> {
  const overridden = invitesEviction(pod.annotations);
  for (const { rule, setting, name, absolute, runningOnly, objection } of PROTECTIONS) {
    if ((name && !evictor.protections.has(name)) || (overridden && !absolute) || (forced && runningOnly)) continue;
    const reason = objection(pod, evictor, facts);
    if (reason) yield { rule, reason, setting };
  }
}
