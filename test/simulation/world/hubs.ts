import { MemoryHub } from '#engine/in-memory';
import { GRACE_MS } from '../setup.js';
import type { StandInFeed } from './gateway/stand-in-feed.js';
import type { Stage } from './stage.js';

/** More than the requests of one pass that follow one another. */
const REQUESTS_IN_A_PASS = 30;

/** After a live list, a pass may wait this long for its watch. */
const WATCH_WAIT_MS = 20;

/** Is told what the store's writes do not show. */
interface Witness {
  onFailedRequest(request: object, failure: string): void;
  onMeasurement(subject: object, passed: boolean): void;
  demand(holds: unknown, complaint: string): void;
}

/** The hub's processes, and what goes wrong between them and their API server. */
export class Hubs {
  readonly running: MemoryHub[] = [];
  /** Each may fail a request. */
  readonly faults = new Set<(request) => 'Refused' | 'Unavailable' | 'Unanswered' | undefined>();
  /** By kind. */
  readonly lagsMs = new Map<string, number>();
  latencyMs = 0;
  metricIsGood = true;
  startedAtMs = 0;
  #lagged: { writtenAtMs: number; seenAtMs: number }[] = [];
  readonly #feeds = new WeakMap<MemoryHub, StandInFeed>();
  #slow = { slackMs: 0, untilMs: 0 };
  #listing = { fromMs: 0, untilMs: 0 };

  constructor(private readonly world: Stage & { oracle: Witness }) {}

  /** How long ago a hub may have read from the API server what it acts on now. */
  get slackMs(): number {
    const nowMs = this.world.clock.now();
    const waitedMs = nowMs <= this.#listing.untilMs ? nowMs - this.#listing.fromMs : 0;
    return Math.max(waitedMs, nowMs <= this.#slow.untilMs ? this.#slow.slackMs : 0);
  }

  /** Every hub has been told of all that happened before this time. */
  get knownAsOfMs(): number {
    const readAtMs = this.world.clock.now() - this.slackMs;
    if (this.#lagged.length === 0) return readAtMs;
    this.#lagged = this.#lagged.filter(({ seenAtMs }) => seenAtMs >= readAtMs);
    return Math.min(readAtMs, this.#lagged[0]?.writtenAtMs ?? Infinity);
  }

  start(): MemoryHub {
    const { store, clock, random, oracle, gateway } = this.world;
    const feed = gateway?.follow(() => hub.sweep());
    const hub = new MemoryHub(store, {
      random,
      contact: feed,
      transport: feed && ((parts) => feed.attach(parts)),
      removalGraceMs: GRACE_MS,
      fault: (request) => {
        for (const fault of this.faults) {
          const failure = fault(request);
          if (!failure) continue;
          oracle.onFailedRequest(request, failure);
          return failure;
        }
      },
      latencyMs: ({ verb }) => {
        if (verb === 'list') this.#noteList();
        if (this.latencyMs === 0) return 0;
        const slackMs = this.latencyMs * REQUESTS_IN_A_PASS;
        this.#slow = { slackMs, untilMs: clock.now() + slackMs };
        return this.latencyMs;
      },
      lagMs: (kind) => this.lagOf(kind),
      prober: {
        probe: async (_, subject) => {
          oracle.onMeasurement(subject, this.metricIsGood);
          return { passed: this.metricIsGood, message: 'measured' };
        },
      },
    });
    if (feed) this.#feeds.set(hub, feed);
    this.running.push(hub);
    this.startedAtMs = clock.now();
    return hub;
  }

  /** How long a change of this kind, made now, takes to reach the hubs. */
  lagOf(kind: string): number {
    const [nowMs, lagMs] = [this.world.clock.now(), this.lagsMs.get(kind) ?? 0];
    if (lagMs > 0) this.#lagged.push({ writtenAtMs: nowMs, seenAtMs: nowMs + lagMs });
    return lagMs;
  }

  #noteList() {
    const nowMs = this.world.clock.now();
    const fromMs = nowMs <= this.#listing.untilMs ? this.#listing.fromMs : nowMs;
    this.#listing = { fromMs, untilMs: nowMs + WATCH_WAIT_MS };
  }

  stop(hubs = [...this.running]) {
    for (const hub of hubs.filter((each) => this.running.includes(each))) {
      this.world.oracle.demand(hub.errors.length === 0, `a pass threw: ${hub.errors[0]?.stack}`);
      hub.stop();
      this.world.gateway?.unfollow(this.#feeds.get(hub)!);
      this.running.splice(this.running.indexOf(hub), 1);
    }
  }
}
