import { backoffMs, KeyedQueue, type Clock, type Failure } from '#scheduling';
import type { Queue, QueueHandler } from '../ports.js';

/** Enough for a write to reach an agent, and its answer the hub. */
const GATHERING_TURNS = 3;

/** One process's work, on the same keyed queue as the hub's. */
export class MemoryQueue implements Queue {
  readonly #lanes = new Map<string, { queue: KeyedQueue; handler: QueueHandler }>();

  constructor(
    private readonly clock: Clock,
    private readonly random: () => number,
    private readonly onFailure: (failure: Failure) => void,
    private readonly gathers = false,
    private readonly mayWork: () => boolean = () => true,
  ) {}

  register(kind: string, handler: QueueHandler): void {
    const queue: KeyedQueue = new KeyedQueue({
      clock: this.clock,
      concurrency: handler.concurrency ?? 8,
      retryInMs: (failures) => backoffMs(failures, 100, 30_000, this.random),
      onFailure: this.onFailure,
      onDue: this.gathers ? () => this.#afterTurns(GATHERING_TURNS, () => queue.fill()) : undefined,
      work: async (key, signal) => {
        if (!this.mayWork()) return;
        const result = await handler.reconcile(key, signal);
        if (result?.wakeAtMs !== undefined) queue.addAt(key, result.wakeAtMs);
      },
    });
    this.#lanes.set(kind, { queue, handler });
  }

  /** Work of this kind is dropped. Call this before the first sweep. */
  unregister(kind: string): void {
    this.#lanes.delete(kind);
  }

  enqueue(kind: string, key: string): void {
    this.#lanes.get(kind)?.queue.add(key);
  }

  enqueueAt(kind: string, key: string, timeMs: number): void {
    this.#lanes.get(kind)?.queue.addAt(key, timeMs);
  }

  /** Enqueues every key. Work begins with the first sweep. */
  sweep(): void {
    for (const { queue, handler } of this.#lanes.values()) {
      for (const key of handler.keys()) queue.add(key);
      queue.start();
    }
  }

  stop(): void {
    for (const { queue } of this.#lanes.values()) void queue.stop();
  }

  #afterTurns(turns: number, run: () => void): void {
    this.clock.after(0, turns > 1 ? () => this.#afterTurns(turns - 1, run) : run);
  }
}
