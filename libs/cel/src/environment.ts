import type { CelEnv, CelFunc, CelType, CelValue } from '@bufbuild/cel';
import { loadCel, loadCelExtensions } from '#api/cel';
import { ADDRESSES } from './addresses.js';
import { AMOUNTS } from './amounts.js';
import { COLLECTIONS } from './collections.js';
import { chargeForCall, type Meter } from './cost.js';
import { FORMAT_FUNCTIONS } from './formats.js';
import type { Kind, LibraryFunction } from './function.js';
import { OPTIONALS } from './optionals.js';
import { LOOP_RANGE, LOOP_TURN } from './syntax-tree.js';

const LIBRARIES = [...OPTIONALS, ...COLLECTIONS, ...AMOUNTS, ...ADDRESSES, ...FORMAT_FUNCTIONS];

/** Standard CEL with the string extensions, Kubernetes' libraries and the given functions. Each call is paid for. */
export function createEnvironment(extra: readonly LibraryFunction[], meter: () => Meter): CelEnv {
  const { celEnv, celFunc, CelScalar, isCelList, isCelMap, listType } = loadCel();
  const { BOOL, DYN, INT } = CelScalar;
  const list = listType(DYN);
  const { funcs } = celEnv({
    funcs: [
      ...loadCelExtensions().strings,
      ...[...LIBRARIES, ...extra].map(toCelFunc),
      // The interpreter's own sum is a tree of its parts, which gets slower to read with each addition.
      celFunc('_+_', [list, list], list, (a, b) => [...a, ...b]),
    ],
  });
  return celEnv({
    funcs: [
      ...[...funcs].map((func) => metered(func, meter)),
      celFunc(
        LOOP_TURN,
        [DYN, INT],
        BOOL,
        (goesOn, steps) => meter().allows(Number(steps)) && goesOn === true,
      ),
      celFunc(LOOP_RANGE, [DYN], DYN, (range) => {
        meter().spend(isCelList(range) || isCelMap(range) ? range.size / 4 : 0);
        return range;
      }),
    ],
  });
}

function metered(func: CelFunc, meter: () => Meter): CelFunc {
  const { celFunc, celMethod, isCelError } = loadCel();
  const call = (target: CelValue | undefined, values: CelValue[]): CelValue => {
    chargeForCall(meter(), func.name, target === undefined ? values : [target, ...values]);
    const result = func.call(0, target, values);
    if (result === undefined || isCelError(result)) throw result ?? new Error('no such overload');
    return result;
  };
  const parameters = [...func.arguments];
  if (!func.target)
    return celFunc(func.name, parameters, func.result, (...values: CelValue[]) => call(undefined, values));
  return celMethod(func.name, func.target, parameters, func.result, function (...values: CelValue[]) {
    return call(this, values);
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
