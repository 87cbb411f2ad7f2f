// What the planner enforces, whatever a strategy tries.
import { describe, expect, test } from 'vitest';
import { plan } from '../../src/plan/plan.ts';
import * as k8s from '../support/objects.js';
import { inventoryOf, namesOf, parsePolicy } from '../support/planning.js';

const { clock, cluster, liftedPolicy, node, nodes, pod } = k8s;

/** Plans with a toy strategy in the place of PodLifeTime, whose scope it inherits. */
function planWith({ propose, needs, reaches }, given, { args, top, profile } = {}) {
  const policy = parsePolicy(liftedPolicy({ PodLifeTime: { maxPodLifeTimeSeconds: 1, ...args }, ...profile }, top));
  const strategy = {
    name: 'Toy',
    phase: 'deschedule',
    reaches,
    needs: () => ({ landing: 'fit', otherNamespaces: true, ...needs }),
    start: (run) => ({ propose: () => propose(run), whyNotWanted: () => 'is not wanted' }),
  };
  const [only] = policy.profiles;
  const profiles = [{ ...only, strategies: [{ strategy, args: only.strategies[0].args }] }];
  return plan({ ...policy, profiles }, inventoryOf(cluster(given)), clock.now);
}

const removal = (one) => ({ kind: 'removal', pod: one, reason: 'is there' });
const everything = {
  *propose(run) {
    for (const one of run.cluster.inventory.pods) yield removal(one);
  },
};
const heldBy = ({ held }) => Object.fromEntries(held.map(({ pod, rule }) => [k8s.shortName(pod), rule]));

describe('a strategy that proposes every pod', () => {
  const inPool = { labels: { pool: 'a' } };
  const pools = [node('n1', inPool), node('n2'), pod('in-0', 'n1'), pod('out-0', 'n2')];
  test.each(
    Object.entries({
      'an excluded namespace': [
        [nodes(1), pod('in-0', 'n1'), pod('out-0', 'n1', { namespace: 'kube-system' })],
        { args: { namespaces: { exclude: ['kube-*'] } } },
      ],
      'its labelSelector': [pools, { args: { labelSelector: { matchLabels: { app: 'in' } } } }],
      "the policy's nodeSelector": [pools, { top: { nodeSelector: 'pool=a' } }],
      "the profile's nodeSelector": [pools, { profile: { nodeSelector: 'pool=a' } }],
      'a node that is not Ready': [[nodes(1), node('dead', { down: 60 }), pod('in-0', 'n1'), pod('out-0', 'dead')]],
      'a pod with no node': [[nodes(1), pod('in-0', 'n1'), pod('out-0', undefined)]],
      'a terminating pod': [[nodes(1), pod('in-0', 'n1'), pod('out-0', 'n1', { terminating: -30 })]],
      'a finished pod that it does not reach': [[nodes(1), pod('in-0', 'n1'), pod('out-0', 'n1', k8s.failed())]],
    }),
  )('is stopped by %s', (_, [given, settings]) => {
    const result = planWith(everything, given, settings);
    expect(namesOf(result.evictions)).toEqual(['in-0']);
    expect(Object.values(heldBy(result))).toEqual(['out-of-scope']);
  });
});

test('a predicted replacement is neither evicted nor reported, and a victim is taken once', () => {
  const proposed = [];
  const result = planWith(
    {
      *propose({ cluster: seen }) {
        const [victim] = seen.podsOn(seen.nodes[0]);
        yield removal(victim);
        for (const one of [victim, ...seen.nodes.flatMap((each) => seen.podsOn(each))]) {
          proposed.push(seen.isPredicted(one));
          yield removal(one);
        }
      },
    },
    [nodes(2), pod('web-0', 'n1')],
  );
  expect(proposed).toEqual([false, true]);
  expect([namesOf(result.evictions), result.held]).toEqual([['web-0'], []]);
});

test('a force deletion reaches no pod that is running', () => {
  const result = planWith(
    {
      *propose(run) {
        for (const one of run.candidates()) yield { kind: 'force-delete', pod: one, reason: 'is there' };
      },
    },
    [nodes(1), pod('web-0', 'n1')],
  );
  expect(result.evictions).toEqual([]);
});

test('the cluster that a strategy gets has nothing that changes it', () => {
  let members;
  const look = (run) => {
    members = [run, run.cluster, run.scheduler].flatMap((part) => [
      ...Object.keys(part),
      ...Object.getOwnPropertyNames(Object.getPrototypeOf(part)),
    ]);
    return [].values();
  };
  planWith({ propose: look }, nodes(1));
  expect(members).toContain('podsOn');
  expect(
    members.filter((name) => /^(placement|seat|setPresence|attempt|steer|unsteer|judge|settle|spend)$/.test(name)),
  ).toEqual([]);
});

test('what a strategy tries out leaves no trace', () => {
  const given = [nodes(2), k8s.ballast('n1', 1), pod('web-0', 'n1', { cpu: 5 })];
  const moveOf = (one) => ({ kind: 'move', pod: one, reason: 'is there', whyNoGain: () => undefined });
  const answers = [];
  const result = planWith(
    {
      *propose(run) {
        const move = moveOf(run.candidates().find(({ name }) => name === 'web-0'));
        for (let i = 0; i < 2; i++)
          answers.push(
            run.supposeSteered([run.cluster.nodes[0]], () => [
              run.rehearse([move]),
              run.affordable([[move]], 'now').length,
            ]),
          );
        answers.push([run.cluster.steered.size, run.cluster.nodes.map((each) => run.cluster.podsOn(each).length)]);
        yield move;
      },
      needs: { landing: 'move' },
    },
    given,
    { top: { maxNoOfPodsToEvictTotal: 1, execution: { steer: true } } },
  );
  expect(answers).toEqual([
    [[], 1],
    [[], 1],
    [0, [2, 0]],
  ]);
  expect([namesOf(result.evictions), result.steering]).toEqual([['web-0'], []]);
});

test('reading a kind that was not declared is an error, and not an empty list', () => {
  const given = [nodes(1), k8s.usageOf('Node', 'n1', 2)];
  const sampled = [];
  const propose = (run) => {
    sampled.push(...run.cluster.inventory.nodeUsage.keys());
    return [].values();
  };
  expect(() => planWith({ propose }, given)).toThrow(/NodeMetrics .* no strategy or protection declares/);
  planWith({ propose, needs: { kinds: ['NodeMetrics'] } }, given);
  expect(sampled).toEqual(['n1']);
});
