import { FunctionExpressionType, JSONPathEnvironment, JSONPathError } from 'json-p3';
import type { FilterFunction, JSONValue } from 'json-p3';
import { RE2JS } from 're2js';
import { CopyFault } from '../fault.js';
import { valueAt } from '../json.js';
import type { Budget } from './budget.js';

export interface Hit {
  value: unknown;
  /** The list indexes on the way to the value: `#0`, `#1` and so on. */
  indexes: number[];
}

export type Select = (object: unknown, budget: Budget) => Hit[];
export type RegexTest = (text: string, budget: Budget) => boolean;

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
  return (object, budget) => {
    running = budget;
    budget.spend('steps');
    const data = (singular ? object : metered(object, budget, new Map())) as JSONValue;
    return explained(expression, () => [...query.lazyQuery(data)]).map(({ location }) => ({
      value: valueAt(object, location),
      indexes: location.filter((step) => typeof step === 'number'),
    }));
  };
}

/** Compiles an RE2 expression. `match` must cover the whole text, and `search` any part of it. */
export function compileRegex(pattern: string, mode: 'match' | 'search'): RegexTest {
  checkLength(pattern);
  let regex: RE2JS;
  try {
    regex = RE2JS.compile(pattern);
  } catch (error) {
    throw new CopyFault(`${JSON.stringify(pattern)} is not an RE2 expression: ${(error as Error).message}`);
  }
  // At worst, matching runs every instruction for every character.
  const stepsPerCharacter = regex.programSize() / 64;
  return (text, budget) => {
    budget.spend('steps', text.length * stepsPerCharacter);
    const matcher = regex.matcher(text);
    return mode === 'match' ? matcher.matches() : matcher.find();
  };
}

const COMPILE_STEPS = 1000;

/** Replaces json-p3's own function, which backtracks. */
function regexFunction(mode: 'match' | 'search', budget: () => Budget): FilterFunction {
  const compiled = new Map<string, RegexTest>();
  return {
    argTypes: [FunctionExpressionType.ValueType, FunctionExpressionType.ValueType],
    returnType: FunctionExpressionType.LogicalType,
    call(text, pattern) {
      if (typeof text !== 'string' || typeof pattern !== 'string') return false;
      let test = compiled.get(pattern);
      if (!test) {
        // Patterns may come from the object, so there is no end to how many there can be.
        if (compiled.size >= 16) budget().spend('steps', COMPILE_STEPS);
        test = compileRegex(pattern, mode);
        if (compiled.size < 16) compiled.set(pattern, test);
      }
      return test(text, budget());
    },
  };
}

/** `$..*..*..*` visits a value many times over, so every visit is charged. */
function metered(value: unknown, budget: Budget, seen: Map<object, object>): unknown {
  // A filter's literals are floats, which no bigint equals. The hits are read from the object itself.
  if (typeof value === 'bigint') return Number(value);
  if (typeof value !== 'object' || value === null) return value;
  let proxy = seen.get(value);
  if (!proxy) {
    proxy = new Proxy(Array.isArray(value) ? [...(value as unknown[])] : { ...value }, {
      get(target, key) {
        budget.spend('steps');
        return Object.hasOwn(target, key)
          ? metered(Reflect.get(target, key), budget, seen)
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
