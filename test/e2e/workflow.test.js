// The example workflow's own scripts, run on a real git history and a real API server.
import fs from 'node:fs';
import { load } from 'js-yaml';
import { beforeAll, expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import { DAY, nodes, policy, workload } from '../support/objects.js';
import { BIN, execute, tempFolder } from '../support/processes.js';

const WORKFLOW = load(fs.readFileSync('examples/github-workflow.yml', 'utf8'));
const olderThan = (days) => JSON.stringify(policy({ PodLifeTime: { maxPodLifeTimeSeconds: days * DAY } }));

/** `programs` are shell functions that stand on the PATH of the step. */
function runStep(name, programs, cwd, env) {
  const { run } = WORKFLOW.jobs.plan.steps.find((step) => step.name === name);
  return execute('bash', ['-e', '-c', `${programs}\n${run}`], { cwd, env: { ...WORKFLOW.env, ...env } });
}

describeOnCluster(
  'the example workflow',
  (plane) => {
    beforeAll(() => plane.load(nodes(2), workload('web', [['n1', { age: 3 * DAY }], 'n2'])));

    async function reportOn(basePolicy) {
      const cwd = tempFolder();
      const git = (...args) =>
        execute('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd });
      await git('init');
      fs.mkdirSync(`${cwd}/descheduler`);
      for (const text of [basePolicy, olderThan(2)]) {
        if (text) fs.writeFileSync(`${cwd}/${WORKFLOW.env.POLICY}`, text);
        await git('add', '.');
        await git('commit', '--allow-empty', '-m', 'Change the policy');
      }
      const { code } = await runStep('Plan', `deschedule() { "${process.execPath}" "${BIN}" "$@"; }`, cwd, {
        RUNNER_TEMP: tempFolder(),
        GITHUB_STEP_SUMMARY: `${cwd}/summary`,
        KUBECONFIG_DATA: fs.readFileSync(plane.kubeconfig, 'utf8'),
      });
      expect(code).toBe(0);
      return fs.readFileSync(`${cwd}/summary`, 'utf8');
    }

    test('compares the policy with that of the base branch, and evicts nothing', async () => {
      const report = await reportOn(olderThan(7));
      expect(report).toMatch(/^## deschedule\n[^]*1 eviction added, 0 removed[^]*\+ apps\/web-0/);
      expect(report).toContain(`test (${plane.cluster.server})`);
      expect(await plane.survivors()).toEqual(['web-0', 'web-1']);
    });

    test.each([
      ['no policy', undefined],
      ['an invalid one', 'profile: 1'],
    ])('still reports where the base branch has %s', async (_, basePolicy) => {
      const report = await reportOn(basePolicy);
      expect([report.includes('1 pod would be evicted'), report.includes('baseline')]).toEqual([true, false]);
    });
  },
  ['git'],
);

test.each([
  ['adds a comment to a pull request that has none', '', 'POST repos/o/r/issues/7/comments'],
  ['updates its own comment', '41', 'PATCH repos/o/r/issues/comments/41'],
])('the example workflow %s', async (_, found, request) => {
  const gh = `gh() { if [ "$2" = --paginate ]; then echo "${found}"; else echo "$@"; fi; }`;
  const { stdout } = await runStep('Comment', gh, tempFolder(), { GITHUB_REPOSITORY: 'o/r', PULL_REQUEST: '7' });
  expect(stdout).toBe(`api --silent --method ${request} --field body=@plan.md\n`);
});
