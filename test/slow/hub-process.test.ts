import { createServer } from 'node:tls';
import { Redis } from 'ioredis';
import { Agent, request } from 'undici';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { CLUSTER_LEASE_NAME, KINDS } from '#api';
import { KubeClient } from '#kube';
import { installCrds } from '#sandbox';
import { createLogger } from '#telemetry';
import { Heartbeats } from '../../apps/hub/src/cache/heartbeats.js';
import { HubCache } from '../../apps/hub/src/cache/hub-cache.js';
import { HubContact } from '../../apps/hub/src/cache/hub-contact.js';
import { Readiness } from '../../apps/hub/src/health/readiness.js';
import { selfSigned } from '../support/certificates.js';
import { FaultProxy, startRelay } from '../support/fault-proxy.js';
import { eventually, object, tranche, useWorld } from '../support/index.js';

const world = useWorld({ crds: false });
const text = async (hub, path) => (await fetch(hub.url + path)).text();
const isWorking = async (hub) => /^tranche_queue_working 1$/m.test(await text(hub, '/metrics'));
const jsonLines = (log) =>
  log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

let installed: Promise<void> | undefined;
const installCrdsOnce = () => (installed ??= installCrds(world.client));

async function startProxy() {
  const proxy = await FaultProxy.start(world.api);
  onTestFinished(() => proxy.stop());
  return proxy;
}

describe('a hub on a bare cluster', () => {
  it('waits for its API server and then for its CRDs, with one line for each', async () => {
    const proxy = await startProxy();
    proxy.inject('cut');
    const hub = await world.startHub({ kubeconfig: proxy.kubeconfig('hub'), readyPath: '/healthz' });
    await eventually(async () => expect(await text(hub, '/readyz')).toContain('cannot reach the API server'));
    proxy.heal();
    await eventually(async () => expect(await text(hub, '/readyz')).toContain('tranche crds'));
    expect((await fetch(`${hub.url}/readyz`)).status).toBe(503);
    expect(await isWorking(hub)).toBe(false);
    const warnings = jsonLines(hub.service.logs()).filter(({ level }) => level === 'warn');
    expect(warnings.map(({ err }) => err)).toEqual([
      expect.stringContaining('cannot reach'),
      expect.stringContaining('does not serve'),
    ]);

    await installCrdsOnce();
    await eventually(async () => (await fetch(`${hub.url}/readyz`)).ok);
    expect(await text(hub, '/metrics')).toMatch(/^tranche_api_writes_total\{resource="leases"\} [1-9]/m);
    expect(await hub.service.stop()).toEqual({ code: 0, signal: null });
    const lease = await world.client.get(KINDS.Lease, { namespace: 'default', name: 'tranche-hub' });
    expect(lease).toMatchObject({ spec: { holderIdentity: '' } });
  });
});

