#!/usr/bin/env node
const { main } = require('../dist/main.cjs');
const { pointAtSources } = require('./stack-traces.cjs');

// A bug in a callback never reaches main, and Node prints it.
process.on('uncaughtExceptionMonitor', (error) => {
  if (error?.stack) error.stack = pointAtSources(error.stack);
});

// A credential plugin that hangs, or an idle connection, must not keep the process alive.
main(process.argv.slice(2), process, pointAtSources).then((code) => process.exit(code));
