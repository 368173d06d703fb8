/**
 * `Conflict`: a precondition did not hold. `Refused`: the same write would fail again. `Unavailable`: it may work
 * later, and a write that got no answer may have been applied.
 */
export type StoreFailure = 'Conflict' | 'Refused' | 'Unavailable';

/** How a port's write fails. The engine takes any other error for `Unavailable`. */
export class StoreError extends Error {
  constructor(
    readonly failure: StoreFailure,
    message: string,
  ) {
    super(message);
  }
}

export function failedAs(error: unknown, failure: StoreFailure): error is StoreError {
  return error instanceof StoreError && error.failure === failure;
}
