// Seeded clusters and pods that exercise every filter and score of the scheduler.
import {
  attachLimit,
  attachment,
  cluster,
  container,
  controller,
  ephemeral,
  HOST,
  mounts,
  namespace,
  node,
  onLabel,
  pod,
  PREFERRED,
  REQUIRED,
  service,
  storage,
  storageClass,
  ZONE,
} from './objects.js';
import { times } from './random.js';

const GPU = 'example.com/gpu';
const APPS = ['web', 'api', 'db', 'cache', 'batch'];
const IMAGES = times(3, (i) => ({ names: [`registry.example/image-${i}:1`], sizeBytes: (i + 1) * 4e8 }));
const KEYS = [HOST, ZONE, ZONE, 'rack'];

function randomNode(d, name) {
  return node(name, {
    cpu: d.oneOf(2, 4, 8, 16),
    memory: d.oneOf('4Gi', '8Gi', '16Gi', '31500Mi'),
    room: { pods: d.oneOf('6', '110', '110'), [GPU]: d.maybe(0.3, () => '2'), 'ephemeral-storage': '10Gi' },
    zone: d.odds(0.1) ? null : d.oneOf('a', 'b', 'c'),
    labels: { rack: d.maybe(0.8, () => d.oneOf('1', '2', '3', '4')), disk: d.oneOf('ssd', 'hdd') },
    taints: [
      d.maybe(0.15, () => 'team=red'),
      d.maybe(0.2, () => 'busy:PreferNoSchedule'),
      d.maybe(0.1, () => 'slow:PreferNoSchedule'),
    ].filter(Boolean),
    cordoned: d.maybe(0.08, () => true),
    status: { images: IMAGES.filter(() => d.odds(0.4)) },
  });
}

const notIn = (key, ...values) => ({ matchExpressions: [{ key, operator: 'NotIn', values }] });

const nodeTerm = (d) =>
  d.oneOf(
    onLabel('disk', 'ssd'),
    onLabel(ZONE, 'a', 'b'),
    notIn(ZONE, 'a'),
    { matchExpressions: [{ key: 'rack', operator: d.oneOf('Gt', 'Lt'), values: ['2'] }] },
    { matchExpressions: [{ key: 'rack', operator: d.oneOf('Exists', 'DoesNotExist') }] },
    { matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: ['n0'] }] },
  );

const selectorFor = (d, app) =>
  d.oneOf(
    ...times(4, () => ({ matchLabels: { app } })),
    onLabel('app', app, d.oneOf(...APPS)),
    { matchLabels: { tier: 'front' } },
    notIn('app', app, d.oneOf(...APPS)),
    { matchLabels: { app }, ...notIn('tier', 'front') },
    { matchExpressions: [...notIn('tier', 'front').matchExpressions, ...notIn('app', app).matchExpressions] },
    { matchExpressions: [{ key: 'tier', operator: d.oneOf('Exists', 'DoesNotExist') }] },
  );

function podAffinity(d, app, requiredOdds, isNew) {
  const term = () => ({
    topologyKey: d.oneOf(...KEYS),
    labelSelector: selectorFor(d, d.oneOf(app, ...APPS)),
    ...d.oneOf(
      {},
      {},
      {},
      { namespaces: ['other'] },
      { namespaceSelector: {} },
      { namespaceSelector: { matchLabels: { team: 'other' } } },
      { namespaceSelector: notIn('team', 'other') },
      { namespaceSelector: notIn('kubernetes.io/metadata.name', 'apps'), namespaces: d.maybe(0.5, () => ['apps']) },
    ),
    // Only the API server merges these into the selector, and seated pods bypass it.
    ...(isNew && d.oneOf({}, {}, {}, { matchLabelKeys: ['rev'] }, { mismatchLabelKeys: ['rev'] })),
  });
  return {
    [REQUIRED]: d.maybe(requiredOdds, () => times(d.oneOf(1, 1, 2), term)),
    [PREFERRED]: d.maybe(0.15, () =>
      times(d.between(1, 2), () => ({ weight: d.between(1, 100), podAffinityTerm: term() })),
    ),
  };
}

function spreadConstraint(d, app, topologyKey) {
  const isHard = d.odds(0.5);
  return {
    topologyKey,
    maxSkew: d.oneOf(1, 1, 2),
    whenUnsatisfiable: isHard ? 'DoNotSchedule' : 'ScheduleAnyway',
    labelSelector: d.odds(0.05) ? {} : selectorFor(d, app),
    minDomains: d.maybe(isHard * 0.2, () => d.between(2, 5)),
    nodeAffinityPolicy: d.oneOf(undefined, 'Honor', 'Ignore'),
    nodeTaintsPolicy: d.oneOf(undefined, 'Honor', 'Ignore'),
  };
}

const randomContainer = (d, name, more) =>
  container({
    name,
    image: d.oneOf('registry.example/app:1', ...IMAGES.map(({ names }) => names[0])),
    cpu: d.oneOf(0, 0.05, 0.1, 0.25, 0.5, 1.5),
    memory: d.oneOf(undefined, undefined, '100Mi', '1Gi', '1500M'),
    requests: d.maybe(0.1, () => d.oneOf({ [GPU]: '1' }, { 'ephemeral-storage': '4Gi' })),
    ...more,
  });

