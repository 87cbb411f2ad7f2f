import { InputError } from '../errors.ts';
import { isMapping, type Mapping } from '../mapping.ts';
import type { Kind } from '../model/api.ts';
import { getOrMake } from '../model/collections.ts';
import { InventoryBuilder } from '../model/inventory-builder.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Needs } from '../plan/needs.ts';
import { streamText } from '../text.ts';
import { JsonListReader, ListSyntaxError, type ListHandlers } from '../wire/json-list.ts';
import { addJson, ShapeError } from '../wire/prune.ts';
import { KINDS, RESOURCES } from '../wire/resources.ts';
import { SNAPSHOT_ANNOTATIONS, SNAPSHOT_VERSION } from './format.ts';
import { describeGaps } from './gaps.ts';
import { YamlListReader } from './yaml-list.ts';

const LOWER_CASE_KINDS = new Set(KINDS.map((kind) => kind.toLowerCase()));
const isKind = (kind: unknown): kind is Kind => typeof kind === 'string' && Object.hasOwn(RESOURCES, kind);
const groupOf = (apiVersion: string) => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));

/** Any other kind is skipped, so one of ours that is written wrongly would be lost without a word. */
function isMisspelt(kind: unknown): boolean {
  if (isKind(kind)) return false;
  return typeof kind !== 'string' || !/^[A-Z][A-Za-z0-9]*$/.test(kind) || LOWER_CASE_KINDS.has(kind.toLowerCase());
}

function parseSamples(json: unknown): Inventory['samples'] {
  const queries = Object.entries(JSON.parse(`${json ?? '{}'}`) as Record<string, Record<string, number>>);
  const isShare = ([, value]: [string, number]) => typeof value === 'number' && value >= 0 && value <= 1;
  return new Map(queries.map(([query, values]) => [query, new Map(Object.entries(values).filter(isShare))]));
}

class SnapshotCollector implements ListHandlers {
  readonly builder = new InventoryBuilder();
  /** For each kind that was met, each object's UID by its namespace, then by its name. */
  readonly seen = new Map<Kind, Map<unknown, Map<string, unknown>>>();
  annotations: Mapping = {};
  /** kubectl writes a list's kind after its items, so a YAML list without one has lost its end. */
  isOpen = false;
  readonly #wanted: readonly Kind[];
  #count = 0;

  constructor(wanted: readonly Kind[]) {
    this.#wanted = wanted;
  }

  readonly onItem = (item: unknown, list: Mapping): void => {
    const place = `item ${++this.#count}`;
    const kind = isMapping(item) && (item.kind ?? `${list.kind ?? ''}`.replace(/List$/, ''));
    if (!kind || !isMapping(item))
      throw new ListSyntaxError(`has no kind in ${place}; is it cut off, or not kubectl's output?`);
    if (isMisspelt(kind)) throw new ListSyntaxError(`has a misspelt kind in ${place}`);
    if (!isKind(kind) || !this.#wanted.includes(kind)) return;
    // A custom resource may share a name with one of ours, as Knative's Service does.
    const { apiVersion } = RESOURCES[kind];
    if (groupOf(`${item.apiVersion ?? apiVersion}`) !== groupOf(apiVersion)) return;

    const { name, namespace = '', uid } = isMapping(item.metadata) ? item.metadata : ({} as Mapping);
    if (typeof name !== 'string') throw new ListSyntaxError(`has no metadata.name in ${place}`);
    const namespaces = getOrMake(this.seen, kind, () => new Map());
    const uids = getOrMake(namespaces, namespace, () => new Map());
    if (uids.has(name)) {
      if (uids.get(name) === uid) return;
      throw new ListSyntaxError(`holds two different objects that are both the ${kind} ${namespace}/${name}`);
    }
    uids.set(name, uid);
    try {
      addJson(this.builder, kind, item);
    } catch (error) {
      throw error instanceof ShapeError
        ? new ListSyntaxError(`has a fault in ${place}, the ${kind} ${name}: ${error.describe()}`)
        : error;
    }
  };

  readonly onDocument = (document: unknown): void => {
    if (Array.isArray(document)) return;
    if (!isMapping(document)) throw new ListSyntaxError('is not the output of kubectl get -o json or -o yaml');
    if (!('items' in document)) return this.onItem(document, {});
    this.isOpen = typeof document.kind !== 'string';
    const { annotations, continue: more } = isMapping(document.metadata) ? document.metadata : ({} as Mapping);
    if (more) throw new ListSyntaxError('is only one page of a longer list');
    if (isMapping(annotations)) this.annotations = annotations;
  };
}

async function collect(file: string, collector: SnapshotCollector): Promise<void> {
  let reader: JsonListReader | YamlListReader | undefined;
  for await (const piece of streamText(file)) {
    if (!reader && piece.trim() === '') continue;
    reader ??= /^\s*[{[]/.test(piece) ? new JsonListReader(collector) : new YamlListReader(collector);
    reader.write(piece);
  }
  reader?.end();
  if (collector.isOpen && reader instanceof YamlListReader)
    throw new ListSyntaxError('is cut off: its list has no kind');
  if (!collector.seen.has('Node'))
    throw new ListSyntaxError('holds no nodes; take it with deschedule snapshot, or include nodes in kubectl get');
  if (Number(collector.annotations[SNAPSHOT_ANNOTATIONS.version]) > SNAPSHOT_VERSION)
    throw new ListSyntaxError('was written by a newer deschedule; upgrade to read it');
}

/** Reads our own snapshots and kubectl's output, as a stream. `takenAt` is in milliseconds since the epoch. */
export async function readSnapshot(file: string, needs: Needs): Promise<{ inventory: Inventory; takenAt?: number }> {
  const collector = new SnapshotCollector([...needs.kinds, 'Lease']);
  const noted = (key: keyof typeof SNAPSHOT_ANNOTATIONS) => `${collector.annotations[SNAPSHOT_ANNOTATIONS[key]] ?? ''}`;
  let samples;
  try {
    await collect(file, collector);
    samples = parseSamples(noted('samples') || undefined);
  } catch (error) {
    if (error instanceof ListSyntaxError) throw new InputError(`${file}: the snapshot ${error.message}`);
    throw error instanceof SyntaxError ? new InputError(`${file}: ${SNAPSHOT_ANNOTATIONS.samples} is not JSON`) : error;
  }

  const kinds = [...collector.seen.keys(), ...noted('kinds').split(',').filter(isKind)];
  const inventory = collector.builder.build({ kinds, samples, serverVersion: noted('serverVersion') });
  const warnings = describeGaps(inventory, needs, Number(noted('version')));
  return {
    inventory: { ...inventory, warnings: [...warnings, ...inventory.warnings] },
    takenAt: Date.parse(noted('takenAt')) || undefined,
  };
}
