import { hash } from 'node:crypto';

/** Random choices that follow from a seed. */
export class Dice {
  #throws = 0;

  constructor(private readonly seed: string) {}

  /** Dice of their own for a task, whose choices then do not depend on how tasks interleave. */
  fork(task: string | number): Dice {
    return new Dice(`${this.seed}/${task}`);
  }

  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number {
    const thrown = parseInt(hash('sha256', `${this.seed}#${this.#throws++}`).slice(0, 8), 16);
    return least + (thrown % (most - least + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]!;
  }

  shuffle<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
