import { CIPHERTEXT } from '../encryption.js';
import { Fault, TemplateError } from '../errors.js';
import { ObjectSkipped } from '../functions/ocm.js';
import { isJsonObject, type JsonObject } from '../json.js';
import type { Node, Program } from '../language/ast.js';
import { complete, Evaluator, type EvaluatorOptions } from '../language/evaluator.js';
import { Run } from '../run.js';
import type { Awaitable, Mode, Rendering, RenderOptions } from '../types.js';
import { fromBytes, hasStrayBytes, toBytes } from '../values/bytes.js';
import { Dict } from '../values/value.js';
import { parseYamlInTurns, YamlError, type Dialect } from '../yaml.js';
import { Plaintexts, seal } from './sealing.js';

/** A compiled document: what to run, and how to turn the output into a value. */
export interface Plan {
  mode: Mode;
  definitions: Program['definitions'];
  sections: Node[][];
  /** Those in the source. Ciphertext that a look-up brings in belongs to someone else and is left alone. */
  ciphertexts: ReadonlySet<string>;
  read(outputs: string[], run: Run, plaintexts: Plaintexts | undefined): Awaitable<unknown>;
}

export function ciphertextsIn(source: string): Set<string> {
  return new Set(source.match(CIPHERTEXT));
}

export async function render(plan: Plan, options: RenderOptions): Promise<Rendering> {
  const run = new Run(options);
  const fields = (options.context ?? {}) as JsonObject;
  const contextRead = new Set<string>();
  const context = contextOf(fields, run, contextRead);
  const plaintexts = plan.ciphertexts.size > 0 ? await Plaintexts.of(run, plan.ciphertexts) : undefined;
  const filter: EvaluatorOptions['filter'] = (text, value, pipeline) =>
    plan.mode === 'hub' && run.secrets.within(value) ? seal(run, text, pipeline) : wellFormed(text);
  const evaluator = new Evaluator(plan.definitions, {
    run,
    context,
    filter,
    pauses: true,
    readLiteral: plaintexts?.inLiteral,
  });
  let [value, skipped]: [unknown, boolean] = [undefined, false];
  try {
    value = await plan.read(await complete(evaluator.execute(plan.sections), run), run, plaintexts);
  } catch (error) {
    if (!(error instanceof ObjectSkipped)) throw error;
    skipped = true;
  }
  if (plaintexts) value = plaintexts.inValue(value);
  return {
    value,
    skipped,
    sensitive: run.secrets.seen,
    secrets: run.secrets.texts,
    encrypted: run.encrypted,
    volatile: run.volatile,
    contextRead,
  };
}

function contextOf(fields: JsonObject, run: Run, read: Set<string>): Dict {
  return Dict.over(fields, (name, value) => {
    read.add(name);
    if (!(value instanceof Dict)) return;
    const source = fields[name];
    if (name === 'Object' && isJsonObject(source) && source.kind === 'Secret')
      run.secrets.addSecretObject(source);
    if (name === 'Object' && isJsonObject(source) && run.options.holdsSecret?.(source))
      run.secrets.addHolder(source);
    const stringMaps = name === 'PolicyMetadata' ? [value.get('labels'), value.get('annotations')] : [];
    if (name === 'ManagedClusterLabels') stringMaps.push(value);
    for (const map of stringMaps) if (map instanceof Dict) map.holdsStrings = true;
  });
}

function wellFormed(text: string): string {
  const joined = hasStrayBytes(text) ? fromBytes(toBytes(text)) : text;
  if (hasStrayBytes(joined))
    throw new Fault('the output is not UTF-8 text; keep binary data in base64', 'output');
  return joined;
}

/** The parser's message may quote the output, so it is withheld once that may hold a secret. */
export async function parseOutput(text: string, dialect: Dialect, run: Run): Promise<unknown> {
  try {
    return await parseYamlInTurns(text, dialect, run.giveWay);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const line = text.split('\n', error.line).at(-1)?.trim().slice(0, 80) ?? '';
    const detail =
      run.secrets.seen || /\bkind\W+Secret\b/.test(text)
        ? 'the details are withheld, since it may hold a secret'
        : `${error.reason}, near ${JSON.stringify(line)}`;
    throw new TemplateError('output', `the result is not valid YAML at its line ${error.line}: ${detail}`);
  }
}
