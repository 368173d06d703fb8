import type { FunctionTable } from '../functions/define.js';
import type { Command, Operand, Pipeline, Term } from './ast.js';
import { syntaxError } from './lexer.js';
import { characterLiteral, numberLiteral, stringLiteral } from './literals.js';
import type { Scope } from './scope.js';
import type { Tokens } from './tokens.js';

const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Parses what stands between the delimiters of one action. */
export class PipelineParser {
  /** `indent` is what `autoindent` pads by here. */
  constructor(
    private readonly tokens: Tokens,
    private readonly scope: Scope,
    private readonly functions: FunctionTable,
    private readonly indent: number,
  ) {}

  pipeline(where: string): Pipeline {
    const { tokens, scope } = this;
    const names = this.#variableNames(where);
    const declares = names.length > 0 && tokens.next().text === ':=';
    const commands: Command[] = [];
    while (!this.#atEnd()) {
      commands.push(this.#command(commands.length > 0));
      if (!tokens.accept('|')) break;
    }
    if (commands.length === 0) throw syntaxError(`missing value for ${where}`, tokens.peek().line);
    return {
      commands,
      variables: names.map((name) => (declares ? scope.declare(name) : scope.assign(name))),
    };
  }

  /** Reads up to the `:=` or `=`, if there is one. */
  #variableNames(where: string): string[] {
    const { tokens } = this;
    const count = where === 'range' && tokens.is(',', 1) && tokens.peek(2).type === 'variable' ? 2 : 1;
    const operator = count * 2 - 1;
    if (tokens.peek().type !== 'variable' || !(tokens.is(':=', operator) || tokens.is('=', operator)))
      return [];
    const first = tokens.next().text;
    return tokens.accept(',') ? [first, tokens.next().text] : [first];
  }

  #atEnd(): boolean {
    return this.tokens.peek().type === 'close' || this.tokens.is(')');
  }

  #command(isPiped: boolean): Command {
    const { tokens } = this;
    const { line } = tokens.peek();
    const head = this.#operand();
    const args: Operand[] = [];
    while (!this.#atEnd() && !tokens.is('|')) {
      if (!tokens.peek().spaced) throw tokens.unexpected('an operand');
      args.push(this.#operand());
    }
    const { term } = head;
    if (isPiped && head.fields.length === 0 && (term.type === 'constant' || term.type === 'dot')) {
      throw syntaxError('only a function can follow | in a pipeline', line);
    }
    if (term.type === 'function' && term.name === 'autoindent') {
      args.unshift({ term: { type: 'constant', value: this.indent }, fields: [] });
    }
    return { head, args, line };
  }

  #operand(): Operand {
    const { tokens } = this;
    const isField = (): boolean => tokens.peek().type === 'field' && tokens.peek().text !== '.';
    const fields = isField() ? [tokens.next().text.slice(1)] : [];
    const term: Term = fields.length > 0 ? { type: 'dot' } : this.#term();
    while (isField() && !tokens.peek().spaced) {
      if (term.type === 'constant' || (term.type === 'dot' && fields.length === 0))
        throw tokens.unexpected('an operand');
      fields.push(tokens.next().text.slice(1));
    }
    return { term, fields };
  }

  #term(): Term {
    const { tokens } = this;
    if (tokens.accept('(')) {
      const pipeline = tokens.nested(() => this.pipeline('parentheses'));
      if (!tokens.accept(')')) throw syntaxError('unclosed left parenthesis', tokens.peek().line);
      return { type: 'pipeline', pipeline };
    }
    if (tokens.peek().type === 'symbol') throw tokens.unexpected('a command');
    const token = tokens.next();
    switch (token.type) {
      case 'string':
        return { type: 'constant', value: stringLiteral(token) };
      case 'character':
        return { type: 'constant', value: characterLiteral(token) };
      case 'number':
        return { type: 'constant', value: numberLiteral(token) };
      case 'field':
        return { type: 'dot' };
      case 'variable': {
        const variable = this.scope.find(token.text);
        if (!variable) throw syntaxError(`undefined variable "${token.text}"`, token.line);
        return { type: 'variable', variable };
      }
      default:
        return this.#word(token.text, token.line);
    }
  }

  #word(name: string, line: number): Term {
    if (CONSTANTS.has(name)) return { type: 'constant', value: CONSTANTS.get(name) };
    const definition = this.functions.get(name) ?? 'not defined';
    if (typeof definition === 'string') throw syntaxError(`function "${name}" ${definition}`, line);
    return { type: 'function', name, definition };
  }
}
