import { Redis } from 'ioredis';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { KINDS } from '#api';
import { createLogger, Metrics } from '#telemetry';
import { EmbeddedBackend } from '../../apps/hub/src/queue/embedded-backend.js';
import { RedisBackend } from '../../apps/hub/src/queue/redis-backend.js';
import { redisSettings } from '../../apps/hub/src/queue/redis-settings.js';
import { WorkQueue } from '../../apps/hub/src/queue/work-queue.js';
import { startRelay } from '../support/fault-proxy.js';
import { consistently, eventually, useWorld } from '../support/index.js';

const world = useWorld({ crds: false });
const log = createLogger({ name: 'test', level: 'silent' });
const BRIEFLY = { forMs: 300 };

/** The Lease's namespace and the Redis prefix, which make the queues of one test replicas of one hub. */
let scope: string;
beforeEach(async () => void (scope = await world.namespace()));

const embedded = async () => new EmbeddedBackend(world.client, scope, log, () => 0);
const bullmq = async ({ prefix = scope, url = '' } = {}) =>
  new RedisBackend(redisSettings({ redisUrl: url || (await world.redis()).url }), async () => prefix, log);

/** A queue whose kinds `a` and `b` record each pass, and then do what the test says. */
async function start(backend, { reconcile = (..._) => undefined, keys = [], concurrency = 4 } = {}) {
  const metrics = new Metrics();
  const queue = new WorkQueue(await backend, log, metrics);
  const passes = [];
  for (const kind of ['a', 'b']) {
    queue.register(kind, {
      concurrency,
      keys: () => (kind === 'a' ? keys : []),
      reconcile: async (key, signal) => {
        passes.push({ key, signal, atMs: Date.now() });
        return reconcile(key, passes.filter((pass) => pass.key === key).length, signal);
      },
    });
  }
  onTestFinished(() => queue.stop());
  queue.start();
  await eventually(() => queue.problem === undefined);
  return { queue, passes, metrics, ran: () => passes.map((pass) => pass.key) };
}

