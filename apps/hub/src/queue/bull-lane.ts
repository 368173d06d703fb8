import { randomUUID } from 'node:crypto';
import { Queue, Worker, type Job, type JobsOptions } from 'bullmq';
import type { Redis } from 'ioredis';
import { pause } from '#kube';
import { Claims } from './claims.js';
import type { Lane } from './lane.js';

export interface RedisLink {
  redis: Redis;
  prefix: string;
  isWritable: () => boolean;
  onError: (error: Error) => void;
  /** Runs after each attempt to add jobs, with the error if Redis refused them. */
  onSent: (error?: Error) => void;
}

/** A killed hub's job resumes once its lock has run out and a check has seen that: 8 s + 2 × 1.5 s. */
const LOCK_MS = 8000;
const STALL_CHECK_MS = 1500;
/** A wake-up's backup is due this much after the wake-up, whose owner cancels it if still alive. */
const BACKUP_LAG_MS = 2000;
/** How far into one namespace's backlog a hub reaches for the jobs of others. */
const MOST_CLAIMS = 500;
const BATCH_SIZE = 250;
const KEPT_EVENTS = 100;
const RESEND_MS = 1000;
const SUPERVISION_MS = 2000;

/**
 * One kind's work in BullMQ. A `reconcile` job never has a delay or attempts: BullMQ keeps one follow-up
 * for a running job, so a delayed one would swallow an event. A `wake` job only enqueues its key.
 */
export class BullLane {
  readonly #queue: Queue<string>;
  readonly #claims: Claims;
  readonly #closing = new AbortController();
  #worker: Worker<string>;
  #jobsTaken = 0;
  #sending?: Promise<void>;
  #draining = false;

  constructor(
    private readonly lane: Lane,
    private readonly link: RedisLink,
  ) {
    this.#claims = new Claims(lane, LOCK_MS);
    this.#queue = new Queue(encodeURIComponent(lane.kind), {
      connection: link.redis,
      prefix: link.prefix,
      skipMetasUpdate: true,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    });
    this.#queue.on('error', link.onError);
    this.#worker = this.#startWorker();
    void this.#superviseWorker();
  }

  /** BullMQ caps its event log only when a queue is made, which an emptied Redis forgets. */
  connected(): void {
    this.link.redis
      .hset(this.#queue.toKey('meta'), 'opts.maxLenEvents', KEPT_EVENTS)
      .catch(this.link.onError);
    this.collect();
  }

  /** One batch is on its way at a time, and keys that fall due meanwhile coalesce in the lane. */
  collect(): void {
    this.#sending ??= new Promise(setImmediate).then(() => this.#send());
  }

  backUp(key: string, delayMs: number): (() => void) | undefined {
    if (!this.link.isWritable()) return undefined;
    const jobId = randomUUID();
    const delay = Math.ceil(delayMs) + BACKUP_LAG_MS;
    const added = this.#queue.add('wake', key, { jobId, delay }).catch(this.link.onError);
    return () => {
      if (this.link.isWritable()) added.then(() => this.#queue.remove(jobId)).catch(this.link.onError);
    };
  }

  setPaused(paused: boolean): void {
    if (this.#draining || paused === this.#worker.isPaused()) return;
    if (paused) this.#claims.giveBack();
    (paused ? this.#worker.pause(true) : this.#worker.resume()).catch(this.link.onError);
  }

  async waitingCount(): Promise<number> {
    return (await this.#queue.getWaitingCount()) + this.#claims.waitingCount;
  }

  abortPasses(reason: string): void {
    this.#claims.abort(reason);
  }

  /** Takes no more jobs, and gives back the keys whose passes it cuts short. */
  async drain(): Promise<void> {
    this.setPaused(true);
    this.#draining = true;
    this.abortPasses('the hub is stopping');
    await this.lane.queue.idle();
    await this.#sending;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#worker.close(!this.link.isWritable() || this.#claims.count > 0);
    await this.#sending;
    await this.#queue.close();
  }

  #startWorker(): Worker<string> {
    const worker = new Worker<string>(this.#queue.name, (job) => this.#process(job), {
      connection: this.link.redis,
      prefix: this.link.prefix,
      concurrency: MOST_CLAIMS,
      lockDuration: LOCK_MS,
      lockRenewTime: LOCK_MS / 4,
      stalledInterval: STALL_CHECK_MS,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: RESEND_MS,
    });
    worker.on('error', this.link.onError);
    worker.on('locksRenewed', ({ jobIds }) => this.#claims.renewed(jobIds));
    worker.on('lockRenewalFailed', (jobIds) => this.#claims.lost(jobIds));
    return worker;
  }

  /**
   * A worker can lose its blocking connection for good, as when that breaks while it is being opened, and then
   * takes no job and reports no error. One that stands idle while jobs wait is replaced, whatever the cause.
   */
  async #superviseWorker(): Promise<void> {
    const { signal } = this.#closing;
    let takenWhenIdle: number | undefined;
    while (!signal.aborted) {
      const waiting = this.#isIdle() ? await this.waitingCount().catch(() => 0) : 0;
      const shirks = waiting > 0 && this.#isIdle();
      if (shirks && takenWhenIdle === this.#jobsTaken) {
        this.link.onError(new Error(`the worker for ${this.lane.kind} took no jobs, and was replaced`));
        this.#worker.close(true).catch(this.link.onError);
        this.#worker = this.#startWorker();
      }
      takenWhenIdle = shirks ? this.#jobsTaken : undefined;
      await pause(SUPERVISION_MS, signal);
    }
  }

  #isIdle(): boolean {
    return this.link.isWritable() && !this.#draining && !this.#worker.isPaused() && this.#claims.count === 0;
  }

  async #send(): Promise<void> {
    while (this.lane.queue.dueCount > 0 && this.link.isWritable()) {
      const keys = this.lane.queue.take(BATCH_SIZE);
      try {
        await this.#queue.addBulk(
          keys.map((key) => ({ name: 'reconcile', data: key, opts: oneAtATime(key) })),
        );
        this.link.onSent();
      } catch (error) {
        this.link.onSent(error as Error);
        if (this.#draining) break;
        for (const key of keys) this.lane.queue.add(key);
        await pause(RESEND_MS);
      }
    }
    this.#sending = undefined;
  }

  async #process({ id: jobId, name, data: key }: Job<string>): Promise<void> {
    this.#jobsTaken++;
    if (name === 'wake' || this.#draining || this.#worker.isPaused()) return this.lane.queue.add(key);
    await this.#claims.serve(key, jobId);
  }
}

function oneAtATime(key: string): JobsOptions {
  return { deduplication: { id: `key/${key}`, keepLastIfActive: true } };
}
