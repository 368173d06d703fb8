import { Injectable } from '@nestjs/common';
import type { WatchHealth } from '#kube';
import { Readiness } from '../health/readiness.js';

export interface Watch {
  /** By default the API server. */
  readonly server?: 'database';
  readonly resource: { kind: string };
  readonly hasSynced: boolean;
  readonly health: WatchHealth;
  onHealthChange(listener: () => void): void;
}

/** Whether the hub can see its API server and its database. What it could not see must not be held against a cluster. */
@Injectable()
export class HubContact {
  readonly #watches: Watch[] = [];
  readonly #listeners: (() => void)[] = [];
  #wasConnected = false;

  constructor(readiness: Readiness) {
    readiness.add('API server', () => this.#problem());
    readiness.add('database', () => this.databaseProblem);
  }

  /** Every cache is following the server. */
  get connected(): boolean {
    return this.#watches.every((watch) => watch.health.connected);
  }

  /** An outage that the hub found when it started counts. A restart of the hub is none. */
  get lastOutageEndedAtMs(): number | undefined {
    let latestMs = 0;
    // A sweep asks this for every cluster, so it builds no list.
    for (const { health } of this.#watches) latestMs = Math.max(latestMs, health.lastOutageEndedAtMs ?? 0);
    return latestMs || undefined;
  }

  /** Runs whenever `connected` changes. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  follow(watch: Watch): void {
    this.#watches.push(watch);
    watch.onHealthChange(() => {
      if (this.connected === this.#wasConnected) return;
      this.#wasConnected = this.connected;
      for (const listener of this.#listeners) listener();
    });
  }

  get databaseProblem(): string | undefined {
    return this.#watches.find(({ server }) => server === 'database')?.health.error?.message;
  }

  #problem(): string | undefined {
    const behind = this.#watches.filter(
      ({ server, hasSynced, health }) => !server && !(hasSynced && health.connected),
    );
    if (behind.length === 0) return undefined;
    const error = behind.find((watch) => watch.health.error)?.health.error;
    return error?.message ?? `still reading ${behind.map((watch) => watch.resource.kind).join(', ')}`;
  }
}
