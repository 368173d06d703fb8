import { isNestedDeeperThan } from '#api';
import { TemplateError } from '../errors.js';
import type { Node } from '../language/ast.js';
import type { Delimiters } from '../language/lexer.js';
import { LIMITS } from '../limits.js';
import { stringifyYaml, type WrittenScalar } from '../yaml/stringify.js';
import { unquote } from './unquote.js';

/** An object written out as the YAML document that is rendered. */
export interface Source {
  text: string;
  /** The values that hold actions, in order. */
  fields: WrittenScalar[];
}

export function checkObjectNesting(value: unknown): void {
  if (isNestedDeeperThan(value, LIMITS.nesting)) {
    throw new TemplateError('limit', `the object is nested more than ${LIMITS.nesting} levels deep`);
  }
}

export function writeSource(value: unknown, delimiters: Delimiters): Source {
  checkObjectNesting(value);
  const scalars: WrittenScalar[] = [];
  const written = stringifyYaml(value, { indentLists: true, onScalar: (scalar) => scalars.push(scalar) });
  const fields: WrittenScalar[] = [];
  let [text, copied] = ['', 0];
  for (const scalar of scalars) {
    const content = written.slice(scalar.start, scalar.end);
    if (!content.includes(delimiters[0])) continue;
    // What precedes the value decides whether it may be unquoted.
    const key = scalar.path.at(-1);
    const lead = typeof key === 'number' ? '-' : key === 'object-templates-raw' ? `${key}:` : ':';
    text += written.slice(copied, scalar.start);
    const start = text.length;
    text += unquote(lead + content, delimiters).slice(lead.length);
    fields.push({ ...scalar, start, end: text.length });
    copied = scalar.end;
  }
  return { text: text + written.slice(copied), fields };
}

/**
 * Cuts a program into the text before the first field, that field, the text up to the next, and so on.
 * Undefined if the fields do not stand alone: a key holds an action, or a block or a trim reaches past a field.
 */
export function cutAtFields(nodes: Node[], { fields }: Source): Node[][] | undefined {
  const cuts = fields.flatMap(({ start, end }) => [start, end]);
  let section: Node[] = [];
  const sections = [section];
  for (const node of nodes) {
    if (node.type !== 'text') {
      if (sections.length % 2 === 1) return undefined;
      section.push(node);
      continue;
    }
    let at = 0;
    for (let cut = cuts[sections.length - 1]; cut !== undefined; cut = cuts[sections.length - 1]) {
      if (cut < node.start) return undefined;
      if (cut > node.start + node.text.length) break;
      section.push({ ...node, text: node.text.slice(at, cut - node.start) });
      sections.push((section = []));
      at = cut - node.start;
    }
    section.push({ ...node, text: node.text.slice(at) });
  }
  // A comment or a definition in a key leaves no node of its own, but does split the text around it.
  const isWhole = sections.every((each, index) => index % 2 === 1 || each.length === 1);
  return sections.length > cuts.length && isWhole ? sections : undefined;
}

/** The user never sees the document, so a line of it becomes a field and a line of that field's value. */
export function placeInObject(error: TemplateError, { text, fields }: Source): TemplateError {
  let lineEnd = -1;
  for (let line = 0; line < (error.place.line ?? 0); line++) lineEnd = text.indexOf('\n', lineEnd + 1);
  const field = fields.find(({ start, end }) => start <= lineEnd && lineEnd < end);
  if (!field) return new TemplateError(error.kind, error.reason, {}, { cause: error.cause });
  const line = Math.max(1, text.slice(field.start, lineEnd).split('\n').length - 1);
  return new TemplateError(
    error.kind,
    error.reason,
    { field: pathText(field.path), line },
    { cause: error.cause },
  );
}

function pathText(path: WrittenScalar['path']): string {
  const steps = path.map((step) =>
    typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return steps.join('').replace(/^\./, '');
}
