// The manifests are applied to a real API server, and their own args run with their own ServiceAccount's token.
import { expect, test } from 'vitest';
import { GO_VALUES, inValues, POD_SETTINGS } from '../support/go-values.js';
import { apply, CHART, grantsOf, helm, kustomize, output, parse, runAsDeployed } from '../support/manifests.js';
import { describeOnCluster } from '../support/needs.js';
import * as k8s from '../support/objects.js';
import { serve, tempFile, waitFor } from '../support/processes.js';
import { program } from '../support/programs.js';
import { PLUGINS, STRATEGIES, TROUBLE } from '../support/trouble.js';

const EVERY_STRATEGY = k8s.policy(PLUGINS);
const FOR_SURGE = 'list resourcequotas';

describeOnCluster(
  'deployment',
  (plane) => {
    async function runOnTrouble(objects) {
      await plane.load(TROUBLE);
      const { report, unused } = await runAsDeployed(plane, objects);
      const strategiesThat = (outcome) => {
        const evictions = report.evictions.filter((entry) => entry.outcome === outcome);
        return [...new Set(evictions.map(({ strategy }) => strategy))].sort();
      };
      return { report, unused, evicted: strategiesThat('evicted'), planned: strategiesThat('planned') };
    }

    const onCluster = (...args) =>
      output('helm', ...args, `--kubeconfig=${plane.kubeconfig}`, '--namespace=kube-system');
    const install = (release, values) =>
      onCluster('upgrade', '--install', release, CHART, `--values=${tempFile(values)}`);
    const jobsOf = async (release) => {
      const { items } = await plane.api(
        'GET',
        `/apis/batch/v1/jobs?labelSelector=app.kubernetes.io/instance=${release}`,
      );
      return items.map(({ metadata }) => metadata.name);
    };

    test('the chart runs every strategy, with a role that grants nothing else', async () => {
      const objects = await apply(plane, await helm({ deschedulerPolicy: EVERY_STRATEGY }, 'all'));
      expect(await runOnTrouble(objects)).toMatchObject({ evicted: STRATEGIES, unused: [FOR_SURGE] });
    });

    test('with no values it only dry-runs, and may only read', async () => {
      const objects = await apply(plane, await helm({}, 'bare'));
      expect((await runOnTrouble(objects)).report).toMatchObject({ dryRun: true, summary: { evicted: 0 } });
      expect(grantsOf(objects).filter((grant) => !grant.startsWith('list '))).toEqual([
        'get leases.coordination.k8s.io',
      ]);
    });

    test("a read-only role is enough for a dry run of every strategy, asked for in the Go chart's way", async () => {
      const values = { kind: 'Job', cmdOptions: { 'dry-run': true, v: 3 }, deschedulerPolicy: EVERY_STRATEGY };
      const objects = await apply(plane, await helm(values, 'dry'));
      expect(await runOnTrouble(objects)).toMatchObject({ planned: STRATEGIES, unused: [FOR_SURGE] });
    });

    test("Helm installs the Go chart's values, and their command evicts", async () => {
      expect(await install('go', GO_VALUES)).toMatch(
        /will evict.*you can remove them: livenessProbe, ports, revisionHistoryLimit/s,
      );
      const { evicted } = await runOnTrouble(parse(await onCluster('get', 'manifest', 'go')));
      expect(evicted).toEqual(['RemoveDuplicates', k8s.TAINTS]);
    });

    test('a renamed release with every pod setting and a Lease of its own is valid, and evicts', async () => {
      const names = { fullnameOverride: 'tidy', namespaceOverride: 'ops', serviceAccount: { name: 'tidier' } };
      const leaderElection = { enabled: true, resourceName: 'lock', resourceNamespace: 'ops' };
      const objects = await helm({
        ...GO_VALUES,
        ...POD_SETTINGS,
        ...names,
        kind: 'Deployment',
        replicas: 2,
        leaderElection,
      });
      expect((await runOnTrouble(await apply(plane, objects))).evicted).toEqual(['RemoveDuplicates', k8s.TAINTS]);
    });

    test('helm upgrade replaces a Job when its pod or its policy changes, and only then', async () => {
      const first = { kind: 'Job', deschedulerPolicy: inValues(EVERY_STRATEGY) };
      const newImage = { ...first, image: { tag: 'next' } };
      const newPolicy = { ...newImage, deschedulerPolicy: GO_VALUES.deschedulerPolicy };
      const jobs = [];
      for (const values of [first, first, newImage, newPolicy]) {
        await install('once', values);
        jobs.push(...(await jobsOf('once')));
      }
      expect(jobs.map((name) => jobs.indexOf(name))).toEqual([0, 0, 2, 3]);
    });

    test('the CronJob controller starts Jobs at an interval that five cron fields cannot say', async () => {
      await install('often', { kind: 'Deployment', deschedulingInterval: '2s', startingDeadlineSeconds: 1 });
      const flags = [
        `--kubeconfig=${plane.kubeconfig}`,
        '--controllers=cronjob',
        '--secure-port=0',
        '--leader-elect=false',
      ];
      const stop = serve(program('kube-controller-manager'), flags);
      const name = await waitFor('a Job', async () => (await jobsOf('often'))[0]).finally(stop);
      expect(name).toMatch(/^often-deschedule-\d+$/);
    });

    test.each(['job', 'cronjob'])(
      'the kustomize base for a %s runs its own policy, and may not delete or patch',
      async (base) => {
        const objects = await apply(plane, await kustomize(base));
        expect((await runOnTrouble(objects)).evicted).toEqual(['RemoveDuplicates', k8s.ANTI_AFFINITY, k8s.SPREAD]);
        expect(grantsOf(objects).filter((grant) => /^(delete|patch)/.test(grant))).toEqual([]);
      },
    );

    test('an overlay may rename everything, and move it with its Lease', async () => {
      const flag = '--leader-elect-resource-namespace=team';
      const addFlag = { op: 'add', path: '/spec/template/spec/containers/0/args/-', value: flag };
      const patches = [{ target: { kind: 'Job' }, patch: JSON.stringify([addFlag]) }];
      const objects = await apply(plane, await kustomize('job', { namespace: 'team', namePrefix: 'a-', patches }));
      expect((await runOnTrouble(objects)).evicted).toContain('RemoveDuplicates');
    });

    test('an overlay with the force-delete component runs every strategy', async () => {
      const objects = await kustomize('cronjob', { components: ['force-delete'], policy: EVERY_STRATEGY });
      expect(await runOnTrouble(await apply(plane, objects))).toMatchObject({
        evicted: STRATEGIES,
        // The first two are for metricsUtilization, which this policy does without.
        unused: ['list nodes.metrics.k8s.io', 'list pods.metrics.k8s.io', FOR_SURGE],
      });
    });
  },
  ['helm', 'kustomize', 'kubectl', 'kube-controller-manager'],
);
