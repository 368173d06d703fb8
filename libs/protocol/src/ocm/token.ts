// OCM's agent sends no stamp. It does repeat a ConfigurationPolicy's `customMessage`, so the stamp travels in that.
import { digest, isRecord, type PolicySpec, type PolicyTemplate } from '#api';
import { withoutWitness } from './dependencies.js';
import { MARK_ANNOTATION } from './witness.js';

export interface Token {
  /** Stands for the stamp. */
  mark: string;
  /** Tells the hub's requests for another answer apart. `0` until the first. */
  ask: string;
}

type Definition = PolicyTemplate['objectDefinition'];

const DEFAULT_MESSAGE = '{{ .DefaultMessage }}';
const STATES = ['compliant', 'noncompliant'] as const;
const IN_TEXT = /^\[tranche \w+\.\w+\] /;
/** The controller puts its verdict first. A text that begins with `{{-` trims the space. */
const IN_MESSAGE = /^(\w+); \[tranche (\w+)\.(\w+)\] ?(?:\1; )?/;

/** Stored in replicas, so its recipe is fixed. */
export function tokenOf(stamp: string, askedAtMs = 0): Token {
  return { mark: digest(stamp).slice(0, 10), ask: askedAtMs.toString(36) };
}

/** A ConfigurationPolicy whose every message will bear the token. */
export function withToken(definition: Definition, { mark, ask }: Token): Definition {
  const spec = fieldsOf(definition.spec);
  const own = fieldsOf(spec.customMessage);
  const texts = STATES.map((state): [string, string] => {
    const text = own[state];
    return [state, `[tranche ${mark}.${ask}] ${typeof text === 'string' && text ? text : DEFAULT_MESSAGE}`];
  });
  return { ...definition, spec: { ...spec, customMessage: { ...own, ...Object.fromEntries(texts) } } };
}

/** A template that the witness can tell from its earlier forms. Its spec, and so its generation, stays. */
export function withMark(definition: Definition, { mark }: Token): Definition {
  const metadata = fieldsOf(definition.metadata);
  const annotations = { ...fieldsOf(metadata.annotations), [MARK_ANNOTATION]: mark };
  return { ...definition, metadata: { ...metadata, annotations } };
}

export function hasToken({ spec }: Definition): boolean {
  const { compliant } = fieldsOf(fieldsOf(spec).customMessage);
  return typeof compliant === 'string' && IN_TEXT.test(compliant);
}

/** The message as it would have been with no token, and the token that it bore. */
export function readMessage(message: string): { text: string; token?: Token } {
  const [head, state, mark = '', ask = ''] = IN_MESSAGE.exec(message) ?? [];
  return head ? { text: `${state}; ${message.slice(head.length)}`, token: { mark, ask } } : { text: message };
}

/** The spec without all that was added for OCM's agent. */
export function withoutTokens(spec: PolicySpec): PolicySpec {
  const own = withoutWitness(spec);
  const templates = own['policy-templates'].map((template) => ({
    ...template,
    objectDefinition: unmarked(untokened(template.objectDefinition)),
  }));
  return { ...own, 'policy-templates': templates };
}

function untokened(definition: Definition): Definition {
  if (!hasToken(definition)) return definition;
  const { customMessage, ...spec } = fieldsOf(definition.spec);
  const own = Object.entries(fieldsOf(customMessage))
    .map(([state, text]) => [state, typeof text === 'string' ? text.replace(IN_TEXT, '') : text] as const)
    .filter(([, text]) => text !== DEFAULT_MESSAGE);
  return { ...definition, spec: own.length > 0 ? { ...spec, customMessage: Object.fromEntries(own) } : spec };
}

function unmarked(definition: Definition): Definition {
  const { annotations: all, ...metadata } = fieldsOf(definition.metadata);
  const { [MARK_ANNOTATION]: mark, ...annotations } = fieldsOf(all);
  if (mark === undefined) return definition;
  return {
    ...definition,
    metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata,
  };
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}
