// The kinds of credential that can change while a run lasts.
import { readFile } from 'node:fs/promises';
import { ClusterError } from '../errors.ts';
import { isMapping } from '../mapping.ts';
import { describeFileError } from '../text.ts';
import { runPlugin } from './credential-plugin.ts';
import type { ClusterEntry, PluginEntry, UserEntry } from './kubeconfig-entries.ts';

/** The kubelet replaces a pod's token at least two minutes before it expires. */
const TOKEN_FILE_REREAD_MS = 60_000;

export interface Identity {
  readonly token?: string;
  /** Both are PEM. */
  readonly client?: { readonly certificate: string; readonly key: string };
  /** When to ask again, in milliseconds since the epoch. */
  readonly expiresAt?: number;
}

type IdentitySource = () => Promise<Identity>;

/** While the file cannot be read, the last token serves, starting with the kubeconfig's own. */
function fromTokenFile(file: string, lastToken: string | undefined): IdentitySource {
  return async () => {
    try {
      lastToken = (await readFile(file, 'utf8')).trim() || lastToken;
    } catch (error) {
      if (!lastToken) throw new ClusterError(`cannot read the token file ${file}: ${describeFileError(error)}`);
    }
    if (!lastToken) throw new ClusterError(`the token file ${file} is empty`);
    return { token: lastToken, expiresAt: Date.now() + TOKEN_FILE_REREAD_MS };
  };
}

function fromPlugin(plugin: PluginEntry, cluster: ClusterEntry): IdentitySource {
  return async () => {
    const answer = await runPlugin(plugin, cluster);
    const { token, clientCertificateData: certificate, clientKeyData: key } = answer;
    const expiresAt = Date.parse(answer.expirationTimestamp ?? '');
    return {
      token,
      client: certificate && key ? { certificate, key } : undefined,
      // If it has expired already, the clocks differ. It then serves until the server refuses it.
      expiresAt: expiresAt > Date.now() ? expiresAt : undefined,
    };
  };
}

function expiryOf(jwt: string): number {
  try {
    return JSON.parse(Buffer.from(jwt.split('.')[1]!, 'base64url').toString()).exp * 1000;
  } catch {
    return NaN;
  }
}

/** A refresh would spend the refresh token that kubectl has stored, so it is left to kubectl. */
function fromOidc(config: unknown): IdentitySource {
  const token = isMapping(config) ? `${config['id-token'] ?? ''}` : '';
  const expiresAt = expiryOf(token);
  return async () => {
    if (expiresAt > Date.now()) return { token, expiresAt };
    throw new ClusterError(
      "the kubeconfig's oidc token is missing or has expired; run any kubectl command to refresh it",
    );
  };
}

/** As with kubectl, a plugin is run only for a user that has no credential of its own. */
export function identitySource(user: UserEntry, cluster: ClusterEntry): IdentitySource {
  const { token, tokenFile, username, exec, 'auth-provider': provider } = user;
  const hasCertificate = user['client-certificate'] ?? user['client-certificate-data'];
  if (tokenFile) return fromTokenFile(tokenFile, token?.trim());
  if (!token && provider?.name === 'oidc') return fromOidc(provider.config);
  if (!token && !username && !hasCertificate && exec) return fromPlugin(exec, cluster);
  return async () => ({ token });
}
