import { expect, it } from 'vitest';
import { intervalOf } from './interval.js';

it.each([
  [undefined, 'Compliant', 'watch'],
  [{ compliant: 'never' }, 'Compliant', Infinity],
  [{ compliant: 'never' }, 'NonCompliant', 'watch'],
  [{ compliant: 'watch', noncompliant: '1h30m' }, undefined, 5_400_000],
  [{ compliant: '0s' }, 'Compliant', 1000],
])('%j while %s is %s', (evaluationInterval, state, expected) => {
  expect(intervalOf({ evaluationInterval }, state)).toBe(expected);
});
