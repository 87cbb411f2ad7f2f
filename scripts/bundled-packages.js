// Says which packages the bundle holds, for licence notices and for vulnerability scanners.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

/** These publish a build with their dependencies already inside it, where our bundler cannot see them. */
const INLINED_BY = {
  'jsonpath-plus': ['jsep', '@jsep-plugin/assignment', '@jsep-plugin/regex'],
};

const readPackage = (folder) => ({ ...JSON.parse(fs.readFileSync(path.join(folder, 'package.json'))), folder });

/** The installed copy may be newer than the inlined one, so claim the oldest version that the parent accepts. */
function inlinedIn(parent, name) {
  const searched = createRequire(path.resolve(parent.folder, 'package.json')).resolve.paths(name);
  const installed = readPackage(searched.map((modules) => path.join(modules, name)).find(fs.existsSync));
  return { ...installed, version: parent.dependencies[name].replace(/^[~^]/, '') };
}

const purlOf = ({ name, version }) => `pkg:npm/${name.replace('@', '%40')}@${version}`;

/** Takes one output of esbuild's metafile, and returns each package that has code in it, once for each version. */
export function packagesIn({ inputs }) {
  const files = Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const seen = [...folders].map(readPackage);
  const inlined = seen.flatMap((parent) => (INLINED_BY[parent.name] ?? []).map((name) => inlinedIn(parent, name)));
  const byPurl = new Map([...seen, ...inlined].map((manifest) => [purlOf(manifest), manifest]));
  return [...byPurl.keys()].sort().map((purl) => byPurl.get(purl));
}

function noticeOf({ name, version, license, folder }) {
  const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = files.map((file) => fs.readFileSync(path.join(folder, file), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

export const renderNotices = (packages) => `${packages.map(noticeOf).join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;

const componentOf = (manifest, type) => ({
  type,
  'bom-ref': purlOf(manifest),
  name: manifest.name,
  version: manifest.version,
  purl: purlOf(manifest),
  licenses: [{ expression: manifest.license }],
});

/** A CycloneDX document. It has no timestamp or serial number, so that one source always builds the same files. */
export function billOfMaterials(packages) {
  const product = readPackage('.');
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: componentOf(product, 'application') },
    components: packages.map((manifest) => componentOf(manifest, 'library')),
    dependencies: [{ ref: purlOf(product), dependsOn: packages.map(purlOf) }],
  };
}
