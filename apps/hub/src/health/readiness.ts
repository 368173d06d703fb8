import { Injectable } from '@nestjs/common';

/** Says what keeps one part of the hub from working, or nothing if it can. */
export type ReadinessCheck = () => string | undefined;

@Injectable()
export class Readiness {
  readonly #checks = new Map<string, ReadinessCheck>();

  add(part: string, check: ReadinessCheck): void {
    this.#checks.set(part, check);
  }

  problems(): string[] {
    return [...this.#checks].flatMap(([part, check]) => {
      const problem = check();
      return problem === undefined ? [] : [`${part}: ${problem}`];
    });
  }
}
