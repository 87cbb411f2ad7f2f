// The benchmarks' yardstick, on estates small enough to solve by hand. A node has 8 cores.
import { expect, test } from 'vitest';
import { fewestMoves, fewestNodes } from '../../bench/optimum.js';

const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ name, pool: name === 'c' ? 'memory' : 'general' }));
const app = (name, cores, homes, more) => ({ name, millicores: cores * 1000, homes, ...more });
const estateOf = (...apps) => ({ nodes: [a, b, c], apps });

test.each([
  ['one large pod, not two small ones', [app('large', 2, [a]), app('small', 1, [a, a, a, a])], 1, 0],
  [
    'two small ones if the large one is fixed',
    [app('large', 2, [a], { fixed: true }), app('small', 1, [a, a, a, a])],
    2,
    0,
  ],
  ['nothing if the pods may go nowhere', [app('web', 1, [c, c, c, c, c], { pool: 'memory' })], 0, 1],
  [
    'nothing beside a sibling that it avoids',
    [app('db', 1, [a, b, c], { exclusive: true }), app('job', 4, [a], { fixed: true })],
    0,
    1,
  ],
])('to bring nodes down to 4 cores, moves %s', (_, apps, evictions, left) =>
  expect(fewestMoves(estateOf(...apps), 0.5)).toEqual({ evictions, left }),
);

test.each([
  ['pods that fit together', [app('web', 2, [a, b, c])], 1],
  ['pods that do not', [app('web', 3, [a, b, c])], 2],
  ['pods that avoid each other', [app('db', 1, [a, b, c], { exclusive: true })], 3],
  ['nodes over the threshold', [app('web', 3.5, [a, b]), app('small', 1, [c])], 2],
])('counts the nodes needed for %s', (_, apps, left) => expect(fewestNodes(estateOf(...apps), 0.4)).toEqual({ left }));
