const TOLERATED_SKEW_MS = 2000;
const DATE_RESOLUTION_MS = 1000;
const REPLIES_KEPT = 9;

/** Our own clock, unless most recent replies say that it is plainly off from the server's, by which pods are dated. */
export class ServerClock {
  #skews: number[] = [];
  #skewMs = 0;

  now(): number {
    return Date.now() + this.#skewMs;
  }

  /** The server wrote `header` at some moment between the two times, which are by our clock. */
  note(header: string | undefined, sentAt: number, receivedAt: number): void {
    const date = Date.parse(header ?? '');
    if (Number.isNaN(date)) return;
    const leastAhead = date - receivedAt;
    const leastBehind = sentAt - date - DATE_RESOLUTION_MS;
    let skew = 0;
    if (leastAhead > TOLERATED_SKEW_MS) skew = leastAhead;
    if (leastBehind > TOLERATED_SKEW_MS) skew = -leastBehind;

    this.#skews = [...this.#skews, skew].slice(-REPLIES_KEPT);
    this.#skewMs = medianSkew(this.#skews);
  }
}

/** Our own clock breaks a tie, and one reply alone never outvotes it. */
function medianSkew(skews: readonly number[]): number {
  if (skews.length < 2) return 0;
  const votes = skews.length % 2 === 0 ? [...skews, 0] : skews;
  return votes.toSorted((a, b) => a - b)[(votes.length - 1) / 2]!;
}
