import { ROLLOUT_WORK } from './keys.js';
import type { Memories } from './memory.js';
import type { Ports } from './ports.js';

/** A pass costs a few ms for 1,000 clusters, so resting 50 ms for each 1,000 keeps it to a small share of a core. */
const REST_MS_PER_CLUSTER = 0.05;
/** The rest before news that changes nothing but counts. */
const LONG_REST_MS_PER_CLUSTER = 2;
const LONGEST_REST_MS = 2000;
/** Past 20,000 clusters the longest rest grows too, or passes would take a growing share of the time. */
const LONGEST_REST_MS_PER_CLUSTER = 0.1;

/** Spaces out passes over large rollouts, so that a stream of reports never costs a pass each. */
export class Pacer {
  constructor(
    private readonly ports: Ports,
    private readonly memories: Memories,
  ) {}

  /** For a change that may open a gate, or that a person is waiting on. */
  now(key: string): void {
    this.memories.of(key).calledAtMs = this.ports.clock.now();
    this.ports.queue.enqueue(ROLLOUT_WORK, key);
  }

  /** The same, and ahead of routine passes, though the rollout may have ended long ago. */
  ahead(key: string): void {
    this.memories.of(key).markAwaited(this.ports.clock.now());
    this.now(key);
  }

  /** The same, and the writes under way stop first. */
  interrupt(key: string): void {
    this.memories.of(key).interrupted = true;
    this.now(key);
  }

  soon(key: string): void {
    this.#at(key, this.#restEndMs(key, REST_MS_PER_CLUSTER));
  }

  /** For a change that cannot open or close a gate. */
  later(key: string): void {
    this.#at(key, this.#restEndMs(key, LONG_REST_MS_PER_CLUSTER));
  }

  /** The given time, or the end of the rollout's rest if that is later. */
  paced(key: string, atMs: number): number {
    return Math.max(atMs, this.#restEndMs(key, REST_MS_PER_CLUSTER));
  }

  #restEndMs(key: string, msPerCluster: number): number {
    const { passedAtMs, clusters } = this.memories.of(key);
    const longestMs = Math.max(LONGEST_REST_MS, clusters * LONGEST_REST_MS_PER_CLUSTER);
    return passedAtMs + Math.floor(Math.min(longestMs, clusters * msPerCluster));
  }

  #at(key: string, atMs: number): void {
    if (atMs <= this.ports.clock.now()) this.now(key);
    else this.ports.queue.enqueueAt(ROLLOUT_WORK, key, atMs);
  }
}
