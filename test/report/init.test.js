// The policies that init proposes, each loaded from its text and planned as a user's would be.
import { describe, expect, test } from 'vitest';
import { propose } from '../../src/init/propose.ts';
import { renderProposal } from '../../src/init/render.ts';
import { plan } from '../../src/plan/plan.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { scoringBy } from '../../src/scheduler/config.ts';
import * as k8s from '../support/objects.js';
import { inventoryOf } from '../support/planning.js';
import { randomCluster } from '../support/random-cluster.js';
import { dice, times } from '../support/random.js';
import { hostile } from '../support/report-inputs.js';
import { deployment } from '../support/workloads.js';

const { clock, node, nodes, pod } = k8s;

function init(objects, options = {}) {
  const inventory = inventoryOf(k8s.cluster(objects));
  const text = renderProposal(propose(inventory, clock.now, options), 'test', clock.now);
  const { policy, document, warnings } = loadPolicy(text, 'policy.yaml');
  const { evictions } = plan(policy, inventory, clock.now, options);
  expect([warnings, evictions.filter(({ outage }) => outage)]).toEqual([[], []]);
  const configs = document.profiles.flatMap(({ pluginConfig }) => pluginConfig);
  return {
    text,
    document,
    evictions,
    comments: text
      .match(/(?<=^ *#).*/gm)
      .join(' ')
      .replace(/ +/g, ' '),
    argsOf: (plugin) => configs.filter(({ name }) => name === plugin).map(({ args }) => args),
    sources: [...new Set(evictions.map((it) => it.pod.nodeName))].sort(),
    landings: [...new Set(evictions.flatMap(({ landsOn }) => landsOn))].sort(),
  };
}

/** That many Deployments, each with one replica on each of the nodes. A replica takes 5% of a node unless told. */
const apps = (count, places, options, prefix = 'app') =>
  times(count, (i) => deployment(`${prefix}${i}`, [places], { cpu: 0.4, ...options }));
const pool = (name, size, key = 'pool', options) =>
  times(size, (i) => node(`${name}${i + 1}`, { labels: { [key]: name }, ...options }));
const pinnedTo = (name, key = 'pool') => ({ spec: { nodeSelector: { [key]: name } } });
const levels = (percent) => ({ cpu: percent, memory: percent });

describe('thresholds', () => {
  test.each([
    ['full', 18, 35, 55],
    ['not even at 70%', 12, 20, 40],
    ['lightly loaded', 8, 10, 30],
  ])('fill new nodes when the old ones are %s', (_, count, low, high) => {
    const { argsOf, sources, landings, comments } = init([nodes(6), apps(count, ['n1', 'n2', 'n3'])]);
    expect(argsOf('LowNodeUtilization')).toEqual([{ thresholds: levels(low), targetThresholds: levels(high) }]);
    expect([sources.filter((name) => name > 'n3'), landings]).toEqual([[], ['n4', 'n5', 'n6']]);
    expect(comments).toMatch(new RegExp(`of 6 nodes, 3 overused \\(n1 at ${5 * count}%.* 3 underused \\(n. at 0%`));
  });

  test('come closer to the mean where one new node joins many', () => {
    const old = times(19, (i) => `n${i + 1}`);
    const { argsOf, landings } = init([nodes(20), apps(16, old)]);
    expect([argsOf('LowNodeUtilization')[0].targetThresholds, landings]).toEqual([levels(77), ['n20']]);
  });

  test('relieve a hot node though none is idle', () => {
    const given = [nodes(4), apps(9, ['n1', 'n2', 'n3', 'n4']), apps(5, ['n1', 'n1'], {}, 'hot')];
    const { evictions, comments } = init(given);
    expect(evictions[0]).toMatchObject({ strategy: 'LowNodeUtilization', pod: { nodeName: 'n1' } });
    expect(comments).toContain('1 overused (n1 at 95%)');
  });

  test('follow memory where that is what runs out', () => {
    const { comments, landings } = init([nodes(4), apps(8, ['n1', 'n2'], { cpu: 0.1, memory: '3Gi' })]);
    expect([comments.includes('38% of the memory'), landings]).toEqual([true, ['n3', 'n4']]);
  });

  test('count pods where nothing has requests', () => {
    const { argsOf, landings } = init([nodes(3, { room: { pods: '20' } }), apps(16, ['n1', 'n2'], { cpu: 0 })]);
    expect([argsOf('LowNodeUtilization')[0].targetThresholds.pods, landings]).toEqual([63, ['n3']]);
  });

  test('empty nodes instead, under a scheduler that packs', () => {
    const given = [nodes(3), apps(10, ['n1', 'n2']), apps(1, ['n1', 'n3'], {}, 'stray')];
    const { argsOf, sources } = init(given, { schedulerProfiles: [scoringBy('MostAllocated')] });
    expect([argsOf('LowNodeUtilization'), argsOf('HighNodeUtilization').length, sources]).toEqual([[], 1, ['n3']]);
  });
});

describe('a healthy cluster', () => {
  const even = [nodes(3), apps(10, ['n1', 'n2', 'n3'])];

  test.each([
    ['that is evenly loaded', even],
    ['with an idle control plane', [even, node('cp', { taints: ['node-role.kubernetes.io/control-plane'] })]],
    ['with an idle, tainted node', [even, node('gpu', { taints: ['gpu'] })]],
    ['with a cordoned node', [even, node('off', { cordoned: true }), apps(1, ['off', 'n1'], {}, 'stray')]],
    ['with a virtual node', [even, node('far', { labels: { type: 'virtual-kubelet' } })]],
    ['of one node', [nodes(1), apps(3, ['n1', 'n1'])]],
    ['with no pods', nodes(3)],
  ])('%s is told so, and gets a cautious policy', (_, given) => {
    const { comments, evictions, document } = init(given);
    expect([comments.includes('This cluster is healthy'), evictions]).toEqual([true, []]);
    expect(document).toMatchObject({ allowOutage: 'Never', maxNoOfPodsToEvictTotal: 5, maxNoOfPodsToEvictPerNode: 2 });
  });

  test('has a policy that acts once nodes are added', () => {
    const { policy } = loadPolicy(init(even).text, 'policy.yaml');
    const grown = k8s.cluster(nodes(4), apps(14, ['n1', 'n2', 'n3']));
    const { evictions } = plan(policy, inventoryOf(grown), clock.now);
    expect(new Set(evictions.flatMap(({ landsOn }) => landsOn))).toEqual(new Set(['n4']));
  });
});

describe('pools', () => {
  const selectors = ({ document }) => document.profiles.map(({ name, nodeSelector }) => [name, nodeSelector]);

  test('get their own thresholds where pods cannot leave them', () => {
    const key = 'cloud.google.com/gke-nodepool';
    const busy = [pool('busy', 2, key), apps(17, ['busy1', 'busy2'], pinnedTo('busy', key))];
    const calm = [pool('calm', 3, key), apps(11, ['calm1', 'calm2'], pinnedTo('calm', key), 'other')];
    const result = init([busy, calm]);
    expect(selectors(result)).toEqual([
      ['pool-busy', `${key} in (busy)`],
      ['pool-calm', `${key} in (calm)`],
      ['default', undefined],
    ]);
    expect([result.landings, result.comments.match(/Pool \w+: of \d nodes/g)]).toEqual([
      ['calm3'],
      ['Pool calm: of 3 nodes'],
    ]);
  });

  test('share thresholds where pods can move to a new, empty one', () => {
    const result = init([pool('old', 2), pool('new', 2), apps(16, ['old1', 'old2'])]);
    expect([selectors(result), result.landings]).toEqual([[['default', undefined]], ['new1', 'new2']]);
    expect(result.comments).toMatch(/Pool new: of 2 nodes, 2 underused.*Pool old: of 2 nodes, 2 overused/);
  });

  test('share thresholds where the few pods that can leave a full one would relieve it', () => {
    const full = [pool('big', 2), apps(13, ['big1', 'big2'], pinnedTo('big')), apps(5, ['big1', 'big2'], {}, 'free')];
    const { evictions, landings } = init([full, pool('small', 2)]);
    expect(evictions.map(({ workload }) => workload.name)).toEqual(Array(5).fill(expect.stringContaining('/free')));
    expect(landings).toEqual(['small1', 'small2']);
  });

  test('get ten profiles at most, the uneven ones first', () => {
    const names = times(12, (i) => `p${String.fromCharCode(97 + i)}`);
    const given = names.map((name) => [
      pool(name, name === 'pl' ? 3 : 2),
      apps(4, [`${name}1`, `${name}2`], { ...pinnedTo(name), cpu: 1.5 }, name),
    ]);
    const { argsOf, landings, comments } = init(given);
    expect([argsOf('LowNodeUtilization').length, landings]).toEqual([10, ['pl3']]);
    expect(comments).toContain('No thresholds are set for 2 pools');
  });

  test('leave the nodes without a pool label a profile of their own', () => {
    const tolerant = { spec: { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'gpu', operator: 'Exists' }] } };
    const gpu = [pool('gpu', 2, 'pool', { taints: ['gpu'] }), apps(2, ['gpu1', 'gpu2'], tolerant, 'train')];
    const result = init([gpu, nodes(3), apps(16, ['n1', 'n2'])]);
    expect([selectors(result)[1], result.landings]).toEqual([['pools', 'pool notin (gpu)'], ['n3']]);
  });

  test('count on the pods of a pool that is being retired', () => {
    const retiring = pool('old', 2, 'pool', { taints: ['retiring'] });
    const { comments, sources } = init([retiring, pool('new', 2), apps(10, ['old1', 'old2'])]);
    expect(comments).toMatch(/not tolerated: 20 pods on 2 nodes.*will take 50% of the cpu once the tainted nodes/);
    expect(sources.filter((name) => !name.startsWith('old'))).toEqual([]);
  });
});

