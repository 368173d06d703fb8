import { Fault, TemplateError } from '../errors.js';
import { checkOutputSize } from '../limits.js';
import type { Run } from '../run.js';
import type { Awaitable } from '../types.js';
import { print } from '../values/print.js';
import { Dict, isTrue, typeName, type Value } from '../values/value.js';
import type { BlockNode, Node, Pipeline, Program } from './ast.js';
import { chargeForReading } from './call.js';
import { Expressions, slotOf, wait, type Environment, type Frame, type Task } from './expressions.js';

export interface EvaluatorOptions extends Environment {
  /** Sees what each action prints, and gives what is written. */
  filter?: (text: string, value: Value, pipeline: Pipeline) => Awaitable<string>;
}

type Jump = 'break' | 'continue' | undefined;

/** One execution of a program. */
export class Evaluator {
  readonly #expressions: Expressions;
  readonly #run: Run;
  #output = '';
  #size = 0;

  constructor(
    private readonly definitions: Program['definitions'],
    private readonly options: EvaluatorOptions,
  ) {
    this.#expressions = new Expressions(options);
    this.#run = options.run;
  }

  /** The output of each section. They run in order and share their variables. */
  *execute(sections: Node[][]): Task<string[]> {
    const { context } = this.options;
    const frame: Frame = [context];
    const outputs: string[] = [];
    try {
      for (const nodes of sections) {
        yield* this.#list(nodes, context, frame);
        outputs.push(this.#output);
        this.#output = '';
      }
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      throw new TemplateError(
        error.kind,
        error.message,
        { line: this.#expressions.line },
        { cause: error.cause },
      );
    }
    return outputs;
  }

  *#list(nodes: Node[], dot: Value, frame: Frame): Task<Jump> {
    this.#expressions.descend();
    this.#run.spend(1);
    const pause = this.#expressions.duePause();
    if (pause) yield pause;
    let jump: Jump;
    for (const node of nodes) {
      if (node.type === 'text') this.#write(node.text);
      else if ((jump = yield* this.#node(node, dot, frame))) break;
    }
    this.#expressions.ascend();
    return jump;
  }

  *#node(node: Exclude<Node, { type: 'text' }>, dot: Value, frame: Frame): Task<Jump> {
    if (!('pipeline' in node)) return node.type;
    const value = node.pipeline && (yield* this.#expressions.pipeline(node.pipeline, dot, frame));
    this.#expressions.line = node.line;
    switch (node.type) {
      case 'action':
        if (node.pipeline.variables.length === 0) yield* this.#print(value, node.pipeline);
        return undefined;
      case 'template': {
        const body = this.definitions.get(node.name);
        if (!body) throw new Fault(`template "${node.name}" is not defined`);
        return yield* this.#list(body, value, [value]);
      }
      case 'range':
        return yield* this.#range(node, value, dot, frame);
      default:
        if (!isTrue(value)) return yield* this.#list(node.otherwise, dot, frame);
        return yield* this.#list(node.body, node.type === 'with' ? value : dot, frame);
    }
  }

  *#range({ pipeline, body, otherwise }: BlockNode, value: Value, dot: Value, frame: Frame): Task<Jump> {
    const [itemSlot, keySlot] = pipeline.variables.map(slotOf).reverse();
    let isEmpty = true;
    for (const [key, item] of this.#entries(value, keySlot !== undefined)) {
      isEmpty = false;
      if (keySlot !== undefined) frame[keySlot] = key;
      if (itemSlot !== undefined) frame[itemSlot] = item;
      if ((yield* this.#list(body, item, frame)) === 'break') break;
    }
    if (!isEmpty) return undefined;
    // Go ends only the inner loop for a `break` in its `else`.
    return (yield* this.#list(otherwise, dot, frame)) === 'continue' ? 'continue' : undefined;
  }

  #entries(value: Value, wantsKeys: boolean): Iterable<[Value, Value]> {
    if (value === undefined) return [];
    if (Array.isArray(value)) return value.entries();
    if (value instanceof Dict) {
      const keys = [...value.all().keys()];
      chargeForReading(this.#run, keys);
      this.#run.spend(keys.length);
      return value.sorted();
    }
    if (typeof value !== 'number' && typeof value !== 'bigint')
      throw new Fault(`range can't iterate over a ${typeName(value)}`);
    if (wantsKeys) throw new Fault('range over a number takes one variable');
    return countTo(value);
  }

  *#print(value: Value, pipeline: Pipeline): Task<void> {
    chargeForReading(this.#run, value);
    const text = value === undefined ? '<no value>' : print(value);
    const { filter } = this.options;
    this.#write(filter ? yield* wait(filter(text, value, pipeline)) : text);
  }

  #write(text: string): void {
    checkOutputSize((this.#size += text.length));
    // Whoever asked for the text goes on to parse or store it.
    this.#run.options.spend?.(text.length / 4);
    this.#output += text;
  }
}

function* countTo(end: number | bigint): Generator<[Value, Value]> {
  for (let index = 0; index < end; index++) yield [index, typeof end === 'bigint' ? BigInt(index) : index];
}

/** Runs a task to its end. A promise's failure is thrown inside the task, where it can be given a line. */
export async function complete<T>(task: Task<T>, run: Run): Promise<T> {
  let step = task.next();
  while (!step.done) {
    step = await run.waitFor(step.value).then(
      (value) => task.next(value),
      (error) => task.throw(error),
    );
  }
  return step.value;
}
