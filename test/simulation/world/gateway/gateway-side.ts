import { backoffMs, sleep } from '#scheduling';
import { GatewayLink } from '../../../../apps/agent/src/gateway/gateway-link.js';
import { Session } from '../../../../apps/gateway/src/session.js';
import { LEASE_MS } from '../../setup.js';
import { Deferred } from './deferred.js';
import { StandInDatabase, type DatabaseListener } from './stand-in-database.js';
import { StandInFeed } from './stand-in-feed.js';
import { Line, StandInGateway } from './stand-in-gateway.js';

/** Reports are witnessed this much later, and assignments at once. */
const REPORTS_MS = 1000;
const WITNESS_PATIENCE_MS = 3000;

/** The database, two gateways, and each hub's and each agent's link to them. `world` is the `World`. */
export class GatewaySide {
  readonly database: StandInDatabase;
  readonly gateways = [true, false].map(
    (losesItsPlace) => new StandInGateway(() => this.review(), losesItsPlace),
  );
  /** The clusters that cannot reach any gateway. */
  readonly cut = new Set<string>();
  readonly #feeds = new Set<StandInFeed>();
  /** The clusters whose agents have lost their connection. */
  readonly #lost = new Set<string>();
  #hinted = { epoch: 0, position: 0 };
  #witnessed = new Deferred();

  constructor(
    private readonly world,
    rows: Omit<DatabaseListener, 'onNews'>,
  ) {
    this.database = new StandInDatabase(world.clock, { ...rows, onNews: (kind) => this.#onNews(kind) });
  }

  get lines(): Line[] {
    return this.gateways.flatMap(({ lines }) => [...lines]);
  }

  /** Whether every hub has the database's rows. */
  get isFollowed(): boolean {
    return this.database.isServing && [...this.#feeds].every(({ connected }) => connected);
  }

  follow(onBack: () => void): StandInFeed {
    const feed = new StandInFeed(this.database, onBack);
    this.#feeds.add(feed);
    this.world.clock.after(0, () => this.#keep());
    return feed;
  }

  unfollow(feed: StandInFeed) {
    feed.stop();
    this.#feeds.delete(feed);
  }

  /** The agent's own link, over a stand-in for its socket. */
  link(runtime): GatewayLink {
    return new GatewayLink(runtime, (callee) => this.#keepDialling(runtime, callee));
  }

  hangUp(cluster: string) {
    for (const line of this.lines) if (line.ends.cluster === cluster) line.close();
  }

  /** Tells the oracle which agents cannot follow the hub now. */
  review() {
    const { assigned, witnessed } = this.database.head;
    const isHeldUp = !this.database.isServing || assigned > witnessed;
    const frozen = this.lines.flatMap(({ ends }) => (ends.gateway.isFrozen ? ends.cluster : []));
    for (const { name, usesGateway } of this.world.sites.values()) {
      const isOut = isHeldUp || this.#lost.has(name) || frozen.includes(name);
      this.world.oracle.setOutage(name, 'gateway', usesGateway && isOut);
    }
  }

  #onNews(kind: string) {
    const { clock, hubs } = this.world;
    if (kind === 'state') this.review();
    if (kind !== 'sign') clock.after(kind === 'report' ? REPORTS_MS : 0, () => this.#keep());
    const lagMs = hubs.lagOf(kind === 'sign' ? 'Lease' : 'Replica');
    for (const feed of this.#feeds) clock.after(lagMs, () => feed.wake());
  }

  /** A hub's care of the database, and the hints that gateways then send. */
  #keep() {
    const { database } = this;
    if (this.#feeds.size > 0) database.keep();
    this.review();
    const { epoch, witnessed } = database.head;
    const before = this.#hinted;
    if (!database.isServing || witnessed === before.position) return;
    this.#hinted = { epoch, position: witnessed };
    this.#witnessed.resolve();
    this.#witnessed = new Deferred();
    const news = database.log.filter(
      ({ kind, position }) => kind === 'assignment' && position > before.position && position <= witnessed,
    );
    for (const line of this.lines) {
      const named = news.flatMap(({ clusters, policies }) =>
        clusters[0] === line.ends.cluster ? policies : [],
      );
      if (epoch !== before.epoch) void line.hint();
      else if (named.length > 0) void line.hint(named);
    }
  }

  async #keepDialling({ clusterName: cluster, clock, random, stopping }, callee) {
    let line: Line | undefined;
    stopping.addEventListener('abort', () => line?.close());
    for (let failures = 1; !stopping.aborted; failures++) {
      const gateway = this.gateways[Math.floor(random() * this.gateways.length)]!;
      if (!gateway.isDown && !gateway.isFrozen && !this.cut.has(cluster) && this.database.isServing) {
        line = this.#connect(cluster, gateway, callee);
        this.#lost.delete(cluster);
        this.review();
        callee.onOpen(line);
        await line.ended;
        callee.onClose();
        failures = 1;
      }
      if (stopping.aborted) return;
      this.#lost.add(cluster);
      this.review();
      await sleep(clock, backoffMs(failures, 500, 15_000, random), stopping);
    }
  }

  #connect(cluster: string, gateway: StandInGateway, callee): Line {
    const { clock, oracle } = this.world;
    const members = { read: async () => ({ leaseSeconds: LEASE_MS / 1000 }) };
    const tables = { ...this.database.tables((_, run) => run()), members };
    const awaitWitness = () => Promise.race([this.#witnessed.promise, sleep(clock, WITNESS_PATIENCE_MS)]);
    let seen = this.database.head;
    const catchUp = async () => {
      const { head, rows } = await tables.changes(seen.position);
      const isNamed = rows.some(({ kind, clusters }) => kind !== 'sign' && clusters.includes(cluster));
      if (isNamed || head.epoch !== seen.epoch) session.noteChange();
      return (seen = head).nowMs;
    };
    const session = new Session(cluster, tables, { awaitWitness, catchUp });
    return new Line({
      clock,
      cluster,
      gateway,
      callee,
      session,
      onAnswer: ({ sign }, _, sentAtMs) => sign?.proof && oracle.onProof(cluster, sentAtMs),
      onDelivery: (_, { offer }, sentAtMs) =>
        offer && oracle.onHandedOut(cluster, offer.assignment, sentAtMs),
    });
  }
}
