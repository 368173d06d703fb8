import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it } from 'vitest';
import { KINDS, LABELS, type ConfigMap } from '#api';
import { Informer } from '#kube';
import { invitation } from '#protocol/gateway';
import { DiallingAgent, diallingAnnotations, registerCluster, startGateway, startPostgres } from '#sandbox';
import type { Postgres, Service } from '#sandbox';
import { selfSigned } from '../support/certificates.js';
import { eventually, mustHave, object, perGroup, policy, useWorld, type Fleet } from '../support/index.js';
import { startNginx } from '../support/nginx.js';
import { SQUID } from '../support/programs.js';
import { BEHIND_PROXY, startSquid } from '../support/squid.js';

const SOAK_MS = 4000;
/** Outlasts the soak, and the time that a hub waits for its database. */
const FAULT_MS = 12_000;
const PATIENCE = { timeoutMs: 240_000 };
const EDGE = 'edge';

const world = useWorld();
let postgres: Postgres, gateway: Service, fleet: Fleet<'canary' | 'prod'>;
let version = 0;
/** What happened to the objects on the canary's own API server. */
const onCanary: string[] = [];
const releasedToProd = new Set<number>();

// The canary is a real agent, which reaches a gateway through a proxy and nginx. Prod has a cluster of each kind.
beforeAll(async () => {
  const { sandbox } = world;
  postgres = await startPostgres(sandbox);
  const managed = await world.managed('managed', { controllers: [] });
  await world.startHub({ env: { TRANCHE_DATABASE_URL: postgres.url } });
  const started = await startGateway(sandbox, { databaseUrl: postgres.url });
  gateway = started.service;

  const script = (replica) => {
    const waits = replica.metadata.annotations['tranche.dev/waiting'] === 'true';
    if (!waits) releasedToProd.add(Number(/"version":"(\d+)"/.exec(JSON.stringify(replica.spec))[1]));
    return { compliant: waits ? 'NonCompliant' : 'Compliant' };
  };
  fleet = await world.fleet({ canary: 0, prod: 1 }, { script });
  const labels = (environment: string) => ({ environment, [LABELS.clusterSet]: fleet.namespace });
  await registerCluster(world.client, {
    name: 'far',
    labels: labels('prod'),
    annotations: diallingAnnotations('far'),
  });
  const far = new DiallingAgent(started.url, 'far', script);
  sandbox.defer(() => far.stop());

  const [host, name] = SQUID ? [BEHIND_PROXY, `DNS:${BEHIND_PROXY}`] : ['127.0.0.1', 'IP:127.0.0.1'];
  const certificate = selfSigned(sandbox.newDirectory('tls'), 'gateway', name);
  const url = `wss://${host}:${await startNginx(sandbox, started.url, certificate)}`;
  const { token, annotations } = invitation(Date.now() + 3_600_000);
  await registerCluster(world.client, { name: EDGE, labels: labels('canary'), annotations });
  await world.startAgent(EDGE, {
    on: managed,
    gateway: { url, token },
    args: ['--hub-ca-file', certificate.certFile],
    env: { HTTPS_PROXY: SQUID && (await startSquid(sandbox)).url, NO_PROXY: '', no_proxy: '' },
  });
  await eventually(async () => {
    const { status } = await world.client.get(KINDS.ManagedCluster, { name: EDGE });
    expect(status.conditions).toContainEqual(expect.objectContaining({ reason: 'ManagedClusterAvailable' }));
  }, PATIENCE);
  await fleet.placed(3);

  const objects = new Informer<ConfigMap>(managed.client, KINDS.ConfigMap, { namespace: 'default' });
  objects.onChange((next, previous) => {
    const { name } = (next ?? previous).metadata;
    if (!next) onCanary.push(`deleted ${name}`);
    else if (name === 'web') onCanary.push(next.data.version);
  });
  sandbox.defer(() => objects.stop());
  await objects.start().synced;
});

/** Each version adds an object, so a cluster that went back to an earlier one would prune. */
function deploy(minSuccessTime: string) {
  const added = Array.from({ length: version }, (_, index) =>
    object(KINDS.ConfigMap, `default/added-${index}`),
  );
  const web = object(KINDS.ConfigMap, 'default/web', { data: { version: String(version) } });
  const template = mustHave('web', [web, ...added], { pruneObjectBehavior: 'DeleteAll' });
  return fleet.deploy(policy(`${fleet.namespace}/web`, [template], perGroup({ minSuccessTime })));
}

/** Each of the server's processes is in a group of its own. */
function signalPostgres(signal: NodeJS.Signals) {
  const { pid } = postgres.service;
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').map(Number);
  for (const each of [pid, ...children]) {
    try {
      process.kill(each, signal);
    } catch {
      // It has ended by itself.
    }
  }
}

const FAULTS: Record<string, { strike(): unknown; heal(): unknown }> = {
  'a gateway killed': { strike: () => gateway.kill(), heal: () => gateway.start() },
  'a gateway frozen': { strike: () => gateway.signal('SIGSTOP'), heal: () => gateway.signal('SIGCONT') },
  'PostgreSQL frozen': { strike: () => signalPostgres('SIGSTOP'), heal: () => signalPostgres('SIGCONT') },
  'PostgreSQL killed': {
    strike: () => signalPostgres('SIGKILL'),
    heal: () => eventually(() => postgres.service.start(), PATIENCE),
  },
  'PostgreSQL restored from an older back-up': {
    async strike() {
      await gateway.kill();
      await postgres.run('pg_restore', [
        '--clean',
        '--single-transaction',
        '--dbname',
        postgres.url,
        'backup',
      ]);
    },
    heal: () => gateway.start(),
  },
};

it.each(Object.entries(FAULTS))(
  '%s ends no soak, and prunes nothing',
  { timeout: 600_000 },
  async (_, { strike, heal }) => {
    await postgres.run('pg_dump', ['--format=custom', '--file=backup', postgres.url]);
    version++;
    await deploy('1h');
    await eventually(async () => {
      expect(onCanary.at(-1)).toBe(String(version));
      expect((await fleet.rollout('web')).status.reason).toBe('Soaking');
    }, PATIENCE);

    // The canary has now been heard from for the last time, perhaps after more than the shorter soak. So it is the
    // time of the strike that the soak is made to outlast.
    await strike();
    const { status } = await fleet.rollout('web');
    const soakedMs = Date.now() - Date.parse(status.startedAt);
    await deploy(`${soakedMs + SOAK_MS}ms`);
    await sleep(FAULT_MS);
    const releasedEarly = releasedToProd.has(version);
    await heal();
    expect(releasedEarly).toBe(false);

    await eventually(async () => {
      expect(releasedToProd.has(version)).toBe(true);
      expect((await fleet.rollout('web')).status.rolloutStatus).toBe('Succeeded');
    }, PATIENCE);
    expect(onCanary).toEqual(Array.from({ length: version }, (_, index) => String(index + 1)));
  },
);
