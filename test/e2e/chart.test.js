// What the chart renders, and that the kustomize files say the same. deployment.test.js runs them.
import fs from 'node:fs';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { valuesSchema } from '../../scripts/values-schema.js';
import { GO_VALUES, inValues, POD_SETTINGS } from '../support/go-values.js';
import {
  argsOf,
  CHART,
  containerOf,
  grantsOf,
  helm,
  jobSpecOf,
  kustomize,
  ofKind,
  output,
  parse,
  podSpecOf,
  runnerOf,
  templateArgs,
} from '../support/manifests.js';
import { describeWith } from '../support/needs.js';
import * as k8s from '../support/objects.js';
import { deschedule, execute, tempFile, tempFolder } from '../support/processes.js';
import { program } from '../support/programs.js';

const withPolicy = (top, plugins = { RemoveDuplicates: {} }) => ({
  deschedulerPolicy: inValues(k8s.policy(plugins, top)),
});
const EVICTS = withPolicy();
const EVERYTHING = withPolicy(
  { execution: { waves: true, surge: true, steer: true }, metricsProviders: [{ source: 'KubernetesMetrics' }] },
  { [k8s.STUCK]: {} },
);
const OLDER = { strategies: { RemoveDuplicates: { enabled: true }, LowNodeUtilization: { enabled: false } } };
const read = (file) => fs.readFileSync(file, 'utf8');
const policyOf = (objects) => load(ofKind(objects, 'ConfigMap')[0].data['policy.yaml']);

test("the values' schema is current; if not, run npm run schemas", () =>
  expect(JSON.parse(read(`${CHART}/values.schema.json`))).toEqual(valuesSchema));

