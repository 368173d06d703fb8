import { describe, expect, it } from 'vitest';
import { orderKey } from '#api';
import { rollout, SIGNATURE, summary } from '../test/builders.js';
import { consequenceOfApproval } from './approval-orders.js';
import { offersFor } from './offers.js';
import { decideOrder } from './orders.js';
import { storeOrder } from './store-order.js';

const earlier = { rolloutUID: 'r2', by: 'bob', at: '2026-03-01T09:00:00.000Z' };
const given = { rolloutUID: 'r2', ...SIGNATURE };
const halted = {
  rolloutStatus: 'Failed',
  reason: 'Halted',
  summary: summary({ failed: 1, timeOut: 1, toApply: 4 }),
};
const succeeded = { rolloutStatus: 'Succeeded', reason: 'Succeeded', finishedAt: earlier.at, waves: [] };
const rolledBack = { ...halted, reason: 'RolledBack', rollback: { at: earlier.at } };
const governed = { reason: 'GovernedBySet', governedBy: ['policyset-base'], waves: [] };
const held = { removal: { token: 't1', clusters: 40 } };
const carriedOut = (name) => ({ bookkeeping: { [name]: orderKey(earlier) } });
const approve = (group) => ({ order: 'approve', group });
const confirm = (token) => ({ order: 'confirm-removal', token });
const [pause, resume, retry, rollback] = ['pause', 'resume', 'retry', 'rollback'].map((order) => ({ order }));
const rollbackTo = (to) => ({ order: 'rollback', to });
const skip = (...clusters) => ({ order: 'skip', clusters, reason: 'why' });
const expedite = { order: 'expedite', reason: 'why' };
const skipped = { ...earlier, clusters: ['a'], reason: 'down' };
const revisions = ['bbbb2222', 'aaaa1111'].map((revision) => ({ revision, rolloutUID: `of-${revision}` }));
const kept = { revisions, lastSucceeded: revisions[0] };
const byTwo = (...by) =>
  rollout(
    { waves: [{ ...rollout().status.waves[1], approvals: { needed: 2, by } }] },
    { approvals: by.map((person) => ({ ...earlier, group: 'prod', by: person })) },
  );

