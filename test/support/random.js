/** A seeded source of choices (xorshift32), so that every generated case can be replayed. */
export function dice(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const fraction = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  for (let i = 0; i < 8; i++) fraction();
  const between = (low, high) => low + Math.floor(fraction() * (high - low + 1));
  return {
    between,
    odds: (chance) => fraction() < chance,
    oneOf: (...options) => options[between(0, options.length - 1)],
    /** The made value, or undefined. */
    maybe: (chance, make) => (fraction() < chance ? make() : undefined),
    shuffled: (items) =>
      items
        .map((item) => [fraction(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
