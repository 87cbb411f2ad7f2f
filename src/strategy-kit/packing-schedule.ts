// Limits and budgets let only some of a packing's pods go now. Those must not take the room that the others need.
import { groupBy } from '../model/collections.ts';
import type { Objection } from '../model/rules.ts';
import { PAUSE, type Move, type Run, type Work } from './strategy.ts';

const LEAVES_ROOM: Objection = {
  rule: 'node-not-emptied',
  reason: 'must wait, or it would take room that a larger pod needs first',
  until: 'next-wave',
};

/** The nodes that this run can empty come first. The others follow one by one, so that limits leave few half done. */
function wholeNodesFirst(run: Run, moves: readonly Move[]): Move[] {
  const byNode = [...groupBy(moves, ({ pod }) => pod.nodeName).values()].sort((a, b) => a.length - b.length);
  const whole = new Set(run.affordable(byNode, 'this run').flat());
  return [...moves.filter((move) => whole.has(move)), ...byNode.flat().filter((move) => !whole.has(move))];
}

/** `moves` all find a place in their own order. Returns them as they are to be proposed. */
export function* schedule(run: Run, moves: readonly Move[]): Work<Move[]> {
  const goingOf = (some: readonly Move[]) =>
    run
      .affordable(
        some.map((move) => [move]),
        'now',
      )
      .flat();
  const allowed = goingOf(moves);
  if (allowed.length === moves.length) return allowed;

  const followedByRest = (going: readonly Move[]) => {
    const first = new Set(going);
    return [...going, ...moves.filter((move) => !first.has(move))];
  };
  const leavesRoom = (going: readonly Move[]) =>
    run.rehearse(followedByRest(going), { stopsAtFirstObstacle: true }).length === 0;
  const eager = goingOf(wholeNodesFirst(run, moves));
  if (leavesRoom(eager)) return followedByRest(eager);

  // Up to the first pod that must wait, the order is the one that is known to work.
  const firstWaiting = moves.findIndex((move, i) => move !== allowed[i]);
  let size = allowed.length;
  for (; size > firstWaiting && !leavesRoom(allowed.slice(0, size)); size = (size + firstWaiting) >> 1) yield PAUSE;
  const mustWait = (i: number) => i >= size && size < allowed.length;
  return followedByRest(allowed.slice(0, size)).map((move, i) =>
    mustWait(i) ? { ...move, objection: LEAVES_ROOM } : move,
  );
}
