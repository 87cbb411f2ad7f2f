// How planning grows: the CPU time of a whole dry run from a snapshot, for each shape at each size.
import fs from 'node:fs';
import path from 'node:path';
import { ago } from '../test/support/objects.js';
import { BIN, tempFolder } from '../test/support/processes.js';
import { fleet } from './fleet.js';
import { measure, repeat } from './measure.js';
import { POLICIES } from './policies.js';
import { SHAPES } from './shapes.js';
import { ratio, seconds, whole } from './table.js';

const PODS_PER_NODE = 20;

function writeSnapshot(file, objects) {
  const metadata = JSON.stringify({ annotations: { 'deschedule/taken-at': ago(0) } });
  const items = Array.from(objects, (object) => JSON.stringify(object)).join(',\n');
  fs.writeFileSync(file, `{"apiVersion":"v1","kind":"List","metadata":${metadata},"items":[\n${items}\n]}\n`);
}

export async function* planning({ nodes: sizes, shapes, policies, seeds: [seed], runs, limit, keep }) {
  const folder = keep ?? tempFolder();
  fs.mkdirSync(folder, { recursive: true });
  const [report, policyFile] = [path.join(folder, 'report.json'), (name) => path.join(folder, `${name}.policy.json`)];
  for (const name of policies) fs.writeFileSync(policyFile(name), JSON.stringify(POLICIES[name]));

  async function plan(snapshot, policy) {
    const command = [process.execPath, BIN, '--policy', policyFile(policy), '--snapshot', snapshot, '--output', 'json'];
    const taken = await repeat(runs, () => measure(command, { output: report, limit }));
    return { ...taken, plan: taken.cutOff ? undefined : JSON.parse(fs.readFileSync(report)) };
  }

  const plainCpu = {};
  for (const shape of new Set(['plain', ...shapes])) {
    const snapshots = sizes.map((size) => path.join(folder, `${keep ? shape : 'cluster'}-${size}.json`));
    sizes.forEach((size, i) =>
      writeSnapshot(snapshots[i], fleet({ size, podsPerNode: PODS_PER_NODE, shape: SHAPES[shape], seed })),
    );
    for (const policy of policies) {
      const results = [];
      for (const snapshot of snapshots) results.push(await plan(snapshot, policy));
      const largest = results.at(-1);
      plainCpu[policy] ??= largest.cpu;
      const atLeast = (result, figure) => (result.cutOff ? `over ${figure}` : figure);
      yield {
        Shape: `\`${shape}\``,
        ...(shapes.length > 1 && { 'The cluster': SHAPES[shape].about }),
        ...(policies.length > 1 && { Policy: `\`${policy}\`` }),
        ...Object.fromEntries(
          results.map((result, i) => [`CPU at ${whole(sizes[i])} nodes`, atLeast(result, seconds(result.cpu))]),
        ),
        Growth: atLeast(largest, ratio(largest.cpu, results[0].cpu)),
        'Against plain': atLeast(largest, ratio(largest.cpu, plainCpu[policy])),
        Evictions: largest.plan && whole(largest.plan.evictions.length),
        MiB: whole(largest.mib),
      };
    }
  }
}
