import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Service, type ServiceSpec } from './service.js';
import { startWatchdog } from './watchdog.js';

/** A private temporary folder and the processes that run in it. None of it outlives this process. */
export class Sandbox {
  readonly directory = mkdtempSync(join(resolve(tmpdir()), 'tranche-sandbox-'));
  readonly services: Service[] = [];
  readonly #watchdog = startWatchdog(this.directory);
  readonly #cleanUps: (() => unknown)[] = [];
  #stopping: Promise<void> | undefined;

  /** Starts a process and resolves once it is ready. */
  async start(spec: ServiceSpec): Promise<Service> {
    const logFile = join(this.directory, `${this.services.length}-${spec.name}.log`);
    const service = new Service(spec, logFile, {
      directory: this.directory,
      assertOpen: () => this.assertOpen(),
      onPidsChanged: () => this.#watchdog.guard(this.services.flatMap(({ pid }) => pid ?? [])),
    });
    this.services.push(service);
    await service.start();
    return service;
  }

  /** A new, empty folder inside the sandbox. */
  newDirectory(name: string): string {
    this.assertOpen();
    return mkdtempSync(join(this.directory, `${name}-`));
  }

  /** Runs `cleanUp` when the sandbox stops, latest first and before the processes end. */
  defer(cleanUp: () => unknown): void {
    this.#cleanUps.unshift(cleanUp);
  }

  get isOpen(): boolean {
    return !this.#stopping;
  }

  assertOpen(): void {
    if (!this.isOpen) throw new Error('the sandbox has been stopped');
  }

  /** Safe to repeat, and to call while something is still starting. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#tearDown());
  }

  async #tearDown(): Promise<void> {
    try {
      for (const cleanUp of this.#cleanUps) await cleanUp();
    } finally {
      // Their data is about to be deleted, so a graceful stop would only take longer.
      await Promise.all(this.services.map((service) => service.kill()));
      await this.#watchdog.release();
    }
  }
}
