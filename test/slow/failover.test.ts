import { Redis } from 'ioredis';
import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, CLUSTER_LEASE_NAME, KINDS, LABELS } from '#api';
import { FaultProxy } from '../support/fault-proxy.js';
import { consistently, eventually, perGroup, restAs, useWorld } from '../support/index.js';
import { stage } from '../support/stage.js';

const world = useWorld();
const TWO = { canary: 1, prod: 1 };
const SOAK_MS = 3000;

async function twoHubs() {
  const { url: redisUrl } = await world.redis();
  return Promise.all([world.startHub({ redisUrl }), world.startHub({ redisUrl })]);
}

async function startProxy({ onTestFinished }) {
  const proxy = await FaultProxy.start(world.api);
  onTestFinished(() => proxy.stop());
  return proxy;
}

async function rolloutPasses(hub) {
  const metrics = await (await fetch(`${hub.url}/metrics`)).text();
  return Number(
    /^tranche_queue_pass_seconds_count\{kind="rollout",outcome="done"\} (\d+)/m.exec(metrics)?.[1],
  );
}

describe('two hubs on one Redis', () => {
  it('share the rollouts, both serve REST, and one goes on when the other is killed', async (context) => {
    const hubs = await twoHubs();
    const fleet = await stage(world, context, { canary: 1, stage: 1, prod: 1 });
    const names = ['web', 'mail', 'shop', 'wiki'];
    for (const name of names)
      await fleet.deployConfigMap(
        name,
        { version: 'v1' },
        perGroup({}, { requireApproval: ['stage', 'prod'] }),
      );
    for (const name of names) await fleet.reaches('WaitingForApproval', name);
    for (const hub of hubs) expect(await rolloutPasses(hub)).toBeGreaterThan(0);

    const path = `/namespaces/${fleet.namespace}/rollouts/policy-web`;
    const [first, second] = hubs.map((hub) => restAs({ hub }, world.api.token()));
    const { rolloutUID } = (await fleet.rollout('web')).status;
    for (const rest of [first, second])
      await eventually(async () => expect((await rest.get(path)).body).toMatchObject({ rolloutUID }));
    expect((await first.post(`${path}/approve`, { group: 'stage', rolloutUID })).ok).toBe(true);
    await eventually(async () =>
      expect((await fleet.reaches('WaitingForApproval')).message).toContain('prod'),
    );
    await hubs[0].service.kill();
    // Nothing else moves now, so the order alone must wake the hub that stores it.
    expect((await second.post(`${path}/approve`, { group: 'prod', rolloutUID })).ok).toBe(true);

    await fleet.reaches('Succeeded');
    expect(fleet.all.map((cluster) => fleet.enforced(cluster))).toEqual([['v1'], ['v1'], ['v1']]);
  });
});

it('takes no renewal that reached a stand-by while it was frozen for a sign of life after the soak', async (context) => {
  const [working, frozen] = [await world.startHub(), await world.startHub()];
  const fleet = await stage(world, context, TWO, { script: false });
  const [canary, prod] = fleet.all;
  frozen.service.signal('SIGSTOP');
  context.onTestFinished(() => frozen.service.signal('SIGCONT'));
  const lease = { apiVersion: KINDS.Lease.apiVersion, kind: 'Lease', spec: {} };
  await fleet.apply({ ...lease, metadata: { namespace: canary, name: CLUSTER_LEASE_NAME } });
  await fleet.deployConfigMap('web', { version: 'v1' }, perGroup({ minSuccessTime: `${SOAK_MS}ms` }));
  await eventually(async () => {
    const { metadata } = await fleet.replica('web', canary);
    const lastReplicated = metadata.annotations[ANNOTATIONS.lastReplicated];
    await world.client.patchStatus(KINDS.Policy, metadata, {
      status: { lastReplicated, compliant: 'Compliant' },
    });
  });
  await fleet.reaches('WaitingForHeartbeat');

  await working.service.stop();
  frozen.service.signal('SIGCONT');
  await eventually(async () => (await rolloutPasses(frozen)) > 0);
  await consistently(() => expect(fleet.enforced(prod)).toEqual([]));
  fleet.agents.connect(canary, 1);
  await eventually(() => expect(fleet.enforced(prod)).toEqual(['v1']));
});

it('replaces a worker that has lost its way to wait for jobs', async (context) => {
  const { url: redisUrl } = await world.redis();
  await world.startHub({ redisUrl });
  const fleet = await stage(world, context, { all: 1 });
  const redis = new Redis(redisUrl);
  context.onTestFinished(() => redis.acl('SETUSER', 'default', '+bzpopmin').then(() => redis.disconnect()));
  await redis.acl('SETUSER', 'default', '-bzpopmin');
  await redis.client('KILL', 'TYPE', 'normal');

  await fleet.deployConfigMap('web', { version: 'v1' });

  await eventually(() => expect(fleet.enforced(fleet.all[0])).toEqual(['v1']));
});

