import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { object, perGroup, tranche, useHub } from '../support/index.js';
import { stage } from '../support/stage.js';

const world = useHub({ hub: { args: ['--removal-grace', '1s'] } });

it('rolls out while an object that a hub template reads never stops changing', async (context) => {
  const fleet = await stage(world, context, { canary: 1, prod: 1 });
  const values = object(KINDS.ConfigMap, `${fleet.namespace}/values`, { data: { version: 'v1' } });
  await fleet.apply(values);
  let ticking = true;
  const tick = async () => {
    while (ticking)
      await world.client.patch(KINDS.ConfigMap, values.metadata, { data: { tick: `${Math.random()}` } });
  };
  const tickers = [tick(), tick()];
  try {
    await fleet.deployConfigMap(
      'web',
      { version: '{{hub fromConfigMap "" "values" "version" hub}}' },
      perGroup(),
    );
    await fleet.reaches('Succeeded');
    const waited = await tranche([
      'wait',
      'web',
      '-n',
      fleet.namespace,
      '--timeout',
      '20s',
      '--kubeconfig',
      world.api.kubeconfig(),
    ]);
    expect(waited.code).toBe(0);
  } finally {
    ticking = false;
    await Promise.all(tickers);
  }
  expect(fleet.all.map((cluster) => fleet.enforced(cluster))).toEqual([['v1'], ['v1']]);
});