export function randomSpec(d, app, isNew) {
  const port = () => ({
    containerPort: 80,
    hostPort: d.oneOf(8080, 8080, 8443),
    protocol: d.oneOf('TCP', 'TCP', 'UDP'),
    hostIP: d.oneOf(undefined, '0.0.0.0', '127.0.0.1', '127.0.0.2'),
  });
  const podLevel = d.odds(0.06);
  return {
    containers: podLevel
      ? [container({ cpu: 0 })]
      : [
          randomContainer(d, 'app', { ports: d.maybe(0.2, () => [port()]) }),
          ...(d.odds(0.2) ? [randomContainer(d, 'second')] : []),
        ],
    resources: podLevel ? { requests: d.oneOf({ cpu: '1', memory: '1Gi' }, { cpu: '700m' }) } : undefined,
    initContainers: d.maybe(podLevel ? 0 : 0.2, () =>
      times(d.between(1, 2), (i) => randomContainer(d, `init-${i}`, { restartPolicy: d.oneOf(undefined, 'Always') })),
    ),
    nodeSelector: d.maybe(0.15, () => ({ disk: d.oneOf('ssd', 'hdd') })),
    tolerations: d.maybe(0.35, () => [
      d.oneOf({ key: 'team', value: 'red' }, { key: 'busy', operator: 'Exists' }, { operator: 'Exists' }),
    ]),
    affinity: {
      nodeAffinity: {
        [REQUIRED]: d.maybe(0.15, () => ({ nodeSelectorTerms: times(d.between(1, 2), () => nodeTerm(d)) })),
        [PREFERRED]: d.maybe(0.2, () =>
          times(d.between(1, 3), () => ({ weight: d.between(1, 100), preference: nodeTerm(d) })),
        ),
      },
      podAffinity: podAffinity(d, app, 0.07, isNew),
      podAntiAffinity: podAffinity(d, app, 0.08, isNew),
    },
    topologySpreadConstraints: d.maybe(0.35, () =>
      d
        .shuffled([HOST, ZONE, 'rack'])
        .slice(0, d.between(1, 2))
        .map((key) => spreadConstraint(d, app, key)),
    ),
  };
}

const CLAIMS = times(12, (i) => `claim-${i}`);

const CLASSES = { anywhere: undefined, zonal: ['a', 'b'] };

/** The claim and the volume that a pod's generic ephemeral volume is given, or nothing if it has none. */
export function scratchFor({ metadata: { name, namespace, uid }, spec }) {
  const template = spec.volumes?.[0].ephemeral?.volumeClaimTemplate;
  if (!template) return [];
  const metadata = { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }] };
  return storage(`${name}-work`, { namespace, storageClass: template.spec.storageClassName, metadata });
}

export function randomPod(d, name, nodeName, more) {
  const app = d.oneOf(...APPS);
  const home = d.oneOf('apps', 'apps', 'apps', 'other');
  const volumes =
    d.maybe(home === 'apps' ? 0.25 : 0, () => mounts(...d.shuffled(CLAIMS).slice(0, d.between(1, 2)))) ??
    d.maybe(nodeName ? 0.2 : 0.05, () => ephemeral(d.oneOf(...Object.keys(CLASSES))));
  const labels = { app, rev: d.oneOf('1', '2'), tier: d.maybe(0.3, () => 'front') };
  const kind = { db: 'StatefulSet', batch: 'Job' }[app];
  return pod(name, nodeName, {
    namespace: home,
    owner: app,
    kind,
    labels,
    spec: { ...randomSpec(d, app, !nodeName), ...volumes, ...more?.spec },
    ...more?.options,
  });
}

export function randomCluster(d) {
  const names = times(d.between(4, 16), (i) => `n${i}`);
  const claimOptions = () => ({
    mode: d.oneOf('ReadWriteOnce', 'ReadWriteMany', 'ReadWriteMany', 'ReadWriteOncePod'),
    ...d.oneOf({}, {}, { reach: onLabel(ZONE, d.oneOf('a', 'b')) }, { labels: { [ZONE]: d.oneOf('a', 'b__c') } }),
  });
  const seated = (i) =>
    randomPod(d, `old-${i}`, d.oneOf(...names), {
      spec: { overhead: d.maybe(0.1, () => ({ cpu: '250m', memory: '120Mi' })) },
      options: { terminating: d.maybe(0.08, () => -3000), phase: d.odds(0.05) ? 'Failed' : 'Running' },
    });
  return cluster(
    namespace('other', { team: 'other' }),
    names.map((name) => [randomNode(d, name), d.maybe(0.5, () => attachLimit(name, d.between(1, 3)))]),
    CLAIMS.map((name) => [
      storage(name, claimOptions()),
      d.maybe(0.2, () => attachment(d.oneOf(...names), `pv-apps-${name}`)),
    ]),
    ['apps', 'other'].map((home) =>
      ['web', 'api', 'cache', 'db'].map((app) =>
        controller(app, 3, { namespace: home, kind: app === 'db' ? 'StatefulSet' : 'ReplicaSet' }),
      ),
    ),
    service('front', { tier: 'front' }),
    Object.entries(CLASSES).map(([name, zones]) => storageClass(name, zones)),
    times(names.length * d.between(1, 2), seated).map((one) => [one, scratchFor(one)]),
  );
}
