// What must hold for any cluster and any policy. The checks are written apart from the planner's own.
// SEEDS=50 tries fifty times as many cases, and SEED=N starts from another one.
import { expect, test } from 'vitest';
import { explainPod } from '../../src/plan/explain.ts';
import { forecast } from '../../src/plan/forecast.ts';
import { plan } from '../../src/plan/plan.ts';
import * as k8s from '../support/objects.js';
import { essence, forecastFor, inventoryOf, namesOf, parsePolicy, planFor } from '../support/planning.js';
import { randomCluster, randomSpec } from '../support/random-cluster.js';
import { OPT_OUT, someEstate, somePolicy, someWorkload } from '../support/random-estate.js';
import { dice, times } from '../support/random.js';

const FIRST_SEED = Number(process.env.SEED ?? 0);
const SEEDS = Number(process.env.SEEDS ?? 1);

/** Fails with every seed on which the check does. */
function forSeeds(count, check) {
  const failures = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + count * SEEDS; seed++)
    try {
      check(dice(seed));
    } catch (error) {
      failures.push({ seed, error });
    }
  if (failures.length > 0)
    throw new Error(`fails on the seeds ${failures.map(({ seed }) => seed)}: ${failures[0].error.message}`, {
      cause: failures[0].error,
    });
}

const ofKind = (objects, wanted) => objects.filter(({ kind }) => kind === wanted);

/** Its pods have every constraint that the scheduler knows. */
function someTangle(d) {
  const base = randomCluster(d);
  const names = ofKind(base, 'Node').map(({ metadata }) => metadata.name);
  return k8s.cluster(
    base,
    times(d.between(3, 8), (i) => someWorkload(d, `w${i}`, names, randomSpec(d, `w${i}`))),
  );
}

const ownerKindOf = ({ metadata }) => metadata.ownerReferences[0].kind;
const isLive = ({ metadata, status }) => status.phase !== 'Failed' && !metadata.deletionTimestamp;
const isReady = (pod) => isLive(pod) && pod.status.conditions[0].status === 'True';
const isBroken = ({ status }) => status.containerStatuses[0].state.waiting?.reason === 'CrashLoopBackOff';
const mustStay = (pod) =>
  pod.spec.priority >= 2e9 ||
  ownerKindOf(pod) === 'DaemonSet' ||
  pod.metadata.deletionTimestamp ||
  (isLive(pod) && (pod.spec.volumes?.some(({ emptyDir }) => emptyDir) || pod.metadata.annotations?.[OPT_OUT])) ||
  (isLive(pod) && !isBroken(pod) && (!isReady(pod) || ['Job', 'Workflow'].includes(ownerKindOf(pod))));

function expectWithinLimits(policy, evictions) {
  const largestGroup = (keyOf) =>
    Math.max(0, ...evictions.map(({ pod }) => evictions.filter((other) => keyOf(other.pod) === keyOf(pod)).length));
  expect(evictions.length).toBeLessThanOrEqual(policy.maxNoOfPodsToEvictTotal ?? Infinity);
  expect(largestGroup(({ nodeName }) => nodeName)).toBeLessThanOrEqual(policy.maxNoOfPodsToEvictPerNode ?? Infinity);
  expect(largestGroup(({ namespace }) => namespace)).toBeLessThanOrEqual(
    policy.maxNoOfPodsToEvictPerNamespace ?? Infinity,
  );
}

