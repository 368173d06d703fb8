import { TemplateError } from '#templates';

/**
 * A mistake in a policy or an override, which fails the cluster that is being rendered. Any other
 * error is transient: it reaches the caller and never becomes a copy.
 */
export class CopyFault extends Error {
  override name = 'CopyFault';

  /** @param costly A limit on work was reached, so finding the fault took as long as anything may. */
  constructor(
    message: string,
    readonly costly = false,
  ) {
    super(message);
  }
}

/** Says where a fault arose. Any other error is returned as it is. */
export function located(place: string, error: unknown): unknown {
  if (error instanceof CopyFault) return new CopyFault(`${place}: ${error.message}`, error.costly);
  if (error instanceof TemplateError)
    return new CopyFault(`${place}: ${error.message}`, error.kind === 'limit');
  return error;
}

export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw located(place, error);
  }
}

/** Runs `compile` at the first call, and repeats its result or its fault at every later one. */
export function compiledOnce<T>(compile: () => T): () => T {
  let outcome: { value: T } | { error: unknown } | undefined;
  return () => {
    try {
      outcome ??= { value: compile() };
    } catch (error) {
      outcome = { error };
    }
    if ('error' in outcome) throw outcome.error;
    return outcome.value;
  };
}
