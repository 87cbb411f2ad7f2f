// Node's --enable-source-maps parses the map at every start, which takes 50 MB. This way only a bug pays for it.
const fs = require('node:fs');
const { SourceMap } = require('node:module');
const path = require('node:path');

const BUNDLE = path.join(__dirname, '../dist/main.cjs');
const FRAME = /^( +at (?:.*? \(|async )?)(.+):(\d+):(\d+)(\)?)$/gm;

/** Rewrites the frames of a stack that are in the bundle, so that they name the source's file and line. */
exports.pointAtSources = function pointAtSources(stack) {
  if (!fs.existsSync(`${BUNDLE}.map`)) return stack;
  const sourceMap = new SourceMap(JSON.parse(fs.readFileSync(`${BUNDLE}.map`, 'utf8')));
  return stack.replace(FRAME, (frame, before, file, line, column, after) => {
    if (file !== BUNDLE) return frame;
    const { originalSource, originalLine, originalColumn } = sourceMap.findEntry(line - 1, column - 1);
    if (!originalSource) return frame;
    return `${before}${path.posix.join('dist', originalSource)}:${originalLine + 1}:${originalColumn + 1}${after}`;
  });
};
