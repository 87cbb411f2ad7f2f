import type { Agent } from 'node:https';
import type { OnReadOpts } from 'node:net';
import type { Duplex } from 'node:stream';
import { createSecureContext, type SecureContext } from 'node:tls';
import { ClusterError } from '../errors.ts';

const LARGEST_RECORD_BYTES = 2 ** 14;
/** Most connections carry only short replies. */
const SLAB_BYTES = { usual: 2 * LARGEST_RECORD_BYTES, inLongReply: 2 ** 18 };

/**
 * The API server sends a list in TLS records of 4 KiB, and Node would make a buffer and an event of each.
 * This gives the socket's readers all that one turn of the event loop has brought, as one chunk.
 */
function withBatchedReads(connect: (onread: OnReadOpts) => Duplex): Duplex {
  let slab = Buffer.alloc(0);
  let start = 0;
  let end = 0;
  function flush(): void {
    if (start === end) return;
    const batch = slab.subarray(start, end);
    start = end;
    push(batch);
  }

  const socket = connect({
    buffer() {
      if (slab.length - end < LARGEST_RECORD_BYTES) {
        const isLong = end - start >= LARGEST_RECORD_BYTES;
        flush();
        slab = Buffer.allocUnsafeSlow(isLong ? SLAB_BYTES.inLongReply : SLAB_BYTES.usual);
        start = end = 0;
      }
      return slab.subarray(end);
    },
    callback(size) {
      if (start === end) setImmediate(flush);
      end += size;
      return true;
    },
  });
  const push = socket.push.bind(socket);
  // Node still pushes the end of the stream itself, which must not overtake the last batch.
  socket.push = (last) => {
    flush();
    return push(last);
  };
  return socket;
}

function parseCertificates({ options }: Agent): SecureContext {
  try {
    return createSecureContext(options);
  } catch (error) {
    throw new ClusterError(`cannot use the client certificate and key: ${(error as Error).message}`);
  }
}

/** Makes an agent's connections cheaper: they read in batches, and parse the certificates once between them. */
export function tuneConnections(agent: Agent): void {
  const connect = agent.createConnection.bind(agent);
  const secureContext = parseCertificates(agent);
  // The agent would copy them into the key under which it looks for a free connection, at every request.
  Object.assign(agent.options, { ca: undefined, cert: undefined, key: undefined });
  agent.createConnection = (options, callback) =>
    withBatchedReads((onread) => connect({ ...options, secureContext, onread } as typeof options, callback)!);
}
