// The DefaultEvictor. Protections only object, so their order decides nothing but which reason is shown first.
import { InputError } from '../errors.ts';
import { invitesEviction, isSetTo, isStatic, POD_ANNOTATIONS } from '../model/annotations.ts';
import type { Kind } from '../model/api.ts';
import type { Inventory } from '../model/inventory.ts';
import { isOwnedBy, type Pod } from '../model/pod.ts';
import type { Objection, Rule } from '../model/rules.ts';
import { formatSelector, matches } from '../model/selector.ts';
import { formatDuration, parseDuration } from '../model/time.ts';
import type { Evictor } from './policy.ts';

export const SYSTEM_CRITICAL_PRIORITY = 2_000_000_000;

export interface Facts {
  readonly inventory: Inventory;
  readonly budgets: { covering(pod: Pod): readonly unknown[] };
  readonly availability: { liveReplicas(pod: Pod): number | undefined };
  /** Seconds since the epoch. */
  readonly now: number;
  /** The evictor's priorityThreshold, with a class name resolved. */
  readonly priorityThreshold?: number;
}

/** An entry of podProtections. The policy's schema is made from these. */
export interface Switch {
  readonly name: string;
  readonly isOnByDefault: boolean;
  /** The boolean arg that turned it from its default before there was podProtections. */
  readonly olderArg?: string;
}

interface Protection {
  readonly rule: Rule;
  /** It applies only while this is on. */
  readonly switch?: Switch;
  /** What would change it, if not its switch. */
  readonly setting?: string;
  /** The evict annotation does not override it. */
  readonly absolute?: boolean;
  /** It is about keeping pods running, so it does not apply to a force deletion. */
  readonly runningOnly?: boolean;
  /** The kinds that it reads, beyond pods and nodes. */
  needs?(evictor: Evictor): Kind | false;
  objection(pod: Pod, evictor: Evictor, facts: Facts): string | false | undefined;
}

const INVITING = `annotate the pod with ${POD_ANNOTATIONS.evict}`;

const optOut = (key: string, value: string): Protection => ({
  rule: 'opt-out',
  setting: `remove the annotation ${key}`,
  objection: (pod) =>
    !pod.state.finished && isSetTo(pod.annotations, key, value) && `has the annotation ${key}: "${value}"`,
});

