import { isRecord } from '#api';
import { compileText, hasTemplate } from '#templates';
import type { Sources } from '#templates';
import { parseYaml, YamlError } from '#templates/yaml';
import { CopyFault } from '../fault.js';

export type Value = (context: object, sources: Sources) => unknown;

/** As in a policy's templates, a pipeline that ends in one of these gives a typed value, and not a string. */
const TYPED = /^(\{\{.*)\|\s*(toInt|toBool|toLiteral)(\s*-?\}\})\s*$/s;

const PARSE_STEPS = 20;
const PARSE_STEPS_PER_CHARACTER = 4;

/** A patch's value is JSON, in which any string may be a Go template. */
export function compileValue(value: unknown): Value {
  if (!hasTemplate(value, 'managed')) return () => value;
  if (typeof value === 'string') return compileString(value);
  if (Array.isArray(value)) {
    const items = value.map(compileValue);
    return (context, sources) => items.map((item) => item(context, sources));
  }
  // Sorted, so that the order of keys in a file has no bearing on which gets which random value.
  const fields = Object.keys(isRecord(value) ? value : {})
    .sort()
    .map((key) => [compileValue(key), compileValue((value as Record<string, unknown>)[key])] as const);
  return (context, sources) =>
    Object.fromEntries(
      fields.map(([key, field]) => [String(key(context, sources)), field(context, sources)]),
    );
}

function compileString(source: string): Value {
  if (hasTemplate(source, 'hub')) {
    throw new CopyFault('an override\'s value is always rendered on the hub: write {{ ... }}, without "hub"');
  }
  const [, pipeline, conversion, end] = TYPED.exec(source) ?? [];
  const template = compileText(conversion ? `${pipeline}${end}` : source);
  return (context, sources) => {
    const text = template.render(context, sources);
    if (!conversion) return text;
    sources.spend?.(PARSE_STEPS + text.length * PARSE_STEPS_PER_CHARACTER);
    return converted(text, conversion);
  };
}

function converted(text: string, conversion: string): unknown {
  let value: unknown;
  try {
    value = parseYaml(text, 'rendered');
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw new CopyFault(`${conversion} was given text that is not YAML: ${error.reason}`);
  }
  if (conversion === 'toInt' && !Number.isSafeInteger(value) && typeof value !== 'bigint') {
    throw new CopyFault(`toInt was given ${JSON.stringify(text)}, which is not an integer`);
  }
  if (conversion === 'toBool' && typeof value !== 'boolean') {
    throw new CopyFault(`toBool was given ${JSON.stringify(text)}, which is neither true nor false`);
  }
  return value;
}
