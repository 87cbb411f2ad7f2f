import { append } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';

interface Replacement {
  nodeName?: string;
}

/** Pairs each new pod with a pod that the run took from the same owner, and notes where it is bound. */
export class Replacements {
  /** When a replacement was last made or bound, by `performance.now()`. Absent if none ever was. */
  lastSeenAt?: number;
  /** The victims that have no replacement yet, by their controller's UID, oldest first. */
  readonly #unreplaced = new Map<string, Pod[]>();
  readonly #byVictim = new Map<string, Replacement>();
  readonly #unbound = new Map<string, Replacement>();

  /** Call it before the request, since the replacement may come before the reply. */
  expect(victim: Pod): void {
    this.#byVictim.delete(victim.uid);
    if (victim.controller) append(this.#unreplaced, victim.controller.uid, victim);
  }

  /** The victim stays after all. */
  forget(victim: Pod): void {
    const victims = this.#unreplaced.get(victim.controller?.uid ?? '') ?? [];
    if (victims.includes(victim)) victims.splice(victims.indexOf(victim), 1);
  }

  notice(pod: Pod, isNew: boolean): void {
    if (isNew) this.#pair(pod);
    const replacement = this.#unbound.get(pod.uid);
    if (!replacement) return;
    this.lastSeenAt = performance.now();
    replacement.nodeName = pod.nodeName;
    if (pod.nodeName) this.#unbound.delete(pod.uid);
  }

  existsFor(victim: Pod): boolean {
    return this.#byVictim.has(victim.uid);
  }

  /** Among the victims of one owner that left together, which one gets which landing is arbitrary. */
  landingOf(victim: Pod): string | undefined {
    return this.#byVictim.get(victim.uid)?.nodeName;
  }

  #pair(pod: Pod): void {
    const victims = this.#unreplaced.get(pod.controller?.uid ?? '') ?? [];
    // A StatefulSet uses the name again.
    const victim = victims.find(({ name }) => name === pod.name) ?? victims[0];
    if (!victim) return;
    this.forget(victim);
    const replacement = {};
    this.#byVictim.set(victim.uid, replacement);
    this.#unbound.set(pod.uid, replacement);
  }
}
