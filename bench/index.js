// The benchmarks behind docs/performance.md. Each prints a line of JSON for each row.
import { parseArgs } from 'node:util';
import { closedLoop } from '../test/support/closed-loop.js';
import { ControlPlane } from '../test/support/control-plane.js';
import { DRIFTS } from '../test/support/drifts.js';
import { execute } from '../test/support/processes.js';
import { fleet, POLICIES, SHAPES } from './fleet.js';
import { floor, measure, ours, peer } from './measure.js';
import { SUITES } from './speed.js';

const USAGE = `npm run bench -- [${Object.keys(SUITES).join('|')}]... [--nodes 1000] [--runs 3] [--shape ${SHAPES.join('|')}] [--policies a,b]
npm run bench -- closed-loop [--nodes 25] [--seeds 1,2,3] [--drifts ${Object.keys(DRIFTS)}] [--scoring TYPE]`;

const names = ['nodes', 'runs', 'shape', 'policies', 'seeds', 'drifts', 'scoring'];
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
});
const listed = (name, all) => options[name]?.split(',') ?? all;
const print = (row) => console.log(JSON.stringify(row));

async function speed(suites) {
  const { nodes = 1000, runs = 3, shape = 'plain' } = options;
  const objects = () => fleet(Number(nodes), shape);
  const plane = await new ControlPlane().start(objects());
  await measure(floor(plane));
  const settings = { plane, objects, runs: Number(runs), policies: listed('policies', Object.keys(POLICIES)) };
  for (const suite of suites)
    for await (const row of SUITES[suite](settings)) print({ nodes: Number(nodes), shape, suite, ...row });
}

async function convergence() {
  const plane = await new ControlPlane().start();
  const tools = {
    deschedule: (file) => ours(plane, '--policy', file),
    ...(process.env.PEER && { peer: (file) => peer(plane, file) }),
  };
  for (const name of listed('drifts', Object.keys(DRIFTS)))
    for (const seed of listed('seeds', [1, 2, 3]).map(Number))
      for (const [tool, commandFor] of Object.entries(tools)) {
        const run = (file) => execute(commandFor(file)[0], commandFor(file).slice(1));
        const result = await closedLoop(plane, DRIFTS[name], {
          seed,
          size: Number(options.nodes ?? 25),
          scoring: options.scoring,
          run,
        });
        print({ drift: name, seed, tool, ...result, unit: DRIFTS[name].unit });
      }
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
const suites = positionals.length > 0 ? positionals : ['race'];
if (suites.join() === 'closed-loop') await convergence();
else if (suites.every((name) => name in SUITES) && SHAPES.includes(options.shape ?? 'plain')) await speed(suites);
else {
  console.error(USAGE);
  process.exitCode = 2;
}
process.exit();
