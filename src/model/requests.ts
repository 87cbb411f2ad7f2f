import type * as api from './api.ts';
import { memo, NONE } from './collections.ts';
import type { Amounts } from './pod.ts';
import { parseQuantity, quantityText, toUnits } from './quantity.ts';

/** Exact billionths by resource. The scheduler sums exactly and rounds once per pod. */
type Exact = Map<string, bigint>;

const parseAmount = memo((text: string) => {
  const amount = parseQuantity(text);
  if (amount === undefined || amount < 0n) throw new Error(`"${text.slice(0, 40)}" is not a valid quantity`);
  return amount;
}, 10_000);

function exact(list: api.ResourceList | null | undefined): Exact {
  return new Map(Object.entries(list ?? {}).map(([name, quantity]) => [name, parseAmount(quantityText(quantity))]));
}

function add(total: Exact, more: Exact): Exact {
  for (const [name, amount] of more) total.set(name, (total.get(name) ?? 0n) + amount);
  return total;
}

function raise(total: Exact, other: Exact): Exact {
  for (const [name, amount] of other) if (amount >= (total.get(name) ?? 0n)) total.set(name, amount);
  return total;
}

const rounded = (total: Exact): Amounts =>
  Object.fromEntries([...total.keys()].sort().map((name) => [name, toUnits(name, total.get(name)!)]));

/** The sum of some resource lists. Throws on a quantity that is not one. */
export const toAmounts = (...lists: (api.ResourceList | null | undefined)[]): Amounts =>
  rounded(lists.map(exact).reduce(add, new Map()));

const SCORING_STAND_INS = exact({ cpu: '100m', memory: '200Mi' });
const POD_LEVEL = /^(cpu|memory|hugepages-.*)$/;

type Granted = Pick<api.ContainerStatus, 'name' | 'resources' | 'allocatedResources'>;

/** What a pod's status says it was given, which differs from the spec during a resize. */
export interface Grants {
  readonly infeasible: boolean;
  readonly containers: readonly Granted[];
  readonly pod?: Granted;
  /** A device claim stands behind one of its extended resources. */
  readonly hasDevices: boolean;
}

export const NO_GRANTS: Grants = { infeasible: false, containers: NONE, hasDevices: false };

/** The largest amount of each resource counts. */
type Candidates = readonly (api.ResourceList | null | undefined)[];

const largest = (lists: Candidates): Exact => lists.map(exact).reduce(raise, new Map());

/** All that a container's requests depend on. */
interface Demand {
  readonly isSidecar: boolean;
  readonly lists: Candidates;
}

interface Demands {
  readonly containers: readonly Demand[];
  readonly initContainers: readonly Demand[];
  readonly podLevel: Candidates;
  readonly overhead?: api.ResourceList | null;
}

function total({ containers, initContainers, podLevel, overhead }: Demands, standIns: Iterable<[string, bigint]>) {
  const requestsOf = ({ lists }: Demand): Exact => new Map([...standIns, ...largest(lists)]);
  const sidecars: Exact = new Map();
  const initPeak: Exact = new Map();
  for (const container of initContainers) {
    if (container.isSidecar) add(sidecars, requestsOf(container));
    else raise(initPeak, add(requestsOf(container), sidecars));
  }
  const sum = raise(containers.map(requestsOf).reduce(add, sidecars), initPeak);
  for (const [name, amount] of largest(podLevel)) if (POD_LEVEL.test(name)) sum.set(name, amount);
  return add(sum, exact(overhead));
}

function scored(demands: Demands, standIns: Iterable<[string, bigint]>): Amounts {
  const { cpu = 0, memory = 0 } = rounded(total(demands, standIns));
  return { cpu, memory };
}

/** Exact sums are slow, and most workloads have one of a few sizes. */
const sumUp = memo((json: string) => {
  const demands: Demands = JSON.parse(json);
  const real = total(demands, NONE);
  const requests: Amounts = { ...rounded(real), pods: 1 };
  const byContainers = scored({ ...demands, podLevel: NONE }, SCORING_STAND_INS);
  if (largest(demands.podLevel).size === 0) return { requests, scoringRequests: byContainers };
  // With pod-level requests, a stand-in applies only to a resource that nothing in the pod requests.
  const standIns = [...SCORING_STAND_INS].filter(([name]) => !real.has(name));
  return { requests, scoringRequests: scored(demands, standIns), containerScoringRequests: byContainers };
}, 1000);

/** A pod's effective requests, as the scheduler counts them. */
export function podRequests(spec: api.PodSpec, grants: Grants) {
  function candidates(asked: api.Resources | null | undefined, granted: Granted | undefined): Candidates {
    if (!granted) return [asked?.requests];
    const given = [granted.resources?.requests, granted.allocatedResources];
    return grants.infeasible ? given : [...given, asked?.requests];
  }
  const demandOf = ({ name, resources, restartPolicy }: api.Container): Demand => ({
    isSidecar: restartPolicy === 'Always',
    lists: candidates(
      resources,
      grants.containers.find((container) => container.name === name),
    ),
  });
  const demands: Demands = {
    containers: (spec.containers ?? NONE).map(demandOf),
    initContainers: (spec.initContainers ?? NONE).map(demandOf),
    podLevel: spec.resources?.requests ? candidates(spec.resources, grants.pod) : NONE,
    overhead: spec.overhead,
  };
  return sumUp(JSON.stringify(demands));
}

/** What a new pod from this template would request. A limit stands in for a missing request. */
export function templateRequests({ containers, initContainers, resources }: api.TemplateSpec): Amounts {
  const defaulted = ({ restartPolicy, resources: own }: api.TemplateContainer): api.Container => ({
    restartPolicy,
    resources: { requests: { ...own?.limits, ...own?.requests } },
  });
  const spec = { containers: containers?.map(defaulted), initContainers: initContainers?.map(defaulted), resources };
  return podRequests(spec, NO_GRANTS).requests;
}
