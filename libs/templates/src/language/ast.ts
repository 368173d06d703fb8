import type { Value, TemplateFunction } from '../values/value.js';

/** Variables are resolved while parsing, to places in the frame of a template's call. `$` is the first. */
export interface Variable {
  name: string;
  /** Undefined if it was assigned but never declared, which Go reports only if that line runs. */
  slot: number | undefined;
}

export type Term =
  | { type: 'constant'; value: Value }
  | { type: 'dot' }
  | { type: 'variable'; variable: Variable }
  | { type: 'function'; name: string; definition: TemplateFunction }
  | { type: 'pipeline'; pipeline: Pipeline };

/** A term, and the fields that follow it. `.a.b` is the dot and two fields. */
export interface Operand {
  term: Term;
  fields: string[];
}

export interface Command {
  head: Operand;
  args: Operand[];
  line: number;
}

export interface Pipeline {
  /** Declared or assigned. */
  variables: Variable[];
  commands: Command[];
}

export interface TextNode {
  type: 'text';
  text: string;
  /** Its offset in the source, after trimming. */
  start: number;
}

export interface BlockNode {
  type: 'if' | 'with' | 'range';
  pipeline: Pipeline;
  body: Node[];
  otherwise: Node[];
  line: number;
}

export type Node =
  | TextNode
  | BlockNode
  | { type: 'action'; pipeline: Pipeline; line: number }
  | { type: 'template'; name: string; pipeline: Pipeline | undefined; line: number }
  | { type: 'break' | 'continue' };

export interface Program {
  nodes: Node[];
  definitions: ReadonlyMap<string, Node[]>;
}
