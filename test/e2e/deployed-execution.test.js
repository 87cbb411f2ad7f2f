// Real surges and steering, with the deployed account's rights and under its admission policies.
import { beforeAll, describe, expect, test } from 'vitest';
import { MOVING_SUFFIX, STEERING_TAINT, TEMPLATE_HASH_LABEL } from '../../src/model/marks.ts';
import { apply, awaitConfinement, helm, kustomize, runAsDeployed, tokenOf } from '../support/manifests.js';
import { describeWith } from '../support/needs.js';
import * as k8s from '../support/objects.js';
import { describeOnStage } from '../support/stage.js';
import { deployment } from '../support/workloads.js';

const POLICY = k8s.policy(
  { [k8s.TAINTS]: {}, HighNodeUtilization: { thresholds: { cpu: 20 } } },
  { execution: { waves: true, surge: true, steer: true } },
);
const INSTALLS = {
  'the chart': () => helm({ deschedulerPolicy: POLICY }),
  'the kustomize components': () => kustomize('cronjob', { components: ['waves', 'surge', 'steer'], policy: POLICY }),
};

// Admission gives every real pod such tolerations. It would add them to these on their first patch.
const tolerations = ['not-ready', 'unreachable'].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect: 'NoExecute',
}));
const app = (name, places) => deployment(name, [places], { spec: { tolerations } });
const BUSY = [k8s.node('busy'), k8s.ballast('busy', 4)];
const THEIR_TAINT = { key: 'theirs', value: 'a', effect: 'PreferNoSchedule', timeAdded: k8s.ago(60) };

function withTaints(node, ...taints) {
  node.spec.taints = taints;
  return node;
}

describeWith(['helm', 'kustomize', 'kubectl'], 'as deployed', () =>
  describeOnStage('a run with surge and steer', (stage, plane) =>
    describe.each(Object.keys(INSTALLS))('by %s', (install) => {
      const taintsOf = async (name) => (await plane.api('GET', `/api/v1/nodes/${name}`)).spec.taints;
      let objects;
      beforeAll(async () => {
        objects = await apply(plane, await INSTALLS[install]());
        await plane.load(BUSY);
        await awaitConfinement(
          plane,
          await tokenOf(plane, objects),
          'nodes/busy',
          'namespaces/ballast/pods/ballast-busy',
        );
      });

      test('moves an only replica with no outage, and empties a node', async () => {
        const nodes = [k8s.node('old', { taints: ['retiring'] }), withTaints(k8s.node('idle'), THEIR_TAINT)];
        await stage.set([BUSY, nodes, app('only', ['old']), app('web', ['idle', 'busy'])]);
        const { report, unused } = await runAsDeployed(plane, objects);
        expect(report.evictions.map(({ workload, surge, outcome }) => [workload, surge, outcome]).sort()).toEqual([
          ['Deployment/only', true, 'evicted'],
          ['Deployment/web', false, 'evicted'],
        ]);
        expect([await stage.whole('only', 1), await stage.whole('web', 2)]).toEqual([['busy'], ['busy', 'busy']]);
        expect([...stage.outages]).toEqual([]);
        expect(await taintsOf('idle')).toEqual([THEIR_TAINT, expect.objectContaining({ key: STEERING_TAINT })]);
        expect(unused.filter((right) => !right.startsWith('list '))).toEqual([]);
      });

      test('undoes what a killed run left', async () => {
        const expired = { key: STEERING_TAINT, value: '1', effect: 'PreferNoSchedule' };
        const [parent, set, pod] = app('only', ['busy']);
        pod.metadata.labels[TEMPLATE_HASH_LABEL] += MOVING_SUFFIX;
        delete pod.metadata.ownerReferences[0].controller;
        // No node has this label, so the replacement never starts.
        for (const { spec } of [parent, set]) spec.template.spec.nodeSelector = { pool: 'none' };
        await stage.set([withTaints(k8s.node('busy'), expired, THEIR_TAINT), k8s.ballast('busy', 4), parent, set, pod]);
        const { report } = await runAsDeployed(plane, objects);
        expect(report.leftovers.map(({ outcome }) => outcome)).toEqual(['undone', 'undone']);
        expect(await stage.whole('only', 1)).toEqual(['busy']);
        expect(await taintsOf('busy')).toEqual([THEIR_TAINT]);
      });
    }),
  ),
);
