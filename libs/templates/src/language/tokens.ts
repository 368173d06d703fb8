import { TemplateError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { syntaxError, type Token } from './lexer.js';

/** The parser's place in the tokens. */
export class Tokens {
  #at = 0;
  #nesting = 0;

  constructor(private readonly tokens: Token[]) {}

  /** The last token is `end`, and it repeats for ever. */
  peek(ahead = 0): Token {
    return this.tokens[Math.min(this.#at + ahead, this.tokens.length - 1)] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.#at++;
    return token;
  }

  /** Whether a keyword or a symbol is there. */
  is(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && (token.type === 'word' || token.type === 'symbol');
  }

  accept(text: string): boolean {
    const found = this.is(text);
    if (found) this.#at++;
    return found;
  }

  expect(type: Token['type'], where: string): Token {
    if (this.peek().type !== type) throw this.unexpected(where);
    return this.next();
  }

  unexpected(where: string): TemplateError {
    const { type, text, line, spaced } = this.peek();
    const what = type === 'string' ? 'string' : JSON.stringify(text.slice(0, 40));
    const hint = text.startsWith('-') && !spaced ? '; use index for a key with a dash' : '';
    return syntaxError(`unexpected ${what} in ${where}${hint}`, line);
  }

  nested<T>(parse: () => T): T {
    if (++this.#nesting > LIMITS.depth) {
      throw new TemplateError('limit', `nested more than ${LIMITS.depth} levels deep`, {
        line: this.peek().line,
      });
    }
    const result = parse();
    this.#nesting--;
    return result;
  }
}