describe('the hub', () => {
  beforeAll(installCrdsOnce);

  it('stands by, ready, until the working hub is killed', async () => {
    const first = await world.startHub();
    const second = await world.startHub();
    expect([await isWorking(first), await isWorking(second)]).toEqual([true, false]);
    await first.service.kill();
    await eventually(() => isWorking(second));
  });

  it('serves HTTPS on a port of its choice, uses Redis over TLS, and never logs the password', async () => {
    const { cert, key, certFile, keyFile } = selfSigned(world.sandbox.newDirectory('tls'), 'server');
    const redis = await world.redis();
    const relay = await startRelay(Number(new URL(redis.url).port), createServer({ cert, key }));
    onTestFinished(relay.stop);
    const flags = {
      kubeconfig: world.api.kubeconfig('hub'),
      listen: '127.0.0.1:0',
      'tls-cert-file': certFile,
      'tls-key-file': keyFile,
      'redis-url': `rediss://hub:hunter%402@127.0.0.1:${relay.port}/1`,
      'redis-ca-file': certFile,
      'log-level': 'debug',
    };
    const hub = tranche(['hub', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)]);
    const { url } = await eventually(
      () => jsonLines(hub.output.stdout).find(({ msg }) => msg === 'listening') ?? false,
    );
    const dispatcher = new Agent({ connect: { ca: cert } });
    const readyz = async () => (await request(`${url}/readyz`, { dispatcher })).body.text();
    await eventually(async () => expect(await readyz()).toMatch(/cannot use Redis.*WRONGPASS/));

    const admin = new Redis(redis.url);
    await admin
      .call('ACL', 'SETUSER', 'hub', 'on', '>hunter@2', '~*', '+@all')
      .finally(() => admin.disconnect());
    await eventually(async () => expect(await readyz()).toBe('ok\n'));

    await redis.service.kill();
    await eventually(async () => expect(await readyz()).toContain('cannot use Redis'));
    hub.child.kill('SIGTERM');
    const { code, stdout, stderr } = await hub;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).not.toContain('hunter');
  });

  it.each([
    [['--listen', '8080'], '--listen must be HOST:PORT'],
    [['--removal-grace', '10'], '--removal-grace must be a duration'],
    [['--placement', 'mine'], 'builtin, external'],
    [['--kubeconfig', 'absent.yaml'], 'cannot read kubeconfig absent.yaml: no such file'],
    [['--redis-url', 'http://:hunter2@127.0.0.1'], '--redis-url must look like'],
    [['--tls-cert-file', 'only.crt'], 'must be given together'],
  ])('refuses %j in one line', async (flags, message) => {
    const { code, stdout, stderr } = await tranche([
      'hub',
      '--kubeconfig',
      world.api.kubeconfig('hub'),
      ...flags,
    ]);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(message)]);
  });

  it('refuses a port that is in use', async () => {
    const listen = new URL(world.api.url).host;
    const { code, stderr } = await tranche([
      'hub',
      '--kubeconfig',
      world.api.kubeconfig('hub'),
      '--listen',
      listen,
    ]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/^tranche: cannot use --listen: .*EADDRINUSE.*\n$/);
  });
});

describe("the hub's caches", () => {
  beforeAll(installCrdsOnce);

  function startCaches(proxy) {
    const client = KubeClient.fromKubeconfig({ kubeconfig: proxy.kubeconfig('hub') });
    const contact = new HubContact(new Readiness());
    const cache = new HubCache(client, contact, createLogger({ name: 'test', level: 'silent' }));
    const heartbeats = new Heartbeats(cache);
    cache.onApplicationBootstrap();
    onTestFinished(() => cache.onModuleDestroy());
    return { cache, contact, heartbeats };
  }

  const renew = (cluster, second) =>
    world.apply(
      object(KINDS.Lease, `${cluster}/${CLUSTER_LEASE_NAME}`, {
        spec: { renewTime: `2001-01-01T00:00:0${second}.000000Z` },
      }),
    );

  it('time only the renewals that they see happen, by their own clock', async () => {
    const proxy = await startProxy();
    const [old, joining] = [await world.namespace(), await world.namespace()];
    await renew(old, 0);
    const { cache, contact, heartbeats } = startCaches(proxy);
    const heard = [];
    heartbeats.onChange((cluster) => heard.push(cluster));
    await cache.synced;
    expect([
      heartbeats.of(old) !== undefined,
      heartbeats.of(old)?.renewedAtMs,
      heartbeats.of(joining) !== undefined,
    ]).toEqual([true, undefined, false]);
    expect([contact.connected, contact.lastOutageEndedAtMs]).toEqual([true, undefined]);

    const beforeMs = Date.now();
    await renew(old, 1);
    await renew(joining, 0);
    await eventually(() => expect(heard).toEqual([old, joining]));
    const seenAtMs = heartbeats.of(old)?.renewedAtMs;
    expect(seenAtMs).toBeGreaterThanOrEqual(beforeMs);

    proxy.inject('cut');
    proxy.cut();
    await eventually(() => !contact.connected);
    await renew(old, 2);
    proxy.heal();
    proxy.inject('expired', { when: ({ watch, path }) => watch && path.endsWith('/leases'), times: 1 });
    await world.client.delete(KINDS.Lease, { namespace: joining, name: CLUSTER_LEASE_NAME });
    await eventually(() => !heartbeats.of(joining));
    expect(heartbeats.of(old)?.renewedAtMs).toBe(seenAtMs);
  });

  it('count an outage that they find at the start', async () => {
    const proxy = await startProxy();
    proxy.inject({ status: 503 }, { times: 1 });
    const { cache, contact } = startCaches(proxy);
    await cache.synced;
    expect(contact.lastOutageEndedAtMs).toBeDefined();
  });
});
