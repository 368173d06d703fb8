import { expect, it } from 'vitest';
import { perGroup } from '../../../test/support/builders.js';
import { Stage, web } from '../test/stage.js';

/** A canary that has just succeeded, and a check that fails in the runs that are listed, from 1. */
async function measured(settings, failing = []) {
  const stage = new Stage();
  const runs = [];
  stage.probe = () => ({ passed: !failing.includes(runs.push(stage.clock.now())), message: 'measured' });
  const checks = [
    { name: 'errors', interval: '1m', http: { url: 'http://probe' }, groups: ['canary'], ...settings },
  ];
  await stage.apply(web('v1', perGroup({ minSuccessTime: '5m' }, { checks })));
  const succeededAtMs = stage.clock.now();
  await stage.report('canary');
  const wait = async (minutes) => {
    await stage.wait(minutes * 60);
    stage.link('canary').renew({ proof: String(stage.clock.now()) });
    await stage.wait();
  };
  return { stage, wait, firstRunAfterMs: () => runs[0] - succeededAtMs };
}

it('first runs a check after its initial delay, and then for a whole soak', async () => {
  const { stage, wait, firstRunAfterMs } = await measured({ initialDelay: '2m' });
  await wait(6);
  expect([firstRunAfterMs(), stage.holds[1]]).toEqual([120_000, 'Wait v1']);
  await wait(1.5);
  expect(stage.holds[1]).toBe('Release v1');
});

it.each([
  [0, [3], 'Wait v1'],
  [1, [3], 'Release v1'],
  [1, [2, 4], 'Wait v1'],
  [2, [2, 3], 'Release v1'],
])(
  'with failureLimit %i and failures in runs %j, prod holds %s after one soak',
  async (failureLimit, failing, held) => {
    const { stage, wait } = await measured({ failureLimit }, failing);
    await wait(5.5);
    expect(stage.holds[1]).toBe(held);
  },
);

it('opens no wave on a run that failed within the limit', async () => {
  const { stage, wait } = await measured({ failureLimit: 5 }, [6, 7]);
  await wait(6.5);
  expect([stage.record().checks[0].result, stage.holds[1]]).toEqual(['Retrying', 'Wait v1']);
  await wait(1);
  expect(stage.holds[1]).toBe('Release v1');
});
