import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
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
  const clock = { after: (ms, run) => (breaths.push(ms), run()) };
  const workload = new Workload({ clock, transport }, { targeting: () => targeting });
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
