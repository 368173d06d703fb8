import type { ManagedCluster } from '#api';
import { HealthTracker, type Informer, type WatchHealth } from '#kube';
import { usesGateway } from '#protocol/gateway';
import type { Logger } from '#telemetry';
import type { Source } from '../cache/hub-cache.js';

/** Anyone may read `/readyz`, so this names no cluster. */
const PROBLEM =
  'a cluster uses a gateway, and this hub has no --database-url. Give it the database, or run "tranche join" with no --gateway for each such cluster';

/**
 * Stands in the place of the database on a hub that has none, and is down while any cluster uses a gateway. The hub
 * would otherwise take that cluster's replicas for lost, and its agent for dead.
 */
export class MissingDatabase implements Source {
  readonly resource = { kind: 'ManagedCluster' };
  readonly server = 'database';
  readonly synced: Promise<void>;
  hasSynced = false;
  #markSynced = (): void => undefined;
  readonly #dialling = new Set<string>();
  readonly #listeners: (() => void)[] = [];
  readonly #tracker = new HealthTracker(() => this.#listeners.forEach((listener) => listener()));

  constructor(
    private readonly clusters: Pick<Informer<ManagedCluster>, 'onChange' | 'synced' | 'hasSynced'>,
    private readonly log: Pick<Logger, 'warn'>,
  ) {
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
    clusters.onChange((next, previous) => {
      const name = (next ?? previous)?.metadata.name ?? '';
      if (usesGateway(next)) this.#dialling.add(name);
      else this.#dialling.delete(name);
      this.#judge();
    });
    void clusters.synced.then(() => this.#judge());
  }

  get health(): WatchHealth {
    return this.#tracker.health;
  }

  onHealthChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** It has no connection of its own. */
  start(): void {}
  stop(): void {}
  reconnect(): void {}

  #judge(): void {
    const [cluster] = this.#dialling;
    if (cluster !== undefined && !this.health.error) {
      this.log.warn({ cluster }, `doing no work, since ${PROBLEM}`);
      this.#tracker.lost(new Error(PROBLEM), Date.now());
    } else if (cluster === undefined && this.clusters.hasSynced) {
      this.hasSynced = true;
      this.#tracker.connected(Date.now());
      this.#markSynced();
    }
  }
}
