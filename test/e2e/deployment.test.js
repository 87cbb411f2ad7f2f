// The manifests are applied to a real API server, and their own args run with their own ServiceAccount's token.
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { describeOnCluster } from '../support/needs.js';
import * as k8s from '../support/objects.js';
import { deschedule, execute, ROOT, tempFile, tempFolder, waitFor } from '../support/processes.js';
import { program } from '../support/programs.js';
import { FaultProxy } from '../support/proxy.js';

const { node, pod, workload } = k8s;
const ssd = k8s.onLabel('disk', 'ssd');
const inPool = (pool, more) => ({ ...more, spec: { nodeSelector: { pool }, ...more?.spec } });
const pool = (name, count, more) =>
  Array.from({ length: count }, (_, i) => node(`${name}${i}`, { labels: { pool: name }, ...more }));

/** Something for each strategy to do. */
const TROUBLE = [
  [
    pool('n', 2),
    node('far', { zone: 'b', labels: { disk: 'ssd', pool: 'n' } }),
    node('old', { taints: ['retiring'] }),
    node('dead', { down: 3600 }),
  ],
  [
    pod('old-0', 'n0', { age: 9 * k8s.DAY }),
    k8s.budget('old', 1),
    pod('failed-0', 'n0', k8s.failed()),
    pod('flaky-0', 'n0', k8s.crashing),
  ],
  [
    pod('tainted-0', 'old'),
    pod('must-0', 'n0', { spec: k8s.requires(ssd) }),
    workload('rival', ['n1', 'n1'], { spec: k8s.avoids('rival') }),
  ],
  [
    pod('stuck-0', 'dead', { terminating: 900 }),
    workload('twin', ['n1', 'n1']),
    workload('zonal', ['n0', 'n1'], inPool('n', { spec: k8s.spreads(k8s.hard('zonal')) })),
  ],
  [pool('hot', 2), workload('load', ['hot0'], inPool('hot', { cpu: 3 })), k8s.ballast('hot0', 4)],
  [
    pool('idle', 2, { room: { 'example.com/gpu': '4' } }),
    pod('lone-0', 'idle0', inPool('idle')),
    k8s.ballast('idle1', 4, { requests: { 'example.com/gpu': '3' } }),
  ],
];
const PLUGINS = {
  DefaultEvictor: { priorityThreshold: { name: 'system-cluster-critical' } },
  PodLifeTime: { maxPodLifeTimeSeconds: k8s.DAY },
  RemoveFailedPods: {},
  [k8s.RESTARTS]: { podRestartThreshold: 5 },
  [k8s.TAINTS]: {},
  [k8s.AFFINITY]: { nodeAffinityType: [k8s.REQUIRED] },
  [k8s.ANTI_AFFINITY]: {},
  [k8s.STUCK]: {},
  RemoveDuplicates: {},
  [k8s.SPREAD]: {},
  LowNodeUtilization: { thresholds: { cpu: 20 }, targetThresholds: { cpu: 70 } },
  HighNodeUtilization: { thresholds: { 'example.com/gpu': 20 } },
};
const STRATEGIES = Object.keys(PLUGINS).slice(1).sort();

async function output(name, ...args) {
  const { code, stdout, stderr } = await execute(program(name), args);
  expect([code, stderr]).toEqual([0, '']);
  return stdout;
}

const helm = (release, values = {}) =>
  output('helm', 'template', release, 'kubernetes/chart', '--namespace', 'restricted', '--values', tempFile(values));
