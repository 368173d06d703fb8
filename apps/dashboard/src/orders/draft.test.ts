import { expect, it } from 'vitest';
import { draftOf, review } from './draft.js';
import { skipOf } from './skip.js';

const approve = { order: 'approve', group: 'prod', clusters: 3 };
const remove = { order: 'confirm-removal', clusters: 2 };
const onScreen = { rolloutUID: 'first', removal: { token: 'these' }, offers: [approve, remove], skips: [] };
const skip = skipOf(onScreen, 'edge-1');

it('names the rollout on screen, and only what its order takes', () => {
  expect(draftOf(approve, onScreen).body).toEqual({ rolloutUID: 'first', group: 'prod' });
  expect(draftOf(remove, onScreen).body).toEqual({ rolloutUID: 'first', token: 'these' });
});

it('shows the count as it is now', () => {
  const grown = { ...approve, clusters: 4 };
  expect(review(draftOf(approve, onScreen), { ...onScreen, offers: [grown] })).toEqual({ offer: grown });
});

it('keeps a skip of one cluster open, though the hub does not offer it', () => {
  expect(review(draftOf(skip, onScreen), onScreen)).toEqual({ offer: skip });
});

it.each([
  ['someone else skips the cluster', skip, { skips: [{ clusters: ['edge-1'] }] }, /no effect/],
  ['the rollout ends before a skip', skip, { finishedAt: 'now' }, /no effect/],
  ['a new rollout starts', approve, { rolloutUID: 'second' }, /new rollout/],
  ['someone else approves', approve, { offers: [{ ...approve, group: 'edge' }] }, /no effect/],
  ['another removal is held', remove, { removal: { token: 'those' } }, /Other clusters/],
])('lapses when %s', (_, offer, change, why) => {
  expect(review(draftOf(offer, onScreen), { ...onScreen, ...change }).lapsed).toMatch(why);
});
