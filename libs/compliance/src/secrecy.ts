import { isRecord, sameJson, type KubeObject } from '#api';
import { field } from './comparison/fields.js';
import type { Refusal } from './port.js';

export const MASK = '***';

/**
 * Where an object may hold secrets: in a Secret's `data`, or anywhere once a template has handled one.
 * A template can transform a value at will, so secrets are hidden by their place, never by their text.
 */
export type Secrecy = 'none' | 'data' | 'anywhere';

/** Both sides of a diff with secret values masked. What changed still shows. */
export function maskSecrets(before: KubeObject, after: KubeObject, secrecy: Secrecy): [unknown, unknown] {
  const side = (object: KubeObject, other: KubeObject, label: string): unknown => {
    if (secrecy === 'none') return object;
    const masked = mask(object, other, label) as KubeObject;
    if (secrecy === 'data') {
      return { ...object, data: field(masked, 'data'), stringData: field(masked, 'stringData') };
    }
    const { apiVersion, kind, metadata } = object;
    const identity = { name: metadata.name, namespace: metadata.namespace };
    return { ...masked, apiVersion, kind, metadata: { ...masked.metadata, ...identity } };
  };
  return [side(before, after, 'before'), side(after, before, 'after')];
}

function mask(value: unknown, other: unknown, label: string): unknown {
  if (Array.isArray(value)) {
    return value.map((item, index) => mask(item, Array.isArray(other) ? other[index] : undefined, label));
  }
  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, mask(item, field(other, key), label)]),
    );
  }
  return other === undefined || sameJson(value, other) ? MASK : `${MASK} (${label})`;
}

const QUOTES_NO_VALUE = [
  /^namespaces "[^"]*" not found$/,
  /^[\w.-]+ "[^"]*" already exists$/,
  /^[\w.-]+( "[^"]*")? is forbidden: User "[^"]*" cannot \w+ resource "[^"]*" in API group "[^"]*" (in the namespace "[^"]*"|at the cluster scope)$/,
];
const FIRST_FAULTY_FIELD = /^[\w.-]+ "[^"]*" is invalid: \[?([\w.[\]/-]+): ([A-Z][a-z]+(?: [a-z]+)?)/;
const UNKNOWN_FIELD = /strict decoding error: (unknown field "[^"]*")/;

/** What the server said, or as much of it as cannot hold a secret: validators and webhooks quote values. */
export function serverText({ reason, message }: Refusal, secrecy: Secrecy): string {
  if (secrecy === 'none' || QUOTES_NO_VALUE.some((pattern) => pattern.test(message))) return message;
  const [, path, problem] = FIRST_FAULTY_FIELD.exec(message) ?? [];
  const hint = path ? `${path}: ${problem}` : (UNKNOWN_FIELD.exec(message)?.[1] ?? reason);
  return `${hint} (the server's own text is withheld because it may quote a secret)`;
}

/** The same for a failure that is no refusal. Its code, such as ECONNREFUSED or 503, is enough to act on. */
export function withoutServerText(error: unknown, subject: string): Error {
  const { code, status } = (error ?? {}) as { code?: string | number; status?: number };
  return new Error(`a request about ${subject} failed (${status ?? code ?? 'no answer'})`);
}
