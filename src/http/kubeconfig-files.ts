// Finds the cluster and the user that kubectl would use. Entries that are not in use are never looked into.
import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import path from 'node:path';
import { loadAll, YAMLException } from 'js-yaml';
import { ClusterError } from '../errors.ts';
import { isMapping, type Mapping } from '../mapping.ts';
import { readText } from '../text.ts';
import { YAML_1_1 } from '../yaml/schema.ts';
import { toCluster, toUser, type ClusterEntry, type UserEntry } from './kubeconfig-entries.ts';
import { SERVICE_ACCOUNT_CA, SERVICE_ACCOUNT_TOKEN } from './service-account.ts';

const MAX_KUBECONFIG_MIB = 16;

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

async function readKubeconfig(file: string): Promise<Kubeconfig> {
  try {
    const text = await readText(file, MAX_KUBECONFIG_MIB);
    const documents = loadAll(text, { schema: YAML_1_1, json: true, maxAliases: 100 });
    const document = documents.find((candidate) => candidate !== null) ?? {};
    if (!isMapping(document)) throw new Error(`${file}: is not a kubeconfig`);
    return { file, document };
  } catch (error) {
    // A YAML error's own message quotes the lines around it, and those may hold a token.
    const cause =
      error instanceof YAMLException
        ? `${file}:${(error.mark?.line ?? 0) + 1}: not valid YAML`
        : (error as Error).message;
    throw new ClusterError(`cannot use the kubeconfig: ${cause}`);
  }
}

/** The first entry of that name wins, whole. */
function findEntry(configs: readonly Kubeconfig[], type: 'context' | 'cluster' | 'user', name: unknown) {
  for (const { file, document } of configs) {
    const entries = [document[`${type}s`]].flat().filter(isMapping);
    const found = entries.find((entry) => `${entry.name ?? ''}` === `${name ?? ''}`);
    const fields = found?.[type];
    if (found) return { file, label: `the ${type} ${name}`, fields: isMapping(fields) ? fields : {} };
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
  const ownAccount = name || flags.kubeconfig ? undefined : podTarget();
  if (ownAccount) return ownAccount;
  if (configs.length === 0)
    throw new ClusterError(
      `no kubeconfig found at ${usual.join(', ')}; pass --kubeconfig, or plan from a file with --snapshot`,
    );
  if (!name) throw new ClusterError('the kubeconfig has no current context; pass --context');

  const context = findEntry(configs, 'context', name);
  if (!context) throw new ClusterError(`the context ${name} is not in the kubeconfig`);
  const cluster = findEntry(configs, 'cluster', context.fields.cluster);
  if (!cluster) throw new ClusterError(`the context ${name} names no cluster that is in the kubeconfig`);
  const user = findEntry(configs, 'user', context.fields.user);
  return { context: `${name}`, cluster: toCluster(cluster), user: user ? toUser(user) : {} };
}
