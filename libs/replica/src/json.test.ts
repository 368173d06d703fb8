import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sameJson } from '#api';
import { departures } from './json.js';

// Few keys and values, so that the three often come out alike.
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(0, '0', null, '-'),
    fc.array(tie('json'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('0', 'a', 'constructor'), tie('json'), { maxKeys: 2 }),
  ),
}));

it('gives two values the same departures from an original exactly when they are equal', () => {
  fc.assert(
    fc.property(json, json, json, (original, one, other) => {
      expect(departures(one, original) === departures(other, original)).toBe(sameJson(one, other));
      expect(departures(one, original) === '').toBe(sameJson(one, original));
      expect(departures(structuredClone(original), original)).toBe('');
    }),
    { seed: 6, numRuns: 1000 },
  );
});
