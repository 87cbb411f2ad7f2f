// Stands between the command and a real API server, to watch requests and to inject faults.
import { once } from 'node:events';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { kubeconfigFor } from './control-plane.js';
import { deschedule, listen, tempFile } from './processes.js';

/** One request, and the ways to answer it. */
class Call {
  constructor(plane, incoming, response, body, tcp) {
    const url = new URL(incoming.url, 'http://proxy');
    const [, group = '', rest = ''] = /^\/(?:api|apis\/([^/]+))\/[^/]+\/(.*)$/.exec(url.pathname) ?? [];
    const [resource = 'version', name, subresource] = rest
      .replace(/^namespaces\/[^/]+\/(?=.)/, '')
      .split('/')
      .filter(Boolean);
    const reading = url.searchParams.has('watch') ? 'watch' : name ? 'get' : 'list';
    const verb = { GET: reading, POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' }[incoming.method];
    Object.assign(this, { plane, incoming, response, body, tcp, group, name, verb, url, query: url.searchParams });
    this.resource = subresource ? `${resource}/${subresource}` : resource;
    /** Such as "list pods" or "create pods/eviction". */
    this.action = `${verb} ${this.resource}`;
  }

  async #open(headers) {
    const { method, url: path } = this.incoming;
    const { host: _, ...given } = this.incoming.headers;
    const [reply] = await once(
      this.plane.request({ method, path, headers: { ...given, ...headers } }).end(this.body),
      'response',
    );
    const { 'transfer-encoding': _encoding, 'content-length': _length, ...kept } = reply.headers;
    return { code: reply.statusCode, headers: kept, reply };
  }

  async wholeReply(headers) {
    const { reply, ...head } = await this.#open(headers);
    return { ...head, body: await buffer(reply) };
  }

  /** The real server's whole reply, but none of the body of a watch, which would be long in ending. */
  async upstream(headers) {
    if (this.verb !== 'watch') return this.wholeReply(headers);
    const { reply, ...head } = await this.#open(headers);
    reply.destroy();
    return { ...head, body: Buffer.alloc(0) };
  }

  reply({ code = 200, headers, body = '' }) {
    const isJson = typeof body === 'object' && !Buffer.isBuffer(body);
    this.response.writeHead(code, { ...(isJson && { 'content-type': 'application/json' }), ...headers });
    this.response.end(isJson ? JSON.stringify(body) : body);
  }

  async forward(headers) {
    if (this.verb !== 'watch') return this.reply(await this.upstream(headers));
    const { reply, ...head } = await this.#open(headers);
    this.response.writeHead(head.code, head.headers).flushHeaders();
    await pipeline(reply, this.response);
  }

  refuse(code, message, more) {
    this.reply({ code, body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message, ...more } });
  }

  throttle() {
    this.reply({
      code: 429,
      headers: { 'retry-after': '1', 'content-type': 'text/plain' },
      body: 'Too many requests, please try again later.',
    });
  }

  reset() {
    this.tcp.resetAndDestroy();
  }

  garble() {
    this.tcp.write('this is no TLS record');
  }

  /** Sends a share of the real reply, then ends it cleanly, breaks the connection, or falls silent. */
  async cut(share, ending, headers) {
    const real = await this.upstream(headers);
    this.response.writeHead(real.code, real.headers).flushHeaders();
    const next = { cleanly: () => this.response.end(), break: () => this.incoming.socket.destroy(), stall() {} }[
      ending
    ];
    this.response.write(real.body.subarray(0, Math.floor(real.body.length * share)), next);
  }
}

export class FaultProxy {
  calls = [];

  /** `faults` maps an action, or "*", to a handler. It is given the call, and how many like it came before. */
  static async start(plane, faults = {}, token = plane.token) {
    const proxy = new FaultProxy();
    const tcpByPort = new Map();
    const server = https.createServer(plane.identity, async (incoming, response) => {
      try {
        const tcp = tcpByPort.get(incoming.socket.remotePort);
        const call = new Call(plane, incoming, response, await buffer(incoming), tcp);
        const earlier = proxy.matching(call.action).length;
        proxy.calls.push(call);
        await (faults[call.action] ?? faults['*'] ?? (() => call.forward()))(call, earlier);
      } catch {
        response.destroy();
      }
    });
    server.on('connection', (tcp) => tcpByPort.set(tcp.remotePort, tcp));
    const cluster = { ...plane.cluster, server: `https://127.0.0.1:${await listen(server)}` };
    proxy.kubeconfig = tempFile(kubeconfigFor(cluster, { token }));
    return proxy;
  }

  matching(action) {
    return this.calls.filter((call) => call.action === action);
  }

  deschedule(policy, flags = []) {
    return deschedule(['--kubeconfig', this.kubeconfig, '--policy', tempFile(policy), '--output', 'json', ...flags]);
  }
}

/** A fault for the first `times` calls only. */
export const atFirst =
  (fault, times = 1) =>
  (call, earlier) =>
    earlier < times ? fault(call, earlier) : call.forward();

/** A fault for the calls about one object only. */
export const about = (name, fault) => (call) => (call.name === name ? fault(call) : call.forward());