describe('an order', () => {
  it.each([
    ['approves a group', rollout(), approve('prod'), { approvals: [{ group: 'prod', ...given }] }],
    [
      'adds a wave to the approvals, and prunes those of past rollouts',
      rollout(
        {},
        {
          approvals: [
            { ...earlier, group: 'prod', rolloutUID: 'r1' },
            { ...earlier, group: 'prod-1' },
          ],
        },
      ),
      approve('prod-2'),
      {
        approvals: [
          { ...earlier, group: 'prod-1' },
          { group: 'prod-2', ...given },
        ],
      },
    ],
    [
      'approves a group whose present waves are all approved, since it may grow another',
      rollout({}, { approvals: ['prod-1', 'prod-2'].map((group) => ({ ...earlier, group })) }),
      approve('prod'),
      { approvals: [expect.anything(), expect.anything(), { group: 'prod', ...given }] },
    ],
    ['pauses', rollout(), pause, { paused: true, pauseOrder: SIGNATURE }],
    ['pauses ahead of the next revision', rollout(succeeded), pause, { paused: true, pauseOrder: SIGNATURE }],
    [
      'pauses before the hub has started',
      { ...rollout(), status: undefined },
      pause,
      { paused: true, pauseOrder: SIGNATURE },
    ],
    ['resumes', rollout({}, { paused: true }), resume, { paused: false, pauseOrder: SIGNATURE }],
    [
      'lifts a pause that a set has since made moot',
      rollout(governed, { paused: true }),
      resume,
      { paused: false, pauseOrder: SIGNATURE },
    ],
    ['retries a halt', rollout(halted), retry, { retry: given }],
    [
      'retries a second halt',
      rollout({ ...halted, ...carriedOut('retry') }, { retry: earlier }),
      retry,
      { retry: given },
    ],
    ['rolls back in flight', rollout(), rollback, { rollback: given }],
    [
      'withdraws a retry that still waits',
      rollout(rolledBack, { retry: earlier }),
      rollback,
      { rollback: given, retry: null },
    ],
    [
      'withdraws a rollback that still waits',
      rollout(halted, { rollback: earlier }),
      retry,
      { retry: given, rollback: null },
    ],
    [
      'keeps its reason',
      rollout(halted),
      { ...retry, reason: 'why' },
      { retry: { ...given, reason: 'why' } },
    ],
    [
      'rolls a success back',
      rollout({ ...succeeded, ...kept }),
      rollbackTo('previous'),
      { rollback: { ...given, to: 'bbbb2222' } },
    ],
    [
      'rolls further back',
      rollout({ ...rolledBack, ...kept }),
      rollbackTo('aaaa'),
      { rollback: { ...given, to: 'aaaa1111' } },
    ],
    [
      'replaces a waiting rollback to another revision',
      rollout(kept, { rollback: { ...earlier, to: 'previous' } }),
      rollbackTo('aaaa'),
      { rollback: { ...given, to: 'aaaa1111' } },
    ],
    [
      "adds a second person's approval",
      byTwo('bob'),
      approve('prod'),
      { approvals: [expect.anything(), { group: 'prod', ...given }] },
    ],
    [
      'skips who is not yet skipped, and prunes past skips',
      rollout(halted, { skips: [{ ...skipped, rolloutUID: 'r1' }, skipped] }),
      skip('a', 'b', 'b'),
      { skips: [skipped, { ...given, clusters: ['b'], reason: 'why' }] },
    ],
    ['expedites', rollout(), expedite, { expedite: { ...given, reason: 'why' } }],
    ['confirms a removal', rollout(held), confirm('t1'), { confirmRemoval: { token: 't1', ...SIGNATURE } }],
  ])('%s', (_, before, order, patch) => {
    expect(decideOrder(before, order, SIGNATURE)).toEqual({
      outcome: 'Stored',
      message: expect.any(String),
      patch,
    });
  });

  it.each([
    [
      'a repeated approval',
      rollout({}, { approvals: [{ ...earlier, group: 'prod' }] }),
      approve('prod'),
      'AlreadyStored',
    ],
    [
      'a wave of an approved group',
      rollout({}, { approvals: [{ ...earlier, group: 'prod' }] }),
      approve('prod-2'),
      'AlreadyStored',
    ],
    ['a repeated pause', rollout({}, { paused: true }), pause, 'AlreadyStored'],
    ['a retry that still waits', rollout(halted, { retry: earlier }), retry, 'AlreadyStored'],
    ['a rollback that still waits', rollout({}, { rollback: earlier }), rollback, 'AlreadyStored'],
    [
      'a repeated confirmation',
      rollout({}, { confirmRemoval: { token: 't1' } }),
      confirm('t1'),
      'AlreadyStored',
    ],
    ["the same person's second approval", byTwo('alice'), approve('prod'), 'AlreadyStored'],
    ["a third person's approval", byTwo('bob', 'carol'), approve('prod'), 'AlreadyStored'],
    [
      'a waiting rollback to that revision',
      rollout(kept, { rollback: { ...earlier, to: 'previous' } }),
      rollbackTo('bbbb'),
      'AlreadyStored',
    ],
    [
      'a rollback to where it is',
      rollout({ ...rolledBack, ...kept }),
      rollbackTo('previous'),
      'AlreadyStored',
    ],
    ['a repeated skip', rollout(halted, { skips: [skipped] }), skip('a'), 'AlreadyStored'],
    ['a repeated expedite', rollout({ expedited: earlier }), expedite, 'AlreadyStored'],
    ['a skip after success', rollout(succeeded), skip('a'), 'NoEffect'],
    ['an expedite after success', rollout(succeeded), expedite, 'NoEffect'],
    ['a resume with no pause', rollout(), resume, 'NoEffect'],
    ['a retry with no failure', rollout(), retry, 'NoEffect'],
    ['a rollback after success', rollout(succeeded), rollback, 'NoEffect'],
    [
      'a second rollback',
      rollout({ ...rolledBack, ...carriedOut('rollback') }, { rollback: earlier }),
      rollback,
      'NoEffect',
    ],
    ['a confirmation with nothing held', rollout(), confirm('t1'), 'NoEffect'],
  ])('stores nothing for %s', (_, before, order, outcome) => {
    const message = expect.stringMatching(outcome === 'NoEffect' ? /no effect/ : /already/);
    expect(decideOrder(before, order, SIGNATURE)).toEqual({ outcome, message });
  });

  it.each([
    ...[approve('prod'), pause, resume, retry, rollback, confirm('t1')].map((order) => [
      `${order.order} for a past rollout`,
      rollout({ ...halted, ...held }),
      { ...order, rolloutUID: 'r1' },
      { code: 'stale-rollout', facts: { rolloutUID: 'r2' } },
    ]),
    ['a retry before the start', { ...rollout(), status: undefined }, retry, { code: 'stale-rollout' }],
    [
      'an unknown group',
      rollout(),
      approve('prd'),
      { code: 'unknown-group', facts: { groups: ['canary', 'prod', 'prod-1', 'prod-2'] } },
    ],
    [
      'an unknown revision',
      rollout(kept),
      rollbackTo('cccc'),
      { code: 'unknown-revision', message: expect.stringContaining('bbbb2222, aaaa1111') },
    ],
    [
      'a previous revision where there is none',
      rollout(succeeded),
      rollbackTo('previous'),
      { code: 'unknown-revision', facts: { revisions: [] } },
    ],
    ['another removal', rollout(held), confirm('t0'), { code: 'stale-removal' }],
    [
      'a policy that a set governs',
      rollout(governed),
      pause,
      { code: 'governed-by-set', facts: { governedBy: ['policyset-base'] } },
    ],
  ])('is refused: %s', (_, before, order, refusal) => {
    expect(() => decideOrder(before, order, SIGNATURE)).toThrow(expect.objectContaining(refusal));
  });
});

