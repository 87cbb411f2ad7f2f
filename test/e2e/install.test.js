// Each way of installing gives a command that works outside the checkout.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeWith } from '../support/needs.js';
import { execute, ROOT, tempFolder } from '../support/processes.js';
import { CONDA, nodeFolder, NODES, program } from '../support/programs.js';

const PLAN = /Dry run: [1-9]\d* pods would be evicted/;
const DIST = ['THIRD-PARTY-LICENSES', 'deschedule.cdx.json', 'main.cjs', 'main.cjs.map'];
const exampleIn = (folder) => [
  '--policy',
  `${folder}/examples/policy.yaml`,
  '--snapshot',
  `${folder}/examples/cluster.json`,
];
// npm tells its scripts about the checkout, and these installs must know nothing of it.
const env = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(config_(local_)?prefix|package|lifecycle)/.test(name))
    .map((name) => [name, undefined]),
);

async function run(cwd, command, ...args) {
  const { code, stdout, stderr } = await execute(command, args, {
    cwd,
    env: { ...env, npm_config_prefer_offline: 'true' },
  });
  expect(code, stderr.slice(-1500)).toBe(0);
  return stdout;
}

const withPath = (...folders) => ['env', `PATH=${[...folders, process.env.PATH].join(path.delimiter)}`];

describeWith(['git', 'kubectl', 'helm', 'actionlint', CONDA], 'installing', () => {
  const source = tempFolder();
  beforeAll(async () => {
    fs.cpSync(ROOT, source, {
      recursive: true,
      filter: (file) => !['node_modules', 'dist', '.git'].includes(path.relative(ROOT, file)),
    });
    await run(
      source,
      'sh',
      '-c',
      'git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm test',
    );
  });

  async function expectInstalled(prefix, modules, bin) {
    const home = `${prefix}/${modules}/deschedule`;
    expect(await run(prefix, `${bin}/deschedule`, ...exampleIn(home))).toMatch(PLAN);
    expect(fs.readdirSync(`${home}/dist`).sort()).toEqual(DIST);
    for (const folder of ['schemas', 'monitoring', 'kubernetes/chart'])
      expect(fs.readdirSync(`${home}/${folder}`)).toEqual(fs.readdirSync(folder));
    expect(await run(prefix, ...withPath(bin), program('kubectl'), 'deschedule', ...exampleIn(home))).toMatch(PLAN);
  }

  test("from a release's files", async () => {
    const [clone, release, prefix] = [tempFolder(), tempFolder(), tempFolder()];
    const { version } = JSON.parse(fs.readFileSync('package.json'));
    await run(clone, 'git', 'clone', '-q', source, '.');
    const script = [...withPath(path.dirname(program('helm'))), 'scripts/package-release.sh'];
    await expect(run(clone, ...script, '9.9.9', 'registry.example/ours', release)).rejects.toThrow('package.json says');
    await run(clone, ...script, version, 'registry.example/ours', release);

    const [tarball, chart] = [`deschedule-${version}.tgz`, `deschedule-chart-${version}.tgz`];
    expect(fs.readdirSync(release).sort()).toEqual([tarball, chart, 'deschedule.cdx.json']);
    expect(await run(release, program('helm'), 'template', chart)).toContain(`"registry.example/ours:${version}"`);
    await run(release, 'npm', 'install', '--global', '--prefix', prefix, `./${tarball}`);
    await expectInstalled(prefix, 'lib/node_modules', `${prefix}/bin`);
  });

  describe.each([
    ['the npm of the oldest Node', NODES.oldest],
    ['npm 12', NODES.image, 'npm@12'],
  ])('from a git URL with %s', (_, node, newerNpm) => {
    const tools = tempFolder();
    const npm = (cwd, ...args) => run(cwd, ...withPath(`${tools}/node_modules/.bin`, nodeFolder(node)), 'npm', ...args);
    const install = (prefix, ...flags) =>
      npm(prefix, 'install', ...flags, '--prefix', prefix, '--allow-git=all', `git+file://${source}`);
    beforeAll(async () => {
      if (!newerNpm) return;
      await npm(tools, 'install', '--prefix', tools, newerNpm);
      expect(await npm(tools, '--version')).toMatch(/^12\./);
    });

    // As the example workflow does.
    if (newerNpm)
      test('into a folder', async () => {
        const prefix = tempFolder();
        await install(prefix);
        await expectInstalled(prefix, 'node_modules', `${prefix}/node_modules/.bin`);
      });

    test('globally', async () => {
      const prefix = tempFolder();
      await install(prefix, '--global');
      await expectInstalled(prefix, 'lib/node_modules', `${prefix}/bin`);
    });
  });

  // No container engine is needed: a folder stands in for each stage, and conda-forge's Node for the base image's.
  test("by the Dockerfile's own steps, for a user who can write nothing", async () => {
    const node = nodeFolder(NODES.image);
    const stages = {};
    let root, workdir, user, entryPoint;
    const instructions = {
      FROM(words) {
        [root, workdir] = [tempFolder(), '/'];
        stages[words.at(-1)] = root;
        if (!words.some((word) => word.startsWith(`node:${NODES.image}-`))) return;
        fs.mkdirSync(`${root}/usr/local/bin`, { recursive: true });
        fs.writeFileSync(`${root}/usr/local/bin/node`, 'the runtime');
        fs.writeFileSync(`${root}/usr/local/LICENSE`, "Node's licence");
      },
      WORKDIR: ([folder]) => (workdir = folder),
      RUN: (words) => words[0] !== 'apk' && run(root + workdir, ...withPath(node), ...words),
      COPY(words) {
        const stage = /^--from=(.*)/.exec(words[0])?.[1];
        const target = words.at(-1);
        for (const name of words.slice(stage ? 1 : 0, -1)) {
          const to = path.resolve(workdir, target, target.endsWith('/') ? name : '');
          fs.cpSync(path.join(stage ? stages[stage] : source, name), root + to, { recursive: true });
        }
      },
      USER: ([ids]) => (user = ids.split(':')),
      ENTRYPOINT: (words) => (entryPoint = JSON.parse(words.join(' '))),
    };
    const lines = fs.readFileSync('Dockerfile', 'utf8').match(/^[A-Z].*/gm);
    for (const [instruction, ...words] of lines.map((line) => line.split(' '))) await instructions[instruction](words);

    expect(fs.readdirSync(`${root}/app/dist`).sort()).toEqual(DIST);
    expect(fs.readFileSync(`${root}/usr/local/share/licenses/node/LICENSE`, 'utf8')).toBe("Node's licence");
    fs.cpSync(`${source}/examples`, `${root}/examples`, { recursive: true });
    await run(root, 'chmod', '-R', 'a=rX', '.');
    // That user may not be able to reach the image's Node in our cache, so the host's runs the entry point.
    const asUser =
      process.getuid() === 0 ? ['setpriv', `--reuid=${user[0]}`, `--regid=${user[1]}`, '--clear-groups'] : [];
    const command = [...asUser, 'env', '-i', process.execPath, root + entryPoint[1], ...exampleIn(root)];
    expect(await run(root, ...command).finally(() => run(root, 'chmod', '-R', 'u+w', '.'))).toMatch(PLAN);
  });

  test('the release workflow passes actionlint', async () =>
    expect(await run(ROOT, program('actionlint'), '.github/workflows/release.yml')).toBe(''));
});
