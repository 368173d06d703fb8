import { Fault } from '../errors.js';
import { after, type Run } from '../run.js';
import type { Awaitable } from '../types.js';
import { wrongType } from '../values/cast.js';
import { measure } from '../values/measure.js';
import {
  Dict,
  Float,
  integerOf,
  type Value,
  type TemplateFunction,
  type ParameterType,
} from '../values/value.js';

/** Calls a function. This is the one place that checks types, charges for data and follows secrets. */
export function call(
  run: Run,
  name: string,
  definition: TemplateFunction,
  values: Value[],
): Awaitable<Value> {
  let isSecret = false;
  const fail = (error: unknown): never => {
    if (!(error instanceof Fault) || error.kind !== 'execution') throw error;
    if (isSecret)
      throw new Fault(`error calling ${name} with a value from a Secret; the details are withheld`);
    throw new Fault(`error calling ${name}: ${error.message}`, error.kind, { cause: error.cause });
  };
  try {
    const args = bind(run, definition, values) as never[];
    if (definition.shallow) {
      const result = definition.body(...args);
      return result instanceof Promise ? result.catch(fail) : result;
    }
    chargeForReading(run, values);
    isSecret = run.secrets.within(values);
    const result = after(definition.body(...args), (value) => {
      const { characters, items } = measure(value);
      run.spend(characters / 32 + items);
      if (isSecret) run.secrets.add(value);
      return value;
    });
    return result instanceof Promise ? result.catch(fail) : result;
  } catch (error) {
    return fail(error);
  }
}

export function chargeForReading(run: Run, value: Value): void {
  const { characters, items } = measure(value);
  run.spend(characters / 64 + items / 4);
}

function bind(run: Run, { parameters }: TemplateFunction, values: Value[]): unknown[] {
  const isVariadic = parameters.at(-1)?.startsWith('...') ?? false;
  const wanted = parameters.length - Number(parameters[0] === 'run') - Number(isVariadic);
  if (isVariadic ? values.length < wanted : values.length !== wanted) {
    throw new Fault(
      `wrong number of arguments: want ${isVariadic ? 'at least ' : ''}${wanted}, got ${values.length}`,
    );
  }
  let next = 0;
  return parameters.map((parameter) => {
    if (parameter === 'run') return run;
    if (!parameter.startsWith('...')) return convert(parameter as ParameterType, values[next++]);
    return values.slice(next).map((value) => convert(parameter.slice(3) as ParameterType, value));
  });
}

/** More lenient than Go in one way: any whole number will do for an `int`, and any map for a map. */
function convert(type: ParameterType, value: Value): unknown {
  switch (type) {
    case 'any':
      return value ?? null;
    case 'string':
      if (typeof value === 'string') return value;
      break;
    case 'bool':
      if (typeof value === 'boolean') return value;
      break;
    case 'int': {
      const number = Number(value instanceof Float ? value.value : integerOf(value));
      if (Number.isInteger(number)) return number;
      break;
    }
    case 'list':
      if (Array.isArray(value)) return value;
      break;
    case 'map':
      if (value == null || value instanceof Dict) return value ?? new Dict();
  }
  throw wrongType(type, value);
}