const ofKind = (objects, ...kinds) => objects.filter(({ kind }) => kinds.includes(kind));
const grantsOf = (objects) =>
  new Set(
    ofKind(objects, 'Role', 'ClusterRole')
      .flatMap(({ rules }) => rules)
      .flatMap(({ apiGroups: [group], resources, verbs }) =>
        resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource} ${group}`)),
      ),
  );

describeOnCluster(
  'deployment',
  (plane) => {
    /** kubectl warns, on stderr, of a pod that the restricted profile would refuse. */
    async function apply(manifests) {
      const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
      await plane.etcd.put([k8s.namespace('restricted', labels)]);
      await plane.api('PATCH', '/api/v1/namespaces/kube-system', { metadata: { labels } });
      await output(
        'kubectl',
        '--kubeconfig',
        plane.kubeconfig,
        '--cache-dir',
        tempFolder(),
        'apply',
        '--filename',
        tempFile(manifests),
      );
      return loadAll(manifests).filter(Boolean);
    }

    async function runAsDeployed(objects) {
      const [{ metadata, spec }] = ofKind(objects, 'CronJob', 'Job');
      const { serviceAccountName, containers, volumes } = (spec.jobTemplate?.spec ?? spec).template.spec;
      const [{ args, env, volumeMounts }] = containers;
      const folder = tempFolder();
      const { data } = await plane.api(
        'GET',
        `/api/v1/namespaces/${metadata.namespace}/configmaps/${volumes[0].configMap.name}`,
      );
      for (const [name, text] of Object.entries(data)) fs.writeFileSync(path.join(folder, name), text);
      const { status } = await plane.api(
        'POST',
        `/api/v1/namespaces/${metadata.namespace}/serviceaccounts/${serviceAccountName}/token`,
        {},
      );
      const review = {
        spec: {
          user: `system:serviceaccount:${metadata.namespace}:${serviceAccountName}`,
          resourceAttributes: { verb: 'list', resource: 'pods' },
        },
      };
      await waitFor(
        'the roles',
        async () =>
          (await plane.api('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).status.allowed,
      );

      await plane.load(TROUBLE);
      const proxy = await FaultProxy.start(plane, {}, status.token);
      const flags = [...args.map((arg) => arg.replace(volumeMounts[0].mountPath, folder)), '--output=json'];
      const { code, stderr, report } = await deschedule(flags, {
        env: { KUBECONFIG: proxy.kubeconfig, [env[0].name]: env[0].value },
      });
      expect(code, stderr).toBe(0);
      expect(stderr).not.toContain('forbidden');
      const used = new Set(
        proxy.calls.filter(({ resource }) => resource !== 'version').map(({ action, group }) => `${action} ${group}`),
      );
      const working = (outcome) =>
        [
          ...new Set(report.evictions.filter((entry) => entry.outcome === outcome).map(({ strategy }) => strategy)),
        ].sort();
      return { report, working, unused: [...grantsOf(objects)].filter((grant) => !used.has(grant)) };
    }

    test('the chart runs every strategy, with a role that grants nothing else', async () => {
      const objects = await apply(await helm('all', { schedule: '0 * * * *', deschedulerPolicy: k8s.policy(PLUGINS) }));
      expect(ofKind(objects, 'CronJob')[0].spec).toMatchObject({ schedule: '0 * * * *', concurrencyPolicy: 'Forbid' });
      const { working, unused } = await runAsDeployed(objects);
      expect([working('evicted'), unused]).toEqual([STRATEGIES, []]);
    });

    test('with no values it only dry-runs, and may only list', async () => {
      const objects = await apply(await helm('bare'));
      expect((await runAsDeployed(objects)).report).toMatchObject({ dryRun: true, summary: { evicted: 0 } });
      expect([...grantsOf(objects)].filter((grant) => !grant.startsWith('list '))).toEqual([]);
    });

    test("a read-only role is enough for a dry run of every strategy, asked for in the Go chart's way", async () => {
      const objects = await apply(
        await helm('dry', {
          kind: 'Job',
          cmdOptions: { 'dry-run': true, v: 3 },
          deschedulerPolicy: k8s.policy(PLUGINS),
        }),
      );
      const { working, unused } = await runAsDeployed(objects);
      expect([working('planned'), unused]).toEqual([STRATEGIES, []]);
    });

    test('the chart grants deletion, metrics and a Secret only to policies that use them', async () => {
      const granted = async (document) =>
        [...grantsOf(loadAll(await helm('x', { deschedulerPolicy: document })).filter(Boolean))].filter((grant) =>
          /delete|metrics|secrets/.test(grant),
        );
      expect(await granted(k8s.policy({ RemoveDuplicates: {} }))).toEqual([]);
      const prometheus = {
        url: 'https://prometheus.invalid',
        authToken: { secretReference: { namespace: 'a', name: 'b' } },
      };
      const metricsProviders = [{ source: 'KubernetesMetrics' }, { source: 'Prometheus', prometheus }];
      expect(await granted(k8s.policy({ [k8s.STUCK]: {} }, { metricsProviders }))).toEqual([
        'list nodes metrics.k8s.io',
        'list pods metrics.k8s.io',
        'delete pods ',
        'get secrets ',
      ]);
    });

    test.each(['job', 'cronjob'])(
      'the kustomize base for a %s runs its own policy, and may not delete',
      async (base) => {
        const objects = await apply(await output('kustomize', 'build', `kubernetes/${base}`));
        expect((await runAsDeployed(objects)).working('evicted')).toEqual([
          'RemoveDuplicates',
          k8s.ANTI_AFFINITY,
          k8s.SPREAD,
        ]);
        expect(grantsOf(objects)).not.toContain('delete pods ');
      },
    );

    test('an overlay with the force-delete component runs every strategy', async () => {
      const folder = fs.realpathSync(path.dirname(tempFile(k8s.policy(PLUGINS), 'policy.yaml')));
      const relative = (name) => [path.relative(folder, path.join(ROOT, 'kubernetes', name))];
      const configMapGenerator = [
        { name: 'deschedule-policy', namespace: 'kube-system', behavior: 'replace', files: ['policy.yaml'] },
      ];
      fs.writeFileSync(
        `${folder}/kustomization.yaml`,
        JSON.stringify({ resources: relative('cronjob'), components: relative('force-delete'), configMapGenerator }),
      );
      const { working, unused } = await runAsDeployed(await apply(await output('kustomize', 'build', folder)));
      // These two are for metricsUtilization, which this policy does without.
      expect([working('evicted'), unused]).toEqual([
        STRATEGIES,
        ['list nodes metrics.k8s.io', 'list pods metrics.k8s.io'],
      ]);
    });

    test('every manifest gives Node three quarters of its memory limit', async () => {
      const rendered = [
        await helm('x'),
        await helm('x', { resources: { limits: { memory: '1.5Gi' } } }),
        await output('kustomize', 'build', 'kubernetes/job'),
        await output('kustomize', 'build', 'kubernetes/cronjob'),
      ];
      const settings = rendered.map((text) =>
        [/limits"?:\s*\{?"?memory"?: ?"?([\w.]+)/.exec(text)[1], /max-old-space-size=(\d+)/.exec(text)[1]].join(),
      );
      expect(settings).toEqual(['1Gi,768', '1.5Gi,1152', '1Gi,768', '1Gi,768']);
    });
  },
  ['helm', 'kustomize', 'kubectl'],
);
