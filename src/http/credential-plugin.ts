import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { ClusterError } from '../errors.ts';
import type { ClusterEntry, PluginEntry } from './kubeconfig-entries.ts';

const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';

/** The `status` of an ExecCredential. */
export interface PluginAnswer {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

async function describeCluster({ 'certificate-authority': caFile, extensions, ...cluster }: ClusterEntry) {
  return {
    ...cluster,
    ...(caFile && { 'certificate-authority-data': await readFile(caFile, 'base64') }),
    config: extensions?.find(({ name }) => name === CLUSTER_EXTENSION)?.extension,
  };
}

function parseAnswer(output: string): PluginAnswer | undefined {
  try {
    const { status } = JSON.parse(output);
    const has = (key: keyof PluginAnswer) => typeof status[key] === 'string' && status[key] !== '';
    return has('token') || (has('clientCertificateData') && has('clientKeyData')) ? status : undefined;
  } catch {
    return undefined;
  }
}

/** The plugin gets our stderr, so that its prompts show, and our stdin only if someone can type there. */
export async function runPlugin(plugin: PluginEntry, cluster: ClusterEntry): Promise<PluginAnswer> {
  const { apiVersion, command, args = [], env = [], installHint, interactiveMode, provideClusterInfo } = plugin;
  const fault = (what: string) => new ClusterError(`the credential plugin ${command} ${what}`);
  const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
  if (interactiveMode === 'Always' && !interactive) throw fault('needs a terminal, as its interactiveMode is Always');

  const spec = { interactive, cluster: provideClusterInfo ? await describeCluster(cluster) : undefined };
  const child = spawn(command, args, {
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    env: {
      ...process.env,
      ...Object.fromEntries(env.map(({ name, value }) => [name, `${value ?? ''}`])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    },
  });
  const kill = () => child.kill();
  process.once('exit', kill);
  const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')])
    .catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw fault(`cannot be started (${error.code})`);
      throw fault(installHint ? `is not installed: ${installHint.trim().replace(/\s+/g, ' ')}` : 'is not installed');
    })
    .finally(() => process.off('exit', kill));

  if (code !== 0) throw fault(signal ? `was ended by ${signal}` : `failed with exit code ${code}`);
  const answer = parseAnswer(output);
  if (!answer) throw fault('did not print an ExecCredential with a token, or with a certificate and key');
  return answer;
}
