import { expect, it } from 'vitest';
import { MEMBERSHIP } from '#protocol/gateway';
import { MissingDatabase } from './missing-database.js';

const cluster = (name: string, transport?: string) => ({
  metadata: { name, annotations: { [MEMBERSHIP.transport]: transport } },
});

it('lets no work start, or go on, while any cluster uses a gateway', async () => {
  let change;
  const clusters = {
    hasSynced: false,
    synced: Promise.resolve(),
    onChange: (listener) => (change = listener),
  };
  const source = new MissingDatabase(clusters, { warn() {} });
  const state = () => [source.hasSynced, source.health.connected];

  change(cluster('near'));
  expect(state()).toEqual([false, false]);
  for (const name of ['far', 'farther']) change(cluster(name, 'gateway'));
  clusters.hasSynced = true;
  await clusters.synced;
  change(cluster('far'));
  expect([...state(), source.health.error.message]).toEqual([
    false,
    false,
    expect.stringContaining('--database-url'),
  ]);

  change(undefined, cluster('farther', 'gateway'));
  await source.synced;
  expect(state()).toEqual([true, true]);
  change(cluster('near', 'gateway'));
  expect(state()).toEqual([true, false]);
});
