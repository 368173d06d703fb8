import { Global, Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { KINDS } from '#api';
import { KubeClient } from '#kube';
import { Metrics, type Logger } from '#telemetry';
import { HubCache } from '../cache/hub-cache.js';
import { LOGGER } from '../logging.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import type { Backend } from './backend.js';
import { EmbeddedBackend } from './embedded-backend.js';
import { QueueDriver } from './queue-driver.js';
import { redisSettings } from './redis-settings.js';
import { TimeSlices } from './time-slices.js';
import { WorkQueue } from './work-queue.js';

@Global()
@Module({
  imports: [ScheduleModule.forRoot()],
  providers: [
    {
      provide: WorkQueue,
      inject: [HUB_OPTIONS, KubeClient, LOGGER, Metrics, HubCache],
      useFactory: async (
        options: HubOptions,
        client: KubeClient,
        log: Logger,
        metrics: Metrics,
        cache: HubCache,
      ) => new WorkQueue(await chooseBackend(options, client, log, cache), log, metrics),
    },
    QueueDriver,
    TimeSlices,
  ],
  exports: [WorkQueue, TimeSlices],
})
export class QueueModule {}

async function chooseBackend(
  options: HubOptions,
  client: KubeClient,
  log: Logger,
  cache: HubCache,
): Promise<Backend> {
  const { redisUrl, redisPrefix, namespace = client.defaultNamespace } = options;
  if (!redisUrl) return new EmbeddedBackend(client, namespace, log, () => cache.clusters.size);
  const { RedisBackend } = await import('./redis-backend.js');
  const findPrefix = async (): Promise<string> => redisPrefix ?? `tranche:${await clusterId(client)}`;
  return new RedisBackend(redisSettings({ ...options, redisUrl }), findPrefix, log);
}

/** The same for all replicas of one hub, so unrelated hubs on one Redis never take each other's keys. */
async function clusterId(client: KubeClient): Promise<string> {
  const uid = (await client.get(KINDS.Namespace, { name: 'kube-system' }))?.metadata.uid;
  if (!uid) throw new Error('namespace kube-system is missing; pass --redis-prefix');
  return uid;
}
