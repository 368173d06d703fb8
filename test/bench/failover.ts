// How long killing one of two hubs holds a rollout up: npx tsx test/bench/failover.ts [KILLS]
import { setTimeout as sleep } from 'node:timers/promises';
import { isWaiting, stampOf } from '#api';
import { healthyCluster, type Script } from '#sandbox';
import { eventually } from '../support/polling.js';
import { World } from '../support/world.js';
import { Dice } from '../chaos/dice.js';

const CLUSTERS = 40;
const kills = Number(process.argv[2] ?? 10);
const dice = new Dice('failover');

/** One cluster at a time with no soak keeps a pass running, so a kill is likely to leave a lock behind. */
const rolloutStrategy = { type: 'Progressive', progressive: { maxConcurrency: 1 } } as const;
const releasedAtMs = new Map<string, number>();
const script: Script = (replica, cluster) => {
  const isNew = JSON.stringify(replica.spec).includes(`"version":"${version}"`) && !isWaiting(replica);
  if (isNew) releasedAtMs.set(cluster, Date.parse(stampOf(replica)!));
  return healthyCluster(replica);
};
let version = 0;

const world = new World();
try {
  await world.start({});
  const { url: redisUrl } = await world.redis();
  const hubs = await Promise.all([world.startHub({ redisUrl }), world.startHub({ redisUrl })]);
  const fleet = await world.fleet({ all: CLUSTERS }, { script });
  const pausesMs: number[] = [];
  for (version = 1; version <= kills; version++) {
    releasedAtMs.clear();
    await fleet.deployConfigMap('web', { version: String(version) }, { rolloutStrategy });
    await eventually(() => releasedAtMs.size >= 2);
    await sleep(dice.between(0, 200));
    const { service } = dice.pick(hubs);
    await service.kill();
    if (releasedAtMs.size === CLUSTERS) throw new Error('the rollout ended before the kill');
    await eventually(() => releasedAtMs.size === CLUSTERS);
    const times = [...releasedAtMs.values()].sort((a, b) => a - b);
    pausesMs.push(Math.max(...times.slice(1).map((atMs, index) => atMs - times[index]!)));
    await service.start();
  }
  console.log(
    'The longest pause between two releases in each rollout, in ms:',
    pausesMs.sort((a, b) => a - b),
  );
} finally {
  await world.sandbox.stop();
}
