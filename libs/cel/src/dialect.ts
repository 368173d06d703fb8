import type { CelEnv } from '@bufbuild/cel';
import { LIMITS } from '#api';
import { loadCel, toCelValue } from '#api/cel';
import { Meter } from './cost.js';
import { createEnvironment } from './environment.js';
import type { LibraryFunction } from './function.js';
import { rewriteOptionals } from './optionals.js';
import { checkNames, meterLoops } from './syntax-tree.js';

/** Gives the expression's value, or an Error if it has none. Once `meter.problem` is set, neither counts. */
export type Program = (subject: unknown, meter: Meter) => unknown;

/** Its message follows the name of the field that holds the expression. */
export class ExpressionError extends Error {}

const CACHE_SIZE = 1000;
/** Of showing an object to an expression. */
const SETUP_STEPS = 20;

/** Users' CEL over one variable. The interpreter loads when the first expression is compiled. */
export class Dialect {
  /** The least recently used comes first. */
  readonly #programs = new Map<string, Program>();
  #environment: CelEnv | undefined;
  /** Evaluation is synchronous, so the functions of the one environment can find their caller's here. */
  #meter = new Meter();

  constructor(
    private readonly variable: string,
    private readonly functions: readonly LibraryFunction[] = [],
  ) {}

  compile(source: string): Program {
    if (source.length > LIMITS.celCharacters) {
      throw new ExpressionError(`is longer than the limit of ${LIMITS.celCharacters} characters`);
    }
    try {
      const program = this.#programs.get(source) ?? this.#plan(source);
      this.#programs.delete(source);
      this.#programs.set(source, program);
      if (this.#programs.size > CACHE_SIZE) this.#programs.delete(this.#programs.keys().next().value ?? '');
      return program;
    } catch (error) {
      throw new ExpressionError(
        `does not compile: ${error instanceof Error ? error.message : String(error)}`,
      );
    }
  }

  #plan(source: string): Program {
    const { parse, plan } = loadCel();
    this.#environment ??= createEnvironment(this.functions, () => this.#meter);
    const { expr } = parse(rewriteOptionals(source));
    checkNames(expr, this.#environment, [this.variable]);
    const nodes = meterLoops(expr);
    const run = plan(this.#environment, expr);
    return (subject, meter) => {
      this.#meter = meter;
      if (!meter.allows(SETUP_STEPS + nodes)) return new Error(meter.problem);
      return run({ [this.variable]: toCelValue(subject) });
    };
  }
}
