import { expect, it } from 'vitest';
import { counted, duration, splitAtTimes, splitLead } from './format.js';

it.each([
  [-5000, '0s'],
  [59_400, '59s'],
  [59_600, '1m 00s'],
  [3_605_000, '1h 00m'],
  [90_000_000, '1d 01h'],
])('writes %i ms as %s', (ms, text) => {
  expect(duration(ms)).toBe(text);
});

it('counts', () => {
  expect([0, 1, 10_000].map((count) => counted(count, 'cluster'))).toEqual([
    '0 clusters',
    '1 cluster',
    '10,000 clusters',
  ]);
});

it.each([
  ['Rolled out to 3 clusters', ''],
  ['Halted. Wave 1 of 2 (a.b) has 1 failure.', 'c1: broken. Fix the policy, or retry'],
  ['Paused. Resume to release c1', ''],
])('leads with "%s"', (lead, rest) => {
  expect(splitLead(`${lead} ${rest}`.trim())).toEqual([lead, rest]);
});

it('finds the times in a message', () => {
  expect(splitAtTimes('soaks until 2026-03-01T10:05:00Z on c1')).toEqual([
    'soaks until ',
    '2026-03-01T10:05:00Z',
    ' on c1',
  ]);
});
