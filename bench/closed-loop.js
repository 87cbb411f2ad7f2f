// Gives a tool a job on a cluster with the real scheduler and controllers, and runs it until it evicts nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { netMoves } from '../test/support/closed-loop.js';
import { ControlPlane, scoringBy } from '../test/support/control-plane.js';
import { isServing, Kubelets } from '../test/support/kubelets.js';
import { policy } from '../test/support/objects.js';
import { execute, tempFile, waitFor } from '../test/support/processes.js';
import { estate } from './estate.js';
import { JOBS } from './jobs.js';
import { ours, peer } from './measure.js';
import { EXECUTION } from './policies.js';
import { whole } from './table.js';

const MOST_RUNS = 8;
const POD_TIMES = { startMs: 1000, stopMs: 500 };
/** Time for the controllers to count what has just happened. */
const CALM_MS = 400;

const ourCommand = (plane, file) => ours(plane, '--policy', file);
export const TOOLS = {
  go: { title: 'Go descheduler', command: peer },
  plain: { title: 'deschedule', command: ourCommand },
  execution: { title: 'deschedule, `execution`', command: ourCommand, settings: EXECUTION },
};

/** Tends the pods, and notes each one that stops serving and each app that is then left with none. */
async function observe(plane, apps) {
  const appOf = ({ metadata }) => apps.find(({ name }) => name === metadata.labels.app);
  const [evicted, down] = [new Set(), new Set()];
  const kubelets = await Kubelets.start(plane, {
    ...POD_TIMES,
    onChange(pod, before) {
      if (!before || !isServing(before) || isServing(pod)) return;
      evicted.add(pod.metadata.uid);
      const { app } = pod.metadata.labels;
      if (!kubelets.pods.some((other) => other.metadata.labels.app === app && isServing(other))) down.add(appOf(pod));
    },
  });
  const services = () => kubelets.pods.filter((pod) => appOf(pod).kind !== 'job');
  const wanted = apps.reduce((pods, { kind, replicas }) => pods + (kind === 'job' ? 0 : replicas), 0);

  /** The pods once all of them serve, or have had time to. */
  async function settled() {
    await sleep(CALM_MS);
    const allServe = () => services().length >= wanted && services().every(isServing);
    const isCalm = (pod) => isServing(pod) || pod.status.conditions?.[0]?.reason === 'Unschedulable';
    await waitFor('the pods to start', () => services().every(isCalm));
    // A pod that did not fit is tried again, with a back-off, once the room that it needs is free.
    await waitFor('', allServe, { seconds: 10 }).catch(() => {});
    await sleep(CALM_MS);
    return {
      running: kubelets.pods.filter(isServing),
      missing: Math.max(0, wanted - services().filter(isServing).length),
    };
  }
  return { appOf, evicted, down, settled, stop: () => kubelets.stop() };
}

async function runToRest(command, { evicted, settled }) {
  const start = performance.now();
  const totals = { runs: 0, seconds: 0 };
  for (;;) {
    const earlier = evicted.size;
    const { code, stderr } = await execute(command[0], command.slice(1));
    if (code !== 0) throw new Error(`${command.join(' ')} exited ${code}: ${stderr.slice(-1000)}`);
    const after = await settled();
    if (evicted.size === earlier) return { after, ...totals, cameToRest: 1 };
    totals.runs++;
    totals.seconds = (performance.now() - start) / 1000;
    if (totals.runs === MOST_RUNS) return { after, ...totals, cameToRest: 0 };
  }
}

async function trial(plane, job, tool, { nodes, apps, objects }, scoring) {
  await plane.load(objects);
  const stops = [plane.startScheduler(scoringBy(scoring)), plane.startControllers()];
  await Promise.all([plane.awaitScheduler(), plane.awaitControllers()]);
  const observer = await observe(plane, apps);
  const { appOf, evicted, down, settled } = observer;
  const describe = (pod) => ({
    app: appOf(pod),
    node: nodes.find(({ name }) => name === pod.spec.nodeName),
    age: (Date.now() - Date.parse(pod.metadata.creationTimestamp)) / 1000,
  });
  try {
    const before = await settled();
    if (evicted.size > 0 || before.missing > 0) throw new Error('the controllers changed the cluster by themselves');
    const file = tempFile(policy({ DefaultEvictor: { nodeFit: true }, ...job.plugins }, tool.settings));
    const { after, ...runs } = await runToRest(tool.command(plane, file), observer);
    const countDown = (isCounted) => [...down].filter(isCounted).length;
    return {
      ...runs,
      evictions: evicted.size,
      wasted: job.anyLandingGains ? 0 : evicted.size - netMoves(before.running, after.running),
      outages: countDown(({ fixed }) => !fixed),
      replicatedOutages: countDown(({ replicas }) => replicas > 1),
      jobsKilled: countDown(({ kind }) => kind === 'job'),
      missing: after.missing,
      before: job.left(before.running.map(describe)),
      left: job.left(after.running.map(describe)),
    };
  } finally {
    await Promise.all([observer.stop(), ...stops.map((stop) => stop())]);
  }
}

function sums(results) {
  const sum = (key) => +results.reduce((total, result) => total + result[key], 0).toFixed(2);
  return Object.fromEntries(Object.keys(results[0]).map((key) => [key, sum(key)]));
}

/** Returns a function that runs a task on whichever of `count` control planes is free first. */
async function planePool(count) {
  const free = await Promise.all(Array.from({ length: count }, () => new ControlPlane().start()));
  const limit = pLimit(count);
  return (task) =>
    limit(() => {
      const plane = free.pop();
      return task(plane).finally(() => free.push(plane));
    });
}

export async function* closedLoop({ jobs, tools, seeds, nodes, scoring, parallel }) {
  // The solver would stall the kubelets, so it goes first.
  const cases = jobs.map((name) => {
    const estates = seeds.map((seed) => estate(seed, nodes, JOBS[name].layout));
    return { name, job: JOBS[name], estates, optimum: JOBS[name].optimum && sums(estates.map(JOBS[name].optimum)) };
  });
  const onPlane = await planePool(parallel);
  const totalsOf = async ({ job, estates }, tool) =>
    sums(await Promise.all(estates.map((one) => onPlane((plane) => trial(plane, job, TOOLS[tool], one, scoring)))));
  const pending = cases.map((one) => tools.map((tool) => totalsOf(one, tool)));

  for (const [i, { name, job, optimum }] of cases.entries()) {
    for (const [k, tool] of tools.entries()) {
      const totals = await pending[i][k];
      yield {
        Job: k === 0 ? `\`${name}\`: ${totals.before} ${job.unit}` : '',
        Tool: TOOLS[tool].title,
        Left: totals.left,
        Runs: totals.cameToRest === seeds.length ? totals.runs : `over ${totals.runs}`,
        Evictions: whole(totals.evictions),
        Wasted: whole(totals.wasted),
        Outages: totals.outages,
        'Of replicated services': totals.replicatedOutages,
        'Jobs killed': totals.jobsKilled,
        'Pods missing': totals.missing,
        Time: `${whole(totals.seconds)} s`,
      };
    }
    if (optimum) yield { Tool: 'The optimum', Left: optimum.left, Evictions: optimum.evictions };
  }
}
