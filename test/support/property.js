import fc from 'fast-check';

export const forAll = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 1000 });
