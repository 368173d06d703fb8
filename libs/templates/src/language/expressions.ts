import { Fault } from '../errors.js';
import { limitFault, LIMITS } from '../limits.js';
import type { Run } from '../run.js';
import type { Awaitable } from '../types.js';
import { Dict, isTrue, Struct, typeName, type Value } from '../values/value.js';
import type { Command, Operand, Pipeline, Variable } from './ast.js';
import { call } from './call.js';

/** Work that may have to wait. It yields a promise and is resumed with its value, so it needs none otherwise. */
export type Task<T> = Generator<Promise<unknown>, T, unknown>;

export function* wait<T>(value: Awaitable<T>): Task<T> {
  return value instanceof Promise ? ((yield value) as T) : value;
}

/** The variables of one call of a template. */
export type Frame = Value[];

export interface Environment {
  run: Run;
  /** The first dot. Like a Go struct, and unlike a map, it has no missing keys: asking for one is an error. */
  context: Dict;
  /** Gives the string that a literal in the source stands for. */
  readLiteral?: (literal: string) => string;
  /** Let the event loop turn now and then, so that a heavy template holds up nothing else. */
  pauses?: boolean;
}

const STEPS_BETWEEN_PAUSES = 2000;

/** Evaluates pipelines. */
export class Expressions {
  /** The line being evaluated, for errors. */
  line = 0;
  #depth = 0;
  #lastPause = 0;

  constructor(private readonly environment: Environment) {}

  duePause(): Promise<void> | undefined {
    const { run, pauses } = this.environment;
    if (!pauses || run.steps - this.#lastPause < STEPS_BETWEEN_PAUSES) return undefined;
    this.#lastPause = run.steps;
    return run.giveWay();
  }

  descend(): void {
    if (++this.#depth > LIMITS.depth)
      throw limitFault(`blocks and template calls go more than ${LIMITS.depth} deep`);
  }

  ascend(): void {
    this.#depth--;
  }

  *pipeline({ commands, variables }: Pipeline, dot: Value, frame: Frame): Task<Value> {
    this.descend();
    let piped: Value[] = [];
    for (const command of commands) {
      const pause = this.duePause();
      if (pause) yield pause;
      this.line = command.line;
      // Past the end of a command, nil is the same as no value.
      piped = [(yield* this.#command(command, piped, dot, frame)) ?? undefined];
    }
    for (const variable of variables) frame[slotOf(variable)] = piped[0];
    this.ascend();
    return piped[0];
  }

  *#command({ head, args, line }: Command, piped: Value[], dot: Value, frame: Frame): Task<Value> {
    const { term, fields } = head;
    if (term.type === 'constant' && term.value === null) throw new Fault('nil is not a command');
    const stopsAt =
      term.type === 'function' && fields.length === 0 ? SHORT_CIRCUITS.get(term.name) : undefined;
    const values: Value[] = [];
    for (const arg of args) {
      const value = yield* this.#operand(arg, [], dot, frame);
      if (stopsAt !== undefined && isTrue(value) === stopsAt) return value;
      values.push(value);
    }
    this.line = line;
    return yield* this.#operand(head, values.concat(piped), dot, frame);
  }

  /** `args` go to the function, or to the last field, which must then be a method. */
  *#operand({ term, fields }: Operand, args: Value[], dot: Value, frame: Frame): Task<Value> {
    const { run, readLiteral } = this.environment;
    run.spend(1 + fields.length / 4);
    let value: Value;
    if (term.type === 'function') {
      const result = call(run, term.name, term.definition, fields.length > 0 ? [] : args);
      value = result instanceof Promise ? ((yield result) as Value) : result;
    } else if (args.length > 0 && fields.length === 0) {
      throw new Fault("can't give an argument to something that is not a function");
    } else if (term.type === 'constant') {
      value = readLiteral && typeof term.value === 'string' ? readLiteral(term.value) : term.value;
    } else if (term.type === 'pipeline') {
      value = yield* this.pipeline(term.pipeline, dot, frame);
    } else {
      value = term.type === 'dot' ? dot : frame[slotOf(term.variable)];
    }
    return fields.reduce<Value>(
      (receiver, name, index) => this.#field(receiver, name, index === fields.length - 1 ? args : []),
      value,
    );
  }

  #field(receiver: Value, name: string, args: Value[]): Value {
    if (receiver === undefined) return undefined;
    if (receiver === null) throw new Fault(`nil pointer evaluating .${name}`);
    if (receiver instanceof Dict) {
      if (args.length > 0) throw new Fault(`${name} is not a method but has arguments`);
      const value = receiver.get(name);
      if (value === undefined && receiver === this.environment.context)
        throw new Fault(`.${name} is not available here`);
      return value;
    }
    const member = receiver instanceof Struct ? receiver.members.get(name) : undefined;
    if (!member) throw new Fault(`can't evaluate field ${name} in type ${typeName(receiver)}`);
    // No member waits.
    return call(this.environment.run, name, member, [receiver, ...args]) as Value;
  }
}

/** The truth value at which each stops evaluating its arguments. */
const SHORT_CIRCUITS = new Map([
  ['and', false],
  ['or', true],
]);

export function slotOf({ name, slot }: Variable): number {
  if (slot === undefined) throw new Fault(`undefined variable "${name}"; declare it with :=`);
  return slot;
}
