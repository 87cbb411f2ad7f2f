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

/** What the kubelet reports having given each container, which differs from the spec during a resize. */
export interface Resizes {
  readonly infeasible: boolean;
  readonly granted: readonly Pick<api.ContainerStatus, 'name' | 'resources' | 'allocatedResources'>[];
}

function containerRequests(container: api.Container, { infeasible, granted }: Resizes): Exact {
  const status = granted.find(({ name }) => name === container.name);
  const asked = exact(status && infeasible ? undefined : container.resources?.requests);
  return status ? raise(raise(asked, exact(status.resources?.requests)), exact(status.allocatedResources)) : asked;
}

function total(spec: api.PodSpec, requestsOf: (container: api.Container) => Exact): Exact {
  const sidecars: Exact = new Map();
  const initPeak: Exact = new Map();
  for (const container of spec.initContainers ?? NONE) {
    if (container.restartPolicy === 'Always') add(sidecars, requestsOf(container));
    else raise(initPeak, add(requestsOf(container), sidecars));
  }
  const sum = raise((spec.containers ?? NONE).map(requestsOf).reduce(add, sidecars), initPeak);
  for (const [name, amount] of exact(spec.resources?.requests)) if (POD_LEVEL.test(name)) sum.set(name, amount);
  return add(sum, exact(spec.overhead));
}

/** A pod's effective requests, as the scheduler counts them. */
export function podRequests(spec: api.PodSpec, resizes: Resizes) {
  const real = total(spec, (container) => containerRequests(container, resizes));
  const scored = (of: api.PodSpec, standIns: Iterable<[string, bigint]>): Amounts => {
    const { cpu = 0, memory = 0 } = rounded(
      total(of, (container) => new Map([...standIns, ...containerRequests(container, resizes)])),
    );
    return { cpu, memory };
  };
  const requests: Amounts = { ...rounded(real), pods: 1 };
  if (!spec.resources?.requests) return { requests, scoringRequests: scored(spec, SCORING_STAND_INS) };
  return {
    requests,
    // With pod-level requests, a stand-in applies only to a resource that nothing in the pod requests.
    scoringRequests: scored(
      spec,
      [...SCORING_STAND_INS].filter(([name]) => !real.has(name)),
    ),
    containerScoringRequests: scored({ ...spec, resources: undefined }, SCORING_STAND_INS),
  };
}
