import { Global, Module } from '@nestjs/common';
import { KubeClient } from '#kube';
import type { Logger } from '#telemetry';
import { HubCache } from '../cache/hub-cache.js';
import type { DatabaseSide } from '../database/database-side.js';
import { LOGGER } from '../logging.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import { WorkQueue } from '../queue/work-queue.js';
import { KubeTransport } from './kube-transport.js';
import { MissingDatabase } from './missing-database.js';

/** Injects the `ReplicaTransport`. Nothing else in the hub reads or writes a replica. */
export const TRANSPORT = Symbol('ReplicaTransport');
/** Injects the `DatabaseSide`, or null on a hub with no database. */
export const DATABASE_SIDE = Symbol('DatabaseSide');

@Global()
@Module({
  providers: [
    KubeTransport,
    {
      provide: DATABASE_SIDE,
      inject: [HUB_OPTIONS, KubeClient, HubCache, WorkQueue, KubeTransport, LOGGER],
      async useFactory(
        options: HubOptions,
        client: KubeClient,
        cache: HubCache,
        queue: WorkQueue,
        kube: KubeTransport,
        log: Logger,
      ) {
        const { databaseUrl, namespace = client.defaultNamespace } = options;
        if (!databaseUrl) {
          cache.include(new MissingDatabase(cache.clusters, log));
          return null;
        }
        const { databaseSide } = await import('../database/database-side.js');
        return databaseSide(databaseUrl, namespace, { client, cache, queue, kube, log });
      },
    },
    {
      provide: TRANSPORT,
      inject: [DATABASE_SIDE, KubeTransport],
      useFactory: (side: DatabaseSide | null, kube: KubeTransport) => side?.transport ?? kube,
    },
  ],
  exports: [TRANSPORT, DATABASE_SIDE],
})
export class TransportModule {}