/** Takes the victims of one workload in order, with no replacement Ready but that of a surge. */
function expectAvailable(objects, app, evictions) {
  const pods = ofKind(objects, 'Pod').filter(({ metadata }) => metadata.labels.app === app);
  const upNodes = ofKind(objects, 'Node').filter(({ status }) => status.conditions[0].status === 'True');
  const serves = (pod) => isReady(pod) && upNodes.some(({ metadata }) => metadata.name === pod.spec.nodeName);
  const serving = new Set(pods.filter(serves).map(({ metadata }) => metadata.name));
  const [budget, set] = ['PodDisruptionBudget', 'StatefulSet'].map((kind) =>
    ofKind(objects, kind).find(({ metadata }) => metadata.name === app),
  );
  const replicas = pods.filter(isLive).length;
  let disruptions = 0;
  for (const { pod, kind, outage, surge } of evictions) {
    if (set?.spec.podManagementPolicy === 'OrderedReady' && !pod.state.finished)
      expect(
        times(Number(pod.name.split('-')[1]), (i) => `${app}-${i}`).filter((name) => !serving.has(name)),
        'unready predecessors',
      ).toEqual([]);
    const isLost = !surge && serving.delete(pod.name);
    expect(outage, `${pod.name} is an outage`).toBe(isLost && serving.size === 0);
    if (outage) expect(kind, `${pod.name} takes its service down`).toBe('removal');
    if (!isLost) continue;
    if (budget) expect(++disruptions, app).toBeLessThanOrEqual(budget.status.disruptionsAllowed);
    else expect(replicas - serving.size, app).toBeLessThanOrEqual(Math.max(1, Math.floor(replicas / 4)));
  }
}

test.each([
  ['shaped as real ones', someEstate, 120],
  ['with every constraint', someTangle, 50],
])(
  'on clusters %s, no plan does harm, exceeds an allowance, or depends on the order of its input',
  (_, someCluster, count) => {
    const seen = new Set();
    forSeeds(count, (d) => {
      const objects = someCluster(d);
      const policy = somePolicy(d);
      const result = planFor(policy, objects);
      const { evictions, held, strategies } = result;
      const taken = evictions.map(({ pod }) => objects.find(({ metadata }) => metadata.uid === pod.uid));

      expect(taken.filter(mustStay).map(({ metadata }) => metadata.name)).toEqual([]);
      expect(new Set([...evictions, ...held].map(({ pod }) => pod.uid)).size).toBe(evictions.length + held.length);
      const total = (key) => strategies.reduce((sum, summary) => sum + summary[key], 0);
      expect([total('evictions'), total('held')]).toEqual([evictions.length, held.length]);
      expectWithinLimits(policy, evictions);
      for (const app of new Set(evictions.map(({ pod }) => pod.labels.app).filter((name) => /^w\d/.test(name))))
        expectAvailable(
          objects,
          app,
          evictions.filter(({ pod }) => pod.labels.app === app),
        );
      for (const { pod, kind, landsOn, strategy, surge, outage } of evictions) {
        seen
          .add(strategy)
          .add(surge && 'surge')
          .add(outage && 'outage');
        if (kind === 'move') expect([landsOn.length > 0, landsOn.includes(pod.nodeName)]).toEqual([true, false]);
      }
      expect(essence(planFor(policy, d.shuffled(objects)))).toEqual(essence(result));
    });
    expect([...seen]).toEqual(
      expect.arrayContaining([
        'surge',
        'outage',
        'RemoveDuplicates',
        k8s.SPREAD,
        'LowNodeUtilization',
        'HighNodeUtilization',
      ]),
    );
  },
);

test('explain agrees with the plan for every pod', () => {
  forSeeds(20, (d) => {
    const inventory = inventoryOf(someEstate(d));
    const input = [parsePolicy(somePolicy(d)), inventory, k8s.clock.now, {}];
    const { evictions, held } = plan(...input);
    for (const pod of inventory.pods) {
      const verdicts = explainPod(...input, `${pod.namespace}/${pod.name}`).profiles.flatMap(({ name, strategies }) =>
        strategies.map((verdict) => ({ profile: name, ...verdict })),
      );
      const [eviction, hold] = [evictions, held].map((decisions) => decisions.find((one) => one.pod === pod));
      const said = (wanted) => verdicts.filter(({ verdict }) => verdict === wanted);
      const { profile, strategy, reason, rule } = eviction ?? hold ?? {};
      expect(said('evicts'), pod.name).toMatchObject(eviction ? [{ profile, strategy, reason }] : []);
      if (hold) expect(said('held'), pod.name).toContainEqual(expect.objectContaining({ profile, strategy, rule }));
      else if (!eviction) expect(said('held'), pod.name).toEqual([]);
    }
  });
});

