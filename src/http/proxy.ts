// Chooses a proxy by Go's rules, so that one environment serves kubectl and us alike.
import { BlockList, isIP, isIPv6 } from 'node:net';
import { ClusterError } from '../errors.ts';
import { withScheme } from './kubeconfig-entries.ts';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

/** A URL's host, without the brackets of an IPv6 address. */
export const bareHost = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

function isInRange(host: string, range: string): boolean {
  const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const allBits = isIPv6(address) ? 128 : 32;
  const bits = Number(prefix ?? allBits);
  if (!isIP(address) || bits > allBits) return false;
  const subnet = new BlockList();
  subnet.addSubnet(address, bits, familyOf(address));
  return subnet.check(host, familyOf(host));
}

/** Whether one entry of NO_PROXY covers the URL. */
function exempts(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const withPort = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:]+):(\d*)$/.exec(entry);
  const [, pattern = entry, port] = withPort ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;

  const host = bareHost(url);
  if (isIP(host)) return isInRange(host, pattern);
  const domain = pattern.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function fromEnvironment(url: URL, environment: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string) => environment[name] || environment[name.toLowerCase()] || undefined;
  const proxy = read(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  if (!proxy) return undefined;
  const listed = read('NO_PROXY')?.toLowerCase().split(',') ?? [];
  const exemptions = [...NEVER_PROXIED, ...listed.map((entry) => entry.trim()).filter(Boolean)];
  return url.hostname === 'localhost' || exemptions.some((entry) => exempts(entry, url)) ? undefined : proxy;
}

/** `configured` is the kubeconfig's `proxy-url`, which NO_PROXY does not override. */
export function proxyFor(url: URL, configured: string | undefined, environment = process.env): URL | undefined {
  const given = configured ?? fromEnvironment(url, environment);
  if (!given) return undefined;
  // Go leaves it to a SOCKS proxy to resolve the server's name, which the library does only under socks5h.
  const address = withScheme(given).replace(/^socks5:/i, 'socks5h:');
  if (URL.canParse(address) && /^(https?|socks5h):/i.test(address)) return new URL(address);
  // The address may hold a password.
  throw new ClusterError(
    `the proxy in ${configured ? "the kubeconfig's proxy-url" : 'the environment'} is not an http, https or socks5 URL`,
  );
}
