// Says why, for one pod or one node, by watching the very plan that a run would make.
import { InputError } from '../errors.ts';
import type { Inventory } from '../model/inventory.ts';
import { formatTaint } from '../model/node.ts';
import { fullName, type Pod } from '../model/pod.ts';
import { isObjection } from '../model/rules.ts';
import { Presence, View } from '../model/view.ts';
import { Landings } from './landing.ts';
import { needsToExplain } from './needs.ts';
import { AS_ASKED, bestPlan, finish } from './plan.ts';
import { Planner } from './planner.ts';
import type { PlanOptions, Policy } from './policy.ts';
import { objectionsTo } from './protections.ts';
import type { NodeExplanation, PodExplanation } from './result.ts';
import { whoLeavesOut } from './scope.ts';
import type { Turn } from './turn.ts';

type Verdict = PodExplanation['profiles'][number]['strategies'][number];
type Input = [policy: Policy, inventory: Inventory, now: number, options: PlanOptions];

/** `asListed` may read more than the plan does. `replay` makes the plan again for an observer. */
function plannersFor(...input: Input) {
  const [policy, , , options] = input;
  const start = () => new Planner(...input);
  const choice = policy.execution.steer ? finish(bestPlan(policy, start)).choice : AS_ASKED;
  return {
    asListed: new Planner(...input, needsToExplain(policy, options)),
    replay: (observer: Parameters<Planner['run']>[1]) => finish(start().run(choice, observer)),
  };
}

function landingOf({ stage: { cluster, placement }, scoring }: Planner, pod: Pod): PodExplanation['landing'] {
  if (pod.state.finished) return undefined;
  const scheduler = scoring.schedulerFor();
  const isPlaced = cluster.sees(View.draining, pod);
  const counted = placement.attempt(() => {
    if (isPlaced) placement.setPresence(pod, Presence.absent);
    return scheduler.describe(scheduler.filter(cluster.workloads.replacementOf(pod), View.settled));
  });
  const landing = isPlaced && placement.attempt(() => new Landings(cluster, placement, scheduler).predict(pod, {}));
  const unknown = scheduler.unknownOf(pod);
  return {
    landsOn: !landing || isObjection(landing) ? [] : landing.possible.map(({ name }) => name),
    message: `${counted}.${unknown ? ` It also depends on ${unknown}.` : ''}`,
  };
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
  const { asListed, replay } = plannersFor(policy, inventory, now, options);

  const verdicts = new Map<Turn, Verdict>();
  let takenBy: string | undefined;
  replay({
    beforeTurn(turn) {
      const reason = takenBy
        ? `is already taken by ${takenBy}`
        : (turn.whyNoCandidate(pod) ?? turn.pass.whyNotWanted(pod));
      verdicts.set(turn, { strategy: turn.strategy.name, verdict: 'leaves', reason });
    },
    onVerdict(turn, { pod: proposed, reason }, verdict) {
      if (proposed !== pod) return;
      const strategy = turn.strategy.name;
      if (isObjection(verdict))
        return void verdicts.set(turn, {
          strategy,
          verdict: 'held',
          rule: verdict.rule,
          reason: `${reason}, but ${verdict.reason}`,
        });
      takenBy = strategy;
      verdicts.set(turn, { strategy, verdict: 'evicts', reason });
    },
  });

  const profiles = policy.profiles.map((profile) => ({
    name: profile.name,
    strategies: [...verdicts].filter(([turn]) => turn.profile === profile).map(([, verdict]) => verdict),
    protections: [...objectionsTo(pod, profile.evictor, asListed.factsFor(profile))].map(
      ({ rule, reason, setting = 'none' }) => ({ rule, reason, setting }),
    ),
  }));
  const budget = asListed.judge.admission.availability.describe(pod);
  const landing = landingOf(asListed, pod);
  return { kind: 'pod', namespace: pod.namespace, name: pod.name, node: pod.nodeName, profiles, budget, landing };
}

export function explainNode(
  policy: Policy,
  inventory: Inventory,
  now: number,
  options: PlanOptions,
  name: string,
): NodeExplanation {
  const node = inventory.nodes.find((candidate) => candidate.name === name);
  if (!node) throw new InputError(`there is no node ${name}`);

  const utilization: NodeExplanation['utilization'][number][] = [];
  const { evictions, held, nodes } = plannersFor(policy, inventory, now, options).replay({
    beforeTurn({ profile, strategy, pass: { gauge } }) {
      if (!gauge) return;
      const { verdict, percents, decidedBy } = gauge.judge(node);
      const { low, high } = gauge.thresholds;
      const resources = Object.entries(percents).map(([resource, percent]) => ({
        resource,
        percent,
        low: low[resource]!,
        high: high?.[resource],
        decides: resource === decidedBy,
      }));
      utilization.push({ profile: profile.name, strategy: strategy.name, verdict, resources });
    },
  });

  const facts = [
    !node.ready && 'It is not Ready, so no pod lands on it and its running pods are left to the node controller.',
    node.cordoned && 'It is cordoned.',
    node.isBeingRemoved && 'It is being removed, so it is no landing.',
    node.isKept && 'An autoscaler is told to keep it, so it is not emptied.',
    node.isVirtual && 'It is a virtual node, so its pods are not moved.',
    whoLeavesOut(node, policy) && "It is outside the policy's nodeSelector, so its pods are left alone.",
    ...node.taints.map((taint) => `It has the taint ${formatTaint(taint)}.`),
  ];
  return {
    kind: 'node',
    node: nodes[node.index]!,
    facts: facts.filter((fact) => typeof fact === 'string'),
    utilization,
    leaving: evictions.filter(({ pod }) => pod.nodeName === name),
    arriving: evictions.filter(({ landsOn }) => landsOn.includes(name)),
    held: held.filter(({ pod }) => pod.nodeName === name),
  };
}
