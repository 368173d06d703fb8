import fc from 'fast-check';
import { expect, it } from 'vitest';
import { byNamespaceAndName, page } from './paging.js';

const now = new Date(0);

it('gives every lasting item exactly once, whatever comes and goes between pages', () => {
  const names = fc.uniqueArray(fc.stringMatching(/^[a-c][-.a-c]{0,3}$/), { maxLength: 30 });
  fc.assert(
    fc.property(
      names,
      fc.infiniteStream(names),
      fc.integer({ min: 1, max: 7 }),
      (lasting, passing, limit) => {
        const seen = [];
        let token;
        do {
          const items = [...new Set([...lasting, ...passing.next().value])].map((name) => ({ name }));
          const next = page(items, byNamespaceAndName, { limit, continue: token }, now);
          expect(next.items.length).toBeLessThanOrEqual(limit);
          seen.push(...next.items.map(({ name }) => name));
          token = next.continue;
        } while (token);
        expect(seen.filter((name) => lasting.includes(name))).toEqual(lasting.toSorted());
      },
    ),
    { seed: 5 },
  );
});

it('counts all that match a search, and refuses a token that it did not make', () => {
  const items = ['web-1', 'db', 'web-2'].map((name) => ({ name }));
  expect(page(items, byNamespaceAndName, { limit: 1, search: 'WEB' }, now)).toMatchObject({
    items: [{ name: 'web-1' }],
    total: 2,
  });
  expect(() => page(items, byNamespaceAndName, { limit: 1, continue: '2' }, now)).toThrow(/not a token/);
});
