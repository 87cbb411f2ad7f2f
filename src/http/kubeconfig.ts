// Turns a kubeconfig into an endpoint, as kubectl would.
import type { Agent, RequestOptions } from 'node:https';
import { checkServerIdentity, rootCertificates } from 'node:tls';
// The package's index would load every generated API class.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { ClusterError } from '../errors.ts';
import { describeFileError } from '../text.ts';
import type { Endpoint } from './client.ts';
import { Credentials, type Credential } from './credentials.ts';
import { identitySource, type Identity } from './identity.ts';
import type { ClusterEntry, UserEntry } from './kubeconfig-entries.ts';
import { findTarget, type ConnectionFlags } from './kubeconfig-files.ts';
import { bareHost, proxyFor } from './proxy.ts';
import { tuneConnections } from './tls-connections.ts';

interface Route {
  readonly url: URL;
  readonly proxy?: URL;
  readonly cluster: ClusterEntry;
}

const base64 = (text: string) => Buffer.from(text).toString('base64');

function impersonationHeaders(user: UserEntry): Endpoint['headers'] {
  const percentEncode = (key: string) => encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
  // Node sends each character of a header as one byte, and the server reads them as UTF-8.
  const toBytes = (value: string) => Buffer.from(value).toString('latin1');
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const headers: Record<string, string | string[] | undefined> = {
    user: user.as,
    uid: user['as-uid'],
    group: user['as-groups'],
    ...Object.fromEntries(extras.map(([key, values]) => [`extra-${percentEncode(key)}`, values])),
  };
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, values]) =>
      values?.length ? [[`impersonate-${name}`, [values].flat().map(toBytes)]] : [],
    ),
  );
}

/** The library reads the certificates, makes the agent, and runs the auth providers that kubectl has dropped. */
async function requestOptions({ url, proxy, cluster }: Route, user: UserEntry, { client }: Identity) {
  const provider = user['auth-provider'];
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'cluster',
      server: url.href,
      caFile: cluster['certificate-authority'],
      caData: cluster['certificate-authority-data'],
      tlsServerName: cluster['tls-server-name'],
      // The library allows plain HTTP only where it would skip TLS checks.
      skipTLSVerify: cluster['insecure-skip-tls-verify'] || url.protocol === 'http:',
      proxyUrl: proxy?.href,
    },
    {
      name: 'user',
      certFile: user['client-certificate'],
      keyFile: user['client-key'],
      certData: client ? base64(client.certificate) : user['client-certificate-data'],
      keyData: client ? base64(client.key) : user['client-key-data'],
      authProvider: provider?.name === 'oidc' ? undefined : provider,
    },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options).catch((error: NodeJS.ErrnoException) => {
    throw new ClusterError(
      error.path
        ? `cannot read ${error.path}, which the kubeconfig names: ${describeFileError(error)}`
        : `the auth-provider ${provider?.name} gave no token; use its credential plugin, as kubectl does`,
    );
  });
  return options;
}

function prepareAgent({ url, proxy, cluster }: Route, agent: Agent): Agent {
  if (!proxy && url.protocol === 'https:') tuneConnections(agent);
  if (proxy) {
    // Through SOCKS, a server given by its address would be checked against the name "localhost".
    const name = cluster['tls-server-name'] ?? bareHost(url);
    agent.options.checkServerIdentity = (_, certificate) => checkServerIdentity(name, certificate);
  }
  // kubectl checks a proxy's certificate against the cluster's authority.
  if (proxy?.protocol === 'https:' && agent.options.ca)
    Object.assign(agent, { proxyRequestOptions: { ca: [agent.options.ca, ...rootCertificates] } });
  return Object.assign(agent, { keepAlive: true });
}

function credentialsFor(route: Route, user: UserEntry): Credentials {
  const identify = identitySource(user, route.cluster);
  const basic = user.username && `Basic ${base64(`${user.username}:${user.password ?? ''}`)}`;
  let connections: { agent: Agent; certificate?: string } | undefined;
  return new Credentials(async (): Promise<Credential> => {
    const identity = await identify();
    const { token, client, expiresAt } = identity;
    const options = await requestOptions(route, user, identity);
    // Open connections serve on, unless they were made with another certificate.
    if (!connections || connections.certificate !== client?.certificate)
      connections = { agent: prepareAgent(route, options.agent as Agent), certificate: client?.certificate };
    const { Authorization: fromProvider } = options.headers as { Authorization?: string };
    const authorization = token ? `Bearer ${token}` : (fromProvider ?? basic);
    return { agent: connections.agent, authorization: authorization?.trim(), expiresAt };
  });
}

export async function connect(flags: ConnectionFlags, signal: AbortSignal): Promise<Endpoint> {
  const { context, cluster, user } = await findTarget(flags);
  const url = new URL(cluster.server);
  const proxy = proxyFor(url, cluster['proxy-url']);
  // Credentials never travel unencrypted.
  const credentials = credentialsFor({ url, proxy, cluster }, url.protocol === 'https:' ? user : {});
  await credentials.current(signal).catch((error: Error) => {
    throw error === signal.reason ? new ClusterError(`cannot get the credentials: ${error.message}`) : error;
  });
  return {
    url,
    context,
    proxy,
    credentials,
    headers: impersonationHeaders(user),
    disableCompression: cluster['disable-compression'],
  };
}
