import fc from 'fast-check';
import { expect, it } from 'vitest';
import { canonicalJson, extended, sameJson } from './json.js';

it('finds two values the same just when their canonical JSON is', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(undefined, null, 1, 1n, '1', NaN),
      fc.array(tie('value'), { maxLength: 1 }),
      fc.dictionary(fc.constantFrom('a', 'constructor'), tie('value')),
    ),
  }));
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(sameJson(a, b)).toBe(canonicalJson(a) === canonicalJson(b));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

it('extends an object with a key named __proto__ as with any other', () => {
  const odd = JSON.parse('{"__proto__":{"compliant":"Compliant"}}');
  for (const result of [extended(odd, {}), extended({}, odd)])
    expect([result.compliant, Object.keys(result)]).toEqual([undefined, ['__proto__']]);
});
