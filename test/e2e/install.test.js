// Each way of installing gives a command that works outside the checkout.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { describeWith } from '../support/needs.js';
import { execute, ROOT, tempFolder } from '../support/processes.js';
import { program } from '../support/programs.js';

const PLAN = 'Dry run: 6 pods would be evicted';
const NOBODY = 65532;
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

describeWith(['git', 'kubectl'], 'installing', () => {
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
    expect(await run(prefix, `${bin}/deschedule`, ...exampleIn(home))).toContain(PLAN);
    expect(fs.readdirSync(`${home}/schemas`)).toEqual(['policy.schema.json', 'report.schema.json']);
    expect(
      await run(prefix, 'env', `PATH=${bin}:${process.env.PATH}`, program('kubectl'), 'deschedule', ...exampleIn(home)),
    ).toContain(PLAN);
  }

  test('from the tarball of npm pack', async () => {
    const [clone, prefix] = [tempFolder(), tempFolder()];
    await run(
      clone,
      'sh',
      '-c',
      `git clone -q ${source} . && npm ci && npm pack && npm install --global --prefix ${prefix} ./deschedule-*.tgz`,
    );
    await expectInstalled(prefix, 'lib/node_modules', `${prefix}/bin`);
  });

  test('from a git URL', async () => {
    const prefix = tempFolder();
    await run(prefix, 'npm', 'install', '--prefix', prefix, `git+file://${source}`);
    await expectInstalled(prefix, 'node_modules', `${prefix}/node_modules/.bin`);
  });

  test('from a git URL, globally', async () => {
    const prefix = tempFolder();
    await run(prefix, 'npm', 'install', '--global', '--prefix', prefix, `git+file://${source}`);
    await expectInstalled(prefix, 'lib/node_modules', `${prefix}/bin`);
  });

  // No container engine is needed: folders stand in for the two stages, and the host's Node for the base image.
  test("by the Dockerfile's own steps, for a user who can write nothing", async () => {
    const [build, image] = [tempFolder(), tempFolder()];
    const steps = fs
      .readFileSync('Dockerfile', 'utf8')
      .split('\n')
      .map((line) => line.split(' '));
    let stage;
    for (const [instruction, ...words] of steps) {
      if (instruction === 'FROM') stage = stage ? image : `${build}/src`;
      if (instruction === 'RUN' && words[0] === 'npm') await run(stage, ...words);
      if (instruction !== 'COPY' || words.at(-1).endsWith('/node')) continue;
      const from = words[0].startsWith('--from') ? (words.shift(), build) : source;
      const to = words.pop();
      for (const name of words)
        fs.cpSync(path.join(from, name), path.join(stage, to, to.endsWith('/') ? name : ''), { recursive: true });
    }
    fs.cpSync(`${source}/examples`, `${image}/examples`, { recursive: true });
    await run(image, 'chmod', '-R', 'a=rX', '.');
    const [, script] = JSON.parse(
      steps
        .find(([instruction]) => instruction === 'ENTRYPOINT')
        .slice(1)
        .join(' '),
    );
    const asNobody =
      process.getuid() === 0 ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'] : [];
    const stdout = await run(
      image,
      ...asNobody,
      'env',
      '-i',
      process.execPath,
      image + script,
      ...exampleIn(image),
    ).finally(() => run(image, 'chmod', '-R', 'u+w', '.'));
    expect(stdout).toContain(PLAN);
  });
});
