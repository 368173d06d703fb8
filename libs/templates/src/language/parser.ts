import { TemplateError } from '../errors.js';
import type { FunctionTable } from '../functions/define.js';
import { LIMITS } from '../limits.js';
import type { BlockNode, Node, Pipeline, Program } from './ast.js';
import { lex, syntaxError, type Delimiters, type Token } from './lexer.js';
import { stringLiteral } from './literals.js';
import { PipelineParser } from './pipelines.js';
import { Scope } from './scope.js';
import { Tokens } from './tokens.js';

/** Parses Go's `text/template`. Throws `TemplateError`. */
export function parse(source: string, delimiters: Delimiters, functions: FunctionTable): Program {
  if (source.length > LIMITS.sourceSize) {
    throw new TemplateError('limit', `the template is larger than ${LIMITS.sourceSize / 2 ** 20} MiB`);
  }
  return new Parser(source, new Tokens(lex(source, delimiters)), functions).program();
}

class Parser {
  readonly #definitions = new Map<string, Node[]>();
  #scope = new Scope();
  /** The spaces before the first action of the latest line that has one. */
  #indent = { line: 0, spaces: 0 };

  constructor(
    private readonly source: string,
    private readonly tokens: Tokens,
    private readonly functions: FunctionTable,
  ) {}

  program(): Program {
    const nodes = this.#list(true);
    const { type, text, line } = this.tokens.peek();
    if (type !== 'end') throw syntaxError(`unexpected ${text}: no block is open`, line);
    return { nodes, definitions: this.#definitions };
  }

  /** Stops at the end of the source, or with `end` or `else` next. */
  #list(isTop = false): Node[] {
    const { tokens } = this;
    const nodes: Node[] = [];
    while (tokens.peek().type !== 'end') {
      const token = tokens.next();
      if (token.type === 'text') {
        nodes.push({ type: 'text', text: token.text, start: token.start });
        continue;
      }
      this.#noteIndent(token);
      if (tokens.is('end') || tokens.is('else')) break;
      if (isTop && tokens.accept('define')) this.#define(token.line);
      else nodes.push(this.#action(token.line));
    }
    return nodes;
  }

  #noteIndent({ line, start }: Token): void {
    if (line === this.#indent.line) return;
    const end = /['"]/.test(this.source.charAt(start - 1)) ? start - 1 : start;
    let spaces = 0;
    while (this.source[end - spaces - 1] === ' ') spaces++;
    this.#indent = { line, spaces };
  }

  #action(line: number): Node {
    const { tokens } = this;
    for (const type of ['if', 'with', 'range'] as const) {
      if (tokens.accept(type)) return this.#block(type, line);
    }
    for (const type of ['break', 'continue'] as const) {
      if (!tokens.accept(type)) continue;
      if (this.#scope.loops === 0) throw syntaxError(`${type} outside range`, line);
      tokens.expect('close', type);
      return { type };
    }
    if (tokens.is('template') || tokens.is('block')) return this.#call(line);
    if (tokens.is('define')) throw syntaxError('define must be outside every block', line);
    return { type: 'action', pipeline: this.#pipeline('command'), line };
  }

  #pipeline(where: string): Pipeline {
    const pipeline = new PipelineParser(
      this.tokens,
      this.#scope,
      this.functions,
      this.#indent.spaces,
    ).pipeline(where);
    this.tokens.expect('close', where);
    return pipeline;
  }

  #block(type: BlockNode['type'], line: number): BlockNode {
    const { tokens } = this;
    const scope = this.#scope;
    const loops = type === 'range' ? 1 : 0;
    const parseBlock = (): BlockNode => {
      const pipeline = this.#pipeline(type);
      scope.loops += loops;
      const body = scope.nested(() => this.#list());
      scope.loops -= loops;
      return { type, pipeline, body, otherwise: this.#otherwise(type, line), line };
    };
    return tokens.nested(() => scope.nested(parseBlock));
  }

  /** Reads the rest of a block, up to and with its `end`. An `else if` shares that `end`. */
  #otherwise(type: BlockNode['type'], line: number): Node[] {
    const { tokens } = this;
    let nodes: Node[] = [];
    if (tokens.accept('else')) {
      if (type !== 'range' && tokens.is(type)) return [this.#block(type, tokens.next().line)];
      tokens.expect('close', 'else');
      nodes = this.#list();
    }
    this.#end(type, line);
    return nodes;
  }

  #end(what: string, line: number): void {
    if (this.tokens.is('else')) throw this.tokens.unexpected(what);
    if (!this.tokens.accept('end')) throw syntaxError(`this ${what} has no end`, line);
    this.tokens.expect('close', 'end');
  }

  #call(line: number): Node {
    const keyword = this.tokens.next().text;
    const name = stringLiteral(this.tokens.expect('string', keyword));
    const isBare = keyword === 'template' && this.tokens.peek().type === 'close';
    const pipeline = isBare ? void this.tokens.next() : this.#pipeline(keyword);
    if (keyword === 'block') this.#definition(name, line);
    return { type: 'template', name, pipeline, line };
  }

  #define(line: number): void {
    const name = stringLiteral(this.tokens.expect('string', 'define'));
    this.tokens.expect('close', 'define');
    this.#definition(name, line);
  }

  #definition(name: string, line: number): void {
    const outer = this.#scope;
    this.#scope = new Scope();
    const body = this.tokens.nested(() => this.#list());
    this.#scope = outer;
    this.#end('definition', line);
    const earlier = this.#definitions.get(name);
    if (!earlier || isBlank(earlier)) this.#definitions.set(name, body);
    else if (!isBlank(body)) throw syntaxError(`template "${name}" is defined twice`, line);
  }
}

function isBlank(nodes: Node[]): boolean {
  return nodes.every((node) => node.type === 'text' && node.text.trim() === '');
}
