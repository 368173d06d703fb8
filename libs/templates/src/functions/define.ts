import { Fault } from '../errors.js';
import type { Run } from '../run.js';
import type { Awaitable } from '../types.js';
import type { Value, TemplateFunction, Parameter, ParameterType, ParameterTypes } from '../values/value.js';

type Argument<P> = P extends `...${infer Type extends ParameterType}`
  ? ParameterTypes[Type][]
  : P extends ParameterType
    ? ParameterTypes[P]
    : Run;
type Body<P extends readonly Parameter[]> = (
  ...args: { -readonly [I in keyof P]: Argument<P[I]> }
) => Awaitable<Value>;

/** A string says why the function cannot be used. */
export type FunctionTable = ReadonlyMap<string, TemplateFunction | string>;
export type Functions = Record<string, TemplateFunction>;

/**
 * A function that may read all of its arguments. The engine measures them and its result, charges for both,
 * and treats the result and any error as secret if an argument is.
 */
export function fn<const P extends readonly Parameter[]>(parameters: P, body: Body<P>): TemplateFunction {
  return { parameters, body: body as TemplateFunction['body'], shallow: false };
}

/**
 * A function that only picks or moves values, such as `get` or `append`, and so costs nothing for their size.
 * It must charge for its own work, and may put no text of an argument into a new value or an error.
 */
export function shallow<const P extends readonly Parameter[]>(
  parameters: P,
  body: Body<P>,
): TemplateFunction {
  return { ...fn(parameters, body), shallow: true };
}

/** Adds Sprig's `must` spellings. Their twins panic where they return an error, which ends a template too. */
export function withMust(functions: Functions): Functions {
  const twins = Object.entries(functions).map(
    ([name, definition]) => [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, definition] as const,
  );
  return { ...functions, ...Object.fromEntries(twins) };
}

/** For the Sprig functions that swallow an error. A limit is never swallowed. */
export function orElse<T>(fallback: T, attempt: () => T): T {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof Fault && error.kind === 'execution') return fallback;
    throw error;
  }
}
