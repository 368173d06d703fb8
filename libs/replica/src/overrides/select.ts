import { FunctionExpressionType, JSONPathEnvironment, JSONPathError } from 'json-p3';
import type { FilterFunction, JSONValue } from 'json-p3';
import { compileRegex, RegexTooLargeError, type Regex } from '#api/regex';
import { CopyFault } from '../fault.js';
import { valueAt } from '../json.js';
import type { Budget } from './budget.js';

export interface Hit {
  value: unknown;
  /** The list indexes on the way to the value: `#0`, `#1` and so on. */
  indexes: number[];
}

export type Select = (object: unknown, budget: Budget) => Hit[];

const MAX_EXPRESSION_LENGTH = 1024;

/** Compiles an RFC 9535 JSONPath whose cost is bounded, whatever it and the object hold. */
export function compileSelect(expression: string): Select {
  checkLength(expression);
  // Queries run synchronously, so the filter functions can find the caller's budget here.
  let running: Budget;
  const environment = new JSONPathEnvironment();
  for (const name of ['match', 'search'] as const) {
    environment.functionRegister.set(
      name,
      regexFunction(name, () => running),
    );
  }
  const query = explained(expression, () => environment.compile(expression));
  const singular = query.singularQuery();
  // A filter runs whole for each value that it visits.
  const stepsPerVisit = Math.max(1, expression.length / 128);
  return (object, budget) => {
    running = budget;
    budget.spend('steps', stepsPerVisit);
    const meter = (steps: number): void => budget.spend('steps', steps * stepsPerVisit);
    const data = (singular ? object : metered(object, meter, new Map())) as JSONValue;
    return explained(expression, () => [...query.lazyQuery(data)]).map(({ location }) => ({
      value: valueAt(object, location),
      indexes: location.filter((step) => typeof step === 'number'),
    }));
  };
}

/** Throws `CopyFault` unless the pattern is an RE2 expression within the limits. */
export function checkedRegex(pattern: string): Regex {
  checkLength(pattern);
  try {
    return compileRegex(pattern);
  } catch (error) {
    if (error instanceof RegexTooLargeError) throw new CopyFault(error.message, true);
    throw new CopyFault(`${JSON.stringify(pattern)} is not an RE2 expression: ${(error as Error).message}`);
  }
}

const COMPILE_STEPS = 50;

/** `match` must cover the whole text, and `search` any part of it. */
export function testRegex(pattern: string, mode: 'match' | 'search', text: string, budget: Budget): boolean {
  const { program, size } = checkedRegex(pattern);
  // Patterns may come from the object, so there is no end to how many there can be.
  if (!budget.patterns.has(pattern)) budget.spend('steps', COMPILE_STEPS + 2 * size);
  budget.patterns.add(pattern);
  // At worst, matching runs every instruction for every character.
  budget.spend('steps', (text.length * size) / 64);
  const matcher = program.matcher(text);
  return mode === 'match' ? matcher.matches() : matcher.find();
}

/** Replaces json-p3's own function, which backtracks. */
function regexFunction(mode: 'match' | 'search', budget: () => Budget): FilterFunction {
  return {
    argTypes: [FunctionExpressionType.ValueType, FunctionExpressionType.ValueType],
    returnType: FunctionExpressionType.LogicalType,
    call: (text, pattern) =>
      typeof text === 'string' && typeof pattern === 'string' && testRegex(pattern, mode, text, budget()),
  };
}

/** `$..*..*..*` visits a value many times over, so every visit is charged. */
function metered(value: unknown, spend: (steps: number) => void, seen: Map<object, object>): unknown {
  // A filter's literals are floats, which no bigint equals. The hits are read from the object itself.
  if (typeof value === 'bigint') return Number(value);
  if (typeof value === 'string') spend(value.length / 1024);
  if (typeof value !== 'object' || value === null) return value;
  let proxy = seen.get(value);
  if (!proxy) {
    const size = Object.keys(value).length;
    spend(size / 16);
    proxy = new Proxy(Array.isArray(value) ? [...(value as unknown[])] : { ...value }, {
      ownKeys(target) {
        spend(size / 4);
        return Reflect.ownKeys(target);
      },
      get(target, key) {
        spend(1);
        return Object.hasOwn(target, key)
          ? metered(Reflect.get(target, key), spend, seen)
          : (Reflect.get(target, key) as unknown);
      },
    });
    seen.set(value, proxy);
  }
  return proxy;
}

function checkLength(expression: string): void {
  if (expression.length > MAX_EXPRESSION_LENGTH) {
    throw new CopyFault(`an expression may be at most ${MAX_EXPRESSION_LENGTH} characters long`);
  }
}

function explained<T>(expression: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof JSONPathError)) throw error;
    throw new CopyFault(`JSONPath ${JSON.stringify(expression)}: ${error.message}`);
  }
}
