import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { startRedis, startSentinel } from '#sandbox';
import { startRelay } from '../support/fault-proxy.js';
import { eventually, tranche, useWorld } from '../support/index.js';
import { stage } from '../support/stage.js';

const world = useWorld();
const NO_SYNC_DELAY = ['--repl-diskless-sync-delay', '0'];

async function ask(url, ...command) {
  const redis = new Redis(url);
  return redis.call(...command).finally(() => redis.disconnect());
}

async function health({ url }) {
  const [livez, healthz, readyz, metrics] = await Promise.all(
    ['livez', 'healthz', 'readyz', 'metrics'].map((path) => fetch(`${url}/${path}`)),
  );
  return {
    codes: [livez.status, healthz.status, readyz.status],
    text: await healthz.text(),
    working: /^tranche_queue_working (\d)/m.exec(await metrics.text())[1],
  };
}

const WELL = { codes: [200, 200, 200], text: 'ok\n', working: '1' };
const refused = (why) => ({ codes: [200, 503, 503], text: expect.stringContaining(why), working: '0' });
const shows = (hub, expected) => eventually(async () => expect(await health(hub)).toEqual(expected));

async function doctor(...flags) {
  const { stdout } = await tranche([
    'doctor',
    '--kubeconfig',
    world.api.kubeconfig(),
    '-o',
    'json',
    ...flags,
  ]);
  return JSON.parse(stdout).findings.find(({ check }) => check === 'redis');
}

it('says so while its Redis takes no writes, and goes on once its address leads to a primary', async (context) => {
  const [first, second] = [await startRedis(world.sandbox), await startRedis(world.sandbox, NO_SYNC_DELAY)];
  const address = await startRelay(first.port);
  onTestFinished(address.stop);
  const hub = await world.startHub({ redisUrl: `redis://127.0.0.1:${address.port}` });
  const fleet = await stage(world, context, { all: 1 });

  await ask(first.url, 'CONFIG', 'SET', 'min-replicas-to-write', '1');
  await shows(hub, refused('NOREPLICAS'));
  await ask(first.url, 'CONFIG', 'SET', 'min-replicas-to-write', '0');
  await shows(hub, WELL);

  await ask(first.url, 'REPLICAOF', '127.0.0.1', second.port);
  await shows(hub, refused('READONLY'));
  expect((await doctor('--redis-url', first.url)).message).toContain('is a replica');
  await fleet.deployConfigMap('web', { version: 'v1' });
  address.redirect(second.port);

  await fleet.reaches('Succeeded');
  await shows(hub, WELL);
});

it('follows its Sentinels to a new primary, though one of them is down and the old primary hangs', async (context) => {
  const secured = ['--requirepass', 'data-secret', '--masterauth', 'data-secret', ...NO_SYNC_DELAY];
  const primary = await startRedis(world.sandbox, secured);
  const replica = await startRedis(world.sandbox, [
    ...secured,
    '--replicaof',
    '127.0.0.1',
    `${primary.port}`,
  ]);
  await eventually(() => replica.service.logs().includes('Finished with success'));
  const [down, sentinel] = await Promise.all(
    [1, 2].map(() =>
      startSentinel(world.sandbox, [
        'requirepass sentinel-secret',
        `sentinel monitor Jobs 127.0.0.1 ${primary.port} 1`,
        'sentinel auth-pass Jobs data-secret',
      ]),
    ),
  );
  await down.service.kill();
  const urls = [down, sentinel].map(({ port }) => `redis://:sentinel-secret@127.0.0.1:${port}`);
  const flags = ['--redis-url', 'redis://:data-secret@Jobs/2', '--redis-sentinels', urls.join()];
  const hub = await world.startHub({ args: flags });
  const fleet = await stage(world, context, { all: 1 });
  expect(await doctor(...flags)).toMatchObject({ status: 'ok' });

  primary.service.signal('SIGSTOP');
  await fleet.deployConfigMap('web', { version: 'v1' });
  await eventually(() => ask(urls[1], 'SENTINEL', 'FAILOVER', 'Jobs'));

  await fleet.reaches('Succeeded');
  await shows(hub, WELL);
  expect(hub.service.logs()).not.toContain('-secret');
});
