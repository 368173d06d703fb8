import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { encrypt } from './encryption.js';
import { Fault } from './errors.js';
import { limitFault, LIMITS } from './limits.js';
import { Secrets } from './secrets.js';
import type { Awaitable, EncryptionKeys, GiveWay, RenderOptions } from './types.js';
import { hasStrayBytes } from './values/bytes.js';

/** Continues at once if it can, so a rendering whose port answers from a cache never waits. */
export function after<T, U>(value: Awaitable<T>, next: (value: T) => Awaitable<U>): Awaitable<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

const STEPS_BETWEEN_TIME_CHECKS = 2000;
export const processorSeconds = (): number => process.cpuUsage().user / 1e6;

/** What one rendering may use, and what it has used. */
export class Run {
  readonly secrets = new Secrets();
  steps = 0;
  volatile = false;
  encrypted = false;
  #nextTimeCheck = STEPS_BETWEEN_TIME_CHECKS;
  #checkedAtSeconds: number | undefined;
  #usedSeconds = 0;
  #isWaiting = false;
  #keys: Awaitable<EncryptionKeys> | undefined;

  constructor(readonly options: Partial<RenderOptions>) {}

  readonly giveWay: GiveWay = () => (this.options.giveWay ?? setImmediate)();

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > LIMITS.steps) throw limitFault(`rendering takes more than ${LIMITS.steps} steps`);
    this.options.spend?.(steps);
    if (this.steps >= this.#nextTimeCheck && !this.#isWaiting) this.checkTime();
  }

  /** Adds the processor time used since the last check. A light rendering never gets here. */
  checkTime(): void {
    const now = processorSeconds();
    this.#usedSeconds += now - (this.#checkedAtSeconds ?? now);
    this.#checkedAtSeconds = now;
    this.#nextTimeCheck = this.steps + STEPS_BETWEEN_TIME_CHECKS;
    if (this.#usedSeconds > LIMITS.processorSeconds) {
      throw limitFault(`rendering takes more than ${LIMITS.processorSeconds} s of processor time`);
    }
  }

  /** Stops the count of processor time, since what the process does meanwhile is not this rendering's work. */
  async waitFor<T>(promise: Promise<T>): Promise<T> {
    if (this.#checkedAtSeconds !== undefined)
      this.#usedSeconds += processorSeconds() - this.#checkedAtSeconds;
    this.#isWaiting = true;
    const value = await promise;
    this.#isWaiting = false;
    this.#checkedAtSeconds &&= processorSeconds();
    return value;
  }

  nowMs(): number {
    this.volatile = true;
    return (this.options.now ?? Date.now)();
  }

  randomBytes(count: number): Buffer {
    this.volatile = true;
    this.spend(10);
    return Buffer.from((this.options.randomBytes ?? randomBytes)(count));
  }

  keys(): Awaitable<EncryptionKeys> {
    return (this.#keys ??= after(this.options.keys?.(), (keys) => {
      if (!keys) throw new Fault('there is no encryption key for this cluster', 'decryption');
      return keys;
    }));
  }

  /** Calls `build` with a function that encrypts for this cluster. */
  encrypting<T>(build: (seal: (plaintext: string) => string) => T): Awaitable<T> {
    return after(this.keys(), (keys) =>
      build((plaintext) => {
        if (hasStrayBytes(plaintext))
          throw new Fault('binary data cannot be encrypted as text; keep it in base64');
        this.spend(20);
        this.encrypted ||= plaintext !== '';
        return encrypt(plaintext, keys);
      }),
    );
  }
}
