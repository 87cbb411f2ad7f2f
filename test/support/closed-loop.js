import { scoringBy } from './control-plane.js';
import { Kubelets } from './kubelets.js';
import { tempFile } from './processes.js';

const MOST_RUNS = 8;

/** How many pods of `before` have no sibling in their place in `after`: the moves that were not for nothing. */
export function netMoves(before, after) {
  const placeOf = ({ metadata, spec }) => `${metadata.labels.app} ${spec.nodeName}`;
  const balance = new Map();
  for (const pod of before) balance.set(placeOf(pod), (balance.get(placeOf(pod)) ?? 0) + 1);
  for (const pod of after) balance.set(placeOf(pod), (balance.get(placeOf(pod)) ?? 0) - 1);
  return [...balance.values()].reduce((sum, pods) => sum + Math.max(0, pods), 0);
}

/**
 * Runs a descheduler against the real scheduler and controllers until it evicts nothing.
 * `run(policyFile)` starts it once. `scoring` is what the scheduler really uses.
 */
export async function closedLoop(plane, imbalance, { seed, size, scoring = imbalance.scoring, run }) {
  const objects = imbalance.objects(seed, size);
  const expected = objects.filter(({ kind }) => kind === 'Pod').length;
  await plane.load(objects);
  const stops = [plane.startScheduler(scoringBy(scoring)), plane.startControllers()];
  await Promise.all([plane.awaitScheduler(), plane.awaitControllers()]);
  const kubelets = await Kubelets.start(plane, { stopMs: 1000 });
  try {
    const before = await kubelets.settled(expected);
    const runs = [];
    let after = before;
    let pending = 0;
    while (runs.length < MOST_RUNS && runs.at(-1) !== 0) {
      const earlier = kubelets.stopped.size;
      const { code, stderr } = await run(tempFile(imbalance.policy));
      if (code !== 0) throw new Error(`exit ${code}: ${stderr}`);
      after = (await kubelets.settled(expected)).filter(({ spec }) => spec.nodeName);
      pending = Math.max(pending, expected - after.length);
      runs.push(kubelets.stopped.size - earlier);
    }
    const evictions = kubelets.stopped.size;
    return {
      evictions,
      wasted: evictions - netMoves(before, after),
      pending,
      runs,
      before: imbalance.left(before),
      after: imbalance.left(after),
    };
  } finally {
    await Promise.all([kubelets.stop(), ...stops.map((stop) => stop())]);
  }
}
