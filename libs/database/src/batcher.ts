import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const BATCH_ITEMS = 1000;
const BUSY_ITEMS = 4;
const BATCH_BYTES = 8 * 1024 * 1024;

export interface BatchRules<Item> {
  /** No batch has two items of one key, since a statement can change a row only once. */
  keyOf?: (item: Item) => string;
  bytesOf?: (item: Item) => number;
  /** How long to gather a batch. By default, until the event loop turns. */
  gatherMs?: number;
  /** The same, only while calls keep coming. A call that comes alone does not wait. */
  busyGatherMs?: number;
}

interface Waiting<Item, Result> {
  item: Item;
  signal?: AbortSignal;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/** Turns single calls into batches, one at a time. What comes in while one is under way makes up the next. */
export class Batcher<Item, Result> {
  #waiting: Waiting<Item, Result>[] = [];
  #running = false;

  /** @param run Gives one result for each item, in order. */
  constructor(
    private readonly run: (items: Item[]) => Promise<Result[]>,
    private readonly rules: BatchRules<Item> = {},
  ) {}

  /** An item whose signal aborts before its batch begins is never sent. */
  add(item: Item, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ item, signal, resolve, reject });
      if (!this.#running) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#running = true;
    for (let isBusy = false; this.#waiting.length > 0; isBusy = this.#waiting.length >= BUSY_ITEMS) {
      const { gatherMs, busyGatherMs = gatherMs } = this.rules;
      const waitMs = isBusy ? busyGatherMs : gatherMs;
      await (waitMs && this.#waiting.length < BATCH_ITEMS ? sleep(waitMs) : nextTurn());
      const batch = this.#take();
      try {
        const results = batch.length > 0 ? await this.run(batch.map(({ item }) => item)) : [];
        batch.forEach(({ resolve }, index) => resolve(results[index] as Result));
      } catch (error) {
        // Behind a server that has frozen, the rest would grow old and then be applied.
        for (const { reject } of [...batch, ...this.#waiting.splice(0)]) reject(error);
      }
    }
    this.#running = false;
  }

  #take(): Waiting<Item, Result>[] {
    const { keyOf, bytesOf } = this.rules;
    const batch: Waiting<Item, Result>[] = [];
    const keys = new Set<string>();
    let bytes = 0;
    this.#waiting = this.#waiting.filter((waiting) => {
      if (batch.length >= BATCH_ITEMS || bytes >= BATCH_BYTES) return true;
      const key = keyOf?.(waiting.item);
      if (key !== undefined && keys.has(key)) return true;
      if (waiting.signal?.aborted) return void waiting.reject(waiting.signal.reason);
      if (key !== undefined) keys.add(key);
      bytes += bytesOf?.(waiting.item) ?? 0;
      batch.push(waiting);
      return false;
    });
    return batch;
  }
}
