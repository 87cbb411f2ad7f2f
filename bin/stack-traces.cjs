const fs = require('node:fs');
const { SourceMap } = require('node:module');
const path = require('node:path');

const BUNDLE = path.join(__dirname, '../dist/main.cjs');
const FRAME = /^( +at (?:.*? \(|async )?)(.+):(\d+):(\d+)(\)?)$/gm;

let sourceMap;

function toSourceFrame(frame, before, file, line, column, after) {
  if (file !== BUNDLE) return frame;
  sourceMap ??= new SourceMap(JSON.parse(fs.readFileSync(`${BUNDLE}.map`, 'utf8')));
  const { originalSource, originalLine, originalColumn } = sourceMap.findEntry(line - 1, column - 1);
  if (!originalSource) return frame;
  return `${before}${path.posix.join('dist', originalSource)}:${originalLine + 1}:${originalColumn + 1}${after}`;
}

/**
 * Node's --enable-source-maps parses the map at every start. V8 formats a stack only when it is read, so this way
 * only a run that meets a bug pays for the map.
 */
exports.pointStacksAtSources = function pointStacksAtSources() {
  const format = Error.prepareStackTrace;
  Error.prepareStackTrace = (error, callSites) => {
    const stack = format(error, callSites);
    return fs.existsSync(`${BUNDLE}.map`) ? stack.replace(FRAME, toSourceFrame) : stack;
  };
};
