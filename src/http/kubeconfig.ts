import { existsSync } from 'node:fs';
import type { Agent, RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import path from 'node:path';
// The package's index would load every generated API class.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { load, YAMLException } from 'js-yaml';
import { getProxyForUrl } from 'proxy-from-env';
import { ClusterError } from '../errors.ts';
import { readText } from '../text.ts';
import { isLoopback, type Endpoint } from './client.ts';
import { SERVICE_ACCOUNT_TOKEN } from './service-account.ts';
import { tuneConnections } from './tls-connections.ts';

const MAX_KUBECONFIG_MIB = 16;

export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

interface UserEntry {
  user?: {
    tokenFile?: string;
    token?: string;
    exec?: { apiVersion?: string; command?: string; env?: object[] | null };
  } & Record<string, unknown>;
}

/** Fills in what kubectl does and the library does not: token files, and how a credential plugin is found and told. */
function completeUser({ user }: UserEntry, folder: string): void {
  if (user?.tokenFile && !user.token)
    user['auth-provider'] = { name: 'tokenFile', config: { tokenFile: path.resolve(folder, user.tokenFile) } };
  const exec = user?.exec;
  if (!exec) return;
  if (exec.command?.includes(path.sep)) exec.command = path.resolve(folder, exec.command);
  const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  exec.env = [{ name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }, ...(exec.env ?? [])];
}

async function loadFile(file: string): Promise<KubeConfig> {
  const config = new KubeConfig();
  try {
    const text = await readText(file, MAX_KUBECONFIG_MIB);
    const document = (text.trim() ? load(text, { json: true, maxAliases: 100 }) : {}) as { users?: UserEntry[] };
    for (const entry of document.users ?? []) completeUser(entry, path.dirname(file));
    config.loadFromString(JSON.stringify(document));
  } catch (error) {
    // A YAML error's own message quotes the lines around it, and those may hold a token.
    const cause =
      error instanceof YAMLException
        ? `${file}:${(error.mark?.line ?? 0) + 1}: not valid YAML`
        : (error as Error).message;
    throw new ClusterError(`cannot use the kubeconfig: ${cause}`);
  }
  config.makePathsAbsolute(path.dirname(file));
  return config;
}

/** kubectl's order: the flag, the files of KUBECONFIG with the first entry winning, the home folder, then the pod. */
async function findConfig(flag: string | undefined): Promise<KubeConfig> {
  const listed = process.env.KUBECONFIG?.split(path.delimiter).filter(Boolean) ?? [];
  const usual = listed.length > 0 ? listed : [path.join(homedir(), '.kube', 'config')];
  const parts = await Promise.all((flag ? [flag] : usual.filter(existsSync)).map(loadFile));
  const config = new KubeConfig();
  if (parts.length > 0)
    config.loadFromOptions({
      clusters: parts.flatMap(({ clusters }) => clusters),
      users: parts.flatMap(({ users }) => users),
      contexts: parts.flatMap(({ contexts }) => contexts),
      currentContext: parts.find(({ currentContext }) => currentContext)?.currentContext,
    });
  else if (process.env.KUBERNETES_SERVICE_HOST && existsSync(SERVICE_ACCOUNT_TOKEN)) config.loadFromCluster();
  else
    throw new ClusterError(
      `no kubeconfig found at ${usual.join(', ')}; pass --kubeconfig, or plan from a file with --snapshot`,
    );
  return config;
}

function describeCredentialFault(error: unknown, command: string | undefined): string {
  const { message, code } = error as NodeJS.ErrnoException;
  if (!command) return `cannot read the credentials: ${message}`;
  if (code === 'ENOENT') return `the credential plugin ${command} is not installed`;
  if (error instanceof SyntaxError || error instanceof TypeError)
    return `the credential plugin ${command} did not print an ExecCredential`;
  return `the credential plugin ${command} failed: ${message.trim().split('\n')[0]!.slice(0, 300) || 'it gave no reason'}`;
}

export async function connect(flags: ConnectionFlags, signal: AbortSignal): Promise<Endpoint> {
  const config = await findConfig(flags.kubeconfig);
  if (flags.context) config.setCurrentContext(flags.context);
  const context = config.getContextObject(config.currentContext);
  const cluster = config.getCurrentCluster();
  if (!context || !cluster || !URL.canParse(cluster.server)) {
    const fault = context ? 'names no cluster with a valid server URL' : 'is not in the kubeconfig';
    throw new ClusterError(
      config.currentContext
        ? `the context ${config.currentContext} ${fault}`
        : 'the kubeconfig has no current context; pass --context',
    );
  }

  const url = new URL(cluster.server);
  const proxyUrl = cluster.proxyUrl || (isLoopback(url) ? undefined : getProxyForUrl(cluster.server));
  // The library applies the cluster's CA only if there is a user, and allows http only where it would skip TLS checks.
  const user = config.getCurrentUser() ?? { name: 'anonymous' };
  config.loadFromClusterAndUser(
    { ...cluster, proxyUrl, skipTLSVerify: cluster.skipTLSVerify || url.protocol === 'http:' },
    user,
  );

  const options: RequestOptions = {};
  await new Promise<void>((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () =>
      reject(new ClusterError(`cannot get the credentials: ${signal.reason.message}`)),
    );
    config
      .applyToHTTPSOptions(options)
      .then(resolve, (error) => reject(new ClusterError(describeCredentialFault(error, user.exec?.command))));
  });
  // A proxy's agent makes its connections in its own way.
  if (!proxyUrl && url.protocol === 'https:') tuneConnections(options.agent as Agent);
  const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name, `${value}`.trim()]);
  return {
    url,
    agent: Object.assign(options.agent!, { keepAlive: true }),
    auth: options.auth,
    headers: Object.fromEntries(headers),
  };
}
