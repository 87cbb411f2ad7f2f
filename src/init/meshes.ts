// A service mesh gives every pod emptyDir volumes. They hold nothing worth keeping, but count as local storage.
import type { Pod } from '../model/pod.ts';

export interface Mesh {
  readonly name: string;
  readonly volumes: readonly string[];
}

/** A mesh is known by its `own` volumes. The names of its `others` could be anybody's. */
const MESHES: readonly { name: string; own: readonly string[]; others?: readonly string[] }[] = [
  {
    name: 'Istio',
    own: ['istio-envoy', 'istio-data'],
    others: ['workload-socket', 'credential-socket', 'workload-certs'],
  },
  { name: 'Linkerd', own: ['linkerd-identity-end-entity', 'linkerd-proxy-init-xtables-lock'] },
  { name: 'Consul', own: ['consul-connect-inject-data'] },
  { name: 'Kuma', own: ['kuma-sidecar-tmp', 'kuma-init-tmp'] },
];

export function meshesIn(pods: readonly Pod[]): Mesh[] {
  const seen = new Set(pods.flatMap(({ volumes }) => volumes.local));
  const isSeen = (volume: string) => seen.has(volume);
  return MESHES.filter(({ own }) => own.some(isSeen)).map(({ name, own, others = [] }) => ({
    name,
    volumes: [...own, ...others].filter(isSeen),
  }));
}