describe('storing an order', () => {
  /** Each read gives the next state, and only a write on the last one holds. */
  function changing(...states) {
    const written = [];
    let version = -1;
    return {
      written,
      clusters: async () => new Set(['a', 'b']),
      read: async () => ({ ...states[++version], metadata: { resourceVersion: String(version) } }),
      write: async (patch) =>
        patch.metadata.resourceVersion === String(states.length - 1) && written.push(patch) > 0,
    };
  }

  it("keeps another's approval that won the race", async () => {
    const store = changing(rollout(), rollout({}, { approvals: [{ ...earlier, group: 'prod-1' }] }));
    await storeOrder(store, approve('prod-2'), SIGNATURE);
    expect(store.written[0].spec.approvals.map(({ group }) => group)).toEqual(['prod-1', 'prod-2']);
  });

  it('never carries an approval over to a rollout that started meanwhile', async () => {
    const store = changing(rollout(), rollout({ rolloutUID: 'r3' }));
    await expect(storeOrder(store, approve('prod'), SIGNATURE)).rejects.toMatchObject({
      code: 'stale-rollout',
    });
    expect(store.written).toEqual([]);
  });

  it('does carry a pause over', async () => {
    const store = changing(rollout(), rollout({ rolloutUID: 'r3' }));
    expect(await storeOrder(store, pause, SIGNATURE)).toMatchObject({ outcome: 'Stored', rolloutUID: 'r3' });
  });

  it('leaves nothing of the order that it replaces', async () => {
    const old = { ...earlier, rolloutUID: 'r1', to: 'aaaa1111', reason: 'last week' };
    const store = changing(rollout(kept, { rollback: old }));
    await storeOrder(store, rollback, SIGNATURE);
    expect(store.written[0].spec.rollback).toStrictEqual({ ...given, to: null, reason: null });
  });

  it('skips no cluster that the rollout does not have', async () => {
    await expect(storeOrder(changing(rollout()), skip('a', 'c'), SIGNATURE)).rejects.toMatchObject({
      code: 'unknown-cluster',
      message: 'This rollout does not reach c.',
    });
  });

  it('gives up, and says so, if every write conflicts', async () => {
    const store = { read: async () => rollout(), write: async () => false };
    await expect(storeOrder(store, pause, SIGNATURE)).rejects.toMatchObject({ code: 'busy' });
  });
});

