import { Custody, Database, Feed, Members, Replicas, Signs } from '#database';
import type { Change, Follower, Head, Member, Witness } from '#database';
import { HealthTracker, type WatchHealth } from '#kube';
import type { Logger } from '#telemetry';
import type { Source } from '../cache/hub-cache.js';
import { Custodian } from './custodian.js';
import { RowPresences } from './row-presences.js';
import { RowReplicas } from './row-replicas.js';

/** The hub's view of its database. Like its other caches, it must be full and in contact for any pass to start. */
export class DatabaseCache implements Source, Follower {
  readonly resource = { kind: 'the database' };
  readonly server = 'database';
  readonly tables: { replicas: Replicas; members: Members };
  readonly replicas: RowReplicas;
  readonly presences: RowPresences;
  readonly members = new Map<string, Member>();
  readonly synced: Promise<void>;
  hasSynced = false;
  #markSynced = (): void => undefined;
  readonly #database: Database;
  readonly #feed: Feed;
  readonly #custodian: Custodian;
  readonly #healthListeners: (() => void)[] = [];
  readonly #memberListeners: ((cluster: string) => void)[] = [];
  readonly #tracker = new HealthTracker(() => this.#healthListeners.forEach((listener) => listener()));
  #heardAtMs = Date.now();

  constructor(url: string, witness: Witness, log: Logger) {
    const database = (this.#database = new Database(url, 'tranche-hub'));
    this.tables = { replicas: new Replicas(database), members: new Members(database) };
    this.replicas = new RowReplicas(this.tables.replicas);
    this.presences = new RowPresences(new Signs(database));
    this.#feed = new Feed(database, this);
    this.#custodian = new Custodian(new Custody(database, witness), log);
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
  }

  get health(): WatchHealth {
    return this.#tracker.health;
  }

  onHealthChange(listener: () => void): void {
    this.#healthListeners.push(listener);
  }

  onMember(listener: (cluster: string) => void): void {
    this.#memberListeners.push(listener);
  }

  start(): void {
    this.#custodian.start();
    this.#feed.start();
  }

  stop(): void {
    this.#custodian.stop();
    this.#feed.stop();
    void this.#database.close();
  }

  /** Each read of the log is a request of its own, so there is no connection to go silent. */
  reconnect(): void {}

  /** Resolves once the cache shows all that was committed before this call. */
  catchUp(): Promise<void> {
    return this.#feed.catchUp();
  }

  async relist(): Promise<void> {
    this.#tracker.lost(new Error('still reading the database'), this.#heardAtMs);
    const unseen = new Set(this.members.keys());
    for await (const page of this.tables.members.list()) {
      for (const member of page) {
        unseen.delete(member.cluster);
        this.#setMember(member.cluster, member);
      }
    }
    for (const cluster of unseen) this.#setMember(cluster, undefined);
    await this.replicas.relist();
    await this.presences.relist();
  }

  async apply(changes: Change[], cursor: number, head: Head): Promise<void> {
    const clustersOf = (wanted: Change['kind']): string[] => [
      ...new Set(changes.flatMap(({ kind, clusters }) => (kind === wanted ? clusters : []))),
    ];
    this.#custodian.notice(head);
    const changed = clustersOf('member');
    const found = changed.length > 0 ? await this.tables.members.readMany(changed) : [];
    const members = new Map(found.map((member) => [member.cluster, member]));
    for (const cluster of changed) this.#setMember(cluster, members.get(cluster));
    // Reports first, so that no bad news is in transit behind a sign of life.
    await this.replicas.follow(changes, cursor, head);
    await this.presences.follow(clustersOf('sign'), cursor);
  }

  onContact(error: Error | undefined): void {
    if (error) {
      this.#custodian.notice(undefined);
      return this.#tracker.lost(this.#custodian.problem ?? error, this.#heardAtMs);
    }
    this.#heardAtMs = Date.now();
    this.hasSynced = true;
    this.#tracker.connected(this.#heardAtMs);
    this.#markSynced();
  }

  #setMember(cluster: string, member: Member | undefined): void {
    if (member) this.members.set(cluster, member);
    else {
      this.members.delete(cluster);
      this.presences.forget(cluster);
    }
    for (const listener of this.#memberListeners) listener(cluster);
  }
}
