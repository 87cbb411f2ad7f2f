// What the API server itself needs for a run: curl sends the requests, and throws the replies away.
import { dice } from '../test/support/random.js';
import { tempFile } from '../test/support/processes.js';

const AT_ONCE = 48;

/** A request, as lines of curl's configuration file. */
const request = (plane, path, options) =>
  [
    ['url', plane.cluster.server + path],
    ['cacert', plane.caFile],
    ['user-agent', 'bench'],
    ['output', '/dev/null'],
    ['header', `Authorization: Bearer ${plane.token}`],
    ['header', 'Accept: application/vnd.kubernetes.protobuf'],
    ...options,
  ]
    .map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`)
    .join('') + 'http1.1\nfail\n';

const post = (plane, path, body) =>
  request(plane, path, [
    ['header', 'Content-Type: application/json'],
    ['data', JSON.stringify(body)],
  ]);

const curl = (requests) => [
  'curl',
  '--no-progress-meter',
  '--parallel',
  '--parallel-immediate',
  '--parallel-max',
  `${AT_ONCE}`,
  '--config',
  tempFile(requests.join('next\n')),
];

export const downloadPods = (plane) =>
  curl([request(plane, '/api/v1/pods?resourceVersion=0', [['header', 'Accept-Encoding: gzip']])]);

function evictionWithEvent(plane, { namespace, name, strategy, reason }) {
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name } };
  const event = {
    metadata: { name },
    eventTime: new Date().toISOString().replace('Z', '000Z'),
    regarding: { kind: 'Pod', namespace, name },
    reportingController: 'bench',
    reportingInstance: 'bench',
    action: 'Descheduled',
    type: 'Normal',
    reason: strategy,
    note: reason,
  };
  return [
    post(plane, `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction),
    post(plane, `/apis/events.k8s.io/v1/namespaces/${namespace}/events`, event),
  ];
}

/** `evictions` are a JSON report's. They are shuffled, since those under one budget would collide. */
export const sendEvictions = (plane, evictions) =>
  curl(
    dice(1)
      .shuffled(evictions)
      .flatMap((eviction) => evictionWithEvent(plane, eviction)),
  );
