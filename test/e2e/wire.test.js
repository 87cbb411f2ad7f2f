// What the real API server sends as protobuf must read the same as what it sends as JSON.
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { READ_ANNOTATIONS } from '../../src/model/annotations.ts';
import { InventoryBuilder } from '../../src/model/inventory-builder.ts';
import { RECORD_ANNOTATION } from '../../src/model/marks.ts';
import { readSnapshot } from '../../src/snapshot/reader.ts';
import { INLINED, MESSAGES, parseType } from '../../src/wire/messages.ts';
import { PROTOBUF, ProtobufListDecoder } from '../../src/wire/protobuf.ts';
import { prune } from '../../src/wire/prune.ts';
import { KINDS, pathOf, RESOURCES } from '../../src/wire/resources.ts';
import { describeOnCluster } from '../support/needs.js';
import { cluster } from '../support/objects.js';
import { deschedule, tempFile, waitFor } from '../support/processes.js';
import { FaultProxy } from '../support/proxy.js';
import { SECRET, wholeCluster } from '../support/whole-cluster.js';

/** The metrics come from another server. */
const SERVED = KINDS.filter((kind) => !kind.endsWith('Metrics'));

/** Kubernetes 1.34 does not have these, so only its source vouches for their numbers. */
const NEWER_FIELDS = [
  'PodSpec.workloadRef',
  'PodSpec.schedulingGroup',
  'PodSpec.evictionResponders',
  'PodStatus.allocatedResources',
  'PodStatus.resources',
];

/** An object in which every field that we read is set, each to a value of its own. */
function withEveryField(kind) {
  let serial = 0;
  const scalars = {
    string: () => `text-${++serial}`,
    int32: () => ++serial,
    int64: () => 2 ** 33 + ++serial,
    bool: () => true,
    Quantity: () => `${++serial}m`,
    IntOrString: () => (kind === 'Deployment' ? `${++serial}%` : ++serial),
    Time: () => new Date(Date.UTC(2026, 0, ++serial)).toISOString().replace('.000', ''),
  };
  function valueOf(key, type) {
    const { shape, of } = parseType(type);
    const make = scalars[of] ?? (() => messageOf(of));
    if (shape === 'list') return [make(), make()];
    const names = key === 'annotations' ? [...READ_ANNOTATIONS] : ['a', 'b'];
    return shape === 'map' ? Object.fromEntries(names.map((name) => [name, make()])) : make();
  }
  function messageOf(name) {
    const fields = Object.entries(MESSAGES[name]).filter(([key]) => !NEWER_FIELDS.includes(`${name}.${key}`));
    const parts = fields.map(([key, [, type]]) =>
      INLINED.includes(key) ? valueOf(key, type) : { [key]: valueOf(key, type) },
    );
    return Object.assign({}, ...parts);
  }
  const fields = messageOf(kind);
  const { namespace, resourceVersion: _, ...metadata } = fields.metadata;
  return { ...fields, metadata: RESOURCES[kind].namespaced ? { ...metadata, namespace } : metadata };
}

describeOnCluster('the wire formats', (plane) => {
  async function asProtobuf(kind) {
    const request = plane.request({ path: pathOf(RESOURCES[kind]), headers: { accept: PROTOBUF } });
    const [reply] = await once(request.end(), 'response');
    const items = [];
    const decoder = new ProtobufListDecoder(kind, (item) => items.push(item));
    decoder.write(await buffer(reply));
    decoder.end();
    return items;
  }
  const asJson = async (kind) => (await plane.api('GET', pathOf(RESOURCES[kind]))).items;

  describe('on an ordinary cluster', () => {
    let snapshot;
    beforeAll(async () => {
      await plane.etcd.put(cluster(wholeCluster()));
      snapshot = (await deschedule(['snapshot', '--kubeconfig', plane.kubeconfig])).stdout;
    });

    async function inventoryFrom(list) {
      const builder = new InventoryBuilder();
      for (const kind of SERVED) for (const item of await list(kind)) builder.add(kind, item);
      return builder.build({ kinds: SERVED, serverVersion: (await plane.api('GET', '/version')).gitVersion });
    }

    test('protobuf, JSON and a snapshot give one model, though protobuf sends zeros that JSON leaves out', async () => {
      const fromJson = await inventoryFrom(asJson);
      const sizes = ['deployments', 'storageClasses', 'claims', 'volumes', 'attachLimits'].map(
        (key) => fromJson[key].size,
      );
      expect([...sizes, fromJson.quotas.length, fromJson.budgets.length]).not.toContain(0);
      expect(await inventoryFrom(asProtobuf)).toEqual(fromJson);
      const { inventory } = await readSnapshot(tempFile(snapshot), { kinds: SERVED, prometheusQueries: [] });
      expect(inventory).toEqual(fromJson);
    });

    test('a snapshot has every kind and the record of earlier runs, and no secret from any of them', async () => {
      const { items, metadata } = JSON.parse(snapshot);
      expect(metadata.annotations['deschedule/snapshot-version']).toBe('2');
      expect(new Set(items.map(({ kind }) => kind))).toEqual(new Set(SERVED));
      for (const kind of SERVED) expect(JSON.stringify(await asJson(kind)), kind).toContain(SECRET);
      expect(snapshot).toContain(RECORD_ANNOTATION);
      expect(snapshot).not.toContain(SECRET);
    });

    test('a kind that format 1 did not need is left out, as unknown, if it may not be listed', async () => {
      const proxy = await FaultProxy.start(plane, { 'list deployments': (call) => call.refuse(403, 'Forbidden') });
      const { code, stdout, stderr } = await deschedule(['snapshot', '--kubeconfig', proxy.kubeconfig]);
      expect([code, stderr]).toEqual([0, expect.stringContaining('Deployment is left out')]);
      const { inventory } = await readSnapshot(tempFile(stdout), { kinds: SERVED, prometheusQueries: [] });
      expect(inventory.warnings).toEqual([expect.stringContaining('the snapshot has no Deployment')]);
    });
  });

  test.each(SERVED)('every field that we read of a %s has the right number and type', async (kind) => {
    const written = withEveryField(kind);
    await plane.etcd.put([{ apiVersion: RESOURCES[kind].apiVersion, kind, ...written }]);
    for (const list of [asJson, asProtobuf]) {
      const find = async () => (await list(kind)).find(({ metadata }) => metadata.name === written.metadata.name);
      expect(prune(kind, await waitFor(`the ${kind}`, find, { seconds: 20 })), list.name).toMatchObject(written);
    }
  });
});
