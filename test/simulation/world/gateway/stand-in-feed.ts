import { DatabaseError } from '#database';
import { keyOf, StoreError } from '#engine';
import type { MemoryHubParts } from '#engine/in-memory';
import { FleetTransport } from '#hub/database/fleet-transport';
import { Mover } from '#hub/database/mover';
import { RowPresences } from '#hub/database/row-presences';
import { RowReplicas } from '#hub/database/row-replicas';
import type { StandInDatabase } from './stand-in-database.js';

const POLL_MS = 1000;

/** A stand-in for one hub's `DatabaseCache` and its `Feed`. The caches, the transport and the `Mover` are the hub's own. */
export class StandInFeed {
  connected = false;
  lastOutageEndedAtMs?: number;
  tables;
  replicas!: RowReplicas;
  presences!: RowPresences;
  #clock!: MemoryHubParts['connection']['clock'];
  #place?: { epoch: number; cursor: number };
  #rounds: Promise<unknown> = Promise.resolve();
  #next?: Promise<void>;
  #hasFailed = false;
  #isStopped = false;
  #cancelRetry?: () => void;

  /** @param onBack Runs when it is first in contact, and after each outage. */
  constructor(
    private readonly database: StandInDatabase,
    private readonly onBack: () => void,
  ) {}

  attach({ connection, kube, clusters, queue }: MemoryHubParts): FleetTransport {
    this.#clock = connection.clock;
    this.tables = this.database.tables((writes, run, signal) =>
      connection.send({ verb: writes ? 'update' : 'get', kind: 'Row', key: '' }, run, signal),
    );
    this.replicas = new RowReplicas(this.tables.replicas);
    this.presences = new RowPresences(this.tables.signs);
    const write = (verb: 'create' | 'updateStatus') => (_, replica) =>
      connection.send({ verb, kind: 'Replica', key: keyOf(replica) }, (store) => store[verb](replica));
    const client = {
      get: ({ kind }, { name: key }) =>
        connection.send({ verb: 'get', kind, key }, (store) => store.get(kind, key)),
      create: write('create'),
      updateStatus: write('updateStatus'),
    };
    const transport = new FleetTransport({ clusters }, kube, this);
    new Mover(client, { clusters }, queue, transport, this);
    kube.relist();
    this.wake();
    return transport;
  }

  stop() {
    this.#isStopped = true;
  }

  wake() {
    // A failure shows in `connected`, and is tried again.
    if (!this.#isStopped) this.catchUp().catch(() => undefined);
  }

  /** Calls that come during a round share the next one. */
  catchUp(): Promise<void> {
    this.#next ??= this.#rounds.then(() => ((this.#next = undefined), this.#round()));
    this.#rounds = this.#next.catch(() => undefined);
    return this.#next;
  }

  async #round() {
    this.#cancelRetry?.();
    try {
      while (await this.#step());
    } catch (error) {
      [this.connected, this.#hasFailed] = [false, true];
      this.#cancelRetry = this.#clock.after(POLL_MS, () => this.wake());
      throw error instanceof DatabaseError ? new StoreError('Unavailable', error.message) : error;
    }
    if (this.connected) return;
    this.connected = true;
    if (this.#hasFailed) this.lastOutageEndedAtMs = this.#clock.now();
    this.onBack();
  }

  async #step(): Promise<boolean> {
    const { head, rows } = await this.tables.changes(this.#place?.cursor ?? Infinity);
    if (this.#place?.epoch !== head.epoch) {
      [this.connected, this.#place] = [false, undefined];
      await this.replicas.relist();
      await this.presences.relist();
      this.#place = { epoch: head.epoch, cursor: head.position };
      return true;
    }
    const clustersOf = (wanted: string) => [
      ...new Set(rows.flatMap(({ kind, clusters }) => (kind === wanted ? clusters : []))),
    ];
    for (const cluster of clustersOf('member')) this.presences.forget(cluster);
    await this.replicas.follow(rows, head.position, head);
    await this.presences.follow(clustersOf('sign'), head.position);
    this.#place!.cursor = head.position;
    return false;
  }
}
