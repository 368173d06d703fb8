import { CIPHERTEXT, decrypt } from '../encryption.js';
import { Fault, TemplateError } from '../errors.js';
import { mapStrings } from '../json.js';
import type { Pipeline } from '../language/ast.js';
import type { Run } from '../run.js';
import type { Awaitable } from '../types.js';

/** What the hub writes for an action that prints something secret. */
export function seal(run: Run, text: string, { commands }: Pipeline): Awaitable<string> {
  const last = commands.at(-1)?.head.term;
  if (last?.type === 'function' && (last.name === 'toInt' || last.name === 'toLiteral')) {
    const remedy = `apply ${last.name} on the cluster: {{ "{{hub ... hub}}" | ${last.name} }}`;
    throw new Fault(`a value from a Secret leaves the hub as encrypted text, so ${remedy}`);
  }
  return run.encrypting((encrypt) => {
    // Indentation and enclosing quotes belong to the YAML or the managed action around the secret.
    const isIndented = text.includes('\n ') && !/\n[^\n ]/.test(text);
    if (isIndented) return text.replace(/[^\n ][^\n]*/g, encrypt);
    return /^"[^"\\\n]*"$/.test(text) ? `"${encrypt(text.slice(1, -1))}"` : encrypt(text);
  });
}

/**
 * The plaintext of the ciphertexts in one template. It is put in after parsing, into the string literals of
 * actions and the strings of the result, so a quote, a newline or `{{` in a secret is only ever text.
 */
export class Plaintexts {
  private constructor(
    private readonly run: Run,
    private readonly byCiphertext: Map<string, string>,
  ) {}

  static async of(run: Run, ciphertexts: ReadonlySet<string>): Promise<Plaintexts> {
    const keys = await run.options.keys?.();
    if (!keys)
      throw new TemplateError('decryption', 'a value is encrypted, but this cluster has no encryption key');
    const pairs = [...ciphertexts].map((ciphertext) => [ciphertext, decrypt(ciphertext, keys)] as const);
    run.secrets.add(pairs.map(([, plaintext]) => plaintext));
    return new Plaintexts(run, new Map(pairs));
  }

  readonly inLiteral = (literal: string): string => {
    this.run.spend(literal.length / 64);
    const text = this.#inText(literal);
    if (text !== literal) this.run.secrets.add(text);
    return text;
  };

  inValue(value: unknown): unknown {
    return mapStrings(value, (text) => this.#inText(text));
  }

  /** In raw text an unquoted secret is YAML, typed like any other, unless its newlines would break the layout. */
  inRawText(text: string): string {
    return text.replace(CIPHERTEXT, (ciphertext, offset: number) => {
      const plaintext = this.byCiphertext.get(ciphertext) ?? ciphertext;
      const line =
        text
          .slice(Math.max(0, offset - 200), offset)
          .split('\n')
          .at(-1) ?? '';
      const isQuoted = /(?:^|[\s[{,:])(?:'[^']*|"[^"]*)$/.test(line);
      return isQuoted || plaintext.includes('\n') ? ciphertext : plaintext;
    });
  }

  #inText(text: string): string {
    return text.replace(CIPHERTEXT, (ciphertext) => this.byCiphertext.get(ciphertext) ?? ciphertext);
  }
}
