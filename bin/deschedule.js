#!/usr/bin/env node
import { main } from '../dist/main.js';

// A credential plugin that hangs, or an idle connection, must not keep the process alive.
process.exit(await main(process.argv.slice(2), process));
