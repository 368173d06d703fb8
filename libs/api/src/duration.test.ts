import { expect, it } from 'vitest';
import { parseDurationMs } from './duration.js';

it.each(
  Object.entries({
    '0': 0,
    '90s': 90_000,
    '1h30m': 5_400_000,
    '1.1s': 1100,
    '.5m': 30_000,
    '-5ms': -5,
    '1500µs': 1.5,
  }),
)('reads %s', (text, ms) => {
  expect(parseDurationMs(text)).toBe(ms);
});

it.each(['', '5', '1d', 's', '1h 30m', '1h-5m', '5M', '1e3s', '3000000h'])('refuses "%s"', (text) => {
  expect(parseDurationMs(text)).toBeUndefined();
});
