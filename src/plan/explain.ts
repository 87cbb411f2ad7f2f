import { InputError } from '../errors.ts';
import { Presence, View } from '../model/cluster.ts';
import type { Inventory } from '../model/inventory.ts';
import { formatTaint } from '../model/node.ts';
import { fullName, type Pod } from '../model/pod.ts';
import type { Turn } from './judge.ts';
import { isRefused, Landings } from './landing.ts';
import { Planner } from './planner.ts';
import type { PlanOptions, Policy } from './policy.ts';
import { objectionsTo } from './protections.ts';
import type { NodeExplanation, PodExplanation } from './result.ts';
import { outOfReach } from './scope.ts';

type Verdict = PodExplanation['profiles'][number]['strategies'][number];

function landingOf({ cluster, scheduler }: Planner, pod: Pod): PodExplanation['landing'] {
  if (pod.state.finished) return undefined;
  const isPlaced = cluster.sees(View.draining, pod);
  const counted = cluster.attempt(() => {
    if (isPlaced) cluster.setPresence(pod, Presence.absent);
    return scheduler.describe(scheduler.filter(pod, View.settled));
  });
  const landing = isPlaced
    ? cluster.attempt(() => new Landings(cluster, scheduler).removal(pod, { nodeSelector: [] }))
    : [];
  const unknown = scheduler.unknownOf(pod);
  return {
    landsOn: isRefused(landing) ? [] : landing.map(({ name }) => name),
    message: `${counted}.${unknown ? ` It also depends on ${unknown}.` : ''}`,
  };
}

function whyLeft({ cluster }: Planner, { outOfScope, pass, strategy }: Turn, pod: Pod): string {
  return outOfScope(pod) ?? outOfReach(cluster, strategy, pod) ?? pass.spares(pod);
}

export function explainPod(
  policy: Policy,
  inventory: Inventory,
  now: number,
  options: PlanOptions,
  name: string,
): PodExplanation {
  const pod = inventory.pods.find((candidate) => fullName(candidate) === name);
  if (!pod) throw new InputError(`there is no pod ${name}`);
  const planner = new Planner(policy, inventory, now, options);
  const protections = policy.profiles.map((profile) => [
    ...objectionsTo(pod, profile.evictor, planner.factsFor(profile)),
  ]);
  const budget = planner.judge.untouched.describe(pod);
  const landing = landingOf(planner, pod);

  const verdicts = new Map<Turn, Verdict>();
  let takenBy: string | undefined;
  planner.run({
    beforeTurn(turn) {
      const reason = takenBy ? `is already taken by ${takenBy}` : whyLeft(planner, turn, pod);
      verdicts.set(turn, { strategy: turn.strategy.name, verdict: 'leaves', reason });
    },
    onVerdict(turn, proposal, result) {
      if (proposal.pod !== pod) return;
      const strategy = turn.strategy.name;
      if (isRefused(result))
        verdicts.set(turn, {
          strategy,
          verdict: 'held',
          rule: result.rule,
          reason: `${proposal.reason}, but ${result.reason}`,
        });
      else verdicts.set(turn, { strategy: (takenBy = strategy), verdict: 'evicts', reason: proposal.reason });
    },
  });

  const profiles = policy.profiles.map((profile, i) => ({
    name: profile.name,
    strategies: [...verdicts].filter(([turn]) => turn.evictor === profile.evictor).map(([, verdict]) => verdict),
    protections: protections[i]!,
  }));
  return { kind: 'pod', namespace: pod.namespace, name: pod.name, node: pod.nodeName, profiles, budget, landing };
}

export function explainNode(
  policy: Policy,
  inventory: Inventory,
  now: number,
  options: PlanOptions,
  name: string,
): NodeExplanation {
  const planner = new Planner(policy, inventory, now, options);
  const node = planner.cluster.node(name);
  if (!node) throw new InputError(`there is no node ${name}`);

  const utilization: NodeExplanation['utilization'][number][] = [];
  const { evictions, held, nodes } = planner.run({
    beforeTurn({ profile, strategy, pass }) {
      if (!pass.judgeNode || !pass.thresholds) return;
      const { verdict, percents, decidedBy } = pass.judgeNode(node);
      const { low, high } = pass.thresholds();
      const resources = Object.entries(percents).map(([resource, percent]) => ({
        resource,
        percent,
        low: low[resource]!,
        high: high?.[resource],
        decides: resource === decidedBy,
      }));
      utilization.push({ profile, strategy: strategy.name, verdict, resources });
    },
  });

  const facts = [
    ...(node.ready
      ? []
      : ['It is not Ready, so no pod lands on it and its running pods are left to the node controller.']),
    ...(node.cordoned ? ['It is cordoned.'] : []),
    ...(planner.isSelected(node.index) ? [] : ["It is outside the policy's nodeSelector, so its pods are left alone."]),
    ...node.taints.map((taint) => `It has the taint ${formatTaint(taint)}.`),
  ];
  return {
    kind: 'node',
    node: nodes[node.index]!,
    facts,
    utilization,
    leaving: evictions.filter(({ pod }) => pod.nodeName === name),
    arriving: evictions.filter(({ landsOn }) => landsOn.includes(name)),
    held: held.filter(({ pod }) => pod.nodeName === name),
  };
}