describe('a hub whose cache is wrong', () => {
  it('removes replicas as orphans only once a live read finds no root', async (context) => {
    const proxy = await startProxy(context);
    const earlier = await world.startHub();
    const fleet = await stage(world, context, TWO);
    await fleet.deployConfigMap('web', { version: 'v1' });
    await fleet.reaches('Succeeded');
    await earlier.service.stop();
    const before = await fleet.fingerprints();

    const { resourceVersion } = (await fleet.root('web')).metadata;
    const listsRoots = ({ watch, path, query }) =>
      !watch && path.endsWith('/v1/policies') && query.get('labelSelector') === `!${LABELS.rootPolicy}`;
    proxy.inject(
      { status: 200, body: JSON.stringify({ metadata: { resourceVersion }, items: [] }) },
      { when: listsRoots },
    );
    const readsRoot = ({ method, path }) =>
      method === 'GET' && path.endsWith(`/${fleet.namespace}/policies/web`);
    const afterTwoReads = () => {
      const sinceMs = Date.now();
      return eventually(
        () => proxy.requests.filter((each) => each.atMs > sinceMs && readsRoot(each)).length >= 2,
      );
    };
    await world.startHub({ kubeconfig: proxy.kubeconfig('hub'), args: ['--sweep-interval', '1s'] });
    await afterTwoReads();
    expect(await fleet.fingerprints()).toEqual(before);

    const heal = proxy.inject({ status: 500 }, { when: readsRoot });
    await afterTwoReads();
    await world.client.delete(KINDS.Policy, { namespace: fleet.namespace, name: 'web' });
    await afterTwoReads();
    expect(await fleet.fingerprints()).toEqual(before);

    heal();
    for (const cluster of fleet.all) await eventually(async () => !(await fleet.replica('web', cluster)));
  });

  it('opens no wave on a soak that broke while its watch on replicas was silent', async (context) => {
    const proxy = await startProxy(context);
    await world.startHub({ kubeconfig: proxy.kubeconfig('hub') });
    const fleet = await stage(world, context, TWO, { leaseDurationSeconds: 2 });
    const [canary, prod] = fleet.all;
    const soakFor = (minSuccessTime) =>
      fleet.deployConfigMap('web', { version: 'v1' }, perGroup({ minSuccessTime }));
    await soakFor('1h');
    await fleet.reaches('Soaking');

    proxy.silence(({ query }) => query.get('labelSelector') === LABELS.rootPolicy);
    fleet.agents.setScript(() => ({ compliant: 'NonCompliant' }));
    await eventually(async () => (await fleet.replica('web', canary)).status.compliant === 'NonCompliant');
    proxy.requests.length = 0;
    await soakFor('1s');
    // The hub looks for itself, unless it has given up the silent watch already.
    await eventually(() =>
      proxy.requests.some(
        ({ path, query }) =>
          path.includes(`/${canary}/policies/`) || query.get('labelSelector') === LABELS.rootPolicy,
      ),
    );
    await consistently(() => expect(fleet.enforced(prod)).toEqual([]));
    proxy.cut();

    expect((await fleet.reaches('WaitingForClusters')).message).toContain(canary);
    await eventually(async () =>
      expect((await fleet.rollout('web')).status.reason).toBe('WaitingForClusters'),
    );
    expect(fleet.enforced(prod)).toEqual([]);
  });
});

it('mends a record that was edited by hand, and never gives a rollout the UID of an earlier one', async (context) => {
  await world.startHub();
  const fleet = await stage(world, context, TWO);
  const used = [];
  for (const version of ['v1', 'v2']) {
    await fleet.deployConfigMap('web', { version }, perGroup());
    await fleet.reaches('Succeeded');
    used.push((await fleet.rollout('web')).status.rolloutUID);
  }
  const before = await fleet.fingerprints();
  const { metadata } = await fleet.rollout('web');

  for (const status of [{ rolloutStatus: 'Failed' }, null]) {
    await world.client.patchStatus(KINDS.PolicyRollout, metadata, { status });
    await eventually(async () => expect((await fleet.rollout('web')).status.rolloutStatus).toBe('Succeeded'));
  }

  const { rolloutUID, timeline } = (await fleet.rollout('web')).status;
  expect(used).not.toContain(rolloutUID);
  expect(timeline.map(({ type }) => type)).not.toContain('Reopened');
  expect(await fleet.fingerprints()).toEqual(before);
});
