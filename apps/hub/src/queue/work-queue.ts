import type { Logger, Metrics } from '#telemetry';
import type { Backend } from './backend.js';
import { Lane, type Handler, type LaneSurroundings } from './lane.js';

export type { Handler };

/**
 * Runs a handler for each key that falls due. A key never runs twice at once, any number of events during
 * a pass cause one more, and each kind has its own lane, so no backlog holds up another kind.
 * Within a lane, namespaces take turns.
 */
export class WorkQueue {
  readonly #lanes = new Map<string, Lane>();
  readonly #surroundings: LaneSurroundings;
  #state: 'new' | 'started' | 'stopped' = 'new';
  #paused = false;

  constructor(
    private readonly backend: Backend,
    private readonly log: Logger,
    metrics: Metrics,
  ) {
    const passes = metrics.histogram({
      name: 'tranche_queue_pass_seconds',
      help: 'Passes over a key, by outcome: done, conflict, error or aborted.',
      labelNames: ['kind', 'outcome'],
      buckets: [0.01, 0.1, 1, 10, 60],
    });
    this.#surroundings = {
      backend,
      log,
      onPass: (kind, outcome, durationMs) => passes.observe({ kind, outcome }, durationMs / 1000),
    };
    metrics.gauge({
      name: 'tranche_queue_depth',
      help: 'Keys that are due and wait for a pass.',
      labelNames: ['kind'],
      collect: async (gauge) => {
        await Promise.all(
          [...this.#lanes].map(async ([kind, lane]) => gauge.set({ kind }, await backend.depth(lane))),
        );
      },
    });
    metrics.gauge({
      name: 'tranche_queue_working',
      help: '1 while this hub takes work; 0 while it stands by, or cannot use Redis or the API server.',
      collect: (gauge) => gauge.set(Number(backend.working && !this.#paused && this.problem === undefined)),
    });
  }

  /** What keeps the queue from being ready. */
  get problem(): string | undefined {
    return this.#state === 'started' ? this.backend.problem : 'not started until the caches are full';
  }

  get refusesWork(): boolean {
    return this.backend.refusesWork ?? false;
  }

  /** Call this from a constructor or `onModuleInit`. */
  register(kind: string, handler: Handler): void {
    if (this.#state !== 'new') throw new Error(`the handler of ${kind} came after the queue had started`);
    if (this.#lanes.has(kind)) throw new Error(`${kind} already has a handler`);
    this.#lanes.set(kind, new Lane(kind, handler, this.#surroundings));
  }

  /** Cheap enough to call for every event. Never throws. */
  enqueue(kind: string, key: string): void {
    this.#lane(kind)?.queue.add(key);
  }

  /** Of a key's wake-ups, only the earliest is kept. */
  enqueueAt(kind: string, key: string, timeMs: number): void {
    this.#lane(kind)?.queue.addAt(key, timeMs);
  }

  /** For work that only this process remembers. Gives the function that cancels the backup, if there is one. */
  backUp(kind: string, key: string, delayMs: number): (() => void) | undefined {
    const lane = this.#lane(kind);
    return lane && this.backend.backUp?.(lane, key, delayMs);
  }

  /** Enqueues every handler's keys. A hub that is not working drops its own: it sweeps when it begins. */
  sweep(): void {
    if (this.#state !== 'started') return;
    for (const lane of this.#lanes.values()) {
      if (this.backend.working) lane.sweep();
      else lane.queue.take(Infinity);
    }
  }

  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.backend.setPaused(paused);
  }

  start(): void {
    if (this.#state !== 'new') return;
    this.#state = 'started';
    this.backend.start([...this.#lanes.values()]);
  }

  async stop(): Promise<void> {
    if (this.#state === 'stopped') return;
    this.#state = 'stopped';
    await this.backend.stop();
    for (const lane of this.#lanes.values()) void lane.queue.stop();
  }

  #lane(kind: string): Lane | undefined {
    const lane = this.#lanes.get(kind);
    if (!lane) this.log.error({ kind }, 'work was enqueued for a kind with no handler');
    return lane;
  }
}
