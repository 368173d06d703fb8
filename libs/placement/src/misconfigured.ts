import { selectorProblem, type LabelSelector } from '#api';

/** A mistake in a Placement's spec. Its message names the field. */
export class Misconfigured extends Error {
  constructor(field: string, problem: string) {
    super(`${field}: ${problem}`);
  }
}

export function checkSelector(selector: LabelSelector | undefined, field: string): void {
  const problem = selectorProblem(selector);
  if (problem) throw new Misconfigured(field, problem);
}

/** The result of `work`, or the mistake that stopped it. */
export function orMisconfigured<T>(work: () => T): T | Misconfigured {
  try {
    return work();
  } catch (error) {
    if (error instanceof Misconfigured) return error;
    throw error;
  }
}
