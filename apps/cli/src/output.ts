import { printable, stringifyJson } from '#api';
import type { OutputOptions } from './options.js';

/** Prints `data` in the format that `-o` asks for, or else `text`, which must already be printable. */
export async function print({ output }: OutputOptions, data: unknown, text: () => string): Promise<void> {
  process.stdout.write(`${await formatted(output, data, text)}\n`);
}

export function warn(message: string): void {
  process.stderr.write(`tranche: warning: ${printable(message)}\n`);
}

export function indent(text: string, spaces = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}

export async function formatted(
  format: OutputOptions['output'],
  data: unknown,
  text: () => string,
): Promise<string> {
  if (format === undefined) return text();
  // The escapes of `printable` are JSON's own, so the data stays the same.
  if (format === 'json') return printable(stringifyJson(data, 2));
  // It is CommonJS, of which a bundle's dynamic import has only the default export.
  const { Document, visit } = (await import('yaml')).default;
  // Kubernetes tools read YAML 1.1, where a bare `yes` is no string.
  const document = new Document(data, { version: '1.1', aliasDuplicateObjects: false });
  // They are YAML's too, but only between double quotes.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && printable(node.value) !== node.value) node.type = 'QUOTE_DOUBLE';
    },
  });
  return printable(document.toString({ lineWidth: 0 }).trimEnd());
}
