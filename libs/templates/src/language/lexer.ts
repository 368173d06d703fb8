import { TemplateError } from '../errors.js';

export type Delimiters = readonly [left: string, right: string];

export interface Token {
  type:
    | 'text'
    | 'open'
    | 'close'
    | 'word'
    | 'field'
    | 'variable'
    | 'number'
    | 'string'
    | 'character'
    | 'symbol'
    | 'end';
  text: string;
  start: number;
  line: number;
  /** Whether white space precedes it: `$a.b` is one operand and `$a .b` is two. */
  spaced: boolean;
}

const NAME = String.raw`[\p{L}\p{Nd}_]`;
const PATTERNS: [Token['type'], RegExp][] = [
  ['symbol', /:=|[=|(),]/y],
  ['string', /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.)*'/y],
  ['number', /(?:[-+]|\.?\d)(?:[eEpP][-+]|[\w.])*/y],
  ['variable', new RegExp(`\\$${NAME}*`, 'uy')],
  ['field', new RegExp(`\\.${NAME}*`, 'uy')],
  ['word', new RegExp(`${NAME}+`, 'uy')],
];
const UNTERMINATED = new Map([
  ['"', 'unterminated quoted string'],
  ['`', 'unterminated raw quoted string'],
  ["'", 'unterminated character constant'],
  ['', 'unclosed action'],
]);

export function syntaxError(reason: string, line: number): TemplateError {
  return new TemplateError('syntax', reason, { line });
}

function isBlank(character: string | undefined): boolean {
  return character === ' ' || character === '\n' || character === '\t' || character === '\r';
}

/** Splits a template into tokens. Comments and trimmed white space leave none. */
export function lex(source: string, delimiters: Delimiters): Token[] {
  return new Lexer(source, ...delimiters).run();
}

class Lexer {
  readonly #tokens: Token[] = [];
  #at = 0;
  #line = 1;

  constructor(
    private readonly source: string,
    private readonly left: string,
    private readonly right: string,
  ) {}

  run(): Token[] {
    const { source, left } = this;
    for (let open = source.indexOf(left); open >= 0; open = source.indexOf(left, this.#at)) {
      const inside = open + left.length;
      const trims = source[inside] === '-' && isBlank(source[inside + 1]);
      let textEnd = open;
      while (trims && textEnd > this.#at && isBlank(source[textEnd - 1])) textEnd--;
      if (textEnd > this.#at) this.#emit('text', textEnd);
      this.#advance(open);
      const content = trims ? inside + 2 : inside;
      if (source.startsWith('/*', content)) this.#comment(content);
      else this.#action(content);
    }
    if (this.#at < source.length) this.#emit('text', source.length);
    this.#emit('end', source.length);
    return this.#tokens;
  }

  #comment(start: number): void {
    const end = this.source.indexOf('*/', start + 2);
    if (end < 0) throw syntaxError('unclosed comment', this.#line);
    this.#advance(end + 2);
    if (!this.#close()) throw syntaxError('comment ends before closing delimiter', this.#line);
  }

  #action(content: number): void {
    const line = this.#line;
    this.#emit('open', content);
    while (!this.#close()) {
      if (isBlank(this.source[this.#at])) this.#advance(this.#at + 1);
      else this.#token(line);
    }
    this.#tokens.push({ type: 'close', text: this.right, start: this.#at, line: this.#line, spaced: true });
  }

  /** Steps over the right delimiter, and the white space that it trims, if it is next. */
  #close(): boolean {
    const { source, right } = this;
    const trims = isBlank(source[this.#at]) && source.startsWith(`-${right}`, this.#at + 1);
    if (!trims && !source.startsWith(right, this.#at)) return false;
    let end = this.#at + right.length + (trims ? 2 : 0);
    while (trims && isBlank(source[end])) end++;
    this.#advance(end);
    return true;
  }

  #token(actionLine: number): void {
    for (const [type, pattern] of PATTERNS) {
      pattern.lastIndex = this.#at;
      if (pattern.test(this.source)) return this.#emit(type, pattern.lastIndex);
    }
    const character = this.source.charAt(this.#at);
    const reason = UNTERMINATED.get(character) ?? `unexpected ${JSON.stringify(character)} in an action`;
    throw syntaxError(reason, character ? this.#line : actionLine);
  }

  #emit(type: Token['type'], end: number): void {
    const start = this.#at;
    const spaced = isBlank(this.source[start - 1]);
    this.#tokens.push({ type, text: this.source.slice(start, end), start, line: this.#line, spaced });
    this.#advance(end);
  }

  #advance(to: number): void {
    for (; this.#at < to; this.#at++) if (this.source[this.#at] === '\n') this.#line++;
  }
}
