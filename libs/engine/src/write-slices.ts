import { Allowances, backoffMs } from '#scheduling';
import type { WriteFailures } from './memory.js';
import type { Ports } from './ports.js';
import { failedAs, StoreError } from './store-error.js';

/** A pass writes for this long at most, and then plans again, so no decision is acted on once it is old. */
export const SLICE_MS = 2000;
/** Requests in flight, shared out among the rollouts that are writing. More would only queue at the server. */
const IN_FLIGHT = 32;
const LEAST_IN_FLIGHT = 4;
/** The server's work grows with an object's size, so a larger write counts as several. */
const BYTES_PER_REQUEST = 8192;
/** The writes that share a request are begun in rounds. A round grows while it is quick, so none outlives its plan. */
const ROUND = { least: 32, first: 250, most: 1000, quickMs: 250 };
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;
const WARN_EVERY_MS = 10_000;

/** All that one slice writes for one cluster. */
export interface ClusterWrite {
  cluster: string;
  run: () => Promise<void>;
}

/** What one rollout has to write. */
export interface WriteBatch {
  namespace: string;
  /** About how large each write is, if that is more than a little. */
  bytes?: number;
  writes: Iterable<ClusterWrite>;
}

interface Slice {
  isOver: () => boolean;
  /** Never rejects. */
  attempt: (write: ClusterWrite) => Promise<void>;
}

/** The store refuses the write that would release a cluster. */
export class ReleaseRefused extends StoreError {
  constructor(message: string) {
    super('Refused', message.slice(0, 300));
  }
}

/** Runs clusters' writes side by side. One that fails is left out until its own back-off is over. */
export class WriteSlices {
  /** One namespace's rollouts together get no more than one alone would, so the server has time for others. */
  readonly #allowances = new Allowances(IN_FLIGHT);
  #warnedAtMs = -Infinity;
  #writers = 0;

  constructor(private readonly ports: Ports) {}

  /** How many rollouts are being written now. */
  get busy(): number {
    return this.#writers;
  }

  async run(
    { namespace, bytes = 0, writes }: WriteBatch,
    failures: WriteFailures,
    mayGoOn: () => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    const { clock, transport } = this.ports;
    let outages = 0;
    const slice: Slice = {
      // When the server is down, the rest of the fleet need not find that out too.
      isOver: () => !mayGoOn() || signal.aborted || outages >= IN_FLIGHT,
      attempt: async ({ cluster, run }) => {
        if (!failures.isDue(cluster, clock.now())) return;
        try {
          await run();
          failures.delete(cluster);
        } catch (error) {
          if (signal.aborted) return;
          if (!failedAs(error, 'Conflict') && !failedAs(error, 'Refused')) outages++;
          this.#noteFailure(failures, cluster, error);
        }
      },
    };
    const [single, batched]: [ClusterWrite[], ClusterWrite[]] = [[], []];
    for (const write of writes) (transport.batches?.(write.cluster) ? batched : single).push(write);
    this.#writers++;
    try {
      await Promise.all([this.#oneByOne(single, namespace, bytes, slice), this.#inRounds(batched, slice)]);
    } finally {
      this.#writers--;
    }
    signal.throwIfAborted();
    if (outages >= IN_FLIGHT) throw new StoreError('Unavailable', 'the store fails every replica write');
  }

  async #oneByOne(writes: ClusterWrite[], namespace: string, bytes: number, slice: Slice): Promise<void> {
    const share = (): number => Math.max(LEAST_IN_FLIGHT, IN_FLIGHT / this.#writers);
    const weight = Math.min(Math.ceil(bytes / BYTES_PER_REQUEST) || 1, IN_FLIGHT / LEAST_IN_FLIGHT);
    const left = writes.values();
    let hasMore = writes.length > 0;
    /** Asks whether to go on only once it has room, since the wait for that may have outlasted the plan. */
    const writeNext = async (): Promise<void> => {
      const write = slice.isOver() ? undefined : left.next().value;
      if (write) await slice.attempt(write);
      else hasMore = false;
    };
    const work = async (worker: number): Promise<void> => {
      while (hasMore && worker < share()) await this.#allowances.within(namespace, weight, writeNext);
    };
    await Promise.all(Array.from({ length: IN_FLIGHT }, (_, worker) => work(worker)));
  }

  async #inRounds(writes: ClusterWrite[], slice: Slice): Promise<void> {
    const { clock } = this.ports;
    for (let from = 0, size = ROUND.first; from < writes.length && !slice.isOver();) {
      const startedAtMs = clock.now();
      await Promise.all(writes.slice(from, (from += size)).map(slice.attempt));
      const isQuick = clock.now() - startedAtMs < ROUND.quickMs;
      size = isQuick ? Math.min(2 * size, ROUND.most) : Math.max(size >> 1, ROUND.least);
    }
  }

  #noteFailure(failures: WriteFailures, cluster: string, error: unknown): void {
    const { clock, random, log } = this.ports;
    const nowMs = clock.now();
    const before = failures.get(cluster);
    const attempts = (before?.attempts ?? 0) + 1;
    failures.set(cluster, {
      sinceMs: before?.refusal ? before.sinceMs : nowMs,
      attempts,
      retryAtMs: nowMs + backoffMs(attempts, FIRST_RETRY_MS, MAX_RETRY_MS, random),
      refusal: error instanceof ReleaseRefused ? error.message : before?.refusal,
    });
    if (failedAs(error, 'Conflict') || nowMs < this.#warnedAtMs + WARN_EVERY_MS) return;
    this.#warnedAtMs = nowMs;
    log.warn({ cluster, err: error }, 'cannot write a replica; retrying');
  }
}
