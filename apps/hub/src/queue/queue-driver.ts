import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import { CrdCheck } from '../cache/crd-check.js';
import { HubCache } from '../cache/hub-cache.js';
import { HubContact } from '../cache/hub-contact.js';
import { Readiness } from '../health/readiness.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import { WorkQueue } from './work-queue.js';

/** A sweep plans every rollout. Spaced so, sweeps take under a tenth of a large hub's time. */
const LEAST_MS_PER_REPLICA = 0.5;

/** Lets the queue work only from caches that are full and current, and with CRDs that are, and sweeps it. */
@Injectable()
export class QueueDriver implements OnApplicationBootstrap, OnModuleDestroy {
  #sweptOutageMs?: number;

  constructor(
    private readonly queue: WorkQueue,
    private readonly cache: HubCache,
    private readonly contact: HubContact,
    private readonly crds: CrdCheck,
    private readonly scheduler: SchedulerRegistry,
    readiness: Readiness,
    @Inject(HUB_OPTIONS) private readonly options: HubOptions,
  ) {
    readiness.add(
      'queue',
      () => (crds.problem ? undefined : queue.problem),
      () => queue.refusesWork,
    );
  }

  onApplicationBootstrap(): void {
    let sweptAtMs = Date.now();
    const sweep = (): void => {
      const replicas = this.cache.rollouts
        .list()
        .reduce((sum, { status }) => sum + (status?.summary?.clusters ?? 0), 0);
      if (Date.now() < sweptAtMs + replicas * LEAST_MS_PER_REPLICA) return;
      sweptAtMs = Date.now();
      this.queue.sweep();
    };
    this.scheduler.addInterval('sweep', setInterval(sweep, this.options.sweepIntervalMs));
    this.contact.onChange(() => this.#followContact());
    void this.cache.synced.then(() => {
      this.crds.onChange(() => this.#followCrds());
      this.#followCrds();
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.queue.stop();
  }

  /** A queue that never started takes no Lease and no key from the older hub that is still at work. */
  #followCrds(): void {
    this.#followContact();
    if (!this.crds.problem) this.queue.start();
  }

  /** A replica that is cut off from the API server must leave the work to those that are not. */
  #followContact(): void {
    const { connected, lastOutageEndedAtMs } = this.contact;
    this.queue.setPaused(!connected || this.crds.problem !== undefined);
    if (!connected || lastOutageEndedAtMs === this.#sweptOutageMs) return;
    this.#sweptOutageMs = lastOutageEndedAtMs;
    this.queue.sweep();
  }
}