describeWith(['helm', 'kustomize'], 'the chart', () => {
  describe('refuses', () => {
    test.each([
      ['a misspelt dryRun', { dryrun: true }, /dryrun/],
      ['dryRun as a string', { dryRun: 'false' }, /dryRun/],
      ['a misspelt flag', { cmdOptions: { dryrun: true } }, /dryrun/],
      ['a misspelt inner key', { rbac: { creat: false } }, /creat/],
      ['an unknown kind', { kind: 'DaemonSet' }, /kind/],
      ['an interval without a unit', { kind: 'Deployment', deschedulingInterval: '300' }, /deschedulingInterval/],
      ['an interval of nothing', { kind: 'Deployment', deschedulingInterval: '0s' }, /kind: Job to run once/],
      ['an unknown strategy', withPolicy({}, { RemoveDuplicate: {} }), /must be one of.*RemoveDuplicates/],
      ['a misspelt limit', withPolicy({ maxNoOfPodsToEvictPerNod: 1 }), /maxNoOfPodsToEvictPerNod/],
      ['a misspelt arg', withPolicy({}, { RemoveDuplicates: { namespace: {} } }), /namespace/],
      ['an unknown v1alpha1 strategy', { deschedulerPolicy: { strategies: { Duplicates: {} } } }, /Duplicates/],
      ['a misspelt v1alpha1 key', { deschedulerPolicy: { strategies: { PodLifeTime: { param: {} } } } }, /param/],
      ['strategies beside profiles', withPolicy(OLDER), /both strategies .* Remove one/],
      [
        'strategies as v1alpha2',
        { deschedulerPolicy: OLDER, deschedulerPolicyAPIVersion: 'descheduler/v1alpha2' },
        /written as descheduler\/v1alpha1/,
      ],
      ['the Go image', { image: { repository: 'registry.k8s.io/descheduler/descheduler' } }, /Go descheduler's image/],
      [
        'a mirror of it',
        { image: { repository: 'mirror.example/descheduler', tag: 'v0.36.0' } },
        /Go descheduler's image/,
      ],
      ['a ServiceMonitor', { serviceMonitor: { enabled: true } }, /serviceMonitor.*cmdOptions.pushgateway/],
      ['a Service', { service: { enabled: true } }, /service.enabled.*cmdOptions.pushgateway/],
      ['a budget', { podDisruptionBudget: { enabled: true } }, /podDisruptionBudget.*Set it to false/],
      ['another command', { command: ['/bin/sh'] }, /command.*cmdOptions/],
      ['another port', { ports: [{ containerPort: 8080 }] }, /8080. Remove ports/],
      ['another probe', { livenessProbe: { exec: { command: ['true'] } } }, /livenessProbe.*activeDeadlineSeconds/],
      ['a removed API', { cronJobApiVersion: 'batch/v1beta1' }, /only batch\/v1/],
      ['another lock', { leaderElection: { resourceLock: 'configmaps' } }, /always a Lease/],
      ['a loop', { cmdOptions: { 'descheduling-interval': '5m' } }, /set schedule/],
      ['a second policy', { cmdOptions: { 'policy-config-file': '/p.yaml' } }, /Put it in deschedulerPolicy/],
      ['being switched off on its own', { enabled: false }, /suspend: true/],
      ["values without the chart's defaults", { admissionPolicy: null }, /admissionPolicy.create.*--reset-then-reuse/],
      ['two faults at once', { service: { enabled: true }, command: ['x'] }, /command.*service.enabled/s],
    ])('%s', async (_, values, advice) => {
      const { code, stdout, stderr } = await execute(program('helm'), templateArgs(values));
      expect([code, stdout]).toEqual([1, '']);
      expect(stderr).toMatch(advice);
    });
  });

  describe('takes a policy', () => {
    const lifeTime = (args) => withPolicy({}, { PodLifeTime: { maxPodLifeTimeSeconds: 31_536_000, ...args } });
    test.each([
      ["in the Go chart's values", GO_VALUES, 'v1alpha2'],
      ['with its own apiVersion', { deschedulerPolicy: k8s.policy({ RemoveDuplicates: {} }) }, 'v1alpha2'],
      ['with args that name their type', lifeTime({ kind: 'PodLifeTimeArgs' }), 'v1alpha2'],
      ['with an empty strategies', withPolicy({ strategies: {} }), 'v1alpha2'],
      ['of v1alpha1', { deschedulerPolicy: { ...OLDER, evictLocalStoragePods: true, profiles: [] } }, 'v1alpha1'],
    ])('%s', async (_, values, version) => {
      const objects = await helm(values);
      expect(policyOf(objects).apiVersion).toBe(`descheduler/${version}`);
      expect(containerOf(objects).args).not.toContain('--dry-run');
      const { code, stderr } = await deschedule([...argsOf(objects), '--snapshot=examples/cluster.json']);
      expect(code, stderr).toBe(0);
    });

    test('with a template in it', async () => {
      const objects = await helm(lifeTime({ namespaces: { exclude: ['{{ .Release.Namespace }}'] } }));
      expect(policyOf(objects).profiles[0].pluginConfig[0].args.namespaces).toEqual({ exclude: ['restricted'] });
    });

    test.each(fs.readdirSync('examples/policies'))('such as %s', async (name) => {
      const deschedulerPolicy = load(read(`examples/policies/${name}`));
      expect(policyOf(await helm({ deschedulerPolicy }))).toEqual(deschedulerPolicy);
    });

    test('from the values in the docs', async () => {
      const objects = await helm(/```yaml\n(image:[^`]*)```/.exec(read('docs/deployment.md'))[1]);
      expect(policyOf(objects).profiles[0].name).toBe('default');
      expect(containerOf(objects).args).toContain('--dry-run');
    });

    test('as a subchart', async () => {
      const parent = tempFolder();
      fs.cpSync(CHART, `${parent}/charts/deschedule`, { recursive: true });
      const dependencies = [{ name: 'deschedule', version: '*', condition: 'deschedule.enabled' }];
      fs.writeFileSync(
        `${parent}/Chart.yaml`,
        JSON.stringify({ apiVersion: 'v2', name: 'parent', version: '1.0.0', dependencies }),
      );
      const values = tempFile({ global: { team: 'a' }, deschedule: { enabled: true, ...EVERYTHING } });
      const objects = parse(await output('helm', 'template', 'x', parent, `--values=${values}`));
      expect(policyOf(objects)).toMatchObject(EVERYTHING.deschedulerPolicy);
      expect(ofKind(objects, 'ValidatingAdmissionPolicy')).toHaveLength(2);
    });
  });

  describe('honours', () => {
    test.each([
      [{ dryRun: true }, true],
      [{ cmdOptions: { 'dry-run': true } }, true],
      [{ cmdOptions: { 'dry-run': null } }, true],
      [{ cmdOptions: { 'dry-run': 'false' } }, false],
    ])('a dry run asked for as %j', async (values, isDryRun) => {
      const objects = await helm({ ...EVERYTHING, ...values });
      expect(containerOf(objects).args.includes('--dry-run')).toBe(isDryRun);
      expect(grantsOf(objects).every((grant) => /^list |^get leases/.test(grant))).toBe(isDryRun);
    });

    test('flags, with lists and large numbers', async () => {
      const cmdOptions = { output: ['text', 'json=/out/plan.json'], 'client-connection-burst': 1_000_000 };
      expect(containerOf(await helm({ ...EVICTS, cmdOptions })).args.slice(1)).toEqual([
        '--client-connection-burst=1000000',
        '--output=text',
        '--output=json=/out/plan.json',
        '--timeout=10m',
      ]);
    });

    test('rbac.create and serviceAccount.create', async () => {
      const objects = await helm({
        ...EVICTS,
        rbac: { create: false },
        serviceAccount: { create: false, name: 'ours' },
      });
      expect(objects.map(({ kind }) => kind)).toEqual(['ConfigMap', 'CronJob']);
      expect(podSpecOf(objects).serviceAccountName).toBe('ours');
    });

    test("the account's settings, and the namespace, in every object that names them", async () => {
      const serviceAccount = { name: 'ours', annotations: { role: 'a' }, automountServiceAccountToken: false };
      const objects = await helm({ ...EVERYTHING, serviceAccount, namespaceOverride: 'ops' });
      expect(ofKind(objects, 'ServiceAccount')).toMatchObject([
        {
          metadata: { name: 'ours', namespace: 'ops', annotations: { role: 'a' } },
          automountServiceAccountToken: false,
        },
      ]);
      const subjects = ofKind(objects, 'RoleBinding', 'ClusterRoleBinding').flatMap((binding) => binding.subjects);
      expect(subjects).toEqual(Array(2).fill({ kind: 'ServiceAccount', name: 'ours', namespace: 'ops' }));
      expect(JSON.stringify(objects)).not.toContain('restricted');
    });

    test.each([
      [{}, 'x-deschedule'],
      [{ nameOverride: 'tidy' }, 'x-tidy'],
      [{ nameOverride: 'tidy', fullnameOverride: 'descheduler' }, 'descheduler'],
    ])('the names %j', async (values, name) => {
      const named = ofKind(await helm(values), 'CronJob', 'ConfigMap', 'ServiceAccount', 'ClusterRole');
      expect(named.map(({ metadata }) => metadata.name)).toEqual(Array(4).fill(name));
    });

    test('labels and annotations', async () => {
      const marks = ['cronJob', 'job', 'pod'].flatMap((place) => [
        [`${place}Labels`, { at: place }],
        [`${place}Annotations`, { at: place }],
      ]);
      const objects = await helm({ ...EVERYTHING, ...Object.fromEntries(marks), commonLabels: { cost: 1_234_567 } });
      expect(new Set(objects.map(({ metadata }) => metadata.labels.cost))).toEqual(new Set(['1234567']));
      const cronJob = runnerOf(objects);
      const places = { cronJob, job: cronJob.spec.jobTemplate, pod: jobSpecOf(objects).template };
      for (const [at, { metadata }] of Object.entries(places))
        expect(metadata).toMatchObject({ labels: { at, cost: '1234567' }, annotations: { at } });
    });

    test("the CronJob's limits, 0 among them", async () => {
      const limits = {
        successfulJobsHistoryLimit: 0,
        failedJobsHistoryLimit: 2,
        startingDeadlineSeconds: 90,
        timeZone: 'Etc/UTC',
        suspend: true,
      };
      const jobLimits = { ttlSecondsAfterFinished: 2_592_000, activeDeadlineSeconds: 900 };
      expect(runnerOf(await helm({ ...limits, ...jobLimits })).spec).toMatchObject({
        ...limits,
        jobTemplate: { spec: jobLimits },
      });
    });

    test("leaderElection's names, in the flags and in the role", async () => {
      const leaderElection = {
        enabled: true,
        resourceName: 'lock',
        resourceNamespace: 'ops',
        leaseDuration: '15s',
        retryPeriod: '2s',
      };
      const objects = await helm({ ...EVICTS, leaderElection });
      expect(containerOf(objects).args.filter((arg) => arg.includes('leader'))).toEqual([
        '--leader-elect-lease-duration=15s',
        '--leader-elect-resource-name=lock',
        '--leader-elect-resource-namespace=ops',
      ]);
      expect(ofKind(objects, 'Role')).toMatchObject([
        { metadata: { namespace: 'ops' }, rules: [{ resourceNames: ['lock'] }, {}] },
      ]);
    });

    test("the pod's settings and both security contexts", async () => {
      const objects = await helm({
        ...POD_SETTINGS,
        podSecurityContext: { fsGroup: 7 },
        securityContext: { runAsUser: 9 },
      });
      expect(podSpecOf(objects)).toMatchObject({
        ...POD_SETTINGS,
        securityContext: { fsGroup: 7, runAsNonRoot: true },
      });
      expect(containerOf(objects).securityContext).toMatchObject({ runAsUser: 9, readOnlyRootFilesystem: true });
    });

    test('env, volumes and mounts', async () => {
      const env = [
        { name: 'NODE_EXTRA_CA_CERTS', value: '/ca/ca.crt' },
        { name: 'NODE_OPTIONS', value: '--use-openssl-ca' },
      ];
      const envFrom = [{ secretRef: { name: 'proxy' } }];
      const objects = await helm({
        env,
        envFrom,
        extraVolumes: [{ name: 'ca', configMap: { name: 'ca' } }],
        extraVolumeMounts: [{ name: 'ca', mountPath: '/ca' }],
        extraServiceAccountVolumes: [{ name: 'token', projected: {} }],
        extraServiceAccountVolumeMounts: [{ name: 'token', mountPath: '/token' }],
      });
      const names = ['policy', 'ca', 'token'].map((name) => ({ name }));
      expect(podSpecOf(objects).volumes).toMatchObject(names);
      expect(containerOf(objects)).toMatchObject({
        env: [env[0], { name: 'NODE_OPTIONS', value: '--max-old-space-size=768 --use-openssl-ca' }],
        envFrom,
        volumeMounts: names,
      });
    });

    test.each([
      ['1.5Gi', 1152],
      ['256Mi', 192],
      ['1G', 715],
      [536_870_912, 384],
    ])('a memory limit of %s in the heap', async (memory, heap) =>
      expect(containerOf(await helm({ resources: { limits: { memory } } })).env[0].value).toBe(
        `--max-old-space-size=${heap}`,
      ),
    );

    test.each([
      ['5m', '*/5 * * * *', 48],
      ['120s', '*/2 * * * *', 100],
      ['60m', '0 */1 * * *', 24],
      ['24h', '0 0 * * *', 24],
      ['45m', '@every 45m', 5],
      ['1h30m', '@every 1h30m', 3],
    ])('a Deployment every %s as a CronJob that keeps hours of Jobs', async (deschedulingInterval, schedule, kept) => {
      const objects = await helm({
        ...GO_VALUES,
        kind: 'Deployment',
        deschedulingInterval,
        deploymentAnnotations: { a: 'b' },
      });
      expect(runnerOf(objects)).toMatchObject({
        kind: 'CronJob',
        metadata: { annotations: { a: 'b' } },
        spec: { schedule, suspend: false, successfulJobsHistoryLimit: kept, failedJobsHistoryLimit: kept },
      });
      expect('startingDeadlineSeconds' in runnerOf(objects).spec).toBe(!schedule.startsWith('@every'));
    });

    test('a Deployment of no replicas as a suspended CronJob', async () =>
      expect(runnerOf(await helm({ kind: 'Deployment', replicas: 0 })).spec.suspend).toBe(true));
  });

  const waves = withPolicy({ execution: { waves: true } });
  test.each([
    ['by default', EVICTS, '10m', 660],
    ['with waves', waves, '1h', 3660],
    ['with a timeout of its own', { ...waves, cmdOptions: { timeout: '2h30m' } }, '2h30m', 9060],
    ['with a short deadline', { ...EVICTS, activeDeadlineSeconds: 60 }, '48s', 60],
    ['with a long deadline', { ...EVICTS, activeDeadlineSeconds: 7200 }, '10m', 7200],
    ['with waves and a long deadline', { ...waves, activeDeadlineSeconds: 7200 }, '7140s', 7200],
  ])("ends a run before its Job's deadline %s", async (_, values, timeout, deadline) => {
    const objects = await helm(values);
    expect(containerOf(objects).args).toContain(`--timeout=${timeout}`);
    expect(jobSpecOf(objects).activeDeadlineSeconds).toBe(deadline);
  });

  const prometheus = {
    url: 'https://prometheus.invalid',
    authToken: { secretReference: { namespace: 'a', name: 'b' } },
  };
  test.each([
    ['nothing more', withPolicy({ execution: { waves: true, surge: false } }), [], []],
    ['deletion', withPolicy({}, { [k8s.STUCK]: {} }), ['delete pods'], []],
    [
      'metrics',
      withPolicy({ metricsProviders: [{ source: 'KubernetesMetrics' }] }),
      ['list nodes.metrics.k8s.io', 'list pods.metrics.k8s.io'],
      [],
    ],
    ['a Secret', withPolicy({ metricsProviders: [{ source: 'Prometheus', prometheus }] }), ['get secrets'], []],
    ['surge', withPolicy({ execution: { surge: true } }), ['patch pods'], ['x-deschedule-surge']],
    ['steer', withPolicy({ execution: { steer: true } }), ['patch nodes'], ['x-deschedule-steer']],
    [
      'steer, unconfined',
      { ...withPolicy({ execution: { steer: true } }), admissionPolicy: { create: false } },
      ['patch nodes'],
      [],
    ],
  ])('grants what the policy asks for: %s', async (_, values, more, admissionPolicies) => {
    const [basic, objects] = await Promise.all([helm(EVICTS), helm(values)]);
    expect(grantsOf(objects)).toEqual([...grantsOf(basic), ...more].sort());
    expect(ofKind(objects, 'ValidatingAdmissionPolicy').map(({ metadata }) => metadata.name)).toEqual(
      admissionPolicies,
    );
  });

  describe('agrees with the kustomize files', () => {
    const metrics = { metricsProviders: [{ source: 'KubernetesMetrics' }] };

    /** Without what only one of them says: the ConfigMap's name, the pod's labels, and Kubernetes' own defaults. */
    function essentials(objects) {
      const without = (object, ...keys) =>
        Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
      const settings = (spec) => without(spec, 'jobTemplate', 'template', 'suspend', 'ttlSecondsAfterFinished');
      const admission = ofKind(objects, 'ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding').map(
        ({ kind, metadata, spec }) => [`${kind} ${metadata.name}`, without(spec, 'matchConditions')],
      );
      return {
        runner: settings(runnerOf(objects).spec),
        job: settings(jobSpecOf(objects)),
        pod: without(podSpecOf(objects), 'volumes', 'containers'),
        container: without(containerOf(objects), 'imagePullPolicy'),
        grants: grantsOf(objects),
        admission: Object.fromEntries(admission),
      };
    }

    test.each([
      ['CronJob', [], withPolicy(metrics)],
      ['Job', [], withPolicy(metrics)],
      ['CronJob', ['force-delete', 'surge', 'steer', 'waves'], EVERYTHING],
      ['Job', ['force-delete', 'surge', 'steer', 'waves'], EVERYTHING],
    ])('on a %s with the components %j', async (kind, components, values) =>
      expect(essentials(await kustomize(kind.toLowerCase(), { components }))).toEqual(
        essentials(await helm({ ...values, kind }, 'deschedule')),
      ),
    );

    test('on the rights of a dry run', async () =>
      expect(grantsOf(await kustomize('read-only'))).toEqual(
        grantsOf(await helm({ ...withPolicy(metrics), dryRun: true })),
      ));
  });
});
