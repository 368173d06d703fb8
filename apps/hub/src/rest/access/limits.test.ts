import { expect, it } from 'vitest';
import { ExpiringCache, remembered } from './expiring-cache.js';
import { RateLimit } from './rate-limit.js';

it('forgets a verdict when its time is up, however often it is read', () => {
  let nowMs = 0;
  const cache = new ExpiringCache(1000, 10, () => nowMs);
  cache.set('token', 'alice');
  nowMs = 999;
  expect(cache.get('token')).toBe('alice');
  nowMs = 1000;
  expect(cache.get('token')).toBeUndefined();
});

it('drops the oldest verdict when it is full', () => {
  const cache = new ExpiringCache(1000, 2, () => 0);
  for (const key of ['a', 'b', 'a', 'c']) cache.set(key, key);
  expect(['a', 'b', 'c'].map((key) => cache.get(key))).toEqual(['a', undefined, 'c']);
});

it('asks once for all who ask together, and again after a failure', async () => {
  const cache = new ExpiringCache(1000, 2, () => 0);
  let asked = 0;
  const ask = () =>
    remembered(cache, 'key', async () => (++asked === 1 ? Promise.reject(new Error('down')) : asked));
  expect((await Promise.allSettled([ask(), ask()])).map(({ status }) => status)).toEqual([
    'rejected',
    'rejected',
  ]);
  expect(await Promise.all([ask(), ask()])).toEqual([2, 2]);
});

it('lets each key spend its burst, and then what it earns', () => {
  let nowMs = 0;
  const limit = new RateLimit(10, 2, () => nowMs);
  expect([limit.spend('a', 8), limit.spend('a', 3), limit.spend('a', 2), limit.spend('a')]).toEqual([
    true,
    false,
    true,
    false,
  ]);
  expect(limit.spend('b')).toBe(true);
  nowMs = 500;
  expect([limit.spend('a'), limit.spend('a')]).toEqual([true, false]);
  nowMs = 3_600_000;
  expect([limit.spend('a', 10), limit.spend('a')]).toEqual([true, false]);
});
