// Renders the chart and the kustomize files, applies them, and runs their command with their own account's token.
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { loadAll } from 'js-yaml';
import { expect } from 'vitest';
import { deschedule, execute, ROOT, tempFile, tempFolder, waitFor } from './processes.js';
import { program } from './programs.js';
import { FaultProxy } from './proxy.js';

export const CHART = 'kubernetes/chart';
export const NAMESPACE = 'restricted';

/** The standard output of a program that must succeed without a warning. */
export async function output(name, ...args) {
  const { code, stdout, stderr } = await execute(program(name), args);
  expect([code, stderr]).toEqual([0, '']);
  return stdout;
}

export const parse = (manifests) => loadAll(manifests).filter(Boolean);

export const templateArgs = (values, release = 'x') => [
  'template',
  release,
  CHART,
  `--namespace=${NAMESPACE}`,
  `--values=${tempFile(values)}`,
];

export const helm = async (values = {}, release) => parse(await output('helm', ...templateArgs(values, release)));

/** Builds an overlay on a folder of kubernetes/, as docs/deployment.md shows. */
export async function kustomize(base, { components = [], policy, ...overlay } = {}) {
  const folder = fs.realpathSync(tempFolder());
  const relative = (name) => path.relative(folder, path.join(ROOT, 'kubernetes', name));
  const kustomization = { resources: [relative(base)], components: components.map(relative), ...overlay };
  if (policy) {
    fs.writeFileSync(`${folder}/policy.yaml`, JSON.stringify(policy));
    kustomization.configMapGenerator = [
      { name: 'deschedule-policy', namespace: 'kube-system', behavior: 'replace', files: ['policy.yaml'] },
    ];
  }
  fs.writeFileSync(`${folder}/kustomization.yaml`, JSON.stringify(kustomization));
  return parse(await output('kustomize', 'build', folder));
}

export const ofKind = (objects, ...kinds) => objects.filter(({ kind }) => kinds.includes(kind));
export const runnerOf = (objects) => ofKind(objects, 'CronJob', 'Job')[0];
export const jobSpecOf = (objects) => runnerOf(objects).spec.jobTemplate?.spec ?? runnerOf(objects).spec;
export const podSpecOf = (objects) => jobSpecOf(objects).template.spec;
export const containerOf = (objects) => podSpecOf(objects).containers[0];

const grant = (verb, resource, group) => (group ? `${verb} ${resource}.${group}` : `${verb} ${resource}`);

/** Every right of every role, sorted, such as "list replicasets.apps". */
export function grantsOf(objects) {
  const rules = ofKind(objects, 'Role', 'ClusterRole').flatMap((role) => role.rules);
  const grants = rules.flatMap(({ apiGroups: [group], resources, verbs }) =>
    resources.flatMap((resource) => verbs.map((verb) => grant(verb, resource, group))),
  );
  return [...new Set(grants)].sort();
}

/** Fails if the pod does not meet the restricted Pod Security profile, of which kubectl then warns. */
export async function apply(plane, objects) {
  const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
  const namespaces = [...new Set(objects.map(({ metadata }) => metadata.namespace).filter(Boolean))];
  for (const name of namespaces) {
    await plane.api('POST', '/api/v1/namespaces', { metadata: { name } }).catch(() => {});
    await plane.api('PATCH', `/api/v1/namespaces/${name}`, { metadata: { labels } });
  }
  const list = tempFile({ apiVersion: 'v1', kind: 'List', items: objects });
  await output('kubectl', `--kubeconfig=${plane.kubeconfig}`, `--cache-dir=${tempFolder()}`, 'apply', '-f', list);
  return objects;
}

/** A token of the pod's account, once the API server knows of its roles. */
export async function tokenOf(plane, objects) {
  const { namespace } = runnerOf(objects).metadata;
  const account = podSpecOf(objects).serviceAccountName;
  const user = `system:serviceaccount:${namespace}:${account}`;
  const lastVerb = grantsOf(objects).includes('patch pods') ? 'patch' : 'list';
  const review = { spec: { user, resourceAttributes: { verb: lastVerb, resource: 'pods' } } };
  await waitFor('the roles', async () => {
    const { status } = await plane.api('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review);
    return status.allowed;
  });
  return (await plane.api('POST', `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`, {})).status.token;
}

/** A server-side dry run passes through admission and changes nothing. Returns "allowed", or why not. */
export async function tryPatch(plane, token, objectPath, patch) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/merge-patch+json' };
  const request = plane.request({ method: 'PATCH', path: `/api/v1/${objectPath}?dryRun=All`, headers });
  const [reply] = await once(request.end(JSON.stringify(patch)), 'response');
  return (await json(reply)).message ?? 'allowed';
}

/** Until the admission policies are in force for each of these objects, such as "nodes/n1". */
export async function awaitConfinement(plane, token, ...objectPaths) {
  const relabel = { metadata: { labels: { probe: 'a' } } };
  for (const objectPath of objectPaths)
    await waitFor('the admission policy', async () =>
      (await tryPatch(plane, token, objectPath, relabel)).includes('ValidatingAdmissionPolicy'),
    );
}

/** Writes the ConfigMap's files, and returns the container's args with the folder that they are in. */
export function argsOf(objects) {
  const { args, volumeMounts } = containerOf(objects);
  const configMap = ofKind(objects, 'ConfigMap').find(
    ({ metadata }) => metadata.name === podSpecOf(objects).volumes[0].configMap.name,
  );
  const folder = tempFolder();
  for (const [name, text] of Object.entries(configMap.data)) fs.writeFileSync(path.join(folder, name), text);
  return args.map((arg) => arg.replace(volumeMounts[0].mountPath, folder));
}

/** Runs the container's command. `unused` are the rights that it did without. */
export async function runAsDeployed(plane, objects) {
  const proxy = await FaultProxy.start(plane, {}, await tokenOf(plane, objects));
  const env = Object.fromEntries(containerOf(objects).env.map(({ name, value }) => [name, value]));
  const { code, stderr, report } = await deschedule([...argsOf(objects), '--output=json'], {
    env: { ...env, KUBECONFIG: proxy.kubeconfig },
  });
  expect(code, stderr).toBe(0);
  expect(stderr).not.toMatch(/forbidden|denied/i);
  const used = new Set(proxy.calls.map(({ verb, resource, group }) => grant(verb, resource, group)));
  return { report, unused: grantsOf(objects).filter((right) => !used.has(right)) };
}
