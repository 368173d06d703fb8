// Memory of two hubs, an agent and Redis under continuous rollouts: npx tsx test/bench/memory.ts --minutes 30
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Redis } from 'ioredis';
import { KINDS } from '#api';
import { freePort, type Hub } from '#sandbox';
import { mustHave, object, perGroup, policy } from '../support/builders.js';
import type { Fleet } from '../support/fleet.js';
import { eventually } from '../support/polling.js';
import { World } from '../support/world.js';

const ROUND_MS = 5000;
const MINUTE_MS = 60_000;
const MIB = 2 ** 20;
const COLLECTOR = { NODE_OPTIONS: `--import=${new URL('collect-on-signal.js', import.meta.url).href}` };

type Sample = Record<string, number>;

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '30' } } });
const minutes = Number(values.minutes);
if (!Number.isInteger(minutes) || minutes < 3) throw new Error('--minutes must be a whole number from 3 on');

async function metricMiB(url: string, name: string): Promise<number> {
  const text = await (await fetch(`${url}/metrics`)).text();
  const found = new RegExp(`^${name} (\\S+)$`, 'm').exec(text);
  if (!found) throw new Error(`${url} has no metric ${name}`);
  return Number(found[1]) / MIB;
}

/** Resident memory as the process stands, and the heap that survives a full collection. */
async function sampleProcess(name: string, { url, service }: Hub): Promise<Sample> {
  const resident = await metricMiB(url, 'process_resident_memory_bytes');
  service.signal('SIGUSR2');
  await sleep(200);
  const heap = await metricMiB(url, 'nodejs_heap_size_used_bytes');
  return { [`${name} RSS`]: resident, [`${name} heap`]: heap };
}

async function sampleRedis(redis: Redis): Promise<Sample> {
  const info = await redis.info('memory');
  const field = (name: string) => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(info)?.[1]) / MIB;
  return {
    'Redis RSS': field('used_memory_rss'),
    'Redis used': field('used_memory'),
    'Redis keys': await redis.dbsize(),
  };
}

async function rollOut(fleet: Fleet, name: string, version: number): Promise<void> {
  const configMap = object(KINDS.ConfigMap, `default/${name}`, { data: { version: String(version) } });
  const template = mustHave(name, [configMap], { pruneObjectBehavior: 'DeleteIfCreated' });
  await fleet.deploy(policy(name, [template], perGroup()));
  await eventually(
    async () => {
      await sleep(500);
      const { metadata, status } = await fleet.root(name);
      return status?.observedGeneration === metadata.generation && status?.rolloutStatus === 'Succeeded';
    },
    { timeoutMs: 2 * MINUTE_MS },
  );
}

/** Edits one lasting policy, and takes another, under a name never used before, from creation to deletion. */
async function round(world: World, fleet: Fleet, index: number): Promise<void> {
  const passing = { namespace: fleet.namespace, name: `passing-${index}` };
  await Promise.all([rollOut(fleet, 'lasting', index), rollOut(fleet, passing.name, index)]);
  await world.client.delete(KINDS.Policy, passing);
  await world.client.delete(KINDS.PlacementBinding, passing);
}

/** The least-squares slope for each step. */
function slope(series: number[]): number {
  const middle = (series.length - 1) / 2;
  const sum = (term: (offset: number, value: number) => number) =>
    series.reduce((total, value, index) => total + term(index - middle, value), 0);
  return sum((offset, value) => offset * value) / sum((offset) => offset ** 2);
}

/** The first third is left out: compiled code, pools and bounded histories fill up in it. */
function printTrend(samples: Sample[]): void {
  const settled = samples.slice(Math.floor(samples.length / 3));
  console.log(`MiB (keys: a count) over the last ${settled.length} minutes:`);
  const rows = Object.keys(settled[0]!).map((name) => {
    const series = settled.map((sample) => sample[name]!);
    const [first, last, peak] = [series[0]!, series.at(-1)!, Math.max(...series)];
    return [name, rounded({ first, last, peak, 'slope a minute': slope(series) }, 3)];
  });
  console.table(Object.fromEntries(rows));
}

function rounded(sample: Sample, digits: number): Sample {
  return Object.fromEntries(Object.entries(sample).map(([name, value]) => [name, +value.toFixed(digits)]));
}

const world = new World();
try {
  await world.start({});
  const { url: redisUrl } = await world.redis();
  const redis = new Redis(redisUrl);
  world.sandbox.defer(() => redis.disconnect());
  const [first, second] = await Promise.all([1, 2].map(() => world.startHub({ redisUrl, env: COLLECTOR })));
  const fleet = await world.fleet({ canary: 1, stage: 3, prod: 8 });
  const canary = fleet.clusters.canary[0]!;
  fleet.agents.disconnect(canary);
  const listen = `127.0.0.1:${await freePort()}`;
  const agent = await world.startAgent(canary, { args: ['--listen', listen], env: COLLECTOR });

  const samples: Sample[] = [];
  const startMs = Date.now();
  let rounds = 0;
  while (samples.length < minutes) {
    await Promise.all([round(world, fleet, rounds++), sleep(ROUND_MS)]);
    if (Date.now() - startMs < (samples.length + 1) * MINUTE_MS) continue;
    samples.push({
      ...(await sampleProcess('hub 1', first!)),
      ...(await sampleProcess('hub 2', second!)),
      ...(await sampleProcess('agent', { url: `http://${listen}`, service: agent })),
      ...(await sampleRedis(redis)),
    });
    console.log(
      JSON.stringify({ minute: samples.length, rollouts: 2 * rounds, ...rounded(samples.at(-1)!, 2) }),
    );
  }
  printTrend(samples);
} finally {
  await world.sandbox.stop();
}
