import { Injectable } from '@nestjs/common';
import { WorkQueue } from '../queue/work-queue.js';
import { ROLLOUT_WORK } from './keys.js';
import { Memories } from './memory.js';

/** A pass costs about 2 ms for 1,000 clusters. Resting 50 ms for each 1,000 keeps that near 4% of a core. */
const REST_MS_PER_CLUSTER = 0.05;
const LONGEST_REST_MS = 1000;

/** Spaces out passes over large rollouts, so that a stream of reports never costs a pass each. */
@Injectable()
export class Pacer {
  constructor(
    private readonly queue: WorkQueue,
    private readonly memories: Memories,
  ) {}

  /** For a change that may open a gate, or that a person is waiting on. */
  now(key: string): void {
    this.memories.of(key).calledAtMs = Date.now();
    this.queue.enqueue(ROLLOUT_WORK, key);
  }

  /** The same, and the writes under way stop first. */
  interrupt(key: string): void {
    this.memories.of(key).interrupted = true;
    this.now(key);
  }

  soon(key: string): void {
    const atMs = this.paced(key, 0);
    if (atMs <= Date.now()) this.now(key);
    else this.queue.enqueueAt(ROLLOUT_WORK, key, atMs);
  }

  /** The given time, or the end of the rollout's rest if that is later. */
  paced(key: string, atMs: number): number {
    const { passedAtMs, clusters } = this.memories.of(key);
    return Math.max(atMs, passedAtMs + Math.floor(Math.min(LONGEST_REST_MS, clusters * REST_MS_PER_CLUSTER)));
  }
}
