// The benchmarks behind docs/performance.md. Each prints a Markdown table.
import yargs from 'yargs';
import { closedLoop, TOOLS } from './closed-loop.js';
import { JOBS } from './jobs.js';
import { planning } from './planning.js';
import { POLICIES } from './policies.js';
import { SHAPES } from './shapes.js';
import { features, FEATURES, race, startFleet, startup } from './speed.js';
import { printTable } from './table.js';

const listOf = (read) => (given) => [given].flat().join().split(',').map(read);

function wholeNumber(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`"${text}" is not a whole number above 0`);
  return Number(text);
}

const numbers = (describe, usual) => ({ describe, type: 'string', default: usual, coerce: listOf(wholeNumber) });
const count = (describe, usual) => ({ describe, default: usual, coerce: wholeNumber });
const someOf = (choices, usual = choices.join()) => ({
  choices,
  type: 'string',
  default: usual,
  coerce: listOf(String),
});

const fleetOptions = (nodes, runs, shapes) => ({
  nodes: numbers('Sizes of the cluster', nodes),
  runs: count('Figures are medians of this many', runs),
  seeds: numbers('Only the first is used', '1'),
  shapes: someOf(Object.keys(SHAPES), shapes),
});

/** Starts a control plane for each size, and prints a table for each suite. */
const onFleets = (...suites) =>
  async function (options) {
    for (const size of options.nodes) {
      const cluster = await startFleet(size, options);
      for (const suite of suites) await printTable(suite(cluster, options));
      await cluster.plane.stop();
    }
  };

const raceOptions = { policies: someOf(Object.keys(POLICIES), 'lifetime,five,five-nodefit') };
const featureOptions = { features: someOf(FEATURES) };

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
await yargs(process.argv.slice(2))
  .scriptName('npm run bench --')
  .command(
    'race',
    'Time and memory of real runs',
    { ...fleetOptions('1000', 3, 'plain'), ...raceOptions },
    onFleets(race),
  )
  .command(
    'features',
    'Each report and command against a plain dry run',
    { ...fleetOptions('1000', 3, 'plain'), ...featureOptions },
    onFleets(features),
  )
  .command(
    'live',
    'features and race on one cluster, which is slow to start',
    { ...fleetOptions('1000', 3, 'plain'), ...raceOptions, ...featureOptions },
    onFleets(features, race),
  )
  .command('startup', 'The shortest runs', fleetOptions('10', 15, 'plain'), onFleets(startup))
  .command(
    'planning',
    'How the CPU time of planning from a snapshot grows',
    {
      ...fleetOptions('100,1000', 1),
      policies: someOf(Object.keys(POLICIES), 'nine'),
      limit: count('Cut a run off after this many seconds of CPU', 60),
      keep: { describe: 'Leave the snapshots and policies in this folder, for profiling', type: 'string' },
    },
    (options) => printTable(planning(options)),
  )
  .command(
    'closed-loop',
    'Whole jobs against the real scheduler and controllers',
    {
      jobs: someOf(Object.keys(JOBS)),
      tools: someOf(Object.keys(TOOLS).filter((name) => name !== 'go' || process.env.PEER)),
      nodes: count('The size of the cluster', 18),
      seeds: numbers('Figures are sums over these', '1,2,3'),
      scoring: { describe: "The scheduler's", choices: ['LeastAllocated', 'MostAllocated'], default: 'LeastAllocated' },
      parallel: count('How many clusters run at once', 3),
    },
    (options) => printTable(closedLoop(options)),
  )
  .epilogue('Lists take commas. If PEER names a binary of the Go descheduler, its figures are shown beside ours.')
  .demandCommand(1)
  .version(false)
  .showHelpOnFail(false, 'See --help.')
  .strict()
  .parseAsync();
process.exit();
