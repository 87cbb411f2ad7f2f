import type { Cluster } from '../model/cluster.ts';
import { append, lazy, memo, memoByValue } from '../model/collections.ts';
import type { Cohort } from '../model/placement.ts';
import type { HostPort } from '../model/pod.ts';
import type { Count } from '../model/tally.ts';
import type { View } from '../model/view.ts';

const ANY_ADDRESS = '0.0.0.0';

const clash = (a: HostPort, b: HostPort) =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === ANY_ADDRESS || b.ip === ANY_ADDRESS);

/** Counts, on each node, the pods that hold a host port. */
export function portUsersIn(cluster: Cluster): (view: View) => (wanted: HostPort) => Count {
  const byNumber = lazy(() => {
    const users = new Map<number, Cohort[]>();
    for (const cohort of cluster.cohorts) for (const { port } of cohort.spec.hostPorts) append(users, port, cohort);
    return users;
  });
  return memo((view) =>
    memoByValue((wanted) => {
      const sameNumber = [...new Set(byNumber().get(wanted.port))];
      const cohorts = sameNumber.filter(({ spec }) => spec.hostPorts.some((used) => clash(used, wanted)));
      return cluster.tally({ cohorts, topology: cluster.eachNode(), view });
    }),
  );
}
