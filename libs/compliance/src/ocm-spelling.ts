import { isKind, isRecord, KINDS, type KubeObject } from '#api';
import { field, type Fields } from './comparison/fields.js';

/**
 * OCM's agent writes each newline of a decrypted value as a backslash and an `n`, and applications have come to
 * expect that. So where the object holds the very same secret in that spelling, the definition asks for it too.
 *
 * @param secrets The decrypted values that have a newline.
 */
export function withOcmSpelling(definition: Fields, live: KubeObject, secrets: readonly string[]): Fields {
  const respell = (wanted: unknown, found: unknown[]): unknown => {
    if (typeof wanted === 'string') {
      const spelt = secrets.reduce((text, secret) => text.split(secret).join(escaped(secret)), wanted);
      return found.includes(spelt) && !found.includes(wanted) ? spelt : wanted;
    }
    // Items are paired later, so any of them may be the partner.
    if (Array.isArray(wanted)) return wanted.map((item) => respell(item, found.flat()));
    if (!isRecord(wanted)) return wanted;
    const below = (key: string): unknown[] => found.map((each) => field(each, key));
    return Object.fromEntries(Object.entries(wanted).map(([key, item]) => [key, respell(item, below(key))]));
  };
  return secrets.length === 0 ? definition : (respell(definition, [withStringData(live)]) as Fields);
}

function escaped(secret: string): string {
  return secret.replaceAll('\n', '\\n');
}

function withStringData(live: KubeObject): object {
  const data = field(live, 'data');
  if (!isKind(live, KINDS.Secret) || !isRecord(data)) return live;
  const decoded = Object.entries(data).map(
    ([key, value]) => [key, Buffer.from(String(value), 'base64').toString()] as const,
  );
  return { ...live, stringData: Object.fromEntries(decoded) };
}
