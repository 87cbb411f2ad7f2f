// The docs and examples are run, and checked against the code.
import fs from 'node:fs';
import path from 'node:path';
import { Ajv } from 'ajv';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { renderReference } from '../../scripts/reference.js';
import { LOG_OPTIONS, RUN_OPTIONS } from '../../src/cli/options.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { policySchema } from '../../src/policy/schema.ts';
import { reportSchema } from '../../src/report/schema.ts';
import { STRATEGIES } from '../../src/strategies/index.ts';
import { RULES } from '../../src/model/rules.ts';
import { describeWith } from '../support/needs.js';
import { deschedule, execute, ROOT, tempFolder } from '../support/processes.js';
import { program } from '../support/programs.js';

const read = (file) => fs.readFileSync(file, 'utf8');
const filesIn = (folder, ending) =>
  fs
    .readdirSync(folder)
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);
const PAGES = ['README.md', 'CHANGELOG.md', ...filesIn('docs', '.md')];
const POLICIES = ['examples/policy.yaml', 'kubernetes/base/policy.yaml', ...filesIn('examples/policies', '.yaml')];
const found = (pattern) => PAGES.flatMap((page) => [...read(page).matchAll(pattern)].map(([, text]) => [page, text]));

test('the published schemas and the reference are current; if not, run npm run schemas', () => {
  expect(JSON.parse(read('schemas/policy.schema.json'))).toEqual(policySchema);
  expect(JSON.parse(read('schemas/report.schema.json'))).toEqual(reportSchema);
  expect(read('docs/policy-reference.md')).toBe(renderReference(policySchema));
});

test.each([
  ['docs/strategies.md', [...STRATEGIES.keys()]],
  ['docs/decisions.md', Object.keys(RULES)],
  [
    'docs/cli.md',
    Object.entries({ ...RUN_OPTIONS, ...LOG_OPTIONS }).flatMap(([name, { hidden }]) => (hidden ? [] : `--${name}`)),
  ],
])('%s leaves nothing out', (page, names) =>
  expect(names.filter((name) => !read(page).includes(`\`${name}\``))).toEqual([]),
);

test('every link leads to a file and a heading', () => {
  const anchorsOf = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replaceAll(' ', '-'));
  const broken = found(/\]\((?!https:)([^)]+)\)/g).filter(([page, link]) => {
    const [file, anchor] = link.split('#');
    const target = file ? path.join(path.dirname(page), file) : page;
    return !fs.existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the manifests name the current version', () => {
  const { version } = JSON.parse(read('package.json'));
  expect(load(read('kubernetes/chart/Chart.yaml')).appVersion).toBe(version);
  for (const name of ['job', 'cronjob'])
    expect(read(`kubernetes/${name}/${name}.yaml`)).toContain(`image: deschedule:${version}`);
});

const matchesSchema = new Ajv({ allowUnionTypes: true }).compile(policySchema);

test.each([...POLICIES.map((file) => [file, read(file)]), ...found(/```yaml\n(apiVersion: descheduler[^`]*)```/g)])(
  'the policy in %s is valid and runs',
  async (file, text) => {
    expect([matchesSchema(load(text)), loadPolicy(text, file).warnings]).toEqual([true, []]);
    const { code, report } = await deschedule(['--policy', '-', '--snapshot', 'examples/cluster.json', '-o', 'json'], {
      input: text,
    });
    expect([code, report.strategies.length > 0]).toEqual([0, true]);
  },
);

test('every strategy has an example', () => {
  const shown = filesIn('examples/policies', '.yaml').map(
    (file) => loadPolicy(read(file), file).policy.profiles[0].strategies[0].strategy.name,
  );
  expect(new Set(shown)).toEqual(new Set(STRATEGIES.keys()));
});

test.each(found(/^\$ deschedule (.*)$/gm))('%s: deschedule %s', async (_, line) => {
  const cwd = tempFolder();
  fs.symlinkSync(path.join(ROOT, 'examples'), `${cwd}/examples`);
  const { code, stdout, stderr } = await deschedule(line.split(' '), { cwd });
  expect([code, stdout.length > 0, stderr]).toEqual([line.includes('--fail-on-evictions') ? 3 : 0, true, '']);
});

describeWith(['actionlint'], 'the example workflow', () => {
  test('passes actionlint', async () =>
    expect(await execute(program('actionlint'), ['examples/github-workflow.yml'])).toMatchObject({
      code: 0,
      stdout: '',
    }));
});
