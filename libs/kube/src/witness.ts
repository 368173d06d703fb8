import { sameJson, type KubeObject } from '#api';
import { KubeError } from './errors.js';
import type { WatchEvent } from './requests.js';

/** How long an open watch may take to repeat an event that its server has. */
const REPLAY_PATIENCE_MS = 2000;

/**
 * Proves that a server still has the history that a cache was built from. After a restore of etcd it has
 * another, under the same numbers: it accepts a watch from any of them, and is silent until it gets there.
 * So a broken watch resumes just before its last event, and goes on only if the server repeats that event.
 */
export class Witness<T extends KubeObject> {
  #timer?: NodeJS.Timeout;
  #proven = false;

  constructor(private readonly event: WatchEvent<T>) {}

  get proven(): boolean {
    return this.#proven;
  }

  get replayFrom(): string {
    return String(this.#version - 1);
  }

  get #version(): number {
    return Number(this.event.object.metadata.resourceVersion);
  }

  /** Call it as the watch opens. */
  expect(onSilence: (error: KubeError) => void): void {
    // After a long computation the timer runs before the socket is read, so that gets one more turn.
    const giveUp = (): unknown => setImmediate(() => this.#proven || onSilence(otherHistory()));
    this.#timer = setTimeout(giveUp, REPLAY_PATIENCE_MS);
  }

  /** Takes the watch's events until it is proven. Throws if they are of another history. */
  hear(event: WatchEvent<T>): void {
    if (event.type === 'BOOKMARK' && Number(event.object.metadata.resourceVersion) < this.#version) return;
    if (!sameJson(event, this.event)) throw otherHistory();
    this.#proven = true;
  }

  dismiss(): void {
    clearTimeout(this.#timer);
  }
}

/** The server's own answer to a position that it cannot serve. */
function otherHistory(): KubeError {
  return new KubeError("the server's history is not the one that was being followed", 410, 'Expired');
}
