import { isRecord, stringifyJson } from '#api';

const SECRET_FIELDS = new Set(['data', 'stringData', 'annotations']);
/** In text, such as `object-templates-raw`, there is no telling where a secret begins and ends. */
const SECRET_TEXT = /\bkind["']?\s*:\s*["']?(Secret\b|\{\{)|\bprotect\b/;

/** Hides secrets by their place. Equal values get equal numbers, so that a diff still shows what changed. */
export class Masks {
  readonly #numbers = new Map<string, number>();

  /** With all that is secret in it hidden. */
  over(value: unknown): unknown {
    if (typeof value === 'string') return SECRET_TEXT.test(value) ? this.all(value) : value;
    if (Array.isArray(value)) return value.map((item) => this.over(item));
    if (!isRecord(value)) return value;
    const { kind, recordDiff } = value;
    const isSecret = typeof kind === 'string' && (kind === 'Secret' || kind.includes('{{'));
    const hidden = (field: string, item: unknown): unknown => {
      if (recordDiff === 'None' && field === 'objectDefinition') return this.all(item);
      if (!isSecret) return this.over(item);
      if (field === 'metadata' && isRecord(item)) return mapValues(item, hidden);
      return SECRET_FIELDS.has(field) ? this.all(item) : this.over(item);
    };
    return mapValues(value, hidden);
  }

  /** With every value hidden. */
  all(value: unknown): unknown {
    if (value === undefined) return value;
    if (Array.isArray(value)) return value.map((item) => this.all(item));
    if (isRecord(value)) return mapValues(value, (_, item) => this.all(item));
    const key = stringifyJson(value);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size + 1);
    return `*** (${this.#numbers.get(key)})`;
  }
}

export function holdsSecrets(value: unknown): boolean {
  return (
    stringifyJson(new Masks().over(value)) !== stringifyJson(value) ||
    /"kind":"Secret"/.test(stringifyJson(value))
  );
}

function mapValues(
  record: Record<string, unknown>,
  change: (field: string, value: unknown) => unknown,
): object {
  return Object.fromEntries(Object.entries(record).map(([field, value]) => [field, change(field, value)]));
}
