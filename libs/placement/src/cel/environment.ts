import type { CelEnv, CelFunc, CelType, CelValue } from '@bufbuild/cel';
import { loadCel, loadCelExtensions } from '#api/cel';
import { ADDRESSES } from './addresses.js';
import { AMOUNTS } from './amounts.js';
import { COLLECTIONS } from './collections.js';
import { FORMAT_FUNCTIONS } from './formats.js';
import type { Kind, LibraryFunction } from './function.js';
import { OPTIONALS } from './optionals.js';

const LIBRARIES = [...OPTIONALS, ...COLLECTIONS, ...AMOUNTS, ...ADDRESSES, ...FORMAT_FUNCTIONS];

/** Standard CEL with the string extensions, Kubernetes' libraries and the given functions. */
export function createEnvironment(extra: readonly LibraryFunction[]): CelEnv {
  return loadCel().celEnv({
    funcs: [...loadCelExtensions().strings, ...[...LIBRARIES, ...extra].map(toCelFunc)],
  });
}

function toCelFunc({ name, parameters, isMethod, run }: LibraryFunction): CelFunc {
  const { CelScalar, celFunc, celMethod, listType, mapType } = loadCel();
  const { STRING, INT, BOOL, DYN } = CelScalar;
  const types: Record<Kind, CelType> = {
    string: STRING,
    int: INT,
    bool: BOOL,
    list: listType(DYN),
    map: mapType(DYN, DYN),
    any: DYN,
  };
  const all = parameters.map((kind) => types[kind]);
  if (!isMethod) return celFunc(name, all, DYN, (...values: CelValue[]) => run(...values));
  return celMethod(name, all[0] ?? DYN, all.slice(1), DYN, function (...values: CelValue[]) {
    return run(this, ...values);
  });
}
