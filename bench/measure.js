import { BIN, execute } from '../test/support/processes.js';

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

/** Downloads the pods and throws the bytes away: no tool can be faster. */
export const floor = (plane) => [
  'curl',
  '--silent',
  '--fail',
  '--http1.1',
  '--user-agent',
  'bench',
  '--output',
  '/dev/null',
  '--cacert',
  plane.caFile,
  '--header',
  `Authorization: Bearer ${plane.token}`,
  '--header',
  'Accept: application/vnd.kubernetes.protobuf',
  `${plane.cluster.server}/api/v1/pods?resourceVersion=0`,
];

/** Wall time, and peak memory by GNU time. Standard output goes to `outputFile`. */
export async function measure(command, outputFile = '/dev/null') {
  const start = performance.now();
  const { code, stderr } = await execute('sh', [
    '-c',
    'exec /usr/bin/time -f "\\n%M" "$@" > "$0"',
    outputFile,
    ...command,
  ]);
  if (code !== 0) throw new Error(`${command.join(' ')} exited ${code}: ${stderr.slice(-1000)}`);
  return { seconds: (performance.now() - start) / 1000, mib: Number(stderr.trim().split('\n').at(-1)) / 1024 };
}

export function medians(samples) {
  const middle = (key) => samples.map((sample) => sample[key]).sort((a, b) => a - b)[samples.length >> 1];
  return Object.fromEntries(Object.keys(samples[0]).map((key) => [key, +middle(key).toFixed(key === 'mib' ? 0 : 3)]));
}

export async function repeat(runs, sample) {
  const samples = [];
  while (samples.length < runs) samples.push(await sample());
  return medians(samples);
}
