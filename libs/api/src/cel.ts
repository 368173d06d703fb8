import { createRequire } from 'node:module';
import type * as Cel from '@bufbuild/cel';
import type * as CelExtensions from '@bufbuild/cel/ext';
import { isRecord } from './json.js';

const load = createRequire(import.meta.url);

/** The CEL interpreter. It is large and seldom needed, so it loads on first use. */
export function loadCel(): typeof Cel {
  return load('@bufbuild/cel') as typeof Cel;
}

export function loadCelExtensions(): typeof CelExtensions {
  return load('@bufbuild/cel/ext') as typeof CelExtensions;
}

/** JSON as Kubernetes shows it to CEL: whole numbers are ints, not doubles. */
export function toCelValue(value: unknown): Cel.CelInput {
  if (Array.isArray(value)) return value.map(toCelValue);
  if (isRecord(value)) {
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    return new Map(fields.map(([key, field]) => [key, toCelValue(field)]));
  }
  return Number.isSafeInteger(value) ? BigInt(value as number) : (value as Cel.CelInput);
}
