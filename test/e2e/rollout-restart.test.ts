import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { consistently, eventually, healthyCluster, perGroup, useWorld } from '../support/index.js';
import { stage } from '../support/stage.js';

const world = useWorld();

async function soakingCanary(context) {
  const hub = await world.startHub();
  const fleet = await stage(world, context, { canary: 1, prod: 1 });
  await fleet.deployConfigMap('web', { version: 'v1' }, perGroup({ minSuccessTime: '1h' }));
  await fleet.reaches('Soaking');
  const soakEnd = async () => (await fleet.rollout('web')).status.waves[0].soakEndsAt;
  return { hub, fleet, soakEnd, before: await soakEnd() };
}

/** The restarted hub has certainly planned once it has answered an order. */
async function restart(fleet) {
  await fleet.order(() => ({ paused: true }));
  await world.startHub();
  await fleet.reaches('Paused');
}

it('resumes a recorded soak after a restart, and rewrites no replica', async (context) => {
  const { hub, fleet, soakEnd, before } = await soakingCanary(context);
  const replicas = await fleet.fingerprints();
  await hub.service.stop();
  await restart(fleet);

  expect(await soakEnd()).toBe(before);
  expect(await fleet.fingerprints()).toEqual(replicas);
});

it('starts a soak over for a break that came and went while no hub was watching', async (context) => {
  const { hub, fleet, soakEnd, before } = await soakingCanary(context);
  await hub.service.stop();
  const reports = (compliant) =>
    eventually(async () => (await fleet.replica('web', fleet.all[0])).status.compliant === compliant);
  fleet.agents.setScript(() => ({ compliant: 'NonCompliant' }));
  await reports('NonCompliant');
  fleet.agents.setScript(healthyCluster);
  await reports('Compliant');
  const recoveredAtMs = Date.now();
  await restart(fleet);

  expect(await soakEnd()).not.toBe(before);
  expect(Date.parse(await soakEnd())).toBeGreaterThanOrEqual(recoveredAtMs + 3_600_000);
});

it('releases nobody early when the PolicyRollout is deleted by hand', async (context) => {
  const { fleet } = await soakingCanary(context);
  const { metadata } = await fleet.rollout('web');
  await world.client.delete(KINDS.PolicyRollout, metadata);

  await eventually(async () => {
    const again = await fleet.rollout('web');
    return again.metadata.uid !== metadata.uid && again.status.reason === 'Soaking';
  });
  await consistently(() =>
    expect(fleet.steps.map(({ action }) => action).sort()).toEqual(['enforce', 'hold']),
  );
});
