import { plural } from '../model/collections.ts';
import type { Placement } from '../model/placement.ts';
import type { Pod } from '../model/pod.ts';
import type { Objection } from '../model/rules.ts';
import { Counter } from './counter.ts';
import type { Policy } from './policy.ts';

interface Limit {
  readonly most: number;
  readonly keyOf: (pod: Pod) => string | undefined;
  readonly spent: Counter<string | undefined>;
  readonly objection: Objection;
}

const KINDS = [
  { name: 'total', rule: 'total-limit', key: 'maxNoOfPodsToEvictTotal', per: 'run', keyOf: () => undefined },
  {
    name: 'perNode',
    rule: 'node-limit',
    key: 'maxNoOfPodsToEvictPerNode',
    per: 'node',
    keyOf: (pod: Pod) => pod.nodeName,
  },
  {
    name: 'perNamespace',
    rule: 'namespace-limit',
    key: 'maxNoOfPodsToEvictPerNamespace',
    per: 'namespace',
    keyOf: (pod: Pod) => pod.namespace,
  },
] as const;

/** The policy's limits, which hold for the whole run. */
export class Limits {
  readonly #limits: Limit[] = [];

  constructor({ limits }: Policy, placement: Placement) {
    for (const { name, rule, key, per, keyOf } of KINDS) {
      const most = limits[name];
      if (most === undefined) continue;
      const reason = `is past the limit of ${plural(most, 'eviction')} per ${per}`;
      const objection: Objection = { rule, reason, setting: `raise ${key}`, until: most > 0 ? 'next-run' : undefined };
      this.#limits.push({ most, keyOf, spent: new Counter(placement), objection });
    }
  }

  objection(pod: Pod): Objection | undefined {
    return this.#limits.find(({ most, keyOf, spent }) => spent.of(keyOf(pod)) >= most)?.objection;
  }

  spend(pod: Pod): void {
    for (const { keyOf, spent } of this.#limits) spent.add(keyOf(pod));
  }
}
