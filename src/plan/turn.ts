import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import type { Pass, Strategy } from '../strategy-kit/strategy.ts';
import type { Landings } from './landing.ts';
import type { Profile } from './policy.ts';
import type { Facts } from './protections.ts';

/** One enabled strategy of one profile. */
export interface Turn {
  readonly profile: Profile;
  readonly strategy: Strategy;
  readonly facts: Facts;
  readonly landings: Landings;
  readonly pass: Pass;
  /** Whether the nodeSelectors take in the node. */
  readonly covers: (node: Node) => boolean;
  /** Says why a pod is out of the strategy's scope or reach, or nothing if it is a candidate. */
  readonly whyNoCandidate: (pod: Pod) => string | undefined;
}
