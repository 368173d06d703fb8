import fc from 'fast-check';
import { expect, it } from 'vitest';
import { packRows, unpackRows } from './rows.js';

it('gives back any rows', () => {
  const row = fc.tuple(fc.string(), fc.integer({ min: -1, max: 2 ** 50 }), fc.nat());
  fc.assert(
    fc.property(fc.array(row), (rows) => void expect(unpackRows(packRows(rows))).toEqual(rows)),
    { seed: 1 },
  );
});

it('reads the format that is stored', () => {
  expect(unpackRows('i45WSlTSUUpSitWJNjTQ0TWOjQUA')).toEqual([
    ['a', 10],
    ['b', 7],
  ]);
});
