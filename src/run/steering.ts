// Keeps the steering taint on the nodes that a plan empties or relieves, for as long as it is needed.
import pLimit from 'p-limit';
import { addSteeringTaint, liftSteeringTaint } from '../change/taint.ts';
import { RequestError } from '../http/request-error.ts';
import { keepsNodeInUse } from '../plan/leftovers.ts';
import type { SteeredNode } from '../plan/result.ts';
import type { Run } from './run.ts';
import { until } from './waiting.ts';

/** Long enough for a node autoscaler to remove an emptied node. */
const TAINT_SECONDS = 30 * 60;
const CONCURRENCY = 8;
const LONGEST_ECHO_MS = 2000;

interface Steered {
  purpose: SteeredNode['purpose'];
  /** How many waves have replacements that the scheduler has yet to place with the taint there. */
  waves: number;
}

/** Returns why the taint could not be lifted, if it could not. */
export async function lift({ client, abort, ledger }: Run, node: string): Promise<string | undefined> {
  try {
    await liftSteeringTaint(client, node, abort);
    return undefined;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    ledger.warnings.push(`${node} may still have the steering taint; run deschedule cleanup: ${error.message}`);
    return error.message;
  }
}

export class Steering {
  readonly #run: Run;
  readonly #nodes = new Map<string, Steered>();
  /** So that a node is never tainted for one wave while it is being released by another. */
  readonly #oneAtATime = pLimit(1);

  constructor(run: Run) {
    this.#run = run;
  }

  /** Makes the taints what the plan counted on, or halts the run. `release` must follow. */
  claim(nodes: readonly SteeredNode[]): Promise<void> {
    return this.#oneAtATime(async () => {
      const { live, stop } = this.#run;
      for (const { node, purpose } of nodes)
        this.#nodes.set(node, { purpose, waves: (this.#nodes.get(node)?.waves ?? 0) + 1 });
      await this.#liftWhere((name, steered) => !this.#isEmptied(name, steered));
      await pLimit(CONCURRENCY).map(nodes, ({ node }) => this.#taint(node));
      // The scheduler hears of the taints the same way as we do.
      const isSeen = ({ node }: SteeredNode) => !live.node(node) || live.node(node)!.steeredUntil !== undefined;
      await until(() => nodes.every(isSeen), { forMs: LONGEST_ECHO_MS, signal: stop });
    });
  }

  /** The plan's replacements have their nodes. A node that is being emptied keeps its taint for the next wave. */
  release(nodes: readonly SteeredNode[]): Promise<void> {
    return this.#oneAtATime(() => {
      for (const { node } of nodes) this.#nodes.get(node)!.waves--;
      return this.#liftWhere((_, { purpose }) => purpose === 'relieve');
    });
  }

  /** Only the nodes that were emptied keep the taint. */
  finish(): Promise<void> {
    return this.claim([]);
  }

  #isEmptied(name: string, { purpose }: Steered): boolean {
    const { live, ledger } = this.#run;
    return purpose === 'empty' && live.podsOn(name).every((pod) => !keepsNodeInUse(pod) || ledger.isLeaving(pod));
  }

  async #taint(node: string): Promise<void> {
    const { client, stop, abort } = this.#run;
    if (stop.aborted) return;
    try {
      await addSteeringTaint(client, node, Math.floor(client.now() / 1000) + TAINT_SECONDS, abort);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.#run.halt(`${node} could not be given the steering taint: ${error.message}`);
    }
  }

  async #liftWhere(isDone: (name: string, steered: Steered) => boolean): Promise<void> {
    const done = [...this.#nodes].filter(([name, steered]) => steered.waves === 0 && isDone(name, steered));
    await pLimit(CONCURRENCY).map(done, ([name]) => {
      this.#nodes.delete(name);
      return lift(this.#run, name);
    });
  }
}
