import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Engine, type ReplicaTransport } from '#engine';
import { KubeClient } from '#kube';
import { systemClock } from '#scheduling';
import type { Logger } from '#telemetry';
import { HubCache } from '../cache/hub-cache.js';
import { HubContact } from '../cache/hub-contact.js';
import { Prober } from '../checks/prober.js';
import { LOGGER } from '../logging.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import { WorkQueue } from '../queue/work-queue.js';
import { Copies } from '../rendering/copies.js';
import { Announcer } from './announcer.js';
import { kubeAudits } from './kube-audits.js';
import { kubeDesiredStore, kubeRecords, kubeRevisions, kubeRoots } from './kube-stores.js';
import { LookupSecrets } from './lookup-secrets.js';
import { TRANSPORT } from '../transport/transport.module.js';

/** The engine, with its ports on the hub's API server. */
@Injectable()
export class HubEngine extends Engine implements OnModuleDestroy {
  constructor(
    client: KubeClient,
    cache: HubCache,
    contact: HubContact,
    queue: WorkQueue,
    @Inject(TRANSPORT) transport: ReplicaTransport,
    rendering: Copies,
    events: Announcer,
    prober: Prober,
    lookups: LookupSecrets,
    @Inject(LOGGER) log: Logger,
    @Inject(HUB_OPTIONS) { placement, removalGraceMs, auditRetention }: HubOptions,
  ) {
    super({
      clock: systemClock,
      random: Math.random,
      desired: kubeDesiredStore(client, cache, placement === 'builtin'),
      records: kubeRecords(client, cache),
      revisions: kubeRevisions(client, lookups),
      audits: kubeAudits(client),
      auditRetention,
      roots: kubeRoots(client, cache),
      log,
      queue,
      contact,
      rendering,
      transport,
      events,
      prober,
      removalGraceMs,
    });
    void cache.synced.then(() => this.start());
  }

  onModuleDestroy(): void {
    this.stop();
  }
}
