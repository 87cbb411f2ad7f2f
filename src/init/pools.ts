// Which nodes should share thresholds: those of one pool, and those of pools between which pods can move.
import { compareText, count, groupBy, memo } from '../model/collections.ts';
import type { Inventory } from '../model/inventory.ts';
import { blockingTaint, selects, type Node } from '../model/node.ts';
import { isTenant, type Pod } from '../model/pod.ts';
import { labelValue } from '../model/selector.ts';
import { parseSelector } from '../policy/selector-string.ts';

/** A node belongs to the pool that the first of these names. */
const POOL_LABELS = [
  'karpenter.sh/nodepool',
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'cloud.google.com/gke-nodepool',
  'kubernetes.azure.com/agentpool',
  'agentpool',
  'doks.digitalocean.com/node-pool',
  'kops.k8s.io/instancegroup',
  'node-pool',
  'nodepool',
  'pool',
];

const CONTROL_PLANE_TAINTS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

export interface Pool {
  /** Absent for the nodes that have no pool label. */
  readonly label?: { readonly key: string; readonly value: string };
  /** The nodes that could take the pool's pods. Only these say how full it is. */
  readonly open: readonly Node[];
  /** Its running pods, without those of DaemonSets and the kubelet. */
  readonly pods: readonly Pod[];
}

export interface PoolGroup {
  readonly pools: readonly Pool[];
  /** Absent if the group is the whole cluster. */
  readonly nodeSelector?: string;
}

function labelOf({ labels }: Node): Pool['label'] {
  const key = POOL_LABELS.find((name) => labelValue(labels, name));
  return key === undefined ? undefined : { key, value: labels[key]! };
}

const isSelectable = memo((selector: string) => parseSelector(selector)?.length === 1, 1000);

/** The same for the nodes of one pool, and empty for those of none. */
function poolIdOf(node: Node): string {
  const label = labelOf(node);
  return label && isSelectable(`${label.key}=${label.value}`) ? `${label.key}=${label.value}` : '';
}

const isWorker = (node: Node) =>
  node.ready &&
  !node.cordoned &&
  !node.isVirtual &&
  !node.isBeingRemoved &&
  !node.taints.some(({ key }) => CONTROL_PLANE_TAINTS.includes(key));

const toleratesNode = ({ spec }: Pod, node: Node) => !blockingTaint(spec.tolerations, node);

const canUse = (pod: Pod, node: Node) => toleratesNode(pod, node) && selects(pod.spec.selection, node);

/** Nodes with equal taints get one answer, which keeps this linear. */
function openAmong(nodes: readonly Node[], pods: readonly Pod[]): Node[] {
  const alike = groupBy(nodes.filter(isWorker), ({ taints }) => JSON.stringify(taints));
  const isOpen = (node: Node) =>
    !blockingTaint([], node) || 2 * count(pods, (pod) => toleratesNode(pod, node)) > pods.length;
  return [...alike.values()].filter(([first]) => isOpen(first!)).flat();
}

export function poolsOf({ nodes, pods }: Inventory): Pool[] {
  const running = pods.filter((pod) => isTenant(pod) && !pod.state.finished && !pod.deletion);
  const podsByNode = groupBy(running, ({ nodeName }) => nodeName);
  return [...groupBy(nodes, poolIdOf)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([id, members]) => {
      const own = members.flatMap(({ name }) => podsByNode.get(name) ?? []);
      return { label: id ? labelOf(members[0]!) : undefined, open: openAmong(members, own), pods: own };
    });
}

/** With this share of its pods free to leave, a pool can be relieved into another. */
const MOBILE_SHARE = 1 / 10;

/** Pods with equal selections or tolerations share one object for them. */
const byPlacementRules = (pods: readonly Pod[]): Pod[][] =>
  [...groupBy(pods, ({ spec }) => spec.selection).values()].flatMap((alike) => [
    ...groupBy(alike, ({ spec }) => spec.tolerations).values(),
  ]);

/** Joins each pool to the emptier pools that enough of its pods could move to. */
function joined(pools: readonly Pool[], loadOf: (node: Node) => number): Pool[][] {
  const meanOf = memo(({ open }: Pool) =>
    open.length > 0 ? open.reduce((sum, node) => sum + loadOf(node), 0) / open.length : Infinity,
  );
  const emptiestOf = memo(({ open }: Pool) => open.reduce((a, b) => (loadOf(b) < loadOf(a) ? b : a)));
  const kindsIn = memo(({ pods }: Pool) => byPlacementRules(pods));
  const movableTo = (node: Node, from: Pool) =>
    kindsIn(from).reduce((sum, alike) => sum + (canUse(alike[0]!, node) ? alike.length : 0), 0);
  const flows = (from: Pool, to: Pool) =>
    to.open.length > 0 &&
    meanOf(from) >= meanOf(to) &&
    movableTo(emptiestOf(to), from) >= Math.max(1, MOBILE_SHARE * from.pods.length);

  let groups: Pool[][] = [];
  for (const pool of pools) {
    const isLinked = (group: readonly Pool[]) => group.some((other) => flows(pool, other) || flows(other, pool));
    const linked = groups.filter(isLinked);
    groups = [...groups.filter((group) => !linked.includes(group)), [...linked.flat(), pool]];
  }
  return groups;
}

function selectorFor(pools: readonly Pool[], operator: 'in' | 'notin'): string {
  const labels = pools.flatMap(({ label }) => label ?? []);
  const requirements = [...groupBy(labels, ({ key }) => key)].map(
    ([key, own]) => `${key} ${operator} (${own.map(({ value }) => value).join(', ')})`,
  );
  return requirements.join(', ');
}

/** A selector has no "or", so all groups that one label cannot name become one: the rest of the cluster. */
export function groupPools(pools: readonly Pool[], loadOf: (node: Node) => number): PoolGroup[] {
  const usable = joined(pools, loadOf).filter((group) => group.some(({ open }) => open.length > 0));
  if (usable.length <= 1) return usable.map((group) => ({ pools: group }));
  const hasOneKey = (group: readonly Pool[]) => group.every(({ label }) => label && label.key === group[0]!.label?.key);
  const named = usable.filter(hasOneKey);
  const rest = usable.filter((group) => !hasOneKey(group)).flat();
  return [
    ...named.map((group) => ({ pools: group, nodeSelector: selectorFor(group, 'in') })),
    ...(rest.length > 0 ? [{ pools: rest, nodeSelector: selectorFor(named.flat(), 'notin') || undefined }] : []),
  ];
}