it.each([
  ['awaiting approval', rollout(), ['approve prod-1 3', 'approve prod-2 2', 'pause 5', 'expedite 5']],
  [
    'halted and paused',
    rollout({ ...halted, ...kept, halt: { clusters: ['a'] }, waves: [] }, { paused: true }),
    ['resume 0', 'retry 2', 'rollback 6', 'rollback bbbb2222 6', 'rollback aaaa1111 6', 'skip 1'],
  ],
  ['halted before a wave that needs approval', rollout({ ...halted, halt: {} }), ['retry 2']],
  ['rolled back', rollout({ ...rolledBack, halt: {} }), ['retry 6']],
  ['under way with nothing to wait for', rollout({ waves: [] }), ['pause 5']],
  [
    'under way with a soak ahead',
    rollout({ waves: [], bookkeeping: { settings: { 'fleet.minSuccessTime': '5m' } } }),
    ['pause 5', 'expedite 5'],
  ],
  ['in its last wave', rollout({ waves: [], summary: summary({ progressing: 2 }) }), []],
  [
    'holding a removal',
    rollout({ ...succeeded, ...held, summary: summary({ succeeded: 2 }) }),
    ['confirm-removal 40'],
  ],
  [
    'Succeeded',
    rollout({ ...succeeded, ...kept, summary: summary({ succeeded: 2 }) }),
    ['rollback bbbb2222 2', 'rollback aaaa1111 2'],
  ],
  ['governed by a set', rollout(governed), []],
  ['refused for its strategy', rollout({ ...halted, reason: 'InvalidStrategy', waves: [] }), ['pause 4']],
])('offers what has an effect on a rollout that is %s, with its clusters', (_, state, offers) => {
  expect(
    offersFor(state).map(({ order, group, to, clusters }) =>
      [order, group, to, clusters].filter((word) => word !== undefined).join(' '),
    ),
  ).toEqual(offers);
});

it.each([
  [
    'a pause where a set has some clusters',
    rollout({ governedBy: ['policyset-base'] }),
    pause,
    /does not reach the clusters of policyset-base/,
  ],
  ['the undo of a first rollout', rollout({ bookkeeping: { undoable: true } }), rollback, /^Undo/],
  ['an approval out of order', rollout({ strategy: 'ManualPerGroup' }), approve('prod-2'), /AHEAD of prod-1/],
  [
    'an early approval',
    rollout({ strategy: 'ProgressivePerGroup' }),
    approve('prod-2'),
    /still waits for prod-1/,
  ],
  ['the first of two approvals', byTwo(), approve('prod-1'), /needs one more person|one of the 2 approvals/],
  ['the second of two', byTwo('bob'), approve('prod-1'), /So has bob|approved by bob/],
])('promises no more than the hub will do for %s', (_, state, order, words) => {
  expect(decideOrder(state, order, SIGNATURE).message).toMatch(words);
  const offer = offersFor(state).find((each) => each.order === order.order && each.group === order.group);
  expect(offer.consequence).toMatch(words);
});

it.each([
  ['could only halt', rollout(), /only halts this rollout: no earlier success/],
  ['has failed', rollout({ ...rolledBack, ...kept, reason: 'RollbackFailed' }), /bbbb2222 has failed/],
  ['is under way', rollout({ ...rolledBack, ...kept, reason: 'RollingBack' }), /under way/],
])('says of a rollback that it %s', (_, state, words) => {
  expect(decideOrder(state, rollback, SIGNATURE).message).toMatch(words);
});

it('says before and after an approval that it covers a removal', () => {
  const removing = rollout({ bookkeeping: { leavers: 'digest' } });
  expect(decideOrder(removing, approve('prod'), SIGNATURE).message).toContain('REMOVAL');
  expect(consequenceOfApproval(removing.status, removing.status.waves[1])).toContain('REMOVAL');
  expect(decideOrder(rollout(), approve('prod'), SIGNATURE).message).not.toContain('REMOVAL');
});