function gate() {
  let open;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

const untilAborted = (_key, _count, signal) =>
  new Promise((resolve) => signal.addEventListener('abort', resolve));

describe.each([
  ['the embedded queue', embedded],
  ['BullMQ', bullmq],
])('%s', (_, backend) => {
  it('makes one pass of a burst of events, whatever the key', async () => {
    const { queue, ran } = await start(backend());
    const keys = ['ns/name', '42', 'a:b:c', ''];
    for (let event = 0; event < 10_000; event++) queue.enqueue('a', keys[event % keys.length]);
    await eventually(() => ran().length >= keys.length);
    await consistently(() => expect(ran().sort()).toEqual(keys.sort()), BRIEFLY);
  });

  it('makes one more pass for the events that came during a pass', async () => {
    const { open, opened } = gate();
    const { queue, ran } = await start(backend(), { reconcile: () => opened });
    queue.enqueue('a', 'k');
    await eventually(() => ran().length === 1);
    await consistently(() => (queue.enqueue('a', 'k'), ran().length === 1), BRIEFLY);
    open();
    await eventually(() => ran().length === 2);
    await consistently(() => ran().length === 2, BRIEFLY);
  });

  it('retries a failing key ever more slowly, and holds up no other', async () => {
    const reconcile = (key, count) => {
      if (key === 'broken' && count <= 4) throw new Error('broken');
    };
    const { queue, passes, ran } = await start(backend(), { reconcile, concurrency: 1 });
    queue.enqueue('a', 'broken');
    queue.enqueue('a', 'sound');
    await eventually(() => passes.length === 6);
    expect(ran().indexOf('sound')).toBe(1);
    expect(passes[5].atMs - passes[4].atMs).toBeGreaterThanOrEqual(400);
  });

  it('wakes a key at the earliest time asked for, and not before', async () => {
    const { queue, passes } = await start(backend(), {
      reconcile: (_, count) => (count === 1 ? { wakeAtMs: Date.now() + 200 } : undefined),
    });
    const soonMs = Date.now() + 200;
    for (const timeMs of [soonMs + 1e10, soonMs, soonMs + 1e6]) queue.enqueueAt('a', 'k', timeMs);
    await eventually(() => passes.length === 2);
    expect(passes[0].atMs).toBeGreaterThanOrEqual(soonMs);
    expect(passes[1].atMs - passes[0].atMs).toBeGreaterThanOrEqual(200);
  });

  it('does not let a distant wake-up swallow an event', async () => {
    const reconcile = (key, count) => {
      if (count === 1) queue.enqueue('a', key);
      return { wakeAtMs: Date.now() + 1e6 };
    };
    const { queue, passes } = await start(backend(), { reconcile });
    queue.enqueue('a', 'k');
    await eventually(() => passes.length === 2);
    queue.enqueue('a', 'k');
    await eventually(() => passes.length === 3);
  });

  it("serves one kind through another's backlog, and reports the depth", async () => {
    const { queue, ran, metrics } = await start(backend(), { reconcile: untilAborted });
    for (let key = 0; key < 504; key++) queue.enqueue('a', String(key));
    queue.enqueue('b', 'urgent');
    await eventually(() => ran().includes('urgent'));
    await eventually(async () =>
      expect(await metrics.render()).toContain('tranche_queue_depth{kind="a"} 500\n'),
    );
    await eventually(() => expect(ran()).toHaveLength(5));
  });

  it('serves a namespace while the slow keys of another wait for workers', async () => {
    const { queue, ran } = await start(backend(), { reconcile: untilAborted });
    for (let name = 0; name < 40; name++) queue.enqueue('a', `slow/${name}`);
    await eventually(() => ran().length === 4);
    queue.enqueue('a', 'other/edit');
    await eventually(() => expect(ran().slice(4)).toEqual(['other/edit']));
  });

  it('runs every key at the start and at each sweep, but not while paused', async () => {
    const { queue, ran } = await start(backend(), { keys: ['x', 'y'] });
    await eventually(() => ran().length === 2);
    queue.setPaused(true);
    queue.sweep();
    await consistently(() => ran().length === 2, BRIEFLY);
    queue.setPaused(false);
    await eventually(() => expect(ran().sort()).toEqual(['x', 'x', 'y', 'y']));
  });

  it('never runs a key twice at once or leaves it stale, with two hubs', async () => {
    const [written, read, running] = [new Map(), new Map(), new Set()];
    let overlaps = 0;
    const reconcile = async (key) => {
      if (running.has(key)) overlaps++;
      running.add(key);
      read.set(key, written.get(key));
      await new Promise((resolve) => setTimeout(resolve, 2));
      running.delete(key);
    };
    const hubs = [await start(backend(), { reconcile }), await start(backend(), { reconcile })];
    for (let event = 0; event < 1000; event++) {
      const key = `k${(event * 7) % 20}`;
      written.set(key, event);
      for (const { queue } of hubs) queue.enqueue('a', key);
      if (event % 5 === 0) await new Promise((resolve) => setTimeout(resolve, 1));
    }
    await eventually(() => expect(read).toEqual(written));
    expect(overlaps).toBe(0);
    expect(hubs.map(({ passes }) => passes.length > 0)).toEqual([true, backend === bullmq]);
  });

  it('aborts its passes when it stops, and another hub takes over', async () => {
    const keys = [];
    const first = await start(backend(), { reconcile: untilAborted });
    first.queue.enqueue('a', 'k');
    await eventually(() => first.passes.length === 1);
    const second = await start(backend(), { keys });
    if (backend === embedded) keys.push('k');
    await first.queue.stop();
    expect(first.passes[0].signal.aborted).toBe(true);
    await eventually(() => expect(second.ran()).toEqual(['k']));
  });
});

describe('the embedded queue', () => {
  it('holds its Lease for longer in a large fleet', async () => {
    await start(Promise.resolve(new EmbeddedBackend(world.client, scope, log, () => 100_000)));
    const read = () => world.client.get(KINDS.Lease, { namespace: scope, name: 'tranche-hub' });
    await eventually(async () => expect((await read()).spec.leaseDurationSeconds).toBe(30));
  });

  it('stops work when another hub has its Lease', async () => {
    const { queue, passes } = await start(embedded(), { reconcile: untilAborted, keys: ['k'] });
    await eventually(() => passes.length === 1);
    const taken = { spec: { holderIdentity: 'another', leaseDurationSeconds: 600 } };
    await world.client.patch(KINDS.Lease, { namespace: scope, name: 'tranche-hub' }, taken);
    await eventually(() => passes[0].signal.aborted);
    queue.enqueue('a', 'other');
    await consistently(() => passes.length === 1, BRIEFLY);
  });
});

describe('BullMQ', () => {
  it('gives up the pass and the wake-ups of a hub that has gone silent to another', async () => {
    const relay = await startRelay(Number(new URL((await world.redis()).url).port));
    const lost = await start(bullmq({ url: `redis://127.0.0.1:${relay.port}` }), { reconcile: untilAborted });
    onTestFinished(relay.stop);
    lost.queue.enqueue('a', 'running');
    await eventually(() => lost.passes.length === 1);
    lost.queue.enqueueAt('b', 'soaking', Date.now() + 5000);
    await eventually(async () => (await storedKeys()).includes('b:delayed'));
    relay.silence();
    const other = await start(bullmq());
    await eventually(() => expect(other.ran().sort()).toEqual(['running', 'soaking']));
    expect(lost.passes[0].signal.aborted).toBe(true);
  });

  it('waits while Redis is down, says why, and does everything once it is back empty', async () => {
    const { service } = await world.redis();
    const reconcile = (key, count, signal) =>
      key === 'cut' && count === 1 ? untilAborted(key, count, signal) : {};
    const { queue, ran } = await start(bullmq(), { keys: ['swept'], reconcile });
    queue.enqueue('a', 'cut');
    await eventually(() => ran().length === 2);
    await service.kill();
    await eventually(() =>
      expect(queue.problem).toMatch(/^cannot use Redis at 127.0.0.1:\d+: .*ECONNREFUSED/),
    );
    queue.enqueue('b', 'meanwhile');
    await consistently(() => ran().length === 2, BRIEFLY);
    await service.start();
    await eventually(() => expect(new Set(ran().slice(2))).toEqual(new Set(['cut', 'meanwhile', 'swept'])));
    expect(queue.problem).toBeUndefined();
  });

  it('keeps hubs with different prefixes apart, and leaves nothing behind in Redis', async () => {
    const stranger = await start(bullmq({ prefix: `${scope}-stranger` }));
    const { queue, passes } = await start(bullmq(), {
      reconcile: (_, count) => (count === 1 ? { wakeAtMs: Date.now() + 50 } : undefined),
    });
    for (let key = 0; key < 200; key++) queue.enqueue('a', String(key));
    await eventually(() => passes.length >= 400);
    const perKey = async () =>
      (await storedKeys()).filter((key) => !/^(probe|[ab]:(id|meta|events|marker|stalled.*))$/.test(key));
    await eventually(async () => expect(await perKey()).toEqual([]));
    expect(await askRedis((redis) => redis.xlen(`${scope}:a:events`))).toBeLessThan(300);
    expect(stranger.passes).toEqual([]);
  });
});

async function askRedis(question) {
  const redis = new Redis((await world.redis()).url);
  return question(redis).finally(() => redis.disconnect());
}

async function storedKeys() {
  return (await askRedis((redis) => redis.keys(`${scope}:*`))).map((key) => key.slice(scope.length + 1));
}
