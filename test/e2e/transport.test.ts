import { onTestFinished } from 'vitest';
import { CLUSTER_LEASE_NAME, KINDS } from '#api';
import { isNotFound } from '#kube';
import { leaseAnnotations, reportStatus } from '#protocol';
import { createLogger } from '#telemetry';
import { Heartbeats } from '../../apps/hub/src/cache/heartbeats.js';
import { HubCache } from '../../apps/hub/src/cache/hub-cache.js';
import { HubContact } from '../../apps/hub/src/cache/hub-contact.js';
import { Readiness } from '../../apps/hub/src/health/readiness.js';
import { KubeTransport } from '../../apps/hub/src/transport/kube-transport.js';
import { transportContract } from '../../libs/engine/test/transport-contract.js';
import { eventually, object, useWorld } from '../support/index.js';

const world = useWorld();

async function connect() {
  const log = createLogger({ name: 'test', level: 'silent' });
  const cache = new HubCache(world.client, new HubContact(new Readiness()), log);
  const transport = new KubeTransport(world.client, cache, new Heartbeats(cache));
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

transportContract(() => ({ connect, newCluster, eventually }));
