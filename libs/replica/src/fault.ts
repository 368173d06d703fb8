import { TemplateError } from '#templates';

/**
 * A mistake in a policy or an override, which fails the cluster that is being rendered. Any other
 * error is transient: it reaches the caller and never becomes a copy.
 */
export class CopyFault extends Error {
  override name = 'CopyFault';
}

/** Says where a fault arose. Any other error is returned as it is. */
export function located(place: string, error: unknown): unknown {
  const isFault = error instanceof CopyFault || error instanceof TemplateError;
  return isFault ? new CopyFault(`${place}: ${error.message}`) : error;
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
