import type { ObjectMeta, RolloutInput } from '#api';
import { inputVersion, type InputReader, type InputTarget } from './inputs.js';

type Versioned = Pick<ObjectMeta, 'uid' | 'generation' | 'resourceVersion'>;

/** A check of a hot input vouches for the next rendering only if that follows this soon. */
const VOUCHES_MS = 10_000;

/** The highest resourceVersion among each input's objects. For a single object, that is its `version`. */
const newestOf = new WeakMap<RolloutInput, number>();

export function inputOf(target: InputTarget, objects: readonly Versioned[]): RolloutInput {
  const input = { ...target, version: inputVersion(target, objects) };
  newestOf.set(input, newest(objects));
  return input;
}

/**
 * Checks what one source's templates read against the API server. An object that changes faster than a pass
 * would never be current, so it is enough that a copy is as new as the server was at the check before.
 */
export class InputChecker {
  readonly #lastSeen = new Map<string, { version: string; newest: number; atMs: number }>();

  constructor(private readonly read: InputReader) {}

  async areCurrent(inputs: readonly RolloutInput[], nowMs: number): Promise<boolean> {
    return (await Promise.all(inputs.map((input) => this.#isCurrent(input, nowMs)))).every(Boolean);
  }

  async #isCurrent(input: RolloutInput, nowMs: number): Promise<boolean> {
    const { version: rendered, ...target } = input;
    const objects = await this.read(target);
    if (objects === undefined) return true;
    const version = inputVersion(target, objects);
    const key = JSON.stringify(target);
    const before = this.#lastSeen.get(key);
    if (version === rendered) {
      this.#lastSeen.delete(key);
      return true;
    }
    const isRecent = before !== undefined && nowMs - before.atMs < VOUCHES_MS;
    const caughtUp = isRecent && (newestOf.get(input) ?? Number(rendered)) >= before.newest;
    // Until the watch has got there, the mark stays where it is: one that moved on could never be reached.
    if (caughtUp || !isRecent) this.#lastSeen.set(key, { version, newest: newest(objects), atMs: nowMs });
    return caughtUp && version !== before.version;
  }
}

function newest(objects: readonly Versioned[]): number {
  return objects.reduce((highest, { resourceVersion }) => Math.max(highest, Number(resourceVersion)), 0);
}
