import type { Quantity } from './api.ts';

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const MAX_LENGTH = 64;
const MAX_EXPONENT = 64;
const NANO = 1_000_000_000n;

/** A quantity in exact billionths, rounded away from zero as Kubernetes does; undefined if it is not one. */
export function parseQuantity(text: string): bigint | undefined {
  const parts = text.length <= MAX_LENGTH ? QUANTITY.exec(text) : null;
  if (!parts) return undefined;
  const [, sign, whole = '', fraction = '', binary, power, decimal] = parts;
  const exponent = power ? Number(power) : (DECIMAL_EXPONENTS[decimal ?? ''] ?? 0);
  if (whole + fraction === '' || Math.abs(exponent) > MAX_EXPONENT) return undefined;

  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? 'KMGTPE'.indexOf(binary) + 1 : 0);
  const shift = exponent + 9 - fraction.length;
  const size = shift >= 0 ? digits * 10n ** BigInt(shift) : divideUp(digits, 10n ** BigInt(-shift));
  return sign === '-' ? -size : size;
}

const divideUp = (amount: bigint, by: bigint) => (amount + by - 1n) / by;

export const quantityText = (quantity: Quantity): string =>
  typeof quantity === 'object' && quantity !== null ? quantity.string : String(quantity);

/** The scheduler's units, rounded up: millicores for cpu, whole units for everything else. */
export const toUnits = (resource: string, billionths: bigint): number =>
  Number(divideUp(billionths, resource === 'cpu' ? NANO / 1000n : NANO));
