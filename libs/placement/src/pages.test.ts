import { expect, test } from 'vitest';
import { chunks } from './groups.js';
import { paginate } from './pages.js';

const fleet = Array.from({ length: 3000 }, (_, n) => `c${String(n).padStart(4, '0')}`);
const inThirds = (names) =>
  chunks(names, Math.ceil(names.length / 3)).map((clusters, index) => ({ index, name: '', clusters }));
const first = paginate(inThirds(fleet), []).flat();

test('at first, pages are full and in order', () => {
  expect(first.map(({ serial, clusters }) => [serial, clusters])).toEqual(
    chunks(fleet, 100).map((clusters, at) => [at + 1, clusters]),
  );
});

test.each([
  ['nothing changes', fleet, 0],
  ['the first cluster leaves', fleet.slice(1), 3],
  ['one joins at the front', ['a', ...fleet], 3],
])('when %s, few pages are written', (_, names, most) => {
  const before = new Set(first.map((page) => JSON.stringify(page)));
  const pages = paginate(inThirds(names), first).flat();
  expect(pages.filter((page) => !before.has(JSON.stringify(page)))).toHaveLength(most);
});

test('from any half-written pages, each cluster ends on one page of its group, and then stays', () => {
  let [seed, held] = [7, first];
  const draw = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  for (let round = 0; round < 30; round++) {
    const share = draw();
    const groups = inThirds(fleet.filter((_, at) => at < 3 || draw() < share));
    const pages = paginate(groups, held);
    const all = pages.flat();
    expect(pages.map((own) => own.flatMap(({ clusters }) => clusters).sort())).toEqual(
      groups.map(({ clusters }) => clusters),
    );
    expect(all.filter(({ clusters }) => clusters.length === 0 || clusters.length > 100)).toEqual([]);
    expect(new Set(all.map(({ serial }) => serial)).size).toBe(all.length);
    expect(paginate(groups, all)).toEqual(pages);
    held = [
      ...new Map([...held, ...all.filter(() => draw() < 0.7)].map((page) => [page.serial, page])).values(),
    ];
  }
});
