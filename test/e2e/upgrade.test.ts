import { beforeAll, expect, it } from 'vitest';
import { KINDS, type Lease } from '#api';
import { customResourceDefinitions } from '#api/schemas';
import { consistently, eventually, perGroup, useWorld } from '../support/index.js';
import { releasedBin, releasedCrds } from '../support/released.js';
import { fleetInEachState, goesOn, HOUR, standing, takenOver } from '../support/upgrade.js';

const world = useWorld({ crds: false });
let bin: string;

beforeAll(async () => {
  bin = await releasedBin('0.1.0');
  await world.api.apply(await releasedCrds('0.1.0'));
});

const readyz = async ({ url }) => (await fetch(`${url}/readyz`)).text();
const leader = async () =>
  (await world.client.list<Lease>(KINDS.Lease, { namespace: 'default' }))[0]?.spec?.holderIdentity;

it("takes over 0.1.0's soak, halt and rollback as they stand, and not before its CRDs are there", async (context) => {
  const old = await world.startHub({ bin });
  const fleet = await fleetInEachState(world, context);
  const before = await standing(fleet);
  expect(before.find(({ name }) => name === 'soaking').soakEndsAt).toBeDefined();
  const steps = fleet.steps.length;

  // On the old CRDs it says what is wrong, and stays out even when the work is left to it.
  const hub = await world.startHub({ readyPath: '/livez' });
  const complaint = /PolicyRollout CRD is older than this hub.*tranche crds --group tranche.dev/;
  await eventually(async () => expect(await readyz(hub)).toMatch(complaint));
  await eventually(() => expect(hub.service.logs()).toMatch(/the Policy CRD is older/));
  await eventually(() => expect(hub.service.logs()).toMatch(complaint));
  expect(await leader()).toBeTruthy();
  await old.service.stop();
  await fleet.deployConfigMap('fresh', { version: 'v1' }, HOUR);
  await consistently(async () => expect(await leader()).toBeFalsy(), { forMs: 2500 });
  expect(fleet.steps.slice(steps)).toEqual([]);

  await world.api.apply(customResourceDefinitions());
  await fleet.reaches('Soaking', 'fresh');
  await takenOver(fleet);
  expect(await readyz(hub)).toBe('ok\n');
  await consistently(async () => expect(await standing(fleet)).toEqual(before));
  expect(fleet.steps.slice(steps).filter(({ policy }) => policy !== 'fresh')).toEqual([]);

  await goesOn(fleet);

  // It stops, too, if the old CRDs come back.
  await world.api.apply(await releasedCrds('0.1.0'));
  await eventually(async () => expect(await readyz(hub)).toMatch(complaint));
  await fleet.deployConfigMap('fresh', { version: 'v1' }, perGroup());
  await consistently(() => expect(fleet.enforced(fleet.clusters.prod[0], 'fresh')).toEqual([]));
});
