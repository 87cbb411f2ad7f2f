// The build's output: what it says about itself, and that one build runs on every supported Node.
import fs from 'node:fs';
import path from 'node:path';
import { Validation } from '@cyclonedx/cyclonedx-library';
import { describe, expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import * as k8s from '../support/objects.js';
import { BIN, execute, tempFile } from '../support/processes.js';
import { CONDA, nodeFolder, NODES } from '../support/programs.js';

const read = (file) => fs.readFileSync(file, 'utf8');
const EXAMPLE = ['--policy=examples/policy.yaml', '--snapshot=examples/cluster.json'];

/** Runs the command under `node`, after a script that tampers with it. */
const runAfter = (node, script, args) => execute(node, ['--require', tempFile(script, 'before.cjs'), BIN, ...args]);

const EXIT_IF_MAPPED = `require('node:module').SourceMap = function () { process.exit(99); };`;

describe('the list of bundled packages', () => {
  const billOfMaterials = read('dist/deschedule.cdx.json');
  const { components } = JSON.parse(billOfMaterials);
  const names = new Set(components.map(({ name }) => name));

  test('is valid CycloneDX', async () =>
    expect(await new Validation.JsonStrictValidator('1.6').validate(billOfMaterials)).toBeNull());

  test('has every package that the source map names, and no build tool', () => {
    const { sources } = JSON.parse(read('dist/main.cjs.map'));
    const mapped = sources.flatMap((file) => /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []);
    expect(mapped).toContain('yargs');
    expect(mapped.filter((name) => !names.has(name))).toEqual([]);
    expect(['esbuild', 'vitest', 'typescript'].filter((name) => names.has(name))).toEqual([]);
  });

  test('has jsep, at the version that jsonpath-plus inlined', () => {
    const inlined = /\(JSEP\) ([\d.]+)/.exec(read('node_modules/jsonpath-plus/dist/index-node-esm.js'))[1];
    expect(components.find(({ name }) => name === 'jsep').version).toBe(inlined);
  });

  test('lacks only dependencies that are known to be unused; add any that is inlined to scripts/bundled-packages.js', () => {
    const unused = {
      '@kubernetes/client-node': /^(@types\/.*|form-data|isomorphic-ws|node-fetch|stream-buffers|tar-fs|ws)$/,
      ajv: /^(fast-deep-equal|fast-uri|json-schema-traverse|require-from-string)$/,
      'js-yaml': /^argparse$/,
      'openid-client': /^jose$/,
      pbf: /^protocol-buffers-schema$/,
    };
    const { packages } = JSON.parse(read('package-lock.json'));
    const unexplained = components.flatMap(({ name, version }) => {
      const isIt = ([folder, entry]) => folder.endsWith(`node_modules/${name}`) && entry.version === version;
      const [, { dependencies = {} } = {}] = Object.entries(packages).find(isIt) ?? [];
      // The build replaces string-width.
      const absent = Object.keys(dependencies).filter((other) => !names.has(other) && other !== 'string-width');
      return absent.filter((other) => !unused[name]?.test(other)).map((other) => `${name} needs ${other}`);
    });
    expect(unexplained).toEqual([]);
  });

  test("has each package's licence text in the notices", () => {
    const notices = read('dist/THIRD-PARTY-LICENSES').split(`\n\n${'-'.repeat(80)}\n\n`);
    expect(notices.map((notice) => notice.split(' (')[0])).toEqual(
      components.map(({ name, version }) => `${name} ${version}`),
    );
    expect(notices.filter((notice) => !/copyright/i.test(notice))).toEqual([]);
  });
});

test('the oldest Node that is tested is the oldest that package.json allows', () =>
  expect(JSON.parse(read('package.json')).engines.node).toBe(`>=${NODES.oldest.replace(/\.\d+$/, '')}`));

describeOnCluster(
  'one build',
  (plane) =>
    describe.each(Object.entries(NODES))('on the %s Node', (_, version) => {
      const node = () => path.join(nodeFolder(version), 'node');

      test('makes a live dry run, then the same evictions', async () => {
        const idle = Array.from({ length: 1000 }, (_, i) => k8s.pod(`filler-${i}`, 'roomy', { cpu: 0, owner: false }));
        const nodes = [k8s.node('old', { taints: ['retiring'] }), k8s.node('roomy', { room: { pods: '2000' } })];
        await plane.load(nodes, idle, k8s.workload('web', ['old', 'roomy']));
        const policy = tempFile(k8s.policy({ [k8s.TAINTS]: {} }));
        const outcomes = async (...flags) => {
          const args = [`--kubeconfig=${plane.kubeconfig}`, `--policy=${policy}`, '--output=json', ...flags];
          const { code, stderr, report } = await runAfter(node(), EXIT_IF_MAPPED, args);
          expect(code, stderr).toBe(0);
          expect(stderr).not.toMatch(/\(node:\d+\)|unrecognized flag|illegal value/i);
          return report.evictions.map(({ name, outcome }) => `${name} ${outcome}`);
        };
        expect(await outcomes('--dry-run')).toEqual(['web-0 planned']);
        expect(await outcomes()).toEqual(['web-0 evicted']);
        expect((await plane.survivors()).filter((name) => name.startsWith('web'))).toEqual(['web-1']);
      });

      test.each([
        ['that main catches', 'throw error'],
        ['that nothing catches', 'process.nextTick(() => { throw error; }); return 1'],
      ])('points the stack of a bug %s at the line of the source', async (_, raise) => {
        const bug = `Date.parse = () => { const error = new TypeError('a bug'); ${raise}; };`;
        const { code, stderr } = await runAfter(node(), bug, EXAMPLE);
        const [, file, line] = /\b(src\/\S+\.ts):(\d+):\d+/.exec(stderr);
        expect([code, read(file).split('\n')[line - 1]]).toEqual([1, expect.stringContaining('Date.parse')]);
        expect(stderr).not.toContain('main.cjs');
      });

      test.each([
        ['a good run', EXAMPLE, 0],
        ['bad input', ['--policy=package.json', EXAMPLE[1]], 2],
      ])('does not read the source map in %s', async (_, args, exitCode) => {
        expect((await runAfter(node(), EXIT_IF_MAPPED, args)).code).toBe(exitCode);
      });
    }),
  [CONDA],
);
