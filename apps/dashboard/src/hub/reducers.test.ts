import { expect, it } from 'vitest';
import { reduceRollout, reduceRollouts } from './reducers.js';

const PING = { event: 'ping', data: { now: '' } };

it('keeps a list in step, and tells namespaces apart', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((namespace) => ({ namespace, name: 'policy-web' }));
  const paused = { ...a, paused: true };
  const list = [
    { event: 'rollouts', data: { items: [a, b, c] } },
    { event: 'changes', data: { changed: [paused], removed: [b] } },
  ].reduce(reduceRollouts, undefined);
  expect(list).toEqual([c, paused]);
  expect(reduceRollouts(list, PING)).toBe(list);
  expect(reduceRollouts(list, { event: 'rollouts', data: { items: [b] } })).toEqual([b]);
});

it('keeps a rollout and its grid in step', () => {
  const wave = { name: 'prod', clusters: ['c1', 'c2'], states: 'WW', compliance: '--' };
  const state = [
    { event: 'rollout', data: { reason: 'Halted', halt: {} } },
    { event: 'grid', data: { waves: [wave] } },
    { event: 'update', data: { set: { reason: 'Soaking' }, unset: ['halt'] } },
    { event: 'cells', data: { runs: [{ wave: 0, start: 1, states: 'S', compliance: 'C' }] } },
  ].reduce(reduceRollout, undefined);
  expect(state).toEqual({
    rollout: { reason: 'Soaking' },
    grid: { waves: [{ ...wave, states: 'WS', compliance: '-C' }] },
  });
  expect(reduceRollout(state, PING)).toBe(state);
});