const PROTECTIONS: readonly Protection[] = [
  {
    rule: 'not-understood',
    absolute: true,
    objection: ({ problem }) => problem && `could not be read: ${problem}`,
  },
  {
    rule: 'terminating',
    absolute: true,
    runningOnly: true,
    objection: (pod) => pod.deletion && 'is terminating',
  },
  {
    rule: 'static-pod',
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
    needs: ({ namespaceLabelSelector }) => namespaceLabelSelector.length > 0 && 'Namespace',
    objection(pod, { namespaceLabelSelector: selector }, { inventory }) {
      if (selector.length === 0) return false;
      const labels = inventory.namespaces.get(pod.namespace);
      if (!labels) return 'is in a namespace whose labels are unknown';
      return !matches(selector, labels) && `is in a namespace that does not match ${formatSelector(selector)}`;
    },
  },
  optOut(POD_ANNOTATIONS.evict, 'false'),
  optOut(POD_ANNOTATIONS.safeToEvict, 'false'),
  optOut(POD_ANNOTATIONS.safeToEvict, 'on-completion'),
  optOut(POD_ANNOTATIONS.doNotDisrupt, 'true'),
  {
    rule: 'opt-out',
    setting: `remove the annotation ${POD_ANNOTATIONS.doNotDisrupt}`,
    // A duration protects the pod for that long from its start, and until it has started.
    objection({ annotations, state, startedAt }, _, { now }) {
      const text = annotations[POD_ANNOTATIONS.doNotDisrupt]?.trim();
      const durationMs = text === undefined || state.finished ? 0 : (parseDuration(text) ?? 0);
      const isWithin = durationMs > 0 && (startedAt === undefined || (now - startedAt) * 1000 < durationMs);
      return (
        isWithin && `is within the ${formatDuration(durationMs)} of its annotation ${POD_ANNOTATIONS.doNotDisrupt}`
      );
    },
  },
  {
    rule: 'eviction-responders',
    setting: INVITING,
    runningOnly: true,
    objection: ({ spec, state }) =>
      spec.hasEvictionResponders && !state.finished && 'has evictionResponders, which an eviction would bypass',
  },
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
    setting: INVITING,
    objection({ controller, owners, state }) {
      if (state.finished) return owners.length === 0 && state.phase !== 'Failed' && 'has no owner';
      return !controller && `has no ${owners.length > 0 ? 'controlling ' : ''}owner to recreate it`;
    },
  },
  {
    rule: 'no-owner',
    switch: { name: 'FailedBarePods', isOnByDefault: true, olderArg: 'evictFailedBarePods' },
    objection: (pod) => pod.owners.length === 0 && pod.state.phase === 'Failed' && 'has failed and has no owner',
  },
  {
    rule: 'daemon-set',
    switch: { name: 'DaemonSetPods', isOnByDefault: true, olderArg: 'evictDaemonSetPods' },
    objection: (pod) => isOwnedBy(pod, ['DaemonSet']) && 'belongs to a DaemonSet',
  },
  {
    rule: 'system-critical',
    switch: { name: 'SystemCriticalPods', isOnByDefault: true, olderArg: 'evictSystemCriticalPods' },
    objection: ({ spec: { priority = 0 } }) => priority >= SYSTEM_CRITICAL_PRIORITY && 'has a system-critical priority',
  },
  {
    rule: 'priority-threshold',
    setting: 'raise priorityThreshold',
    needs: ({ priorityThreshold = { value: 0 } }) => 'name' in priorityThreshold && 'PriorityClass',
    objection: ({ spec: { priority = -Infinity } }, _, { priorityThreshold = Infinity }) =>
      priority >= priorityThreshold && `has priority ${priority}, at or above the threshold of ${priorityThreshold}`,
  },
  {
    rule: 'local-storage',
    switch: { name: 'PodsWithLocalStorage', isOnByDefault: true, olderArg: 'evictLocalStoragePods' },
    setting: 'list the volume in ignoredVolumes, or add PodsWithLocalStorage to podProtections.defaultDisabled',
    objection({ volumes, annotations, state }, { isIgnoredVolume }) {
      // The kubelet has already removed a finished pod's emptyDir.
      if (state.finished || volumes.local.length === 0) return false;
      const safe = annotations[POD_ANNOTATIONS.safeLocalVolumes]?.split(',').map((name) => name.trim());
      const volume = volumes.local.find((name) => !safe?.includes(name) && !isIgnoredVolume(name));
      return volume !== undefined && `has the local volume ${volume}`;
    },
  },
  {
    rule: 'persistent-volume-claim',
    switch: { name: 'PodsWithPVC', isOnByDefault: false, olderArg: 'ignorePvcPods' },
    needs: ({ protectedStorageClasses }) => protectedStorageClasses.length > 0 && 'PersistentVolumeClaim',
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
    switch: { name: 'PodsWithoutPDB', isOnByDefault: false, olderArg: 'ignorePodsWithoutPDB' },
    needs: () => 'PodDisruptionBudget',
    objection: (pod, _, { budgets }) => budgets.covering(pod).length === 0 && 'has no PodDisruptionBudget',
  },
  {
    rule: 'resource-claims',
    switch: { name: 'PodsWithResourceClaims', isOnByDefault: false },
    objection: (pod) => pod.spec.hasResourceClaims && 'has resource claims',
  },
  {
    rule: 'min-replicas',
    setting: 'lower minReplicas',
    runningOnly: true,
    objection(pod, { minReplicas }, { availability }) {
      const live = minReplicas > 1 && !pod.state.finished ? availability.liveReplicas(pod) : undefined;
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

export const SWITCHES: readonly Switch[] = PROTECTIONS.flatMap((protection) => protection.switch ?? []);

const isOn = ({ switch: toggle }: Protection, evictor: Evictor) => !toggle || evictor.protections.has(toggle.name);

function settingOf({ setting, switch: toggle }: Protection): string | undefined {
  if (setting || !toggle) return setting;
  return toggle.isOnByDefault
    ? `add ${toggle.name} to podProtections.defaultDisabled`
    : `remove ${toggle.name} from podProtections.extraEnabled`;
}

export const kindsNeededBy = (evictor: Evictor): Kind[] =>
  PROTECTIONS.flatMap((protection) => (isOn(protection, evictor) && protection.needs?.(evictor)) || []);

export function priorityThresholdOf(
  { priorityThreshold: threshold }: Evictor,
  inventory: Inventory,
): number | undefined {
  if (!threshold || 'value' in threshold) return threshold?.value;
  const value = inventory.priorityClasses.get(threshold.name);
  const named = `priorityThreshold.name: the PriorityClass ${threshold.name}`;
  if (value === undefined) throw new InputError(`${named} does not exist`);
  if (value > SYSTEM_CRITICAL_PRIORITY) throw new InputError(`${named} has a value above ${SYSTEM_CRITICAL_PRIORITY}`);
  return value;
}

export function* objectionsTo(
  pod: Pod,
  evictor: Evictor,
  facts: Facts,
  isForced = false,
): Generator<Objection, undefined> {
  const isOverridden = invitesEviction(pod.annotations);
  for (const protection of PROTECTIONS) {
    const { rule, absolute, runningOnly, objection } = protection;
    if (!isOn(protection, evictor) || (isOverridden && !absolute) || (isForced && runningOnly)) continue;
    const reason = objection(pod, evictor, facts);
    if (reason) yield { rule, reason, setting: settingOf(protection) };
  }
}
