import { FieldReader } from './document/fields.js';
import { ciphertextsIn, parseOutput, render, type Plan } from './document/render.js';
import {
  checkObjectNesting,
  cutAtFields,
  placeInObject,
  writeSource,
  type Source,
} from './document/source.js';
import { unquote } from './document/unquote.js';
import { TemplateError } from './errors.js';
import { FUNCTIONS } from './functions/tables.js';
import { mapStrings, someString } from './json.js';
import { Evaluator } from './language/evaluator.js';
import type { Delimiters } from './language/lexer.js';
import { parse } from './language/parser.js';
import { RecentResults } from './recent.js';
import { Run } from './run.js';
import type { Mode, Template, TextOptions, TextTemplate } from './types.js';
import { hasStrayBytes, toBytes } from './values/bytes.js';
import { Dict } from './values/value.js';

const DELIMITERS: Record<Mode, Delimiters> = { hub: ['{{hub', 'hub}}'], managed: ['{{', '}}'] };
const REMEMBERED_OUTPUT_SIZE = 256 * 1024;

/** Whether any key or string in `value` opens an action. A hub action also counts as a managed one. */
export function hasTemplate(value: unknown, mode: Mode): boolean {
  return someString(value, (text) => text.includes(DELIMITERS[mode][0]));
}

/** Plain text, with Go's and Sprig's functions. Throws `TemplateError`. */
export function compileText(
  source: string,
  { delimiters = DELIMITERS.managed }: TextOptions = {},
): TextTemplate {
  if (delimiters.includes('')) throw new TemplateError('syntax', 'a delimiter is empty');
  const { nodes, definitions } = parse(source, delimiters, FUNCTIONS.text);
  const evaluate: TextTemplate['evaluate'] = (context, sources = {}) => {
    const run = new Run(sources);
    // With no look-ups and no pauses, the task ends in its first step.
    const [text = ''] = new Evaluator(definitions, { run, context: Dict.over(context) })
      .execute([nodes])
      .next().value as string[];
    return { text: hasStrayBytes(text) ? toBytes(text).toString() : text, volatile: run.volatile };
  };
  return { evaluate, render: (context, sources) => evaluate(context, sources).text };
}

/** A whole object, rendered as OCM does: written out as YAML, run as one template, and parsed again. */
export function compileObject(value: unknown, mode: Mode): Template {
  const source = writeSource(value, DELIMITERS[mode]);
  const rethrow = (error: unknown): never => {
    throw error instanceof TemplateError && error.place.line ? placeInObject(error, source) : error;
  };
  try {
    const plan = planObject(value, source, mode);
    return { render: (options) => render(plan, options).catch(rethrow) };
  } catch (error) {
    return rethrow(error);
  }
}

function planObject(value: unknown, source: Source, mode: Mode): Plan {
  const { nodes, definitions } = parse(source.text, DELIMITERS[mode], FUNCTIONS[mode]);
  const sections = source.fields.length > 0 ? cutAtFields(nodes, source) : undefined;
  const fields = sections && new FieldReader(value, source.fields);
  const parsed = new RecentResults<unknown>(REMEMBERED_OUTPUT_SIZE);
  return {
    mode,
    definitions,
    sections: sections ?? [nodes],
    ciphertexts: mode === 'managed' ? ciphertextsIn(source.text) : new Set(),
    read(outputs, run) {
      const quick = fields?.read(outputs);
      if (quick !== undefined) return quick;
      const text = outputs.join('');
      return parsed.get(text, () => parseOutput(text, 'rendered', run));
    },
  };
}

/** The text of `object-templates-raw`, on a managed cluster. With no action in it, it reads as a manifest. */
export function compileRaw(source: string): Template {
  const { nodes, definitions } = parse(
    unquote(source, DELIMITERS.managed),
    DELIMITERS.managed,
    FUNCTIONS.raw,
  );
  const ciphertexts = ciphertextsIn(source);
  const dialect = hasTemplate(source, 'managed') || ciphertexts.size > 0 ? 'rendered' : 'manifest';
  const parsed = new RecentResults<unknown>(REMEMBERED_OUTPUT_SIZE);
  const plan: Plan = {
    mode: 'managed',
    definitions,
    sections: [nodes],
    ciphertexts,
    read([output = ''], run, plaintexts) {
      const text = plaintexts?.inRawText(output) ?? output;
      return parsed.get(text, () => parseOutput(text, dialect, run));
    },
  };
  return { render: (options) => render(plan, options) };
}

/** Parses without rendering. In managed mode a string is raw text, and each hub action stands for some value. */
export function checkTemplate(value: unknown, mode: Mode): TemplateError | undefined {
  try {
    checkObjectNesting(value);
    const checked = mode === 'managed' ? mapStrings(value, withoutHubActions) : value;
    if (typeof checked !== 'string') compileObject(checked, mode);
    else parse(checked, DELIMITERS[mode], mode === 'hub' ? FUNCTIONS.hub : FUNCTIONS.raw);
    return undefined;
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
}

function withoutHubActions(text: string): string {
  return text.replace(/\{\{hub.*?(?:hub\}\}|$)/gs, (action) => `0${action.replace(/[^\n]/g, '')}`);
}
