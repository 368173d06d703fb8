import type { KubeObject, Resource } from '#api';
import type { Scope } from '../cluster/change-stream.js';
import type { Changes, Subscription } from '../cluster/port.js';

/** What a conclusion is drawn from. */
export interface Source {
  resource: Resource;
  scope: Scope;
  /** Which changes in the scope matter. By default, all. */
  concerns?: (object: KubeObject) => boolean;
}

interface Conclusion {
  subscription: Subscription;
  round: number;
  isCurrent: boolean;
  value?: unknown;
}

/** Keeps conclusions, and not the objects that they were drawn from, until a watch says that those have changed. */
export class Lookout {
  readonly #conclusions = new Map<string, Conclusion>();
  #round = 0;

  constructor(
    private readonly changes: Changes,
    private readonly onChange: () => void,
  ) {}

  /** Afterwards it watches only what this round asked for. */
  async round<T>(look: () => Promise<T>): Promise<T> {
    this.#round++;
    try {
      return await look();
    } finally {
      this.#endRoundsBefore(this.#round);
    }
  }

  async conclude<T>(key: string, { resource, scope, concerns }: Source, draw: () => Promise<T>): Promise<T> {
    const conclusion: Conclusion = this.#conclusions.get(key) ?? {
      round: this.#round,
      isCurrent: false,
      subscription: this.changes.subscribe(resource, scope, (event) => {
        if (event && concerns?.(event.object) === false) return;
        conclusion.isCurrent = false;
        this.onChange();
      }),
    };
    this.#conclusions.set(key, conclusion);
    conclusion.round = this.#round;
    if (conclusion.isCurrent) return conclusion.value as T;
    await conclusion.subscription.started;
    // Set first, so that a change during the read is not lost.
    conclusion.isCurrent = true;
    try {
      return (conclusion.value = await draw());
    } catch (error) {
      conclusion.isCurrent = false;
      throw error;
    }
  }

  /** Has everything read again, since a watch may lag, or fail in silence. */
  distrust(): void {
    for (const conclusion of this.#conclusions.values()) conclusion.isCurrent = false;
  }

  close(): void {
    this.#endRoundsBefore(Infinity);
  }

  #endRoundsBefore(round: number): void {
    for (const [key, conclusion] of this.#conclusions) {
      if (conclusion.round >= round) continue;
      conclusion.subscription.end();
      this.#conclusions.delete(key);
    }
  }
}