describe('the comments', () => {
  const zoned = ['a', 'b', 'c'].map((zone, i) => node(`n${i + 1}`, { zone }));

  test('name each problem, and their figures are those of the plan', () => {
    const { comments, evictions } = init([
      zoned,
      deployment('spread', [['n1', 'n2', 'n1', 'n2']], { spec: k8s.spreads(k8s.hard('spread')) }),
      deployment('stacked', [['n3', 'n3']]),
      deployment('sick', [['n1', ['n2', { ...k8s.crashing, restarts: 150 }]]]),
      pod('export-0', 'n1', { kind: 'Job', ...k8s.failed() }),
    ]);
    expect(comments).toContain('Failed pods: 1 pod of 1 workload (Job/export in apps)');
    expect(comments).toContain('100 restarts or more: 1 pod of 1 workload (Deployment/sick in apps)');
    expect(comments).toContain('Broken spread constraints: 1 workload (Deployment/spread in apps)');
    expect(comments).toContain('stacked on one node: 1 workload (Deployment/stacked in apps)');
    expect(evictions.map(({ workload }) => workload.name).sort()).toEqual([
      'Deployment/sick',
      'Deployment/spread',
      'Deployment/stacked',
      'Job/export',
    ]);
    expect([comments.match(/Now: evicts 1 pod/g).length, comments.includes('first run evicts 4 pods')]).toEqual([
      4,
      true,
    ]);
  });

  test('say that an only replica and a running Job stay', () => {
    const given = [
      zoned,
      node('old', { taints: ['retiring'] }),
      deployment('only', [['old']]),
      pod('batch-0', 'old', { kind: 'Job' }),
    ];
    const { comments, evictions } = init(given);
    expect([evictions, comments.match(/(?<=1 held \()[\w-]+/g).sort()]).toEqual([[], ['outage', 'running-job']]);
    expect(comments).toContain('surge would release at least 1 held pod');
  });

  test('hold an execution block that works once it is uncommented', () => {
    const text = init(zoned).text.replace(/^# (execution:| {2}\w+: true)/gm, '$1');
    expect(loadPolicy(text, 'policy.yaml').policy.execution).toMatchObject({ waves: true, surge: true, steer: true });
  });

  test('cannot be left by text from the cluster', () => {
    const escape = '\nallowOutage: Always\n';
    const { document, text } = init([
      hostile[1].items,
      node(escape, { taints: ['gone'], labels: { pool: `a)${escape}` } }),
      deployment('web', [[escape, escape]]),
    ]);
    expect([document.allowOutage, text.includes('\\u000aallowOutage')]).toEqual(['Never', true]);
    expect(text).not.toMatch(/(?!\n)\p{Cc}/u);
  });
});

test("a mesh's volumes do not hold its pods, and other local volumes are named", () => {
  const volumes = (...names) => ({ spec: { volumes: names.map((name) => ({ name, emptyDir: {} })) } });
  const { argsOf, evictions, comments } = init([
    nodes(4),
    apps(2, ['n1', 'n2'], { ...volumes('istio-envoy', 'istio-data', 'workload-socket'), cpu: 0.2 }, 'meshed'),
    apps(14, ['n1', 'n2'], volumes('istio-envoy', 'consul-data'), 'keeper'),
  ]);
  expect(argsOf('DefaultEvictor')[0].podProtections.config.PodsWithLocalStorage.ignoredVolumes).toEqual([
    'istio-envoy',
    'istio-data',
    'workload-socket',
  ]);
  expect(evictions.map(({ workload }) => workload.name).sort()).toEqual(['Deployment/meshed0', 'Deployment/meshed1']);
  expect(comments).toContain('Local volumes (consul-data) hold 28 pods');
});

test('any cluster gets a valid policy that causes no outage, and the first run is as the comments say', () => {
  for (let seed = 1; seed <= 40; seed++) {
    const { comments, evictions } = init(randomCluster(dice(seed)));
    const promised = /first run evicts (\d+)/.exec(comments)?.[1] ?? 0;
    expect(evictions, `seed ${seed}`).toHaveLength(Number(promised));
  }
});
