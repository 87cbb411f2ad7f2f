// Converts the objects around pods: their owners, budgets, quotas and storage classes.
import type * as api from './api.ts';
import { mapAll, toSelection } from './constraints.ts';
import type { Budget, Controller, Deployment, Quota, StorageClass } from './inventory.ts';
import { toOwner } from './pod-reader.ts';
import type { Amounts } from './pod.ts';
import { templateRequests, toAmounts } from './requests.ts';
import { fromLabelSelector, type Selector } from './selector.ts';

type Named = { readonly metadata?: api.ObjectMeta | null };
export const nameOf = ({ metadata }: Named): string => metadata?.name ?? '';
export const namespaceOf = ({ metadata }: Named): string => metadata?.namespace || 'default';
export const keyOf = (object: Named): string => `${namespaceOf(object)}/${nameOf(object)}`;

/** As JSON writes it, but always as text: "2" or "25%". */
function intOrStringText(value: api.IntOrString | null | undefined): string | undefined {
  if (value == null) return undefined;
  return typeof value === 'object' ? value.strVal || `${value.intVal ?? 0}` : `${value}`;
}

function unlessUnreadable(read: () => Amounts): Amounts {
  try {
    return read();
  } catch {
    return {};
  }
}

export function toController(
  object: api.Objects['ReplicaSet' | 'StatefulSet' | 'ReplicationController'],
  selector: Selector,
  firstOrdinal?: number,
): [string, Controller] | undefined {
  const { metadata, spec } = object;
  // A Deployment keeps about ten empty ReplicaSets behind each live one.
  if (spec?.replicas === 0) return undefined;
  const parent = metadata?.ownerReferences?.find((owner) => owner.controller);
  const controller = {
    namespace: namespaceOf(object),
    replicas: spec?.replicas ?? 1,
    minReadySeconds: spec?.minReadySeconds ?? 0,
    selector,
    nodeName: spec?.template?.spec?.nodeName || undefined,
    requests: unlessUnreadable(() => templateRequests(spec?.template?.spec ?? {})),
    parent: parent && toOwner(parent),
    firstOrdinal,
  };
  return [metadata?.uid ?? '', controller];
}

export function toStatefulSet(object: api.Objects['StatefulSet']): [string, Controller] | undefined {
  const { selector, podManagementPolicy, ordinals } = object.spec ?? {};
  const firstOrdinal = podManagementPolicy === 'Parallel' ? undefined : (ordinals?.start ?? 0);
  return toController(object, fromLabelSelector(selector), firstOrdinal);
}

export function toDeployment(object: api.Objects['Deployment']): [string, Deployment] {
  const { metadata, spec, status } = object;
  const maxSurge = intOrStringText(spec?.strategy?.rollingUpdate?.maxSurge) ?? '25%';
  const deployment = {
    recreates: spec?.strategy?.type === 'Recreate',
    allowsExtraPod: parseInt(maxSurge) > 0,
    isChanging: (status?.observedGeneration || Infinity) < (metadata?.generation ?? 0),
  };
  return [keyOf(object), deployment];
}

export function toBudget(object: api.Objects['PodDisruptionBudget']): Budget {
  const { metadata, spec, status } = object;
  const minAvailable = intOrStringText(spec?.minAvailable);
  return {
    namespace: namespaceOf(object),
    name: nameOf(object),
    selector: fromLabelSelector(spec?.selector),
    allowed: status?.disruptionsAllowed ?? 0,
    currentHealthy: status?.currentHealthy ?? 0,
    desiredHealthy: status?.desiredHealthy ?? 0,
    disruptedPods: Object.keys(status?.disruptedPods ?? {}).length,
    stale: (status?.observedGeneration ?? 0) < (metadata?.generation ?? 0),
    alwaysAllowsUnready: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow',
    opensWithExtraPod: minAvailable !== undefined && minAvailable !== '100%',
  };
}

/** A quota calls the same resource `cpu` or `requests.cpu`, and `pods` or `count/pods`. */
const byResource = (list: api.ResourceList | null | undefined): Amounts =>
  unlessUnreadable(() =>
    toAmounts(
      Object.fromEntries(
        Object.entries(list ?? {}).map(([name, quantity]) => [name.replace(/^(requests\.|count\/)/, ''), quantity]),
      ),
    ),
  );

/** A quota with scopes binds only some pods. If it stops a surge, the run sees that and undoes the surge. */
export function toQuota(object: api.Objects['ResourceQuota']): Quota | undefined {
  const { spec, status } = object;
  if (spec?.scopes?.length || spec?.scopeSelector) return undefined;
  const [hard, used] = [byResource(status?.hard), byResource(status?.used)];
  return { namespace: namespaceOf(object), name: nameOf(object), hard, used };
}

export function toStorageClass(object: api.Objects['StorageClass']): [string, StorageClass] {
  const nodeSelectorTerms = mapAll(object.allowedTopologies, ({ matchLabelExpressions }) => ({
    matchExpressions: mapAll(matchLabelExpressions, ({ key, values }) => ({ key, operator: 'In', values })),
  }));
  const storageClass = {
    provisioner: object.provisioner ?? '',
    waitsForPod: object.volumeBindingMode === 'WaitForFirstConsumer',
    selection: toSelection(undefined, nodeSelectorTerms.length > 0 ? { nodeSelectorTerms } : undefined),
  };
  return [nameOf(object), storageClass];
}
