// Bundles src/ into dist/, so that a run loads one file and not thousands.
// With --schemas it also rewrites the files that are generated from the schemas.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';
import { compileRaw } from 'pbf/compile';
import { billOfMaterials, packagesIn, renderNotices } from './bundled-packages.js';
import { renderReference } from './reference.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const BUNDLE = 'dist/main.cjs';
const writeJson = (file, value) => fs.writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);

const common = { bundle: true, platform: 'node', format: 'esm', target: 'node20', logLevel: 'warning' };

async function importSource(contents) {
  const { outputFiles } = await build({ ...common, stdin: { contents, resolveDir: '.' }, write: false });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString('base64')}`);
}

const { policySchema, reportSchema, schedulerConfigSchema, AJV_OPTIONS, PROTO_SCHEMA } = await importSource(`
  export { policySchema } from './src/policy/schema.ts';
  export { reportSchema } from './src/report/schema.ts';
  export { schedulerConfigSchema } from './src/policy/scheduler-config-schema.ts';
  export { PROTO_SCHEMA } from './src/wire/decoders.ts';
  export { AJV_OPTIONS } from './src/policy/validators.ts';`);

if (process.argv.includes('--schemas')) {
  for (const [name, schema] of Object.entries({ policy: policySchema, report: reportSchema }))
    writeJson(`schemas/${name}.schema.json`, schema);
  fs.writeFileSync('docs/policy-reference.md', renderReference(policySchema));
  const { valuesSchema } = await importSource(`export * from './scripts/values-schema.js';`);
  writeJson('kubernetes/chart/values.schema.json', valuesSchema);
}

function compiledValidators() {
  const schemas = { validatePolicy: policySchema, validateSchedulerConfig: schedulerConfigSchema };
  const ajv = new Ajv({ ...AJV_OPTIONS, schemas, code: { source: true, esm: true } });
  return standaloneCode(ajv, Object.fromEntries(Object.keys(schemas).map((name) => [name, name])));
}

function compiledDecoders() {
  const names = PROTO_SCHEMA.messages.map(({ name }) => `read${name}`);
  return `${compileRaw(PROTO_SCHEMA, { noWrite: true })}\nexport const DECODERS = { ${names} };`;
}

const substitutes = {
  name: 'substitutes',
  setup(bundler) {
    bundler.onLoad({ filter: /src[\\/]policy[\\/]validators\.ts$/ }, () => ({ contents: compiledValidators() }));
    bundler.onLoad({ filter: /src[\\/]wire[\\/]decoders\.ts$/ }, () => ({ contents: compiledDecoders() }));
    bundler.onResolve({ filter: /\?raw$/ }, ({ path: file, resolveDir }) => ({
      path: path.join(resolveDir, file.slice(0, -4)),
      suffix: '?raw',
    }));
    bundler.onLoad({ filter: /src[\\/]report[\\/]page[\\/]/ }, ({ path: file }) => ({
      contents: fs.readFileSync(file),
      loader: 'text',
    }));

    // yargs measures the help text, which is ASCII. The real module spends 20 ms on loading Unicode tables.
    bundler.onResolve({ filter: /^string-width$/ }, ({ path: name }) => ({ path: name, namespace: 'ascii' }));
    bundler.onLoad({ filter: /./, namespace: 'ascii' }, () => ({
      contents: 'export default (text) => text.length;',
    }));

    // KubeConfig imports these only to make the typed API clients, which we never ask it for.
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ path: file, importer }) =>
      importer.includes('client-node') ? { path: file, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'export let Headers, createConfiguration, ServerConfiguration;',
    }));
  },
};

fs.rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  ...common,
  metafile: true,
  entryPoints: ['src/cli/main.ts'],
  outfile: BUNDLE,
  format: 'cjs',
  define: { 'import.meta.url': 'bundleUrl' },
  // The banner comes before esbuild's own "use strict", which counts only as a file's first statement.
  banner: { js: `'use strict'; const bundleUrl = require('node:url').pathToFileURL(__filename).href;` },
  sourcemap: true,
  sourcesContent: false,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  plugins: [substitutes],
});

const packages = packagesIn(metafile.outputs[BUNDLE]);
fs.writeFileSync('dist/THIRD-PARTY-LICENSES', renderNotices(packages));
writeJson('dist/deschedule.cdx.json', billOfMaterials(packages));
