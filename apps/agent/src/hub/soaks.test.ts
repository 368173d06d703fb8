import { expect, it } from 'vitest';
import { replica } from '../../test/replicas.js';
import { Soaks } from './soaks.js';

const soaking = (minSuccessTime?: string) =>
  replica([], { rolloutStrategy: { type: 'Progressive', progressive: { minSuccessTime } } });
const succeeded = (stamp: string) => ({ stamp, rolloutStatus: 'Succeeded' as const });

it.each([
  ['a soak', [[soaking('10s'), succeeded('a'), 0]], [11, 12, 14, 18]],
  ['no soak', [[soaking(), succeeded('a'), 0]], []],
  ['a waiting replica', [[soaking('10s'), { rolloutStatus: 'ToApply' }, 0]], []],
  [
    'a soak made longer',
    [
      [soaking('10s'), succeeded('a'), 0],
      [soaking('20s'), succeeded('a'), 5],
    ],
    [21, 22, 24, 28],
  ],
  [
    'a new stamp',
    [
      [soaking('10s'), succeeded('a'), 0],
      [soaking('10s'), succeeded('b'), 5],
    ],
    [16, 17, 19, 23],
  ],
  [
    'a break',
    [
      [soaking('10s'), succeeded('a'), 0],
      [soaking('10s'), { rolloutStatus: 'Progressing' }, 1],
      [soaking('10s'), succeeded('a'), 2],
    ],
    [13, 14, 16, 20],
  ],
] as const)('extra renewals for %s', (_, reports, expectedSeconds) => {
  const soaks = new Soaks();
  for (const [of, report, atSeconds] of reports) soaks.note(of, report, atSeconds * 1000);
  const seconds = [];
  for (let atMs = soaks.nextRenewalMs(0); atMs < Infinity; atMs = soaks.nextRenewalMs(atMs))
    seconds.push(atMs / 1000);
  expect(seconds).toEqual(expectedSeconds);
});
