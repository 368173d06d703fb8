import { expect, it } from 'vitest';
import { consistently, eventually, healthyCluster, perGroup, useHub } from '../support/index.js';
import { stage, versionOf } from '../support/stage.js';

const world = useHub({ audit: true, hub: { args: ['--sweep-interval', '1s'] } });

const writesIn = (fleet) =>
  world.api.audit
    .writesBy('hub')
    .filter(
      ({ objectRef }) => objectRef?.namespace?.startsWith(fleet.namespace) && objectRef.resource !== 'leases',
    );

async function soakingCanary(context) {
  const fleet = await stage(world, context, { canary: 1, prod: 1 });
  await fleet.deployConfigMap('web', { version: 'v1' }, perGroup({ minSuccessTime: '1h' }));
  await fleet.reaches('Soaking');
  const soakEnd = async () => (await fleet.rollout('web')).status.waves[0].soakEndsAt;
  return { fleet, soakEnd, before: await soakEnd() };
}

/** The restarted hub has certainly planned once it has answered an order. */
async function restart(fleet) {
  await fleet.order(() => ({ paused: true }));
  await world.hub.service.start();
  await fleet.reaches('Paused');
}

it('writes nothing for finished, halted and soaking rollouts, through a restart too', async (context) => {
  const script = (replica) =>
    versionOf(replica) === 'bad' ? { compliant: 'NonCompliant' } : healthyCluster(replica);
  const fleet = await stage(world, context, { canary: 1, prod: 2 }, { script });
  await fleet.deployConfigMap('finished', { version: 'v1' }, perGroup());
  await fleet.deployConfigMap('halted', { version: 'bad' }, perGroup({ progressDeadline: '1s' }));
  await fleet.deployConfigMap('soaking', { version: 'v1' }, perGroup({ minSuccessTime: '1h' }));
  await fleet.reaches('Succeeded', 'finished');
  await fleet.reaches('Halted', 'halted');
  await fleet.reaches('Soaking', 'soaking');
  const count = () => writesIn(fleet).length;
  const settled = await eventually(async () => {
    const before = count();
    await consistently(() => count() === before);
    return before;
  });

  await world.hub.service.stop();
  await world.hub.service.start();
  await consistently(() => expect(writesIn(fleet).slice(settled)).toEqual([]), { forMs: 3000 });
});

it('resumes a recorded soak after a restart, and rewrites no replica', async (context) => {
  const { fleet, soakEnd, before } = await soakingCanary(context);
  const replicas = await fleet.fingerprints();
  await world.hub.service.stop();
  await restart(fleet);

  expect(await soakEnd()).toBe(before);
  expect(await fleet.fingerprints()).toEqual(replicas);
});

it('starts a soak over for a break that came and went while no hub was watching', async (context) => {
  const { fleet, soakEnd, before } = await soakingCanary(context);
  await world.hub.service.stop();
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
