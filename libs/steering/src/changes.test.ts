import fc from 'fast-check';
import { expect, it } from 'vitest';
import { CLUSTER_ROLLOUT_STATUSES } from '#api';
import { rollout } from '../test/builders.js';
import { RolloutChanges, RolloutListChanges } from './changes.js';
import { applyCells, changedCells, gridOf } from './grid.js';
import { rolloutDetail } from './rollout-view.js';
import { applyUpdate } from './updates.js';

const now = new Date(0);
const overTheWire = (value) => JSON.parse(JSON.stringify(value));
const fleet = (size, stateOf = (_index) => ({})) =>
  gridOf(
    Array.from({ length: size }, (_, index) => ({
      name: `c${index}`,
      wave: `w${Math.floor(index / 60)}`,
      rolloutStatus: 'ToApply',
      ...stateOf(index),
    })),
  );

it('turns any grid into any other of the same clusters by its runs', () => {
  const state = fc.record({
    rolloutStatus: fc.constantFrom(...CLUSTER_ROLLOUT_STATUSES),
    compliant: fc.constantFrom('Compliant', 'NonCompliant', 'Pending', undefined),
    passed: fc.boolean(),
  });
  const grid = fc
    .dictionary(fc.nat(149).map(String), state)
    .map((states) => fleet(150, (index) => states[index]));
  fc.assert(
    fc.property(grid, grid, (before, after) => {
      expect(applyCells(before, changedCells(before, after))).toEqual(after);
    }),
    { seed: 5 },
  );
});

it('sends one cell when one of 10,000 clusters changes, and the grid when one joins', () => {
  const changes = new RolloutChanges();
  expect(changes.since(rollout(), fleet(10_000), now).map(({ event }) => event)).toEqual(['rollout', 'grid']);
  const failing = fleet(10_000, (index) =>
    index === 61 ? { rolloutStatus: 'Failed', compliant: 'NonCompliant' } : {},
  );
  expect(changes.since(rollout(), failing, new Date(1000))).toEqual([
    { event: 'cells', data: { runs: [{ wave: 1, start: 1, states: 'F', compliance: 'N' }] } },
  ]);
  expect(changes.since(rollout(), fleet(10_001), now).map(({ event }) => event)).toEqual(['grid']);
});

it('sends the fields that changed, and those that went', () => {
  const [before, after] = [
    rollout({ nextWindowAt: '2026-03-02T10:00:00Z' }),
    rollout({ message: 'going on' }),
  ];
  const changes = new RolloutChanges();
  changes.since(before, fleet(1), now);
  const [{ data }] = overTheWire(changes.since(after, fleet(1), now));
  expect(data).toEqual({ set: { message: 'going on' }, unset: ['nextWindowAt'] });
  expect(applyUpdate(overTheWire(rolloutDetail(before, now)), data)).toEqual(rolloutDetail(after, now));
});

it('tells a list what changed and what went, and nothing of bookkeeping', () => {
  const changes = new RolloutListChanges();
  expect(changes.since([], now)).toEqual([
    { event: 'rollouts', data: { items: [], now: now.toISOString() } },
  ]);
  expect(changes.since([rollout()], now)).toMatchObject([
    { data: { changed: [{ name: 'policy-web', needsPerson: true }] } },
  ]);
  expect(changes.since([rollout({ bookkeeping: { round: 3 } })], now)).toEqual([]);
  expect(changes.since([], now)).toEqual([
    { event: 'changes', data: { changed: [], removed: [{ namespace: 'policies', name: 'policy-web' }] } },
  ]);
});
