import { expect } from 'vitest';
import { healthyCluster } from '#sandbox';
import { perGroup } from './builders.js';
import { eventually } from './polling.js';
import { stage, versionOf } from './stage.js';

export const HOUR = perGroup({ minSuccessTime: '1h' });
const STATES = { finished: 'Succeeded', soaking: 'Soaking', halted: 'Halted', undone: 'RolledBack' };
const NAMES = Object.keys(STATES);

const script = (replica) =>
  versionOf(replica) === 'bad' ? { compliant: 'NonCompliant' } : healthyCluster(replica);

/** Brings a rollout into each of the `STATES`, from a first revision that succeeded. */
export async function fleetInEachState(world, context) {
  const fleet = await stage(world, context, { canary: 1, prod: 2 }, { script, minimal: true });
  await Promise.all(NAMES.map((name) => fleet.deployConfigMap(name, { version: 'v1' }, perGroup())));
  await Promise.all(NAMES.map((name) => fleet.reaches('Succeeded', name)));
  await fleet.deployConfigMap('soaking', { version: 'v2' }, HOUR);
  await fleet.deployConfigMap('halted', { version: 'bad' }, perGroup({ progressDeadline: '1s' }));
  await fleet.deployConfigMap('undone', { version: 'bad' }, perGroup({ progressDeadline: '1h' }));
  await eventually(() => fleet.enforced(fleet.all[0], 'undone').includes('bad'));
  await fleet.order((rollback) => ({ rollback }), 'undone');
  await Promise.all(NAMES.map((name) => fleet.reaches(STATES[name], name)));
  await eventually(() =>
    fleet.all.every((cluster) => fleet.stepsOf(cluster, 'undone').at(-1).version === 'v1'),
  );
  return fleet;
}

/** All that an upgrade must leave as it is. */
export const standing = (fleet) =>
  Promise.all(
    NAMES.map(async (name) => {
      const { metadata, status } = await fleet.rollout(name);
      const { rolloutUID, rolloutStatus, reason, startedAt, waves } = status;
      const rollout = { uid: metadata.uid, rolloutUID, rolloutStatus, reason, startedAt };
      return { name, ...rollout, soakEndsAt: waves[0].soakEndsAt, replicas: await fleet.fingerprints(name) };
    }),
  );

/** Waits until this release has written each record. */
export async function takenOver(fleet) {
  for (const name of NAMES)
    await eventually(async () =>
      expect((await fleet.rollout(name)).status.bookkeeping.recordUID).toBeDefined(),
    );
}

/** Shows that each rollout goes on from where it stood: by the report, and to the revision, that were stored. */
export async function goesOn(fleet) {
  const [canary, prod] = fleet.all;
  await fleet.deployConfigMap('soaking', { version: 'v2' }, perGroup({ minSuccessTime: '1s' }));
  await fleet.order((rollback) => ({ rollback }), 'halted');
  await fleet.deployConfigMap('undone', { version: 'v3' }, HOUR);
  await fleet.reaches('Succeeded', 'soaking');
  await fleet.reaches('RolledBack', 'halted');
  await fleet.reaches('Soaking', 'undone');
  const enforced = (cluster) =>
    ['soaking', 'halted', 'undone'].map((name) => fleet.enforced(cluster, name).join());
  await eventually(() =>
    expect([enforced(canary), enforced(prod)]).toEqual([
      ['v1,v2', 'v1,bad,v1', 'v1,bad,v1,v3'],
      ['v1,v2', 'v1,v1', 'v1,v1'],
    ]),
  );
}
