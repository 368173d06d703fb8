import type { KubeClient } from '#kube';
import type { Logger } from '#telemetry';
import type { HubCache } from '../cache/hub-cache.js';
import type { WorkQueue } from '../queue/work-queue.js';
import type { KubeTransport } from '../transport/kube-transport.js';
import { DatabaseCache } from './database-cache.js';
import { FleetTransport } from './fleet-transport.js';
import { LeaseWitness } from './lease-witness.js';
import { Mover } from './mover.js';
import { Roster } from './roster.js';

export interface HubParts {
  client: KubeClient;
  cache: HubCache;
  queue: WorkQueue;
  kube: KubeTransport;
  log: Logger;
}

/** All that a hub has only with `--database-url`. */
export interface DatabaseSide {
  transport: FleetTransport;
  roster: Roster;
}

/** @param namespace The hub's own. */
export function databaseSide(
  url: string,
  namespace: string,
  { client, cache, queue, kube, log }: HubParts,
): DatabaseSide {
  const database = new DatabaseCache(url, new LeaseWitness(client, namespace), log);
  cache.include(database);
  const transport = new FleetTransport(cache, kube, database);
  new Mover(client, cache, queue, transport, database);
  return { transport, roster: new Roster(client, cache, queue, database, kube) };
}
