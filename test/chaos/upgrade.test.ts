import { expect, it } from 'vitest';
import { customResourceDefinitions } from '#api/schemas';
import { consistently, perGroup, useWorld } from '../support/index.js';
import { releasedBin, releasedCrds } from '../support/released.js';
import { fleetInEachState, goesOn, HOUR, standing, takenOver } from '../support/upgrade.js';

const world = useWorld({ crds: false });

// The chart's rolling update, drawn out. Frequent sweeps give each hub the records that the other wrote.
it('restarts and releases nothing while a 0.1.0 hub and this one share a Redis', async (context) => {
  await world.api.apply(await releasedCrds('0.1.0'));
  const options = { redisUrl: (await world.redis()).url, args: ['--sweep-interval', '1s'] };
  const old = await world.startHub({ ...options, bin: await releasedBin('0.1.0') });
  const fleet = await fleetInEachState(world, context);
  const before = await standing(fleet);
  const steps = fleet.steps.length;
  const stands = (forMs: number) =>
    consistently(async () => expect(await standing(fleet)).toEqual(before), { forMs });

  await world.api.apply(customResourceDefinitions());
  await world.startHub(options);
  await takenOver(fleet);
  await stands(10_000);
  expect(fleet.steps.slice(steps)).toEqual([]);

  await fleet.deployConfigMap('fresh', { version: 'v1' }, perGroup());
  await fleet.reaches('Succeeded', 'fresh');
  await fleet.deployConfigMap('fresh', { version: 'v2' }, HOUR);
  await fleet.reaches('Soaking', 'fresh');
  await stands(5000);
  await old.service.stop();
  await stands(5000);
  await fleet.reaches('Soaking', 'fresh');
  expect(fleet.all.map((cluster) => fleet.enforced(cluster, 'fresh').join())).toEqual(['v1,v2', 'v1', 'v1']);
  await goesOn(fleet);
});
