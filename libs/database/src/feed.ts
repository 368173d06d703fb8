import { Batcher } from './batcher.js';
import { CHANNEL, HUBS_CHANNEL, type ChangeKind, type Database, type Head } from './database.js';

/** With no wake-up, the log is read this often. That also shows that the database answers. */
const POLL_MS = 1000;
const PAGE_CHANGES = 50;

/** One batch. `policies` goes with `clusters` by index, and holds null where the kind has none. */
export interface Change {
  position: number;
  kind: ChangeKind;
  clusters: string[];
  policies: (string | null)[];
}

/** The log names what has changed. A follower reads the rows themselves, which may be newer by then. */
export interface Follower {
  /** Reads everything again: at the start, in a new epoch, and after falling off the end of the log. */
  relist(): Promise<void>;
  /** Every change after the last call and up to `cursor`, in order. There may be none. */
  apply(changes: Change[], cursor: number, head: Head): Promise<void> | void;
  /** Runs after each attempt to catch up. */
  onContact(error: Error | undefined): void;
}

/** Follows the change log by cursor, for as long as it runs. */
export class Feed {
  #place?: { epoch: string; cursor: number };
  #listening?: Promise<(() => void) | undefined>;
  #timer?: NodeJS.Timeout;
  #isWoken = false;
  readonly #rounds = new Batcher<undefined, undefined>(async () => {
    await this.#round();
    return [];
  });

  constructor(
    private readonly database: Database,
    private readonly follower: Follower,
    /** A gateway is given no signs of life, and is not woken for reports. */
    private readonly of: 'hub' | 'gateway' = 'hub',
  ) {}

  start(): void {
    this.#timer = setInterval(() => this.#wake(), POLL_MS);
    this.#wake();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#stopListening();
  }

  /** Resolves once the follower has had every change that was committed before this call. */
  catchUp(): Promise<void> {
    return this.#rounds.add(undefined);
  }

  #wake(): void {
    if (this.#isWoken || !this.#timer) return;
    this.#isWoken = true;
    // The follower is told of a failure.
    this.catchUp().catch(() => (this.#isWoken = false));
  }

  async #round(): Promise<void> {
    this.#isWoken = false;
    try {
      while (await this.#step());
      this.#listen();
    } catch (error) {
      this.#stopListening();
      if (this.#timer) this.follower.onContact(error as Error);
      throw error;
    }
    if (this.#timer) this.follower.onContact(undefined);
  }

  /** Whether there is more. */
  async #step(): Promise<boolean> {
    const place = this.#place;
    const { head, rows } = await this.database.read<Change>(
      `SELECT position, kind, clusters, policies FROM tranche.changes
       WHERE position > $1 ${this.of === 'hub' ? '' : `AND kind <> 'sign'`} ORDER BY position LIMIT ${PAGE_CHANGES}`,
      [place?.cursor ?? Number.MAX_SAFE_INTEGER],
    );
    if (place?.epoch !== head.epoch || place.cursor < head.trimmed || place.cursor > head.position) {
      this.#place = undefined;
      await this.follower.relist();
      this.#place = { epoch: head.epoch, cursor: head.position };
      return true;
    }
    const last = rows[PAGE_CHANGES - 1];
    const cursor = last?.position ?? head.position;
    await this.follower.apply(rows, cursor, head);
    place.cursor = cursor;
    return last !== undefined;
  }

  #listen(): void {
    if (this.#listening || !this.#timer) return;
    const forget = (): undefined => {
      if (this.#listening === listening) this.#listening = undefined;
    };
    const channels = this.of === 'hub' ? [CHANNEL, HUBS_CHANNEL] : [CHANNEL];
    const listening = this.database.listen(channels, () => this.#wake(), forget).catch(forget);
    this.#listening = listening;
  }

  #stopListening(): void {
    void this.#listening?.then((end) => end?.());
    this.#listening = undefined;
  }
}
