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

export function install(names = Object.keys(PACKAGES)) {
  const packages = [...new Set(names.filter((name) => !find(name)).map((name) => PACKAGES[name]))];
  const conda = ['micromamba', 'mamba', 'conda'].map(find).find(Boolean);
  if (packages.length === 0 || !conda) return;
  console.error(`Installing ${packages.join(', ')} from conda-forge into ${PREFIX}`);
  const verb = fs.existsSync(path.join(PREFIX, 'conda-meta')) ? 'install' : 'create';
  spawnSync(conda, [verb, '-q', '-y', '-p', PREFIX, '--override-channels', '-c', 'conda-forge', ...packages], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

export function program(name) {
  if (!find(name) && PACKAGES[name]) install([name]);
  if (!find(name)) throw new Error(howToGet(name));
  return find(name);
}
