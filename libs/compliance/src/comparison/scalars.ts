import { parseQuantity } from '#api';
import type { Place } from './place.js';

export type Scalar = string | number | bigint | boolean;

export function isScalar(value: unknown): value is Scalar {
  return value != null && typeof value !== 'object';
}

/** Equal for two scalars that mean the same: their text, or where a quantity belongs, their amount. */
export function meaningOf(value: Scalar, place: Place): string {
  const text = String(value);
  const amount = place.holdsQuantity ? parseQuantity(text) : undefined;
  return amount === undefined ? text : `${amount}n`;
}
