import { isStatic } from '../model/annotations.ts';
import { View } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import { fullName, isOwnedBy, type Pod } from '../model/pod.ts';
import { choices } from '../schema/args.ts';
import { cheapestFirst } from '../strategy-kit/cost.ts';
import { defineStrategy, type Move, type Obstacle, type Proposals } from '../strategy-kit/strategy.ts';
import {
  checkUtilization,
  Line,
  percentages,
  percentsOf,
  requestedUsage,
  utilizationArgs,
  whyIdle,
} from '../strategy-kit/usage.ts';

/** Each further node is rehearsed together with the pods that are waiting, so their number bounds the cost. */
const MOST_WAITING = 100;

export const highNodeUtilization = defineStrategy({
  name: 'HighNodeUtilization',
  phase: 'balance',
  schema: {
    type: 'object',
    description: 'Empties underused nodes into the others, so that an autoscaler can remove them.',
    additionalProperties: false,
    required: ['thresholds'],
    properties: {
      thresholds: percentages('A node is underused when every one of these resources is at or below its percentage.'),
      evictionModes: choices(
        ['OnlyThresholdingResources'],
        'Empty nodes only of the pods that request a thresholded resource.',
      ),
      ...utilizationArgs,
    },
  },
  assumes: 'MostAllocated',
  check: checkUtilization,
  needs: () => ({ landing: 'move' }),
  start(run, args) {
    const { cluster } = run;
    const usage = requestedUsage(run);
    const low = new Line(usage, args.thresholds);
    const lacking = (node: Node) => low.resources.find((resource) => !usage.capacity(node, resource));
    const isUnder = (node: Node) => !lacking(node) && !low.isCrossedBy(node);
    const mustLeave = (pod: Pod) =>
      !isOwnedBy(pod, ['DaemonSet']) &&
      !isStatic(pod.annotations) &&
      (args.evictionModes.length === 0 ||
        pod.spec.containerResources.some((resource) => low.resources.includes(resource)));
    const tenants = cluster.total(`tenants ${JSON.stringify(args)}`, View.live, (pod) => +mustLeave(pod));
    const tenantsOf = (node: Node) => cluster.podsOn(node).filter(mustLeave);
    const emptying = new Set<Node>();
    const receiving = new Set<Node>();
    const waiting: Move[] = [];
    let roomIsPromised = false;

    function movesOff(node: Node, intoUnderused: boolean): Move[] {
      const reason = `is on an underused node, at ${low.decider(node).text}`;
      const faultOf = (to: Node) => {
        if (emptying.has(to)) return 'is being emptied too';
        if (!tenants[to.index]) return 'is empty';
        return intoUnderused || receiving.has(to) || !isUnder(to) ? undefined : 'is underused too';
      };
      return tenantsOf(node)
        .sort(cheapestFirst(cluster))
        .map((pod) => ({ kind: 'move', pod, reason, faultOf }));
    }

    function obstacleTo(moves: readonly Move[], when: Parameters<typeof run.rehearse>[1]): Obstacle | undefined {
      const pod = moves.find((move) => !run.inScope(move.pod))?.pod;
      return pod
        ? { pod, objection: { rule: 'node-not-emptied', reason: 'is out of scope' } }
        : run.rehearse(moves, when);
    }

    function* empty(node: Node, moves: readonly Move[]): Proposals {
      const refused: Move[] = [];
      for (const move of moves) {
        const landings = yield move;
        if (!landings) refused.push(move);
        else emptying.add(node);
        for (const to of landings ?? []) receiving.add(to);
      }
      if (emptying.has(node)) waiting.push(...refused);
    }

    function* hold(moves: readonly Move[], explain: (pod: Pod) => Obstacle['objection']): Proposals {
      for (const move of moves) if (run.inScope(move.pod)) yield { ...move, objection: explain(move.pod) };
    }

    /** Begins on a node that limits or budgets let go only in part, if there will be room for the rest. */
    function* begin(node: Node): Proposals {
      const moves = movesOff(node, true);
      const obstacle = obstacleTo(moves, 'over several runs');
      if (obstacle) {
        const reason = `is on a node that ${fullName(obstacle.pod)} keeps in use`;
        return yield* hold(moves, (pod) =>
          pod === obstacle.pod ? obstacle.objection : { rule: 'node-not-emptied', reason },
        );
      }
      if (waiting.length > 0 && !roomIsPromised) {
        emptying.add(node);
        roomIsPromised = waiting.length > MOST_WAITING || !!obstacleTo([...moves, ...waiting], 'over several runs');
        emptying.delete(node);
      }
      if (!roomIsPromised) return yield* empty(node, moves);
      yield* hold(moves, () => ({
        rule: 'node-not-emptied',
        reason: 'must wait until the nodes already begun are empty',
      }));
    }

    function judgeNode(node: Node) {
      const { resource, text } = low.decider(node);
      const missing = lacking(node);
      const verdict = missing
        ? `not underused: it has no ${missing}`
        : `${isUnder(node) ? 'underused' : 'not underused'}: ${text}`;
      return { verdict, decidedBy: missing ?? resource, percents: percentsOf(usage, node, args.thresholds) };
    }

    return {
      *propose() {
        const underused = low.rank(run.nodes.filter(isUnder)).reverse();
        const measurable = run.nodes.filter((node) => !lacking(node));
        const idle = whyIdle(
          run,
          usage,
          low,
          measurable.length ? measurable : run.nodes,
          underused.length,
          args.numberOfNodes,
        );
        if (idle) return run.note(idle);
        run.note('the underused nodes hold no pod that would have to leave');
        const isSource = (node: Node) =>
          tenants[node.index] &&
          !emptying.has(node) &&
          !receiving.has(node) &&
          !tenantsOf(node).some((pod) => cluster.isPredicted(pod));

        // Busy nodes are filled first, so that as many underused ones as possible can go.
        for (const intoUnderused of [false, true])
          for (const node of underused) {
            const moves = isSource(node) && movesOff(node, intoUnderused);
            if (moves && !obstacleTo(moves, 'in this run')) yield* empty(node, moves);
          }
        for (const node of underused) if (isSource(node)) yield* begin(node);
      },
      spares(pod) {
        if (!mustLeave(pod)) return 'need not leave for its node to count as empty';
        const node = cluster.nodeOf(pod)!;
        return `is on a node that is ${judgeNode(node).verdict}${isUnder(node) ? '; the node is kept to take in other pods' : ''}`;
      },
      guard: (_pod, _from, to) => (emptying.has(to) ? 'is being emptied' : undefined),
      resources: low.resources,
      thresholds: () => ({ basis: 'requests', low: args.thresholds }),
      judgeNode,
    };
  },
});
