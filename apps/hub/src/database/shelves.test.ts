import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { Shelves } from './shelves.js';

function replica(cluster: string, changes = {}) {
  const uid = randomUUID();
  const release = { record: 'r', round: 2, wave: 'all', cluster: `uid-${cluster}`, over: 1e14 + 6, uid };
  const times = { stampMs: 1.8e12, outcomeAtMs: 1.8e12 + 0.5, recordedAtMs: 1.7e12 };
  const marks = { seal: '00ff00ff00ff', metadata: 2 ** 32 - 1, version: 1e14 + 7, outcomeVersion: 1e14 + 3 };
  return { policy: 'a/b', cluster, uid, release, outcome: 'Succeeded', ...times, ...marks, ...changes };
}

test.each([
  ['as a hub writes it', {}],
  [
    'with no receipt, seal or time of a result',
    { release: undefined, seal: undefined, recordedAtMs: undefined },
  ],
  ['with a seal that someone typed', { seal: 'ABCDEF012345' }],
  ['with a UID that is no UUID', { uid: 'made-by-hand' }],
  ['that was first created', { release: { record: 'r', cluster: 'c' } }],
  ['that was restored from another object', { release: { cluster: 'c', uid: randomUUID(), over: 0 } }],
  ['with a field that has no place in a row', { message: 'é\0', leftovers: 3 }],
])('a replica %s comes back as it was', (_, changes) => {
  const shelf = new Shelves().make();
  const held = replica('edge', changes);
  shelf.set('edge', replica('edge')).set('edge', held).set('other', replica('other'));
  expect(shelf.get('edge')).toEqual(held);
});

test('shelves agree with maps through writes, deletions and being packed away', () => {
  const shelves = new Shelves(100);
  const pairs = Array.from({ length: 3 }, () => [shelves.make(), new Map()] as const);
  let seed = 1;
  const draw = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  for (let step = 0; step < 3000; step++) {
    const [shelf, map] = pairs[draw(3)];
    const cluster = `c${draw(100)}`;
    // A cluster that is made again has another UID, which only some of its replicas name.
    const next = replica(cluster, { version: step, release: { cluster: `uid-${draw(2)}`, round: draw(3) } });
    const deletes = draw(10) < (step % 1000 < 500 ? 2 : 9);
    for (const each of [shelf, map]) void (deletes ? each.delete(cluster) : each.set(cluster, next));
    expect([shelf.size, shelf.get(cluster)]).toEqual([map.size, map.get(cluster)]);
    if (draw(40) === 0) expect(new Map(shelf)).toEqual(map);
  }
});

test('only the policies last gone through are kept as objects', () => {
  const shelves = new Shelves(2);
  const [first, second] = [shelves.make(), shelves.make()];
  for (const shelf of [first, second]) shelf.set('a', replica('a')).set('b', replica('b'));
  const [held] = first.values();
  expect(first.get('a')).toBe(held);
  expect([...second.keys()]).toEqual(['a', 'b']);
  expect(first.get('a')).not.toBe(held);
  expect(first.get('a')).toEqual(held);
});
