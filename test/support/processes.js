import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = path.join(ROOT, 'bin/deschedule.cjs');

const cleanups = new Set();
export function cleanUp() {
  for (const cleanup of [...cleanups].reverse()) cleanup();
  cleanups.clear();
}
process.once('exit', cleanUp);

export function tempFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'deschedule-'));
  cleanups.add(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Writes text or bytes as they are, and anything else as JSON. */
export function tempFile(content, name = 'file.json') {
  const file = path.join(tempFolder(), name);
  fs.writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return file;
}

/** Starts a server that ends with this process. Returns a function that ends it sooner. */
export function serve(command, args) {
  const log = fs.openSync(path.join(tempFolder(), 'log'), 'a');
  const child = spawn(command, args, { stdio: ['ignore', log, log] });
  const closed = once(child, 'close');
  cleanups.add(() => child.kill('SIGKILL'));
  return () => (child.kill('SIGKILL'), closed);
}

/** The promise also carries the `child`, for tests that signal it. */
export function execute(command, args, { input = '', env, cwd = ROOT } = {}) {
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, NO_COLOR: undefined, FORCE_COLOR: undefined, ...env },
  });
  child.stdin.on('error', () => {}).end(input);
  const streams = [child.stdout, child.stderr].map((stream) => text(stream).catch(() => ''));
  const done = Promise.all([once(child, 'close'), ...streams]).then(([[code], stdout, stderr]) => ({
    code,
    stdout,
    stderr,
    get report() {
      return JSON.parse(stdout || 'null');
    },
  }));
  return Object.assign(done, { child });
}

/** Runs the built command. It never sees the kubeconfig of whoever runs the tests. */
export const deschedule = (args, options = {}) =>
  execute(process.execPath, [BIN, ...args], {
    ...options,
    env: { KUBECONFIG: path.join(ROOT, 'no-such-kubeconfig'), KUBERNETES_SERVICE_HOST: undefined, ...options.env },
  });

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.add(() => (server.closeAllConnections?.(), server.close()));
  return server.address().port;
}

export async function freePort() {
  const server = net.createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/** Returns the first truthy answer. */
export async function waitFor(what, ask, { seconds = 120, everyMs = 50 } = {}) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(everyMs)) {
    const answer = await Promise.resolve()
      .then(ask)
      .catch(() => {});
    if (answer) return answer;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Node 20 has no Promise.withResolvers. */
export function withResolvers() {
  const parts = {};
  parts.promise = new Promise((resolve) => (parts.resolve = resolve));
  return parts;
}
