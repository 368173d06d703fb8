import { Injectable } from '@nestjs/common';

/** Says what keeps one part of the hub from working, or nothing if it can. */
export type ReadinessCheck = () => string | undefined;

@Injectable()
export class Readiness {
  readonly #parts = new Map<string, { check: ReadinessCheck; isFaulty?: () => boolean }>();

  /** @param isFaulty Whether its server answers and yet refuses the work, as opposed to being away. */
  add(part: string, check: ReadinessCheck, isFaulty?: () => boolean): void {
    this.#parts.set(part, { check, isFaulty });
  }

  get hasFault(): boolean {
    return [...this.#parts.values()].some(({ isFaulty }) => isFaulty?.());
  }

  problems(): string[] {
    return [...this.#parts].flatMap(([part, { check }]) => {
      const problem = check();
      return problem === undefined ? [] : [`${part}: ${problem}`];
    });
  }
}
