// Finds the cluster and the user that kubectl would use. Entries that are not in use are never looked into.
import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import path from 'node:path';
import { loadAll, YAMLException } from 'js-yaml';
import { ClusterError } from '../errors.ts';
import { isMapping, type Mapping } from '../mapping.ts';
import { someOf } from '../model/collections.ts';
import { readText } from '../text.ts';
import { findSlip, lineAt } from '../yaml/errors.ts';
import { YAML_1_1 } from '../yaml/schema.ts';
import { toCluster, toUser, type ClusterEntry, type UserEntry } from './kubeconfig-entries.ts';
import { SERVICE_ACCOUNT_CA, SERVICE_ACCOUNT_TOKEN } from './service-account.ts';

const MAX_KUBECONFIG_MIB = 16;
const MOST_CONTEXTS_NAMED = 10;

type EntryType = 'context' | 'cluster' | 'user';

export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

interface Kubeconfig {
  readonly file: string;
  readonly document: Mapping;
}

interface Target {
  readonly context?: string;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

/** A YAML error's own message quotes the lines around it, and those may hold a token. */
function parseKubeconfig(text: string, file: string): Mapping {
  let position = 0;
  let why = 'this is not a kubeconfig';
  try {
    const documents = loadAll(text, { schema: YAML_1_1, json: true, maxAliases: 100 });
    const document = documents.find((candidate) => candidate !== null) ?? {};
    if (isMapping(document)) return document;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    position = error.mark?.position ?? 0;
    why = 'not valid YAML';
  }
  const fault = findSlip(text, position) ?? { offset: position, why };
  throw new Error(`${file}:${lineAt(text, fault.offset)}: ${fault.why}`);
}

async function readKubeconfig(file: string): Promise<Kubeconfig> {
  try {
    return { file, document: parseKubeconfig(await readText(file, MAX_KUBECONFIG_MIB), file) };
  } catch (error) {
    throw new ClusterError(`cannot use the kubeconfig: ${(error as Error).message}`);
  }
}

const entriesOf = ({ document }: Kubeconfig, type: EntryType) => [document[`${type}s`]].flat().filter(isMapping);

function adviseOnContexts(configs: readonly Kubeconfig[]): string {
  const names = configs.flatMap((config) => entriesOf(config, 'context').map(({ name }) => `${name}`));
  return names.length > 0
    ? `pass --context with one of ${someOf(names, MOST_CONTEXTS_NAMED)}`
    : `there are no contexts in ${configs.map(({ file }) => file).join(', ')}`;
}

/** The first entry of that name wins, whole. */
function findEntry(configs: readonly Kubeconfig[], type: EntryType, name: unknown) {
  for (const config of configs) {
    const found = entriesOf(config, type).find((entry) => `${entry.name ?? ''}` === `${name ?? ''}`);
    const fields = found?.[type];
    if (found) return { file: config.file, label: `the ${type} ${name}`, fields: isMapping(fields) ? fields : {} };
  }
  return undefined;
}

function podTarget(): Target | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host || !existsSync(SERVICE_ACCOUNT_TOKEN)) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { server, 'certificate-authority': SERVICE_ACCOUNT_CA },
    user: { tokenFile: SERVICE_ACCOUNT_TOKEN },
  };
}

/** kubectl's order: the flag, the files of KUBECONFIG, the home folder, then the pod's own account. */
export async function findTarget(flags: ConnectionFlags): Promise<Target> {
  const listed = process.env.KUBECONFIG?.split(path.delimiter).filter(Boolean) ?? [];
  const usual = listed.length > 0 ? listed : [path.join(homedir(), '.kube', 'config')];
  const files = flags.kubeconfig ? [flags.kubeconfig] : usual.filter(existsSync);
  const configs = await Promise.all(files.map(readKubeconfig));

  const name = flags.context || configs.map(({ document }) => document['current-context']).find(Boolean);
  const isChosen = name || flags.kubeconfig;
  const ownAccount = isChosen ? undefined : podTarget();
  if (ownAccount) return ownAccount;
  if (configs.length === 0)
    throw new ClusterError(
      `no kubeconfig found at ${usual.join(', ')}; pass --kubeconfig, or plan from a file with --snapshot`,
    );
  if (!name) throw new ClusterError(`the kubeconfig has no current context; ${adviseOnContexts(configs)}`);

  const context = findEntry(configs, 'context', name);
  if (!context) throw new ClusterError(`the context ${name} is not in the kubeconfig; ${adviseOnContexts(configs)}`);
  const cluster = findEntry(configs, 'cluster', context.fields.cluster);
  if (!cluster) throw new ClusterError(`the context ${name} names no cluster that is in the kubeconfig`);
  const user = findEntry(configs, 'user', context.fields.user);
  return { context: `${name}`, cluster: toCluster(cluster), user: user ? toUser(user) : {} };
}
