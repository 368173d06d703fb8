import { expect, it } from 'vitest';
import { parseQuantity } from './quantity.js';

it.each([
  ['1', 1_000_000_000n],
  ['1000m', 1_000_000_000n],
  ['-.5k', -500_000_000_000n],
  ['1.5Ki', 1_536_000_000_000n],
  ['1e3', 10n ** 12n],
  ['1E', 10n ** 27n],
  ['8Ei', 2n ** 63n * 10n ** 9n],
  ['0.1n', 1n],
])('reads %s exactly', (text, billionths) => {
  expect(parseQuantity(text)).toBe(billionths);
});

it.each(['', '.', 'Gi', '1K', '1GB', '1 Gi', '1.2.3', '1e99999'])('refuses "%s"', (text) => {
  expect(parseQuantity(text)).toBeUndefined();
});
