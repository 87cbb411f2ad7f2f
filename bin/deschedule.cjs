#!/usr/bin/env node
require('./stack-traces.cjs').pointStacksAtSources();
const { main } = require('../dist/main.cjs');

// A credential plugin that hangs, or an idle connection, must not keep the process alive.
main(process.argv.slice(2), process).then((code) => process.exit(code));