test('adding nodes that no pod can use changes no plan', () => {
  const decisionsOf = ({ evictions, held, steering }) => ({
    evictions: evictions.map(({ pod, strategy, landsOn }) => `${pod.name} ${strategy} ${landsOn}`),
    held: held.filter(({ rule }) => rule !== 'daemon-set').map(({ pod, rule }) => `${pod.name} ${rule}`),
    steering,
  });
  forSeeds(100, (d) => {
    const objects = someEstate(d);
    const policy = somePolicy(d);
    const useless = times(d.between(1, 6), (i) =>
      k8s.node(`${d.oneOf('a', 'z')}${i}`, {
        zone: d.oneOf('a', 'b', 'c', 'd'),
        ...d.oneOf({ taints: ['control-plane'] }, { cordoned: true }, { down: k8s.HOUR }),
      }),
    );
    expect(decisionsOf(planFor(policy, [...objects, ...useless]))).toEqual(decisionsOf(planFor(policy, objects)));
  });
});

const withWaves = (d) => ({ execution: { waves: true, surge: d.odds(0.5), steer: d.odds(0.5) } });

test('the limits hold across waves, and no pod that the run made is its victim', () => {
  let laterWaves = 0;
  forSeeds(80, (d) => {
    const objects = someEstate(d);
    const policy = somePolicy(d, withWaves(d));
    const { plans, comesToRest } = forecastFor(policy, objects);
    const evictions = plans.flatMap((one) => one.evictions);
    const listed = new Set(objects.map(({ metadata }) => metadata.uid));
    expectWithinLimits(policy, evictions);
    expect(namesOf(evictions.filter(({ pod }) => !listed.delete(pod.uid)))).toEqual([]);
    expect(namesOf(evictions.filter(({ kind, outage }) => outage && kind === 'move'))).toEqual([]);
    expect(comesToRest).toBe(true);
    laterWaves += plans.length - 1;
  });
  expect(laterWaves).toBeGreaterThan(40);
});

const UNLIMITED = {
  maxNoOfPodsToEvictTotal: undefined,
  maxNoOfPodsToEvictPerNode: undefined,
  maxNoOfPodsToEvictPerNamespace: undefined,
};

/** The first plan of each of so many runs, where each run starts from the end of the forecast before it. */
function firstPlansOf(runs, policy, objects) {
  let inventory = inventoryOf(objects);
  return times(runs, () => {
    const first = plan(policy, inventory, k8s.clock.now);
    inventory = forecast(policy, inventory, k8s.clock.now, {}, first).endsAs();
    return first;
  });
}
const accountOf = ({ evictions }) => evictions.map(({ pod, strategy, reason }) => `${strategy}: ${pod.name} ${reason}`);

test("after one strategy's forecast comes to rest, a fresh plan is empty", () => {
  forSeeds(100, (d) => {
    const objects = someEstate(d);
    const policy = parsePolicy(somePolicy(d, { ...UNLIMITED, ...withWaves(d) }));
    const [profile] = policy.profiles;
    const alone = { ...policy, profiles: [{ ...profile, strategies: profile.strategies.slice(-1) }] };
    expect(accountOf(firstPlansOf(2, alone, objects)[1])).toEqual([]);
  });
});

// The scheduler may put one strategy's replacement where another objects to it, and the same run must not take it.
test('after that of several, a fresh plan takes only pods that the run made, and they do not go back and forth', () => {
  forSeeds(60, (d) => {
    const objects = someEstate(d);
    const plans = firstPlansOf(5, parsePolicy(somePolicy(d, { ...UNLIMITED, ...withWaves(d) })), objects);
    const listed = new Set(objects.map(({ metadata }) => metadata.uid));
    expect(namesOf(plans[1].evictions.filter(({ pod }) => listed.has(pod.uid)))).toEqual([]);
    expect(accountOf(plans.at(-1))).toEqual([]);
  });
});
