import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { VirtualClock } from '#scheduling';
import { Memories } from './memory.js';
import { RolloutViews } from './rollout-views.js';
import { Workload } from './workload.js';

it('has large rollouts take turns, and keeps no small one waiting', async () => {
  const placed = { a: 50_000, b: 50_000, c: 50_000, small: 100, deleted: 0 };
  const targeting = {
    reach: (policy) => ({ clusters: { size: placed[policy] } }),
    set: () => ({ spec: { policies: ['a', 'b', 'c'] } }),
  };
  const transport = { of: (policy) => ({ size: policy === 'ns/deleted' ? 50_000 : 0 }) };
  const breaths = [];
  const clock = { now: () => 0, after: (ms, run) => (breaths.push(ms), run()) };
  const workload = new Workload(
    { clock, transport, records: new Map() },
    { targeting: () => targeting },
    new Memories(),
  );
  const running = new Map();
  for (const name of ['policy-a', 'policy-b', 'policyset-all', 'policy-deleted', 'policy-small'])
    void workload.inTurn(`ns/${name}`, () => new Promise((end) => running.set(name, end)));
  const turns = [];
  for (await setImmediate(); running.size > 0; await setImmediate()) {
    turns.push([...running.keys()].sort());
    for (const end of running.values()) end();
    running.clear();
  }
  expect(turns).toEqual([['policy-a', 'policy-b', 'policy-small'], ['policyset-all'], ['policy-deleted']]);
  expect(breaths).toHaveLength(20 + 10);
});

/** Policies of 100,000 clusters each, whose passes end one at a time when told to. */
function largeFleet(records) {
  const clock = new VirtualClock(0);
  const memories = new Memories();
  const [begun, ends, elsewhere, backups] = [[], [], new Set(), new Set()];
  const nameOf = (key) => key.replace('ns/policy-', '');
  const pass = (key) =>
    workload.passInTurn(key, () => new Promise((end) => (begun.push(nameOf(key)), ends.push(end))));
  const ports = {
    clock,
    transport: { of: () => ({ size: 100_000 }) },
    records: {
      get: (key) => ({
        status: { bookkeeping: {}, summary: SUMMARY, ...(records[nameOf(key)] ?? FINISHED) },
      }),
    },
    queue: {
      enqueue: (_, key) => (elsewhere.has(nameOf(key)) ? undefined : void pass(key)),
      backUp: (_, key) => (backups.add(nameOf(key)), () => backups.delete(nameOf(key))),
    },
  };
  const targeting = { reach: () => ({ clusters: { size: 0 } }) };
  const workload = new Workload(ports, { targeting: () => targeting }, memories);
  return {
    elsewhere,
    backups,
    ask: (...names) => names.forEach((name) => void pass(`ns/policy-${name}`)),
    edit: (name) => (memories.of(`ns/policy-${name}`).interrupted = true),
    async order() {
      for (let step = 0; step < 1000; step++) {
        await setImmediate();
        ends.shift()?.();
        await clock.advance(10);
      }
      return begun.splice(0).join(' ');
    },
  };
}

const SUMMARY = { clusters: 100_000, toApply: 0, progressing: 1 };
const NEWCOMERS = { bookkeeping: { newcomersOnly: true } };
const FINISHED = { finishedAt: '2026-01-01T00:00:00Z' };

it('lets a change go ahead of routine passes, and then makes each of those once, in order', async () => {
  const fleet = largeFleet({ change: {}, joined: NEWCOMERS });
  fleet.ask('a', 'b', 'joined', 'edited', 'c', 'b', 'change');
  fleet.edit('edited');
  fleet.ask('edited');
  expect(await fleet.order()).toBe('a change edited b joined c');
});

it.each([
  ['a member of a set', { reason: 'GovernedBySet', summary: { clusters: 0 } }, 'a b it'],
  ['one that is rolled back', { reason: 'RolledBack' }, 'a b it'],
  ['one that is halted', { reason: 'Halted' }, 'a it b'],
  ["the rollback of newcomers' releases", { ...NEWCOMERS, reason: 'RollingBack' }, 'a it b'],
  ['a widened placement', { ...NEWCOMERS, summary: { ...SUMMARY, toApply: 50_000 } }, 'a it b'],
])('gives %s its place', async (_, record, order) => {
  const fleet = largeFleet({ it: record });
  fleet.ask('a', 'b', 'it');
  expect(await fleet.order()).toBe(order);
});

it('keeps a backup of each pass for as long as it is postponed', async () => {
  const fleet = largeFleet({});
  fleet.ask('a', 'b', 'c', 'b');
  expect([...fleet.backups].sort()).toEqual(['b', 'c']);
  await fleet.order();
  expect([...fleet.backups]).toEqual([]);
});

it('postpones passes again that were all called during an outage', async () => {
  const fleet = largeFleet({});
  const names = ['b', 'c', 'd', 'e'];
  for (const name of names) fleet.elsewhere.add(name);
  fleet.ask('a', ...names);
  await fleet.order();
  fleet.elsewhere.clear();
  fleet.ask(...names);
  expect([...fleet.backups]).toEqual(['d', 'e']);
  expect(await fleet.order()).toBe('b c d e');
});

it('goes on with routine passes when another hub has taken one', async () => {
  const fleet = largeFleet({});
  fleet.elsewhere.add('b');
  fleet.ask('a', 'b', 'c');
  expect(await fleet.order()).toBe('a c');
});

it('counts a rollout as awaited for a minute after its end', async () => {
  const records = { change: {} };
  const fleet = largeFleet(records);
  fleet.ask('change');
  await fleet.order();
  records.change = FINISHED;
  const orders = [];
  for (let tenSeconds = 0; tenSeconds < 6; tenSeconds++) {
    fleet.ask('a', 'b', 'change');
    orders.push(await fleet.order());
  }
  expect(orders).toEqual([...Array(5).fill('a change b'), 'a b change']);
});

it('gives all who look at a changing rollout one place in the line', async () => {
  const line = [];
  const workload = { inTurn: (_, work) => new Promise((resolve) => line.push(() => resolve(work()))) };
  const views = new RolloutViews({ clock: { after: () => {} } }, {}, { latest: () => {} }, {}, workload);
  const look = () => (views.invalidate('ns/policy-a'), views.planned('ns/policy-a'));
  const early = [look(), look(), look()];
  expect(line).toHaveLength(1);
  line[0]();
  await Promise.all(early);
  void look();
  expect(line).toHaveLength(2);
});

it("shows a pass's plan in place of another, unless the rollout changed during the pass", async () => {
  const workload = { inTurn: async () => 'planned anew' };
  const views = new RolloutViews(
    { clock: { after: () => {} } },
    {},
    { latest: () => 'as stored' },
    {},
    workload,
  );
  const shows = [views.follow('ns/policy-a'), views.follow('ns/policy-b')];
  views.invalidate('ns/policy-a', true);
  views.invalidate('ns/policy-b');
  for (const show of shows) show({ plan: 'of the pass', basis: 'as it was' });
  expect(await views.planned('ns/policy-a')).toEqual({ plan: 'of the pass', basis: 'as stored' });
  expect(await views.planned('ns/policy-b')).toBe('planned anew');
});
