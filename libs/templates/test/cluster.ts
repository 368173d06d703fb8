import { compileObject, compileRaw, type Lookup, type Mode, type RenderOptions } from '../src/index.js';

export const keys = { key: Buffer.alloc(32, 1), iv: Buffer.alloc(16, 2) };
export const base64 = (text: string) => Buffer.from(text).toString('base64');

export function object(kind: string, name: string, rest = {}, metadata = {}) {
  return { kind, metadata: { name, ...metadata }, ...rest };
}

/** A port over fixed objects. It answers late, as a real one may, and selects by label names only. */
export function lookupIn(objects: ReturnType<typeof object>[]): Lookup {
  const ofKind = (kind: string) => objects.filter((each) => each.kind === kind);
  return {
    get: async ({ kind, name }) => ofKind(kind).find(({ metadata }) => metadata.name === name),
    list: async ({ kind, labelSelector }) =>
      ofKind(kind).filter(({ metadata }) =>
        labelSelector
          .split(',')
          .every((label) => !label || label in ((metadata as { labels?: object }).labels ?? {})),
      ),
  };
}

const defaults = { lookup: lookupIn([]), keys: () => keys };

export async function render(value: unknown, mode: Mode, options: Partial<RenderOptions> = {}) {
  return compileObject(value, mode).render({ ...defaults, ...options });
}

export async function renderRaw(text: string, options: Partial<RenderOptions> = {}) {
  return compileRaw(text).render({ ...defaults, ...options });
}

/** What one field becomes. */
export async function renderField(template: string, mode: Mode, options: Partial<RenderOptions> = {}) {
  return ((await render({ field: template }, mode, options)).value as { field: unknown }).field;
}
