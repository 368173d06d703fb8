import { expect, it } from 'vitest';
import { Fights } from './fights.js';

function truces(count: number, gapMs: number, objectOf: (turn: number) => string) {
  const fights = new Fights();
  let nowMs = 0;
  return Array.from({ length: count }, (_, turn) => {
    nowMs += fights.truceMs(nowMs) + gapMs;
    fights.record([objectOf(turn)], nowMs);
    return fights.truceMs(nowMs);
  });
}

it('doubles the truce while repairs of one object are undone at once', () => {
  expect(truces(15, 50, () => 'a').slice(8)).toEqual([0, 1000, 2000, 4000, 8000, 15_000, 15_000]);
});

it.each([
  ['repairs that hold', 4000, () => 'a'],
  ['repairs of different objects', 50, String],
])('sees no fight in %s', (_, gapMs, objectOf) => {
  expect(Math.max(...truces(30, gapMs, objectOf))).toBe(0);
});
