import { BIN, execute } from '../test/support/processes.js';

const KILLED = 137;
const UNTHROTTLED = ['--client-connection-qps=5000', '--client-connection-burst=5000'];

export const ours = (plane, ...args) => [
  process.execPath,
  BIN,
  ...args,
  '--kubeconfig',
  plane.kubeconfig,
  ...UNTHROTTLED,
];

/** PEER is the path of a Go descheduler binary. */
export const peer = (plane, policyFile) => [
  process.env.PEER,
  '--kubeconfig',
  plane.kubeconfig,
  '--policy-config-file',
  policyFile,
  '--secure-port=0',
  ...UNTHROTTLED,
];

/** Wall time, with CPU time and peak memory by GNU time. The command is cut off after `limit` seconds of CPU. */
export async function measure(command, { output = '/dev/null', limit = 'unlimited' } = {}) {
  const start = performance.now();
  const script = `ulimit -t ${limit}; exec /usr/bin/time -f "\\n%U %S %M" "$@" > "$0"`;
  const { code, stderr } = await execute('sh', ['-c', script, output, ...command]);
  const seconds = (performance.now() - start) / 1000;
  const cutOff = code === KILLED && limit !== 'unlimited';
  if (code !== 0 && !cutOff) throw new Error(`${command[0]} ${command[1]} exited ${code}: ${stderr.slice(-1000)}`);
  const [user, system, kib] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { seconds, cpu: user + system, mib: kib / 1024, cutOff };
}

export function medians(samples) {
  const middle = (key) => samples.map((sample) => sample[key]).sort((a, b) => a - b)[samples.length >> 1];
  return Object.fromEntries(Object.keys(samples[0]).map((key) => [key, middle(key)]));
}

export async function repeat(runs, sample) {
  const samples = [];
  while (samples.length < runs) samples.push(await sample());
  return medians(samples);
}
