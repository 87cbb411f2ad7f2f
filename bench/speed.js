import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { liftedPolicy } from '../test/support/objects.js';
import { BIN, tempFile } from '../test/support/processes.js';
import { POLICIES, STRATEGIES } from './fleet.js';
import { floor, measure, medians, ours, peer, repeat } from './measure.js';

/** Returns a function that puts back what a real run changed, and says how many pods that was. */
async function restorer(plane, objects) {
  let revisions = await plane.etcd.revisions('Pod');
  return async () => {
    const now = await plane.etcd.revisions('Pod');
    const evicted = new Set([...revisions].filter(([key, revision]) => now.get(key) !== revision).map(([key]) => key));
    const changed = [];
    for (const object of objects())
      if (
        object.kind === 'PodDisruptionBudget' ||
        (object.kind === 'Pod' && evicted.has(`${object.metadata.namespace}/${object.metadata.name}`))
      )
        changed.push(object);
    await plane.etcd.put(changed);
    await plane.etcd.clear(['Event']);
    revisions = await plane.etcd.revisions('Pod');
    await sleep(1000);
    return evicted.size;
  };
}

async function dryRun(plane, policyFile, ...flags) {
  const report = tempFile('');
  const taken = await measure(ours(plane, '--policy', policyFile, '--dry-run', '--output', 'json', ...flags), report);
  return { ...taken, evictions: JSON.parse(fs.readFileSync(report)).evictions.length };
}

async function withPlanningTime(plane, policyFile) {
  const metrics = tempFile('');
  const taken = await dryRun(plane, policyFile, '--metrics-file', metrics);
  return {
    ...taken,
    planning: Number(/strategy_duration_seconds_sum\S+ (\S+)/.exec(fs.readFileSync(metrics, 'utf8'))[1]),
  };
}

/** Each yields rows of medians, for a running cluster. */
export const SUITES = {
  /** Real and dry runs in turn with the floor and, if PEER is set, the Go descheduler. */
  async *race({ plane, objects, runs, policies }) {
    const restore = await restorer(plane, objects);
    const real = async (command) => ({ ...(await measure(command)), evictions: await restore() });
    for (const name of policies) {
      const file = tempFile(POLICIES[name]);
      const entrants = {
        floor: () => measure(floor(plane)),
        ...(process.env.PEER && { peer: () => real(peer(plane, file)) }),
        dry: () => dryRun(plane, file),
        real: () => real(ours(plane, '--policy', file)),
      };
      const samples = Object.fromEntries(Object.keys(entrants).map((who) => [who, []]));
      for (let i = 0; i < runs; i++)
        for (const [who, sample] of Object.entries(entrants)) samples[who].push(await sample());
      for (const [who, taken] of Object.entries(samples)) yield { what: `${name} ${who}`, ...medians(taken) };
    }
  },

  async *dry({ plane, runs, policies }) {
    yield { what: 'floor', ...(await repeat(runs, () => measure(floor(plane)))) };
    for (const name of policies)
      yield { what: name, ...(await repeat(runs, () => dryRun(plane, tempFile(POLICIES[name])))) };
  },

  async *strategies({ plane, runs }) {
    for (const [name, args] of Object.entries(STRATEGIES))
      yield {
        what: name,
        ...(await repeat(runs, () => withPlanningTime(plane, tempFile(liftedPolicy({ [name]: args }))))),
      };
  },

  async *commands({ plane, runs }) {
    const five = ['--policy', tempFile(POLICIES.five)];
    const confined = tempFile(liftedPolicy({ RemoveFailedPods: { namespaces: { include: ['team-1'] } } }));
    const snapshot = tempFile('');
    const commands = [
      ...['text', 'json', 'markdown', 'html'].map((format) => [
        `--output ${format}`,
        [...five, '--dry-run', '--output', format],
      ]),
      ['explain pod', ['explain', 'pod', 'team-0/logs-node-1', ...five]],
      ['explain node', ['explain', 'node', 'node-1', ...five]],
      ['snapshot', ['snapshot'], snapshot],
      ['--snapshot', [...five, '--snapshot', snapshot]],
      ['one namespace', ['--policy', confined, '--dry-run']],
    ];
    for (const [what, args, output] of commands)
      yield { what, ...(await repeat(runs, () => measure(ours(plane, ...args), output))) };
  },

  async *startup({ plane, runs }) {
    const file = tempFile(POLICIES.five);
    const commands = {
      'node -e 0': [process.execPath, '-e', '0'],
      '--help': [process.execPath, BIN, '--help'],
      validate: [process.execPath, BIN, 'validate', file],
      'lifetime dry run': ours(plane, '--policy', tempFile(POLICIES.lifetime), '--dry-run'),
      'five dry run': ours(plane, '--policy', file, '--dry-run'),
    };
    for (const [what, command] of Object.entries(commands))
      yield { what, ...(await repeat(runs * 5, () => measure(command))) };
  },
};
