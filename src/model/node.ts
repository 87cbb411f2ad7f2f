import type { Amounts, NodeSelection, NodePreferences, NodeTerm, Toleration } from './pod.ts';
import { labelValue, matches, type Labels } from './selector.ts';

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const REGION = 'topology.kubernetes.io/region';
export const OLDER_LABELS: Labels = {
  [ZONE]: 'failure-domain.beta.kubernetes.io/zone',
  [REGION]: 'failure-domain.beta.kubernetes.io/region',
};

/** Autoscalers put these on a node that they are removing. */
export const REMOVAL_TAINTS: readonly string[] = ['ToBeDeletedByClusterAutoscaler', 'karpenter.sh/disrupted'];

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: string;
}

export interface Node {
  /** Its place among the nodes sorted by name. */
  readonly index: number;
  readonly name: string;
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly cordoned: boolean;
  /** It has the condition Ready=True. */
  readonly ready: boolean;
  /** When `ready` last changed, in seconds since the epoch. */
  readonly readyChangedAt?: number;
  readonly allocatable: Amounts;
  /** When our steering taint expires, if the node has it. That taint is not among `taints`. */
  readonly steeredUntil?: number;
  /** An autoscaler or a person is removing it. */
  readonly isBeingRemoved: boolean;
  /** An autoscaler is told never to remove it. */
  readonly isKept: boolean;
  /** It stands for a service such as Fargate, not for a machine that pods share. */
  readonly isVirtual: boolean;
}

/** The zone or region, from the standard label or else the older one. */
export const locationOf = (labels: Labels, key: typeof ZONE | typeof REGION): string | undefined =>
  labelValue(labels, key) ?? labelValue(labels, OLDER_LABELS[key]!);

export const formatTaint = ({ key, value, effect }: Taint): string => `${key}${value ? `=${value}` : ''}:${effect}`;

function valueTolerated({ operator, value }: Toleration, taint: Taint): boolean {
  if (operator === 'Gt' || operator === 'Lt')
    return /^-?\d{1,19}$/.test(value) && matches([{ key: 'value', operator, values: [value] }], { value: taint.value });
  return operator === 'Exists' || (operator === 'Equal' && value === taint.value);
}

export const tolerates = (tolerations: readonly Toleration[], taint: Taint): boolean =>
  tolerations.some(
    (toleration) =>
      (!toleration.effect || toleration.effect === taint.effect) &&
      (!toleration.key || toleration.key === taint.key) &&
      valueTolerated(toleration, taint),
  );

export const blockingTaint = (tolerations: readonly Toleration[], node: Node): Taint | undefined =>
  node.taints.find((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(tolerations, taint));

/** An empty term matches no node. */
const matchesTerm = ({ labels, fields }: NodeTerm, node: Node): boolean =>
  labels.length + fields.length > 0 && matches(labels, node.labels) && matches(fields, { 'metadata.name': node.name });

export const selects = ({ selector, terms }: NodeSelection, node: Node): boolean =>
  matches(selector, node.labels) && (!terms || terms.some((term) => matchesTerm(term, node)));

export const preferenceFor = (preferences: NodePreferences, node: Node): number =>
  preferences.reduce((sum, { weight, term }) => (matchesTerm(term, node) ? sum + weight : sum), 0);

/** Some nodes, each by its index. A loop over these is several times quicker than one over the nodes themselves. */
export type NodeIndexes = Int32Array;

export function indexesOf(nodes: readonly Node[]): NodeIndexes {
  const indexes = new Int32Array(nodes.length);
  for (let i = 0; i < indexes.length; i++) indexes[i] = nodes[i]!.index;
  return indexes;
}
