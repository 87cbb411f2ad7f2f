import { CONDA, find, install, nodeFolder, NODES } from './programs.js';

/** Installs everything before the tests start, so that no two of them install into one folder at once. */
export default function installPrograms() {
  install();
  if (find(CONDA)) Object.values(NODES).forEach(nodeFolder);
}
