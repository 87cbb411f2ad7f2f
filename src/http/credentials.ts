import type { Agent } from 'node:http';

/** What a request must go with to be let in. A client certificate is part of the agent. */
export interface Credential {
  readonly agent: Agent;
  readonly authorization?: string;
  /** In milliseconds since the epoch. */
  readonly expiresAt?: number;
}

export const isSameCredential = (a: Credential, b: Credential): boolean =>
  a.agent === b.agent && a.authorization === b.authorization;

/** Keeps a credential current. However many requests wait for a new one, it is obtained once. */
export class Credentials {
  readonly #obtain: () => Promise<Credential>;
  #held?: Credential;
  #renewal?: Promise<Credential>;

  constructor(obtain: () => Promise<Credential>) {
    this.#obtain = obtain;
  }

  /** `signal` ends only this caller's wait, as a run that was stopped still needs credentials to tidy up. */
  async current(signal: AbortSignal): Promise<Credential> {
    if (this.#held && Date.now() < (this.#held.expiresAt ?? Infinity)) return this.#held;
    signal.throwIfAborted();
    const renewal = (this.#renewal ??= this.#renew());
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(signal.reason);
      signal.addEventListener('abort', giveUp);
      renewal.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
    });
  }

  /** Forgets a credential that the server refused, unless a newer one has taken its place. */
  forget(refused: Credential): void {
    if (this.#held === refused) this.#held = undefined;
  }

  async #renew(): Promise<Credential> {
    try {
      this.#held = await this.#obtain();
      return this.#held;
    } finally {
      this.#renewal = undefined;
    }
  }
}
