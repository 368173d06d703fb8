import { Injectable } from '@nestjs/common';

const SLICE_MS = 5;
/** A slice this long was a step that cannot pause, such as compiling a large template. */
const OVERRUN_MS = 25;
const LONGEST_REST_MS = 1000;

interface Slice {
  namespace: string;
  fromMs: number;
  toMs: number;
}

interface Paused {
  sinceMs: number;
  resume: () => void;
}

/**
 * Shares the processor among namespaces, for the work whose size users decide. All of that work together gets
 * one slice in each turn of the event loop, so watches, gates and writes go on however much of it there is.
 */
@Injectable()
export class TimeSlices {
  /** By namespace, in the order of their turns. */
  readonly #lines = new Map<string, Paused[]>();
  #slice: Slice | undefined;
  /** The namespace that overran, while nothing is resumed on that account. */
  #restingAfter: string | undefined;

  /**
   * Call this often, and wait if it gives a promise.
   *
   * @param sinceMs When this piece of work began. A namespace finishes its oldest first, so that it holds the
   * half-built results of only one.
   */
  giveWay(namespace: string, sinceMs: number): Promise<void> | undefined {
    const mayBegin = !this.#lines.has(namespace) && this.#restingAfter !== namespace;
    const slice = this.#slice ?? (mayBegin ? this.#begin(namespace) : undefined);
    if (slice && slice.toMs - slice.fromMs < SLICE_MS) {
      slice.namespace = namespace;
      slice.toMs = performance.now();
      if (slice.toMs - slice.fromMs < SLICE_MS) return undefined;
    }
    return new Promise((resume) => {
      const line = this.#lines.get(namespace) ?? [];
      line.splice(line.findLastIndex((other) => other.sinceMs <= sinceMs) + 1, 0, { sinceMs, resume });
      this.#lines.set(namespace, line);
    });
  }

  /** Runs work that yields wherever it may pause. It is dropped, with no result, once it is not wanted. */
  async finish<T>(
    namespace: string,
    work: Generator<void, T>,
    isWanted: () => boolean,
  ): Promise<T | undefined> {
    for (let sinceMs = performance.now(); ;) {
      const pause = this.giveWay(namespace, sinceMs);
      if (pause) {
        await pause;
        if (!isWanted()) return undefined;
        sinceMs = performance.now();
      }
      const step = work.next();
      if (step.done) return step.value;
    }
  }

  #begin(namespace: string): Slice {
    const slice = { namespace, fromMs: performance.now(), toMs: 0 };
    setImmediate(() => this.#end(slice));
    return (this.#slice = slice);
  }

  /** An edit takes dozens of turns to reach a replica, and must not meet an overrun in each. */
  #end({ namespace, fromMs, toMs }: Slice): void {
    const usedMs = toMs - fromMs;
    this.#slice = undefined;
    if (usedMs < OVERRUN_MS || this.#restingAfter !== undefined) return this.#resumeNext();
    this.#restingAfter = namespace;
    const wake = (): void => {
      this.#restingAfter = undefined;
      this.#resumeNext();
    };
    setTimeout(wake, Math.min(usedMs, LONGEST_REST_MS));
  }

  #resumeNext(): void {
    const [namespace, line] = this.#lines.entries().next().value ?? [];
    if (namespace === undefined || !line || this.#restingAfter !== undefined || this.#slice) return;
    this.#lines.delete(namespace);
    const next = line.shift();
    if (line.length > 0) this.#lines.set(namespace, line);
    this.#begin(namespace);
    next?.resume();
  }
}
