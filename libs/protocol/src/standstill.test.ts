import { expect, it } from 'vitest';
import { readStandstill, standstillLease } from './standstill.js';

it.each([
  ['is fresh', 'no database', 11_000, 'no database'],
  ['was taken back', undefined, 0, undefined],
  ['was left by a hub that was killed', 'no database', 60_000, undefined],
])('reads a standstill that %s', (_, reason, nowMs, expected) => {
  expect(readStandstill([standstillLease('tranche-system', reason, 0)], nowMs)).toBe(expected);
});
