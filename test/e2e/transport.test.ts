import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { CLUSTER_LEASE_NAME, KINDS } from '#api';
import { isNotFound } from '#kube';
import { leaseAnnotations, reportStatus } from '#protocol';
import { AgentKey, MEMBERSHIP } from '#protocol/gateway';
import { startPostgres } from '#sandbox';
import { createLogger } from '#telemetry';
import { Heartbeats } from '../../apps/hub/src/cache/heartbeats.js';
import { HubCache } from '../../apps/hub/src/cache/hub-cache.js';
import { HubContact } from '../../apps/hub/src/cache/hub-contact.js';
import { DatabaseCache } from '../../apps/hub/src/database/database-cache.js';
import { FleetTransport } from '../../apps/hub/src/database/fleet-transport.js';
import { LeaseWitness } from '../../apps/hub/src/database/lease-witness.js';
import { Readiness } from '../../apps/hub/src/health/readiness.js';
import { KubeTransport } from '../../apps/hub/src/transport/kube-transport.js';
import { transportContract } from '../../libs/engine/test/transport-contract.js';
import { dial, runGateway } from '../support/gateway.js';
import { eventually, object, tranche, unique, useWorld } from '../support/index.js';

const world = useWorld();

const log = createLogger({ name: 'test', level: 'silent' });

// First, since the tests below open a database.
it('joins no cluster to a gateway before a hub has opened a database', async () => {
  const flags = ['--gateway', 'wss://gateway.example', '--print', 'token'];
  const joined = await tranche(['join', 'edge', ...flags, '--kubeconfig', world.api.kubeconfig()]);
  expect(joined).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('no hub has a database'),
  });
  expect(await world.client.get(KINDS.ManagedCluster, { name: 'edge' })).toBeUndefined();
});

async function connect(databaseUrl?: string) {
  const cache = new HubCache(world.client, new HubContact(new Readiness()), log);
  const kube = new KubeTransport(world.client, cache, new Heartbeats(cache));
  const database =
    databaseUrl && new DatabaseCache(databaseUrl, new LeaseWitness(world.client, 'default'), log);
  if (database) cache.include(database);
  const transport = database
    ? Object.assign(new FleetTransport(cache, kube, database), { members: database.tables.members })
    : kube;
  cache.onApplicationBootstrap();
  onTestFinished(() => cache.onModuleDestroy());
  await cache.synced;
  return transport;
}

async function newCluster() {
  const { client } = world;
  const namespace = await world.namespace();
  let renewals = 0;
  return {
    name: namespace,
    report: (name, report) =>
      client.patchStatus(KINDS.Policy, { namespace, name }, { status: reportStatus(report) }),
    put: (policy) => client[policy.metadata.uid ? 'update' : 'create'](KINDS.Policy, policy),
    renew(sign) {
      const lease = object(KINDS.Lease, `${namespace}/${CLUSTER_LEASE_NAME}`, {
        metadata: { annotations: leaseAnnotations(sign) },
        spec: { renewTime: `2001-01-01T00:00:0${renewals++}.000000Z` },
      });
      return client
        .patch(KINDS.Lease, lease.metadata, lease)
        .catch((error) => (isNotFound(error) ? client.create(KINDS.Lease, lease) : Promise.reject(error)));
    },
  };
}

describe('with no database', () => transportContract(() => ({ connect, newCluster, eventually })));

describe('with a database', () => {
  let url: string;
  beforeAll(async () => void ({ url } = await startPostgres(world.sandbox)));

  describe('for a cluster on the API server', () =>
    transportContract(() => ({ connect: () => connect(url), newCluster, eventually })));

  describe('for a cluster on a gateway', () => transportContract(throughGateway, { areObjects: false }));

  function throughGateway() {
    const hubs = [];
    let gateway;
    async function newCluster() {
      const [name, key] = [unique('edge'), new AgentKey()];
      const annotations = { [MEMBERSHIP.transport]: 'gateway' };
      await world.client.create(
        KINDS.ManagedCluster,
        object(KINDS.ManagedCluster, name, { metadata: { annotations } }),
      );
      await eventually(() => hubs.every((hub) => hub.usesGateway(name)));
      await hubs[0].members.put({ cluster: name, leaseSeconds: 60, key: key.publicKey });
      const channel = dial(await (gateway ??= runGateway(url)), name, { key });
      await channel.welcomed;
      return {
        name,
        async report(policy, report) {
          const { offer } = await eventually(() => channel.call('read', { policy }));
          await channel.call('report', { policy, over: offer.version, report: reportStatus(report) });
        },
        async renew(sign) {
          const { nowMs } = await channel.call('sync', { digest: 'none' });
          await channel.call('renew', { sign, holder: 'test', atMs: nowMs });
        },
      };
    }
    return { connect: async () => hubs[hubs.push(await connect(url)) - 1], newCluster, eventually };
  }
});
