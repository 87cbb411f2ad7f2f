// Time and peak memory against a real API server, whose cluster has 30 pods a node, of production weight.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ControlPlane } from '../test/support/control-plane.js';
import { policy } from '../test/support/objects.js';
import { BIN, tempFile } from '../test/support/processes.js';
import { fleet } from './fleet.js';
import { downloadPods, sendEvictions } from './floor.js';
import { measure, medians, ours, peer, repeat } from './measure.js';
import { POLICIES } from './policies.js';
import { SHAPES } from './shapes.js';
import { ratio, seconds, whole } from './table.js';
import { withWeight } from './weight.js';

const PODS_PER_NODE = 30;

export async function startFleet(size, { shapes: [shape], seeds: [seed] }) {
  const objects = () => fleet({ size, podsPerNode: PODS_PER_NODE, shape: SHAPES[shape], seed });
  const plane = await new ControlPlane().start(withWeight(objects()));
  await measure(downloadPods(plane));
  return { plane, objects, size };
}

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
    await plane.etcd.put(withWeight(changed));
    // The Lease holds the record of the run, which would hold the next one back.
    await plane.etcd.clear(['Event', 'Lease']);
    revisions = await plane.etcd.revisions('Pod');
    await sleep(1000);
    return evicted.size;
  };
}

/** Real and dry runs, in turn with the floor and the Go descheduler. No controller replaces the evicted pods. */
export async function* race({ plane, objects, size }, { runs, policies }) {
  const restore = await restorer(plane, objects);
  const realRun = async (command) => ({ ...(await measure(command)), evictions: await restore() });
  for (const name of policies) {
    const file = tempFile(POLICIES[name]);
    const report = tempFile('');
    const evictions = () => JSON.parse(fs.readFileSync(report)).evictions;
    const entrants = {
      download: () => measure(downloadPods(plane)),
      dry: () => measure(ours(plane, '--policy', file, '--dry-run', '--output', 'json'), { output: report }),
      real: () => realRun(ours(plane, '--policy', file)),
      requests: () => realRun(sendEvictions(plane, evictions())),
      ...(process.env.PEER && { go: () => realRun(peer(plane, file)) }),
    };
    const samples = Object.keys(entrants).map(() => []);
    for (let run = 0; run < runs; run++)
      for (const [i, sample] of Object.values(entrants).entries()) samples[i].push(await sample());
    const [download, dry, real, requests, go] = samples.map(medians);
    const floor = download.seconds + requests.seconds;
    const each = (key) => [real, ...(go ? [go] : [])].map((result) => whole(result[key])).join(' / ');
    const whose = go ? ', ours / Go' : '';
    yield {
      Nodes: whole(size),
      Policy: `\`${name}\``,
      'Dry run': seconds(dry.seconds),
      'Real run': seconds(real.seconds),
      Floor: seconds(floor),
      ...(go && {
        'Go descheduler': seconds(go.seconds),
        'Faster by': ratio(go.seconds, real.seconds),
        'At most': ratio(go.seconds, floor),
      }),
      [`Evictions${whose}`]: each('evictions'),
      [`MiB${whose}`]: each('mib'),
    };
  }
}

/** The arguments of each feature. The first is the plain dry run, and one of them writes the snapshot for the next. */
function featureCommands(snapshot) {
  const dryRun = (content, ...flags) => ['--policy', tempFile(content), '--dry-run', ...flags];
  const five = { ...POLICIES.five, maxUnavailablePerWorkload: undefined };
  const explain = (...subject) => ['explain', ...subject, '--policy', tempFile(five)];
  return {
    'dry-run': dryRun(five),
    ...Object.fromEntries(['json', 'markdown', 'html'].map((format) => [format, dryRun(five, '--output', format)])),
    baseline: dryRun(five, '--baseline', tempFile(POLICIES.five)),
    forecast: dryRun({ ...five, execution: { waves: true, surge: true } }),
    search: dryRun(POLICIES['pack-execution']),
    init: ['init'],
    'explain-pod': explain('pod', 'agents/logs-node-1'),
    'explain-node': explain('node', 'node-1'),
    snapshot: ['snapshot'],
    'from-snapshot': dryRun(five, '--snapshot', snapshot),
    'one-namespace': dryRun(policy({ RemoveFailedPods: { namespaces: { include: ['team-0'] } } })),
  };
}
export const FEATURES = Object.keys(featureCommands(''));

export async function* features({ plane, size }, { runs, features: wanted }) {
  const [snapshot, elsewhere] = [tempFile(''), tempFile('')];
  const needed = ['dry-run', ...wanted, ...(wanted.includes('from-snapshot') ? ['snapshot'] : [])];
  let plain;
  for (const [name, args] of Object.entries(featureCommands(snapshot))) {
    if (!needed.includes(name)) continue;
    const output = name === 'snapshot' ? snapshot : elsewhere;
    const row = { Nodes: whole(size), Feature: `\`${name}\`` };
    let taken;
    try {
      taken = await repeat(runs, () => measure(ours(plane, ...args), { output }));
    } catch (error) {
      // A large cluster takes minutes to start, so the other features are still measured.
      if (!plain) throw error;
      console.error(error.message);
      process.exitCode = 1;
      yield { ...row, Time: 'failed' };
      continue;
    }
    plain ??= taken;
    yield {
      ...row,
      Time: seconds(taken.seconds),
      'Against a dry run': ratio(taken.seconds, plain.seconds),
      CPU: seconds(taken.cpu),
      MiB: whole(taken.mib),
      'Output, KiB': whole(fs.statSync(output).size / 1024),
    };
  }
}

export async function* startup({ plane, size }, { runs }) {
  const file = tempFile(POLICIES.five);
  const commands = {
    '`node -e 0`': [process.execPath, '-e', '0'],
    '`--help`': [process.execPath, BIN, '--help'],
    '`validate`': [process.execPath, BIN, 'validate', file],
    [`A dry run of \`five\` on ${whole(size)} nodes`]: ours(plane, '--policy', file, '--dry-run'),
  };
  for (const [name, command] of Object.entries(commands)) {
    const taken = await repeat(runs, () => measure(command));
    yield { Command: name, Time: `${whole(taken.seconds * 1000)} ms`, MiB: whole(taken.mib) };
  }
}
