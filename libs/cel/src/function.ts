import type { CelInput, CelList, CelMap, CelValue } from '@bufbuild/cel';

interface Kinds {
  string: string;
  int: bigint;
  bool: boolean;
  list: CelList;
  map: CelMap;
  any: CelValue;
}

export type Kind = keyof Kinds;
type Values<P extends readonly Kind[]> = { [I in keyof P]: Kinds[P[I]] };

/** A function for CEL, described without loading the interpreter. One that throws gives a CEL error. */
export interface LibraryFunction {
  name: string;
  /** For a method, the first is its receiver. */
  parameters: readonly Kind[];
  isMethod: boolean;
  run: (...values: CelValue[]) => CelInput;
}

export function func<const P extends readonly Kind[]>(
  name: string,
  parameters: P,
  run: (...values: Values<P>) => CelInput,
): LibraryFunction {
  return { name, parameters, isMethod: false, run: run as unknown as LibraryFunction['run'] };
}

export function method<const P extends readonly Kind[]>(
  name: string,
  parameters: P,
  run: (...values: Values<P>) => CelInput,
): LibraryFunction {
  return { ...func(name, parameters, run), isMethod: true };
}

/** The interpreter has no opaque types, so a quantity, URL or address is a map with one marked key. */
export function wrap(type: string, text: string): CelInput {
  return new Map([[`@${type}`, text]]);
}

export function unwrap(type: string, value: CelMap): string {
  const text = value.get(`@${type}`);
  if (typeof text !== 'string') throw new Error(`expected a ${type}`);
  return text;
}

export function succeeds(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
