const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

const BUNDLE = path.join(__dirname, '../dist/main.cjs');
const CODE_CACHE = `${BUNDLE}.cache`;

/**
 * Loads the bundle with the bytecode that the build saved, which spares a run some 50 ms of compiling.
 * V8 ignores bytecode of another version and compiles as usual.
 */
module.exports = function load() {
  const source = `(function (module, require, bundleUrl) {${fs.readFileSync(BUNDLE, 'utf8')}\n})`;
  const cachedData = fs.existsSync(CODE_CACHE) ? fs.readFileSync(CODE_CACHE) : undefined;
  const script = new Script(source, { filename: BUNDLE, cachedData });
  const bundle = {};
  script.runInThisContext()(bundle, require, pathToFileURL(BUNDLE).href);
  return { main: bundle.exports.main, saveBytecode: () => fs.writeFileSync(CODE_CACHE, script.createCachedData()) };
};
