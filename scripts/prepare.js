// Builds after `npm ci`, and when npm installs the package from a git URL.
import { execSync } from 'node:child_process';
import fs from 'node:fs';

// For a global install, npm clones the repository and runs this script without having installed the build tools.
if (!fs.existsSync('node_modules/esbuild'))
  execSync('npm ci --global=false --ignore-scripts --include=dev', { stdio: 'inherit' });

// It also links the global package to that clone, which it is about to delete, and then unpacks through the link.
const installed = `${process.env.npm_config_global_prefix}/lib/node_modules/deschedule`;
const isTemporaryClone = /_cacache.tmp.git-clone/.test(process.cwd());
if (isTemporaryClone && fs.existsSync(installed) && fs.realpathSync(installed) === process.cwd()) {
  fs.unlinkSync(installed);
  fs.mkdirSync(installed);
}

await import('./build.js');
