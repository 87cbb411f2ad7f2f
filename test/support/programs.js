// Finds the real servers and tools that tests and benchmarks run, and installs them from conda-forge if it must.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const PACKAGES = {
  etcd: 'etcd',
  'kube-apiserver': 'kubernetes-server=1.34',
  'kube-scheduler': 'kubernetes-server=1.34',
  'kube-controller-manager': 'kubernetes-server=1.34',
  prometheus: 'prometheus',
  kustomize: 'kustomize',
  helm: 'kubernetes-helm',
  kubectl: 'kubernetes-client=1.34',
  actionlint: 'actionlint',
};
const PREFIX = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'deschedule-tools');
const FOLDERS = [
  process.env.KUBEBUILDER_ASSETS,
  ...process.env.PATH.split(path.delimiter),
  path.join(PREFIX, 'bin'),
].filter(Boolean);

export const find = (name) => FOLDERS.map((folder) => path.join(folder, name)).find(fs.existsSync);

export function howToGet(name) {
  if (!PACKAGES[name]) return `${name} was not found; install it with your system's package manager`;
  return `${name} was not found; put it on the PATH or in KUBEBUILDER_ASSETS, or install micromamba or conda so that conda-forge's ${PACKAGES[name]} can be fetched`;
}

export const CONDA = ['micromamba', 'mamba', 'conda'].find(find) ?? 'micromamba';

function installInto(prefix, packages) {
  if (packages.length === 0 || !find(CONDA)) return;
  console.error(`Installing ${packages.join(', ')} from conda-forge into ${prefix}`);
  const verb = fs.existsSync(path.join(prefix, 'conda-meta')) ? 'install' : 'create';
  spawnSync(find(CONDA), [verb, '-q', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

export function install(names = Object.keys(PACKAGES)) {
  installInto(PREFIX, [...new Set(names.filter((name) => !find(name)).map((name) => PACKAGES[name]))]);
}

const dockerfile = fs.readFileSync(new URL('../../Dockerfile', import.meta.url), 'utf8');

/** The releases of Node that the package is tested on. conda-forge has no 20.19 older than this one. */
export const NODES = { oldest: '20.19.3', image: /FROM node:(\d+)-alpine/.exec(dockerfile)[1], newest: 'newest' };

/** Returns the folder that holds this release's node and npm. */
export function nodeFolder(version) {
  const prefix = `${PREFIX}-node-${version}`;
  const folder = path.join(prefix, 'bin');
  if (!fs.existsSync(folder)) installInto(prefix, [version === NODES.newest ? 'nodejs' : `nodejs=${version}`]);
  if (!fs.existsSync(folder)) throw new Error(`Node ${version} could not be installed from conda-forge`);
  return folder;
}

export function program(name) {
  if (!find(name) && PACKAGES[name]) install([name]);
  if (!find(name)) throw new Error(howToGet(name));
  return find(name);
}
