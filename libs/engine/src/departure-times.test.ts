import { describe, expect, it, onTestFinished } from 'vitest';
import { perGroup, placement } from '../../../test/support/builders.js';
import { Stage, web } from '../test/stage.js';
import { MemoryHub } from './in-memory.js';

const onlyCanary = { requiredClusterSelector: { labelSelector: { matchLabels: { environment: 'canary' } } } };
const fleet = (spec) => placement('team/fleet', ['canary', 'prod'], spec);
const stored = (stage) => stage.store.get('PolicyRollout', 'team/policy-web');

/** The rollout is paused, and prod has just left. */
async function leaving(terms) {
  const stage = new Stage();
  await stage.rollOut(web('v1', perGroup({}, { removal: 'Staged', ...terms })));
  await stage.order({ paused: true });
  await stage.apply(fleet({ predicates: [onlyCanary] }));
  return stage;
}

const NEW_HUBS = {
  'after a restart': (stage) => stage.restart(),
  'beside a second hub': (stage) => {
    const second = new MemoryHub(stage.store);
    onTestFinished(() => second.stop());
    return stage.wait();
  },
};

describe.each(Object.entries(NEW_HUBS))('%s, a staged removal that waits', (_, startHub) => {
  it('keeps its status, and gets no second grace period', async () => {
    const stage = await leaving();
    await stage.wait(20);
    const before = stored(stage);
    expect(before.status.reason).toBe('Paused');
    await startHub(stage);
    expect(stored(stage)).toEqual(before);
    await stage.order({ paused: false });
    expect(stage.holds).toEqual(['Release v1', 'Release nothing']);
  });

  it('is not asked for its confirmation again', async () => {
    const stage = await leaving({ maxRemovals: 0 });
    await stage.order({ confirmRemoval: { token: stage.record().removal.token } });
    await startHub(stage);
    await stage.wait(20);
    expect(stage.record().reason).toBe('Paused');
  });
});

it('begins a grace period again if the hub restarts in the middle of it', async () => {
  const stage = await leaving();
  await stage.order({ paused: false });
  await stage.restart(() => stage.wait(60));
  expect(stage.holds[1]).toBe('Release v1');
  await stage.wait(10);
  expect(stage.holds[1]).toBe('Release nothing');
});

it('gives a cluster that returns and leaves again a whole grace period', async () => {
  const stage = await leaving();
  await stage.wait(20);
  await stage.apply(fleet());
  await stage.order({ paused: false });
  await stage.apply(fleet({ predicates: [onlyCanary] }));
  expect(stage.holds[1]).toBe('Release v1');
  await stage.wait(10);
  expect(stage.holds[1]).toBe('Release nothing');
});
