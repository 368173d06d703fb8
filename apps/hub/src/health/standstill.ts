import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { KINDS } from '#api';
import { KubeClient } from '#kube';
import { STANDSTILL_RENEWAL_MS, standstillLease } from '#protocol';
import type { Logger } from '#telemetry';
import { HubContact } from '../cache/hub-contact.js';
import { LOGGER, throttledWarning } from '../logging.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';

const LOOK_MS = 1000;
/** A hub that starts, or reads its database again, is not worth a word before this. */
const PATIENCE_MS = 3000;
const WRITE = { type: 'apply', force: true, timeoutMs: 2000 } as const;

/** Tells those who read only the API server that this hub does no work for want of its database. */
@Injectable()
export class Standstill implements OnModuleDestroy {
  readonly #ticker = setInterval(() => this.#look(), LOOK_MS).unref();
  readonly #warn: (error: Error) => void;
  #workedAtMs = Date.now();
  #told?: { reason: string; atMs: number };
  #writing?: Promise<void>;

  constructor(
    private readonly client: KubeClient,
    private readonly contact: HubContact,
    @Inject(HUB_OPTIONS) private readonly options: HubOptions,
    @Inject(LOGGER) log: Logger,
  ) {
    this.#warn = throttledWarning(log, 'cannot tell users whether the hub stands still');
  }

  get reason(): string | undefined {
    return Date.now() - this.#workedAtMs > PATIENCE_MS ? this.contact.databaseProblem : undefined;
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.#ticker);
    await this.#writing;
    if (this.#told) await this.#tell(undefined);
  }

  #look(): void {
    if (!this.contact.databaseProblem) this.#workedAtMs = Date.now();
    const { reason } = this;
    const isDue = this.#told && Date.now() - this.#told.atMs >= STANDSTILL_RENEWAL_MS;
    if (reason !== this.#told?.reason || isDue)
      this.#writing ??= this.#tell(reason).finally(() => (this.#writing = undefined));
  }

  async #tell(reason: string | undefined): Promise<void> {
    const atMs = Date.now();
    const lease = standstillLease(this.options.namespace ?? this.client.defaultNamespace, reason, atMs);
    try {
      await this.client.patch(KINDS.Lease, lease.metadata, lease, WRITE);
      this.#told = reason === undefined ? undefined : { reason, atMs };
    } catch (error) {
      this.#warn(error as Error);
    }
  }
}
