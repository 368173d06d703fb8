import { setOwn, type JsonObject } from '../json.js';
import { RecentResults } from '../recent.js';
import { parseYaml, YamlError } from '../yaml.js';
import { resolvePlain } from '../yaml/scalars.js';
import type { WrittenScalar } from '../yaml/stringify.js';

/*
 * Parsing a rendered document costs far more than rendering it. But a field whose output stays within its own
 * lines cannot change how the rest parses, so it is enough to read that field and put it into the original
 * object. Each reader below gives undefined unless it is certain, and then the whole document is parsed.
 */

/** Fields are parsed without a pause, so past this much text the whole document is, which can pause. */
const MAX_PARSED_SIZE = 16 * 1024;

const QUOTED = /^ '([^'\n\r]*)'\n$/;
const PLAIN = /^ ([\w$][\w$./+=:@ -]*)\n$/;

function readPlain(text: string): unknown {
  const plain = PLAIN.exec(text)?.[1];
  if (plain === undefined || /: |[: ]$/.test(plain)) return undefined;
  return resolvePlain(plain, 'rendered');
}

function readBlock(text: string, column: number): string | undefined {
  const strips = text.startsWith(' |-\n');
  if (!(strips || text.startsWith(' |\n')) || text.includes('\r')) return undefined;
  const lines = text.split('\n').slice(1, -1);
  const first = lines.findIndex((line) => line.trim() !== '');
  const last = lines.findLastIndex((line) => line.trim() !== '');
  const indent = lines[first]?.search(/[^ ]/) ?? 0;
  if (indent <= column) return undefined;
  const pad = ' '.repeat(indent);
  const fits = (line: string, index: number): boolean =>
    pad.startsWith(line) || (index >= first && index <= last && line.startsWith(pad));
  if (!lines.every(fits)) return undefined;
  return (
    lines
      .slice(0, last + 1)
      .map((line) => line.slice(indent))
      .join('\n') + (strips ? '' : '\n')
  );
}

/** Parses the field as a document of its own, at the same column. */
function readAlone(text: string, { column, path }: WrittenScalar): unknown {
  const pad = ' '.repeat(column + 1);
  if (
    text.includes('\r') ||
    !text.split('\n').every((line, index) => index === 0 || line.startsWith(pad) || pad.startsWith(line))
  )
    return undefined;
  const inList = typeof path.at(-1) === 'number';
  try {
    const parsed = parseYaml(`${' '.repeat(column)}${inList ? '-' : 'k:'}${text}`, 'rendered');
    const values = Object.values(parsed as object) as unknown[];
    return values.length === 1 ? values[0] : undefined;
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}

/** Builds the rendered object from the output of each field. */
export class FieldReader {
  readonly #parsed = new RecentResults<unknown>(256 * 1024);

  constructor(
    private readonly original: unknown,
    private readonly fields: WrittenScalar[],
  ) {}

  /** `outputs` alternate between fixed text and fields. Undefined if some field does not stand alone. */
  read(outputs: string[]): unknown {
    const copies = new Set<unknown>();
    const copyOf = (value: unknown): JsonObject => {
      if (copies.has(value)) return value as JsonObject;
      const copy = Array.isArray(value) ? [...(value as unknown[])] : { ...(value as JsonObject) };
      copies.add(copy);
      return copy as JsonObject;
    };
    const result = copyOf(this.original);
    let parsedSize = 0;
    for (const [index, field] of this.fields.entries()) {
      const text = outputs[index * 2 + 1] ?? '';
      if (!text.startsWith(' ') || !text.endsWith('\n')) return undefined;
      const simple = QUOTED.exec(text)?.[1] ?? readPlain(text) ?? readBlock(text, field.column);
      if (simple == null && (parsedSize += 32 + text.length) > MAX_PARSED_SIZE) return undefined;
      const value = simple ?? this.#parsed.get(`${index}${text}`, () => readAlone(text, field));
      if (value === undefined) return undefined;
      let parent = result;
      field.path.forEach((key, depth) => {
        const child = depth === field.path.length - 1 ? value : copyOf(parent[key]);
        setOwn(parent, String(key), child);
        parent = child as JsonObject;
      });
    }
    return result;
  }
}
