// The cluster and the user of a kubeconfig, checked and with their paths made absolute.
import path from 'node:path';
import { ClusterError } from '../errors.ts';
import { isMapping, type Mapping } from '../mapping.ts';

const isText = (value: unknown): value is string => typeof value === 'string';
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);

const TYPES = {
  text: isText,
  'a path': isText,
  'true or false': (value: unknown): value is boolean => typeof value === 'boolean',
  'a list of texts': isTexts,
  'a list of mappings': (value: unknown): value is Mapping[] => Array.isArray(value) && value.every(isMapping),
  'a mapping': isMapping,
  'a mapping of lists': (value: unknown): value is Record<string, string[]> =>
    isMapping(value) && Object.values(value).every(isTexts),
};

type Shape = Readonly<Record<string, keyof typeof TYPES>>;
type Checked<Check> = Check extends (value: unknown) => value is infer Type ? Type : never;
type Fields<S extends Shape> = { readonly [Key in keyof S]?: Checked<(typeof TYPES)[S[Key]]> };

const CLUSTER = {
  server: 'text',
  'certificate-authority': 'a path',
  'certificate-authority-data': 'text',
  'insecure-skip-tls-verify': 'true or false',
  'tls-server-name': 'text',
  'proxy-url': 'text',
  'disable-compression': 'true or false',
  extensions: 'a list of mappings',
} as const;

const USER = {
  token: 'text',
  tokenFile: 'a path',
  username: 'text',
  password: 'text',
  'client-certificate': 'a path',
  'client-certificate-data': 'text',
  'client-key': 'a path',
  'client-key-data': 'text',
  as: 'text',
  'as-uid': 'text',
  'as-groups': 'a list of texts',
  'as-user-extra': 'a mapping of lists',
  'auth-provider': 'a mapping',
  exec: 'a mapping',
} as const;

const PLUGIN = {
  apiVersion: 'text',
  command: 'text',
  args: 'a list of texts',
  env: 'a list of mappings',
  installHint: 'text',
  interactiveMode: 'text',
  provideClusterInfo: 'true or false',
} as const;

export type ClusterEntry = Fields<typeof CLUSTER> & { readonly server: string };
export type PluginEntry = Fields<typeof PLUGIN> & { readonly command: string };
export type UserEntry = Omit<Fields<typeof USER>, 'exec'> & { readonly exec?: PluginEntry };

interface Entry {
  readonly file: string;
  /** Such as "the user admin". */
  readonly label: string;
  readonly fields: Mapping;
}

const fault = ({ file, label }: Entry, what: string) =>
  new ClusterError(`cannot use the kubeconfig: ${file}: ${label} ${what}`);

function readFields<S extends Shape>(entry: Entry, shape: S): Fields<S> {
  const fields: Mapping = {};
  for (const [key, type] of Object.entries(shape)) {
    const value = entry.fields[key];
    if (value == null || value === '') continue;
    if (!TYPES[type](value)) throw fault(entry, `needs ${type} for ${key}`);
    fields[key] = type === 'a path' ? path.resolve(path.dirname(entry.file), value as string) : value;
  }
  return fields as Fields<S>;
}

/** Go takes a server or a proxy that has no scheme for plain HTTP. */
export const withScheme = (address: string): string => (address.includes('://') ? address : `http://${address}`);

export function toCluster(entry: Entry): ClusterEntry {
  const cluster = readFields(entry, CLUSTER);
  const server = withScheme(cluster.server ?? '');
  if (!URL.canParse(server) || !/^https?:/i.test(server)) throw fault(entry, 'has no valid server URL');
  return { ...cluster, server };
}

export function toUser(entry: Entry): UserEntry {
  const { exec, ...user } = readFields(entry, USER);
  if (!exec) return user;
  const { command, ...plugin } = readFields({ ...entry, fields: exec }, PLUGIN);
  if (!command) throw fault(entry, 'has a credential plugin with no command');
  // A bare name is looked for on the PATH.
  const isBareName = path.basename(command) === command;
  return {
    ...user,
    exec: { ...plugin, command: isBareName ? command : path.resolve(path.dirname(entry.file), command) },
  };
}
