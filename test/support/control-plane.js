// A real etcd and kube-apiserver on loopback, with the scheduler and controllers on request.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { Etcd } from './etcd.js';
import { cluster, shortName } from './objects.js';
import { deschedule, freePort, serve, tempFile, tempFolder, waitFor } from './processes.js';
import { program } from './programs.js';

const FIXTURE_KINDS =
  `Node Pod PodDisruptionBudget Deployment ReplicaSet StatefulSet Job ResourceQuota Service PersistentVolumeClaim PersistentVolume
  CSINode VolumeAttachment EndpointSlice Event Lease`.split(/\s+/);

export const kubeconfigFor = (clusterEntry, user) => ({
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': 'test',
  contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
  clusters: [{ name: 'test', cluster: clusterEntry }],
  users: [{ name: 'test', user }],
});

export const schedulerConfig = (profile = {}) => ({
  apiVersion: 'kubescheduler.config.k8s.io/v1',
  kind: 'KubeSchedulerConfiguration',
  profiles: [{ schedulerName: 'default-scheduler', ...profile }],
});

export const scoringBy = (type) =>
  schedulerConfig({ pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type } } }] });

export class ControlPlane {
  etcd = new Etcd();
  token = randomUUID();
  #stops = [];

  /** A large cluster is loaded much faster before the API server starts. */
  async start(objects = []) {
    await this.etcd.start();
    await this.etcd.put(objects);
    this.port = await freePort();
    const certificates = tempFolder();
    const key = tempFile(
      generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }),
    );
    this.#run('kube-apiserver', {
      'etcd-servers': this.etcd.url,
      'etcd-compaction-interval': 0,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': this.port,
      'cert-dir': certificates,
      'token-auth-file': tempFile(`${this.token},admin,admin,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': 'https://issuer.invalid',
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'service-cluster-ip-range': '10.96.0.0/16',
      'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition',
    });
    this.caFile = `${certificates}/apiserver.crt`;
    this.keyFile = `${certificates}/apiserver.key`;
    this.cluster = { server: `https://127.0.0.1:${this.port}`, 'certificate-authority': this.caFile };
    this.kubeconfig = tempFile(kubeconfigFor(this.cluster, { token: this.token }));
    const isReady = async () => {
      this.agent = new https.Agent({ keepAlive: true, maxSockets: 64, ca: fs.readFileSync(this.caFile) });
      return (await this.api('GET', '/readyz')) && (await this.api('GET', '/api/v1/namespaces/kube-system'));
    };
    await waitFor('kube-apiserver', isReady, { seconds: 900, everyMs: 200 });
    return this;
  }

  async stop() {
    await Promise.all(this.#stops.map((stop) => stop()));
    await this.etcd.stop?.();
  }

  /** Replaces the workloads and nodes with these. */
  async load(...objects) {
    await this.etcd.clear(FIXTURE_KINDS);
    await this.etcd.put(cluster(...objects));
  }

  /** Returns a function that stops it. */
  startScheduler(config = schedulerConfig()) {
    const connection = {
      leaderElection: { leaderElect: false },
      clientConnection: { kubeconfig: this.kubeconfig, qps: 500, burst: 500 },
    };
    return this.#run('kube-scheduler', { config: tempFile({ ...config, ...connection }), 'secure-port': 0 });
  }

  /** It is up once it has judged a pod. */
  async awaitScheduler() {
    const path = '/api/v1/namespaces/default/pods';
    const spec = { nodeSelector: { nowhere: 'true' }, containers: [{ name: 'probe', image: 'probe' }] };
    await this.api('POST', path, { metadata: { name: 'probe' }, spec });
    await waitFor('the scheduler', async () => (await this.api('GET', `${path}/probe`)).status.conditions);
    await this.api('DELETE', `${path}/probe`);
  }

  /** They are up once they have counted every ReplicaSet, and its Deployment has taken note. */
  async awaitControllers() {
    const all = async (plural, test) => (await this.api('GET', `/apis/apps/v1/${plural}`)).items.every(test);
    await waitFor('the controllers', () => all('replicasets', ({ status }) => status.observedGeneration), {
      everyMs: 100,
    });
    await waitFor('the controllers', () => all('deployments', ({ status }) => status.conditions));
  }

  /** Returns a function that stops them. */
  startControllers(more = []) {
    const controllers = ['replicaset,replicationcontroller,deployment,statefulset,job,disruption', ...more].join();
    const pace = { 'kube-api-qps': 500, 'kube-api-burst': 500 };
    return this.#run('kube-controller-manager', {
      kubeconfig: this.kubeconfig,
      'secure-port': 0,
      'leader-elect': false,
      controllers,
      ...pace,
    });
  }

  request(options) {
    const headers = { authorization: `Bearer ${this.token}`, ...options.headers };
    return https.request({ host: '127.0.0.1', port: this.port, agent: this.agent, ...options, headers });
  }

  /** Throws on a refusal. */
  async api(method, path, body) {
    const headers = {
      'content-type': method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json',
    };
    const payload = body && JSON.stringify(body);
    if (payload) headers['content-length'] = Buffer.byteLength(payload);
    const [reply] = await once(this.request({ method, path, headers }).end(payload), 'response');
    const answer = await text(reply);
    if (reply.statusCode >= 300) throw new Error(`${method} ${path}: ${reply.statusCode} ${answer}`);
    return answer.startsWith('{') ? JSON.parse(answer) : answer;
  }

  async pods() {
    return (await this.api('GET', '/api/v1/pods')).items;
  }

  async events() {
    return (await this.api('GET', '/apis/events.k8s.io/v1/events')).items;
  }

  /** The names of the pods that are there and not terminating, sorted. */
  async survivors() {
    return (await this.pods())
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(({ metadata }) => shortName(metadata))
      .sort();
  }

  /** The API server's certificate and key, for a server that stands in for it. */
  get identity() {
    return { cert: fs.readFileSync(this.caFile), key: fs.readFileSync(this.keyFile) };
  }

  /** Runs the command on this cluster, with a JSON report unless the flags ask for another. */
  deschedule(policy, flags = [], options) {
    const output = flags.includes('--output') ? [] : ['--output', 'json'];
    return deschedule(['--kubeconfig', this.kubeconfig, '--policy', tempFile(policy), ...output, ...flags], options);
  }

  #run(name, flags) {
    const stop = serve(
      program(name),
      Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    );
    this.#stops.push(stop);
    return stop;
  }
}
